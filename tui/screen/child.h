// The program that `oopscope run` starts. It may be read under Yama, and never outlives oopscope.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct Child Child;

// With `capture`, the child's output is kept for child_lines; otherwise it goes to standard error. Its input stays
// open.
Child *child_start(char **command, bool capture, GError **error);
// Asks the child to end, and kills it if it does not.
void child_free(Child *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Child, child_free)

pid_t child_pid(const Child *child);
// "ended with status 1", or NULL while it runs. The caller frees it.
char *child_ending(const Child *child);

// Grows with each piece of output.
uint64_t child_output_stamp(Child *child);
// The latest lines of output. The caller frees them with g_strfreev.
char **child_lines(Child *child);
// False if the child does not accept the line at once.
bool child_send_line(Child *child, const char *line);
