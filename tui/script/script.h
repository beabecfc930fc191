// The two ways to run many commands with one attach.
#pragma once

#include "cli/execute.h"

// `words` start with "shell" or "batch". Each reports its own errors.
Status shell_main(char **words);
Status batch_main(char **words);
