#include "render/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BUFFER_BYTES = 64 * 1024 };

static void sink_flush(Sink *sink) {
    if (!sink->failure &&
        (fwrite(sink->buffer->str, 1, sink->buffer->len, sink->file) != sink->buffer->len || fflush(sink->file) != 0))
        sink->failure = errno ?: EIO;
    g_string_truncate(sink->buffer, 0);
}

bool sink_drain(Sink *sink) {
    if (sink->buffer->len >= BUFFER_BYTES)
        sink_flush(sink);
    return !sink->failure;
}

static bool write_failure(int number, GError **error) {
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(number), "cannot write the output: %s",
                g_strerror(number));
    return false;
}

bool result_render(const Result *result, Format format, bool continued, FILE *file, GError **error) {
    g_autoptr(GString) buffer = g_string_sized_new(BUFFER_BYTES + PAGE_BYTES);
    Sink sink = {buffer, file, 0};
    if (format == FORMAT_TEXT)
        text_write(result, continued, &sink);
    else if (format == FORMAT_JSON)
        json_write(result, &sink);
    else if (format == FORMAT_JSON_LINES)
        json_lines_write(result, &sink);
    else
        csv_write(result, continued, &sink);
    sink_flush(&sink);
    return !sink.failure || write_failure(sink.failure, error);
}

FILE *output_open(const char *path, GError **error) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file)
        g_set_error(error, OOPSCOPE_ERROR, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    return file;
}

bool output_close(FILE *file, GError **error) {
    return fclose(file) == 0 || write_failure(errno, error);
}
