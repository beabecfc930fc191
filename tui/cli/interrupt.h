// Ctrl-C and SIGTERM, as requests to cancel the command that is running.
#pragma once

#include "base/progress.h"

// From now on the first such signal cancels `progress`, and a second ends the program. Under `resumable`, as at a
// prompt, Ctrl-C never ends it.
void interrupts_catch(Progress *progress, bool resumable);
// Gives the signals their old meaning back.
void interrupts_release(void);

// Ends the program by the signal that was caught, if any, so that a shell's loop ends too.
void interrupts_pass_on(void);
