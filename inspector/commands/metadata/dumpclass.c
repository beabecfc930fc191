#include "commands/inspector.h"
#include "commands/metadata/selection.h"
#include "export/classfile/classfile.h"
#include "model/loader.h"

#include <errno.h>
#include <glib/gstdio.h>

static const Column columns[] = {{"klass", COLUMN_DATA_ONLY}, {"bytes", COLUMN_BYTES}, {.key = "loader"},
                                 {"class", COLUMN_DATA_ONLY}, {.key = "file"},         {0}};

typedef struct {
    char *path;
    GByteArray *content;
} ClassFile;

// Files are written only once the read is proven, so they are kept beside the call.
typedef struct {
    Call call;
    GArray *files;
    GHashTable *namesakes; // the names that several of the classes have
    Hierarchy *hierarchy;
    const char *destination;
} Dump;

static void class_file_clear(void *data) {
    ClassFile *file = data;
    g_free(file->path);
    g_byte_array_unref(file->content);
}

static bool names_class_file(const char *path) {
    return path && g_str_has_suffix(path, ".class");
}

// A class's name has slashes for its dots, and so can hold no "..". A hidden class has a '+' for its slash, as in the
// file itself. Classes of one name go into a folder for each loader.
static char *path_choose(const Dump *dump, const Klass *klass) {
    if (names_class_file(dump->destination))
        return g_strdup(dump->destination);
    g_autofree char *name = g_strdelimit(g_strdelimit(g_strdup(klass->name), "/", '+'), ".", '/');
    g_autofree char *file = g_strconcat(name, ".class", NULL);
    g_autofree char *folder = g_hash_table_contains(dump->namesakes, klass->name)
                                  ? g_strdup_printf("loader-%" PRIx64, klass->loader_data)
                                  : g_strdup("");
    return g_build_filename(dump->destination, folder, file, NULL);
}

static void class_build(Call *call, const Klass *klass, void *data) {
    Dump *dump = data;
    ClassFile file = {path_choose(dump, klass), classfile_build(call->vm, klass, dump->hierarchy)};
    g_array_append_val(dump->files, file);
}

static bool dump_attempt(Call *call, GError **error) {
    Dump *dump = (Dump *)call;
    g_array_set_size(dump->files, 0);
    g_autoptr(GPtrArray) klasses = instance_classes_match(call->vm, request_argument(call->request, 0), error);
    if (!klasses)
        return false;
    if (klasses->len > 1 && names_class_file(dump->destination))
        return fail(error, ERROR_USAGE, "%u classes match, which takes a directory and not one file", klasses->len);
    g_autoptr(Hierarchy) hierarchy = dump->hierarchy = hierarchy_new(call->vm);
    g_autoptr(GHashTable) namesakes = dump->namesakes = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 1; i < klasses->len; i++) {
        const char *name = ((const Klass *)klasses->pdata[i])->name;
        if (g_str_equal(name, ((const Klass *)klasses->pdata[i - 1])->name))
            g_hash_table_add(namesakes, (char *)name);
    }
    if (!classes_read(call, klasses, class_build, dump, error))
        return false;
    Document *result = call->result;
    g_autoptr(LoaderNames) loaders = loader_names_new(call->vm);
    for (guint i = 0; i < dump->files->len; i++) {
        const Klass *klass = klasses->pdata[i];
        const ClassFile *file = &g_array_index(dump->files, ClassFile, i);
        g_autofree char *shown = g_utf8_make_valid(file->path, -1);
        document_add(result, cell_address(klass->address), cell_integer(file->content->len),
                     cell_text(result, loader_name(loaders, klass->loader_data)), cell_text(result, klass->name),
                     cell_text(result, shown));
    }
    return true;
}

// The default directory may well hold the program's own class files.
static bool file_check_harmless(const ClassFile *file, GError **error) {
    GStatBuf status;
    if (g_lstat(file->path, &status) != 0)
        return true;
    g_autofree char *content = NULL;
    size_t size = 0;
    if (S_ISREG(status.st_mode) && status.st_size == file->content->len &&
        g_file_get_contents(file->path, &content, &size, NULL) && size == file->content->len &&
        memcmp(content, file->content->data, size) == 0)
        return true;
    return fail(error, ERROR_FAILED, "%s exists already; name another directory, or replace it with --force",
                file->path);
}

// The file is new, or replaced whole, so a link of its name is never followed.
static bool file_write(const ClassFile *file, GError **error) {
    g_autofree char *folder = g_path_get_dirname(file->path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail(error, ERROR_FAILED, "cannot make the directory %s: %s", folder, g_strerror(errno));
    return g_file_set_contents_full(file->path, (const char *)file->content->data, file->content->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, error);
}

static bool dumpclass_run(Call *call, GError **error) {
    const Request *request = call->request;
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(ClassFile));
    g_array_set_clear_func(files, class_file_clear);
    const char *destination = request_argument(request, 1);
    Dump dump = {*call, files, .destination = destination && *destination ? destination : "."};
    bool done = call_read(&dump.call, READ_RUNNING, dump_attempt, error);
    *call = dump.call;
    for (guint i = 0; done && !request_has(request, "force") && i < files->len; i++)
        done = file_check_harmless(&g_array_index(files, ClassFile, i), error);
    for (guint i = 0; done && i < files->len; i++)
        done = file_write(&g_array_index(files, ClassFile, i), error);
    return done;
}

static void dumpclass_estimate(Call *call, Cost *cost) {
    enum { RESULT_BYTES_PER_FILE_BYTE = 16 };
    classes_estimate(call, cost);
    cost->disk_bytes = cost->memory_bytes /= RESULT_BYTES_PER_FILE_BYTE;
}

static bool dumpclass_check(const Request *request, GError **error) {
    return !names_class_file(request_text(request, "output")) ||
           fail(error, ERROR_USAGE, "-o takes the report; name the class file after CLASS");
}

const Command dumpclass_command = {
    .name = "dumpclass",
    .arguments = "CLASS [DIRECTORY|FILE.class]",
    .summary = "Write the class files of loaded classes, with any redefinitions",
    .example = "dumpclass 4711 'com.example.*' classes",
    .options = (const Option[]){{"force", OPTION_FLAG, .help = "Replace files that exist"}, {0}},
    .columns = columns,
    .terminal_rows = 30,
    .needs = NEEDS_TARGET,
    .check = dumpclass_check,
    .capabilities = HAS_BYTECODE,
    .run = dumpclass_run,
    .estimate = dumpclass_estimate,
};
