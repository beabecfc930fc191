// The terminal: taking it over, reading keys from it, and giving it back whatever ends the program.
#pragma once

#include "base/error.h"

typedef struct {
    bool ascii, no_mouse;
} TerminalOptions;

typedef struct {
    // "Up", "Enter", "F1", "^L", "Space", a character as UTF-8, or "Click", "WheelUp" or "WheelDown" at x and y.
    char name[16];
    int x, y;
} KeyPress;

// True if standard input and output are both a terminal.
bool terminal_is_present(void);

// Threads that start after this never take the signals that terminal_wait listens for.
bool terminal_open(const TerminalOptions *options, GError **error);
void terminal_close(void);
// Before a sudden end: undoes its settings, if it is open. A signal handler may call it.
void terminal_restore(void);

// Sleeps until there is a key, a resize or something to read from `descriptor`. False once a signal or a hang-up asks
// the program to end.
bool terminal_wait(int descriptor, int64_t timeout_us);
// False if no key is waiting.
bool terminal_read(KeyPress *key);
// The signal that ended terminal_wait, or 0.
int terminal_end_signal(void);

void terminal_repaint(void);
