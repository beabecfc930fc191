#include "base/bytes.h"
#include "target/files/core_file.h"
#include "target/files/snapshot_format.h"

#include <sys/mman.h>
#include <unistd.h>

enum { CHILD_FILES = 3, LARGEST_FILE = 1 << 30 };

static bool mappings_load(Image *image, GVariantIter *mappings) {
    Mapping mapping = {0};
    const char *permissions;
    gboolean deleted;
    for (Address floor = 0; g_variant_iter_next(mappings, "(ttt^&ayb^&ay)", &mapping.span.start, &mapping.span.end,
                                                &mapping.file_offset, &permissions, &deleted, &mapping.path);
         floor = mapping.span.end) {
        if (mapping.span.start < floor || mapping.span.end <= mapping.span.start || mapping.file_offset > INT64_MAX ||
            strlen(permissions) != sizeof mapping.permissions - 1)
            return false;
        g_strlcpy(mapping.permissions, permissions, sizeof mapping.permissions);
        mapping.deleted = deleted;
        image_add_mapping(image, mapping);
    }
    return image->mappings->len > 0;
}

unsigned manifest_version(const CoreFile *core, const uint8_t *note, size_t size, GError **error) {
    uint64_t version = size >= sizeof version ? load_u64(note) : 0;
    if (version == SNAPSHOT_CORE_VERSION || version == SNAPSHOT_JOURNAL_VERSION)
        return version;
    return fail(error, ERROR_FAILED,
                "%s is a snapshot of format %" PRIu64
                ", and this oopscope reads formats up to %d; use a newer oopscope",
                core->image.target.name, version, SNAPSHOT_JOURNAL_VERSION);
}

bool manifest_load(CoreFile *core, const uint8_t *note, size_t size, GError **error) {
    const char *name = core->image.target.name;
    if (!manifest_version(core, note, size, error))
        return false;
    g_autoptr(GBytes) bytes = g_bytes_new(note + sizeof(uint64_t), size - sizeof(uint64_t));
    core->manifest = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(MANIFEST_TYPE), bytes, FALSE));
    double coverage;
    const char *heap_file;
    g_autoptr(GVariantIter) mappings = NULL;
    g_variant_get(core->manifest, "(d^&aya" MANIFEST_MAPPING "*)", &coverage, &heap_file, &mappings, NULL);
    if (!mappings_load(&core->image, mappings) || !(coverage >= 0 && coverage <= 1))
        return fail(error, ERROR_FAILED, "%s is a damaged snapshot: its list of mappings makes no sense", name);
    core->facts.coverage *= coverage;
    if (*heap_file)
        image_fill_views(&core->image, heap_file);
    return true;
}

// Code that has a mapping to itself is left out: it is read as memory, and is most of a library.
static bool file_assemble(CoreFile *core, const char *path, uint64_t size, GVariantIter *parts, int file) {
    Image *image = &core->image;
    bool written = size <= LARGEST_FILE && ftruncate(file, (off_t)size) == 0;
    for (guint i = 0; written && i < image->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(image->mappings, Mapping, i);
        if (!g_str_equal(mapping->path, path) || mapping->file_offset >= size ||
            (mapping->permissions[2] == 'x' && mapping->file_offset > 0))
            continue;
        size_t length = MIN(mapping->span.end - mapping->span.start, size - mapping->file_offset);
        const uint8_t *bytes = image_view(&image->target, mapping->span.start, length);
        written = !bytes || pwrite(file, bytes, length, (off_t)mapping->file_offset) == (ssize_t)length;
    }
    for (uint64_t place, offset, length; written && g_variant_iter_next(parts, "(ttt)", &place, &offset, &length);)
        if (offset <= core->front_size && length <= core->front_size - offset && place <= size &&
            length <= size - place) {
            core_check_bytes(image, core->front + offset, length);
            written = pwrite(file, core->front + offset, length, (off_t)place) == (ssize_t)length;
        }
    return written;
}

int manifest_open_file(CoreFile *core, const Mapping *mapping, GError **error) {
    g_autoptr(GVariant) files = g_variant_get_child_value(core->manifest, CHILD_FILES);
    for (size_t i = 0; i < g_variant_n_children(files); i++) {
        const char *path;
        uint64_t size;
        g_autoptr(GVariantIter) parts = NULL;
        g_variant_get_child(files, i, "(^&ayta(ttt))", &path, &size, &parts);
        if (!g_str_equal(path, mapping->path))
            continue;
        int file = memfd_create("library", MFD_CLOEXEC);
        if (file >= 0 && file_assemble(core, path, size, parts, file))
            return file;
        if (file >= 0)
            close(file);
        break;
    }
    g_set_error(error, OOPSCOPE_ERROR, ERROR_UNSUPPORTED, "%s does not hold the file %s", core->image.target.name,
                mapping->path);
    return -1;
}
