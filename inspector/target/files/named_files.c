// A path in a core is only a claim, and another build of the JDK may lie there now. So a file is opened only if it is a
// regular one, used only as data, and believed only as far as the core's own bytes confirm it.
#include "base/bytes.h"
#include "target/files/core_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COMPARED_PAGES = 256 };

typedef struct {
    int descriptor;  // -1 if there is no usable file
    char *complaint; // why not; NULL for a file that no command needs
} NamedFile;

static void named_file_free(void *data) {
    NamedFile *file = data;
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->complaint);
    g_free(file);
}

GHashTable *named_files_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, named_file_free);
}

// A library's first page has the sizes of its segments, and its build id if it has one. NULL if the core lacks it.
static const uint8_t *elf_first_page(CoreFile *core, const char *path) {
    ARRAY_FOREACH (const Mapping, mapping, core->image.mappings) {
        const uint8_t *page = image_view(&core->image.target, mapping->span.start, PAGE_BYTES);
        if (page && mapping->file_offset == 0 && g_str_equal(mapping->path, path) && memcmp(page, ELFMAG, SELFMAG) == 0)
            return page;
    }
    return NULL;
}

// Of other files a core holds only pages that the process has written to, which still agree with the file in most
// words.
static bool written_pages_agree(CoreFile *core, const char *path, int file) {
    uint64_t compared = 0;
    uint64_t agreeing = 0;
    ARRAY_FOREACH (const Mapping, mapping, core->image.mappings) {
        uint64_t size = g_str_equal(mapping->path, path) ? mapping->span.end - mapping->span.start : 0;
        for (uint64_t at = 0; at < size; at += align_up(size / COMPARED_PAGES + 1, PAGE_BYTES)) {
            uint8_t page[PAGE_BYTES];
            const uint8_t *held = image_view(&core->image.target, mapping->span.start + at, PAGE_BYTES);
            if (held && !mapping_read_file(mapping, file, (Slice){mapping->span.start + at, page, PAGE_BYTES}))
                return false;
            for (size_t word = 0; held && word < PAGE_BYTES; word += WORD_BYTES) {
                compared += load_u64(page + word) != 0;
                agreeing += load_u64(page + word) != 0 && load_u64(page + word) == load_u64(held + word);
            }
        }
    }
    return agreeing > compared / 2;
}

// A VM writes to some pages of each class archive, whatever its name, and a core holds those.
static bool holds_page_of(CoreFile *core, const char *path) {
    ARRAY_FOREACH (const Mapping, mapping, core->image.mappings)
        if (mapping->permissions[1] == 'w' && g_str_equal(mapping->path, path) &&
            image_view(&core->image.target, mapping->span.start, PAGE_BYTES))
            return true;
    return false;
}

static bool is_same_file(CoreFile *core, const char *path, const uint8_t *first_page, int file) {
    uint8_t page[PAGE_BYTES];
    return first_page ? mapping_read_file(&(Mapping){0}, file, (Slice){0, page, PAGE_BYTES}) &&
                            memcmp(page, first_page, PAGE_BYTES) == 0
                      : written_pages_agree(core, path, file);
}

// The sysroot may be a whole image, a JDK or a folder of copied libraries, so each tail of the path is tried in it.
static GStrv candidates_list(const CoreFile *core, const char *path) {
    g_autoptr(GStrvBuilder) candidates = g_strv_builder_new();
    for (const char *tail = path; core->sysroot && tail; tail = strchr(tail + 1, '/')) {
        g_autofree char *candidate = g_build_filename(core->sysroot, tail, NULL);
        g_strv_builder_add(candidates, candidate);
    }
    g_strv_builder_add(candidates, path);
    return g_strv_builder_end(candidates);
}

static NamedFile named_file_find(CoreFile *core, const Mapping *mapping) {
    const uint8_t *first_page = elf_first_page(core, mapping->path);
    if (mapping->path[0] != '/' || mapping->permissions[3] == 's' ||
        !(first_page || mapping_belongs_to_vm(mapping) || holds_page_of(core, mapping->path)))
        return (NamedFile){-1, NULL};
    g_auto(GStrv) candidates = candidates_list(core, mapping->path);
    const char *different = NULL;
    for (char **candidate = candidates; *candidate; candidate++) {
        bool regular = g_file_test(*candidate, G_FILE_TEST_IS_REGULAR);
        int file = regular ? open(*candidate, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
        if (file < 0)
            continue;
        if (is_same_file(core, mapping->path, first_page, file))
            return (NamedFile){file, NULL};
        close(file);
        different = different ?: *candidate;
    }
    // The cut has taken the page by which the library is known, so the file cannot be blamed.
    if (different && !first_page && core->image.target.truncated && mapping_belongs_to_vm(mapping))
        return (NamedFile){-1, NULL};
    g_autofree char *problem =
        different ? g_strdup_printf("%s is a different file", different) : g_strdup("it is missing");
    return (NamedFile){-1, g_strdup_printf("%s needs %s, and %s; put the original under --sysroot DIR",
                                           core->image.target.name, mapping->path, problem)};
}

static const NamedFile *named_file_get(CoreFile *core, const Mapping *mapping) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&core->lock);
    NamedFile *file = g_hash_table_lookup(core->named_files, mapping->path);
    if (!file) {
        file = g_new(NamedFile, 1);
        *file = named_file_find(core, mapping);
        if (file->complaint && !elf_first_page(core, mapping->path) && !mapping_belongs_to_vm(mapping))
            core->missing_archive = core->missing_archive ?: file->complaint;
        g_hash_table_insert(core->named_files, g_strdup(mapping->path), file);
    }
    core->complaint = core->complaint ?: file->complaint;
    return file;
}

bool named_file_read(Image *image, const Mapping *mapping, Slice slice) {
    return mapping_read_file(mapping, named_file_get((CoreFile *)image, mapping)->descriptor, slice);
}

int named_file_open(CoreFile *core, const Mapping *mapping, GError **error) {
    const NamedFile *file = named_file_get(core, mapping);
    int copy = file->descriptor >= 0 ? fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0 && file->complaint)
        g_set_error_literal(error, OOPSCOPE_ERROR, ERROR_FAILED, file->complaint);
    else if (copy < 0)
        g_set_error(error, OOPSCOPE_ERROR, ERROR_UNSUPPORTED, "%s does not hold the file %s", core->image.target.name,
                    mapping->path);
    return copy;
}

bool mapping_belongs_to_vm(const Mapping *mapping) {
    return strstr(mapping->path, "/libjvm.so");
}
