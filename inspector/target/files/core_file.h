// The parts of the core reader.
#pragma once

#include "target/capture/replay.h"
#include "target/files/checksums.h"
#include "target/files/core.h"

typedef struct {
    Image image;
    CoreFacts facts;
    GMappedFile *file;
    const uint8_t *bytes; // all of it
    size_t size;
    const uint8_t *front; // the ELF header that holds, from which offsets count
    size_t front_size;
    Replay *replay;           // of a snapshot with a journal; else NULL
    GHashTable *thread_names; // by id
    GVariant *manifest;       // of a snapshot; else NULL
    Checksums *checksums;     // may be NULL

    char *sysroot;
    GMutex lock;             // for the three below
    GHashTable *named_files; // by path
    const char *complaint, *missing_archive;
} CoreFile;

// Fits Image.check_bytes, for any part of the file.
void core_check_bytes(Image *image, const uint8_t *bytes, size_t size);

// loading.c: fills the image and the facts from the bytes, which are those of the file.
bool core_load(CoreFile *core, int file, GError **error);

// named_files.c: the files that a core names, for what it leaves out.

GHashTable *named_files_new(void);
// Fits Image.read_elsewhere.
bool named_file_read(Image *image, const Mapping *mapping, Slice slice);
int named_file_open(CoreFile *core, const Mapping *mapping, GError **error);

// manifest.c: what a snapshot says of itself.

// 0, with an error, for a version that cannot be read.
unsigned manifest_version(const CoreFile *core, const uint8_t *note, size_t size, GError **error);
// Sets core->manifest, the mappings and the facts. The extents are there already.
bool manifest_load(CoreFile *core, const uint8_t *note, size_t size, GError **error);
// Puts the file together in memory, as far as the snapshot holds it.
int manifest_open_file(CoreFile *core, const Mapping *mapping, GError **error);
