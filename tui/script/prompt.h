// A line editor with history and completion.
#pragma once

#include "commands/inspector.h"

typedef struct Prompt Prompt;

// Only one may exist at a time. Ctrl-C must cancel the inspector's progress (see cli/interrupt.h).
Prompt *prompt_open(Inspector *inspector);
void prompt_close(Prompt *prompt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prompt, prompt_close)

// The next line, good until the next call; "" after Ctrl-C, and NULL at the end of the input.
const char *prompt_read(Prompt *prompt);
