// An open jar and its manifest. It stays open as long as the process runs. Errors are CLASS_ERROR_UNREADABLE.
#pragma once

#include <glib.h>

enum { MAX_CLASS_FILE_SIZE = 64 << 20 };
#define TOO_LARGE "it is larger than 64 MiB"

struct jar *jar_open(const char *path, GError **error);

// An attribute of the manifest's main section, or "".
const char *jar_attribute(const struct jar *jar, const char *name);

// The newest version of a file that a multi-release jar has. NULL with no error if there is no such file.
GBytes *jar_read(const struct jar *jar, const char *file, GError **error);

// Says why a file in a jar or a folder cannot be read, and returns NULL.
GBytes *fail_unreadable(GError **error, const char *place, const char *file, const char *reason);
