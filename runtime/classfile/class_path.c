#include "class_path.h"

#include "class_file.h"
#include "descriptor.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zip.h>

enum { MAX_FILE_SIZE = 64 << 20, FIRST_VERSIONED_RELEASE = 9, LAST_RELEASE = CLASS_VERSION_MAX - 44 };

struct entry {
    char *path;
    zip_t *jar; // NULL for a folder
    bool is_multi_release;
};

static GQueue class_path = G_QUEUE_INIT;

static GBytes *unreadable(GError **error, const char *place, const char *file, const char *reason) {
    g_set_error(error, CLASS_ERROR, CLASS_ERROR_UNREADABLE, "cannot read %s in %s: %s", file, place, reason);
    return NULL;
}

// This and folder_read return NULL with no error if there is no such file.
static GBytes *jar_read(const struct entry *entry, const char *file, GError **error) {
    zip_stat_t status;
    if (zip_stat(entry->jar, file, 0, &status) != 0)
        return NULL;
    if (status.size > MAX_FILE_SIZE)
        return unreadable(error, entry->path, file, "it is larger than 64 MiB");
    zip_file_t *stream = zip_fopen_index(entry->jar, status.index, 0);
    if (!stream)
        return unreadable(error, entry->path, file, zip_strerror(entry->jar));
    // The checksum is compared only when a read runs into the end, hence the byte to spare.
    g_autofree char *data = g_malloc(status.size + 1);
    GBytes *bytes = NULL;
    if (zip_fread(stream, data, status.size + 1) == (zip_int64_t)status.size && zip_fread(stream, data, 1) == 0)
        bytes = g_bytes_new_take(g_steal_pointer(&data), status.size);
    else if (zip_error_code_zip(zip_file_get_error(stream)) != ZIP_ER_OK)
        unreadable(error, entry->path, file, zip_file_strerror(stream));
    else
        unreadable(error, entry->path, file, "its size is not the one recorded");
    zip_fclose(stream);
    return bytes;
}

static GBytes *folder_read(const struct entry *entry, const char *file, GError **error) {
    g_autofree char *path = g_build_filename(entry->path, file, NULL);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (status.st_size > MAX_FILE_SIZE)
        return unreadable(error, entry->path, file, "it is larger than 64 MiB");
    char *data = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &data, &size, NULL))
        return unreadable(error, entry->path, file, g_strerror(errno));
    return g_bytes_new_take(data, size);
}

// The main section of a jar's manifest, an attribute to a line.
static GStrv manifest_read(const struct entry *entry, GError **error) {
    g_autoptr(GError) fault = NULL;
    g_autoptr(GBytes) bytes = jar_read(entry, "META-INF/MANIFEST.MF", &fault);
    if (fault) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (bytes)
        g_string_append_len(text, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    char *end = strstr(text->str, "\r\n\r\n") ?: strstr(text->str, "\n\n");
    if (end)
        *end = '\0';
    g_auto(GStrv) pieces = g_strsplit(text->str, strchr(text->str, '\r') ? "\r\n " : "\n ", -1);
    g_autofree char *unfolded = g_strjoinv("", pieces);
    return g_strsplit_set(unfolded, "\r\n", -1);
}

static const char *manifest_value(GStrv manifest, const char *key) {
    size_t length = strlen(key);
    for (char **line = manifest; *line; line++)
        if (g_ascii_strncasecmp(*line, key, length) == 0 && (*line)[length] == ':')
            return g_strstrip(*line + length + 1);
    return "";
}

static bool add_entry(const char *path, char **main_class, GError **error);

static bool follow_manifest(struct entry *entry, char **main_class, GError **error) {
    g_auto(GStrv) manifest = manifest_read(entry, error);
    if (!manifest)
        return false;
    if (main_class)
        *main_class = g_strdup(manifest_value(manifest, "Main-Class"));
    entry->is_multi_release = g_ascii_strcasecmp(manifest_value(manifest, "Multi-Release"), "true") == 0;
    g_autofree char *folder = g_path_get_dirname(entry->path);
    g_auto(GStrv) urls = g_strsplit(manifest_value(manifest, "Class-Path"), " ", -1);
    for (char **url = urls; *url; url++) {
        g_autofree char *relative = g_uri_unescape_string(*url + (g_str_has_prefix(*url, "file:") ? 5 : 0), NULL);
        g_autofree char *path = relative && *relative ? g_canonicalize_filename(relative, folder) : NULL;
        if (path && !add_entry(path, NULL, error))
            return false;
    }
    return true;
}

static int entry_compare_path(const void *entry, const void *path) {
    return strcmp(((const struct entry *)entry)->path, path);
}

static bool add_entry(const char *path, char **main_class, GError **error) {
    g_autofree char *real_path = realpath(path, NULL);
    if (!real_path || g_queue_find_custom(&class_path, real_path, entry_compare_path))
        return true;
    int code = 0;
    zip_t *jar = NULL;
    if (g_file_test(real_path, G_FILE_TEST_IS_REGULAR) && !(jar = zip_open(real_path, ZIP_RDONLY, &code))) {
        zip_error_t reason;
        zip_error_init_with_code(&reason, code);
        g_set_error(error, CLASS_ERROR, CLASS_ERROR_UNREADABLE, "Invalid or corrupt jarfile %s: %s", path,
                    zip_error_strerror(&reason));
        zip_error_fini(&reason);
        return false;
    }
    struct entry *entry = g_new(struct entry, 1);
    *entry = (struct entry){.path = g_steal_pointer(&real_path), .jar = jar};
    g_queue_push_tail(&class_path, entry);
    return !jar || follow_manifest(entry, main_class, error);
}

static bool add_jars_in(const char *folder, GError **error) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GList) names = NULL;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".jar") || g_str_has_suffix(name, ".JAR"))
            names = g_list_insert_sorted(names, g_string_chunk_insert(texts, name), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *path = g_build_filename(folder, name->data, NULL);
        if (!add_entry(path, NULL, error))
            return false;
    }
    return true;
}

bool class_path_add(const char *entries, GError **error) {
    g_auto(GStrv) paths = g_strsplit(*entries ? entries : ".", ":", -1);
    for (char **path = paths; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(*path);
        bool is_wildcard = g_str_equal(*path, "*") || g_str_has_suffix(*path, "/*");
        if (!(is_wildcard ? add_jars_in(folder, error) : add_entry(**path ? *path : ".", NULL, error)))
            return false;
    }
    return true;
}

char *class_path_add_application(const char *jar, GError **error) {
    if (!g_file_test(jar, G_FILE_TEST_IS_REGULAR)) {
        g_set_error(error, CLASS_ERROR, CLASS_ERROR_UNREADABLE, "Unable to access jarfile %s", jar);
        return NULL;
    }
    g_autofree char *main_class = NULL;
    if (!add_entry(jar, &main_class, error))
        return NULL;
    if (main_class && *main_class)
        return g_steal_pointer(&main_class);
    g_set_error(error, CLASS_ERROR, CLASS_ERROR_UNREADABLE, "no main manifest attribute, in %s", jar);
    return NULL;
}

static GBytes *entry_read(const struct entry *entry, const char *file, GError **error) {
    for (int release = LAST_RELEASE; entry->is_multi_release && release >= FIRST_VERSIONED_RELEASE; release--) {
        g_autofree char *versioned = g_strdup_printf("META-INF/versions/%d/%s", release, file);
        if (zip_name_locate(entry->jar, versioned, 0) >= 0)
            return jar_read(entry, versioned, error);
    }
    return entry->jar ? jar_read(entry, file, error) : folder_read(entry, file, error);
}

GBytes *class_path_read(const char *name, GError **error) {
    g_autofree char *file = g_strconcat(name, ".class", NULL);
    // A valid name has no dot and no leading slash, so it cannot lead out of a folder.
    const GList *link = class_name_is_valid(name, strlen(name)) ? class_path.head : NULL;
    for (; link; link = link->next) {
        g_autoptr(GError) fault = NULL;
        GBytes *bytes = entry_read(link->data, file, &fault);
        if (bytes)
            return bytes;
        if (fault) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return NULL;
        }
    }
    g_set_error_literal(error, CLASS_ERROR, CLASS_ERROR_NOT_FOUND, name);
    return NULL;
}
