// The ways into the full-screen interface from the command line. Each reports its own errors.
#pragma once

#include "cli/execute.h"

// `words` are the program's name, an optional TARGET and options.
Status browse_main(char **words);
// `words` start with "run".
Status run_main(char **words);

// For help.
extern const Option screen_options[];
