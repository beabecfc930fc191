#include "jar.h"

#include "class_file.h"

#include <zip.h>

enum { FIRST_VERSIONED_RELEASE = 9, LAST_RELEASE = CLASS_VERSION_MAX - 44 };

#define MANIFEST "META-INF/MANIFEST.MF"

struct jar {
    char *path;
    zip_t *zip;
    GStrv manifest; // the main section, an attribute to a line
    bool is_multi_release;
};

GBytes *fail_unreadable(GError **error, const char *place, const char *file, const char *reason) {
    g_set_error(error, CLASS_ERROR, CLASS_ERROR_UNREADABLE, "cannot read %s in %s: %s", file, place, reason);
    return NULL;
}

static bool has_file(zip_t *zip, const char *file) {
    return zip_name_locate(zip, file, 0) >= 0;
}

static GBytes *read_file(zip_t *zip, const char *path, const char *file, GError **error) {
    zip_stat_t status;
    if (zip_stat(zip, file, 0, &status) != 0)
        return fail_unreadable(error, path, file, zip_strerror(zip));
    if (status.size > MAX_CLASS_FILE_SIZE)
        return fail_unreadable(error, path, file, TOO_LARGE);
    zip_file_t *stream = zip_fopen_index(zip, status.index, 0);
    if (!stream)
        return fail_unreadable(error, path, file, zip_strerror(zip));
    // The checksum is compared only when a read runs into the end, hence the byte to spare.
    g_autofree char *data = g_malloc(status.size + 1);
    GBytes *bytes = NULL;
    if (zip_fread(stream, data, status.size + 1) == (zip_int64_t)status.size && zip_fread(stream, data, 1) == 0)
        bytes = g_bytes_new_take(g_steal_pointer(&data), status.size);
    else if (zip_error_code_zip(zip_file_get_error(stream)) != ZIP_ER_OK)
        fail_unreadable(error, path, file, zip_file_strerror(stream));
    else
        fail_unreadable(error, path, file, "its size is not the one recorded");
    zip_fclose(stream);
    return bytes;
}

// A line ends with CR LF, LF or CR. One that starts with a space goes on from the last, and an empty one ends a
// section.
static GStrv manifest_parse(GBytes *bytes) {
    g_autoptr(GString) text = g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    g_auto(GStrv) sections = g_regex_split_simple("(?>\r\n|\r|\n){2}", text->str, G_REGEX_RAW, 0);
    g_auto(GStrv) pieces = g_regex_split_simple("(?>\r\n|\r|\n) ", sections[0] ?: "", G_REGEX_RAW, 0);
    g_autofree char *unfolded = g_strjoinv("", pieces);
    GStrv lines = g_strsplit_set(unfolded, "\r\n", -1);
    for (char **line = lines; *line; line++)
        g_strchomp(*line);
    return lines;
}

struct jar *jar_open(const char *path, GError **error) {
    int code = 0;
    zip_t *zip = zip_open(path, ZIP_RDONLY, &code);
    if (!zip) {
        zip_error_t reason;
        zip_error_init_with_code(&reason, code);
        g_set_error(error, CLASS_ERROR, CLASS_ERROR_UNREADABLE, "Invalid or corrupt jarfile %s: %s", path,
                    zip_error_strerror(&reason));
        zip_error_fini(&reason);
        return NULL;
    }
    g_autoptr(GBytes) manifest = has_file(zip, MANIFEST) ? read_file(zip, path, MANIFEST, error) : g_bytes_new(NULL, 0);
    if (!manifest) {
        zip_discard(zip);
        return NULL;
    }
    struct jar *jar = g_new(struct jar, 1);
    *jar = (struct jar){.path = g_strdup(path), .zip = zip, .manifest = manifest_parse(manifest)};
    jar->is_multi_release = g_ascii_strcasecmp(jar_attribute(jar, "Multi-Release"), "true") == 0;
    return jar;
}

// If two attributes have the same name, the last one wins.
const char *jar_attribute(const struct jar *jar, const char *name) {
    size_t length = strlen(name);
    const char *value = "";
    for (char **line = jar->manifest; *line; line++)
        if (g_ascii_strncasecmp(*line, name, length) == 0 && (*line)[length] == ':')
            value = *line + length + 1;
    return value + strspn(value, " \t");
}

GBytes *jar_read(const struct jar *jar, const char *file, GError **error) {
    for (int release = LAST_RELEASE; jar->is_multi_release && release >= FIRST_VERSIONED_RELEASE; release--) {
        g_autofree char *versioned = g_strdup_printf("META-INF/versions/%d/%s", release, file);
        if (has_file(jar->zip, versioned))
            return read_file(jar->zip, jar->path, versioned, error);
    }
    return has_file(jar->zip, file) ? read_file(jar->zip, jar->path, file, error) : NULL;
}
