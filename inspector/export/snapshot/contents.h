// What goes into a snapshot.
#pragma once

#include "target/copy/plan.h"

// A library's bytes that no mapping shows: its section headers and its symbol table.
typedef struct {
    uint64_t place; // in the library
    GBytes *bytes;
} LibraryPart;

typedef struct {
    const char *path;
    uint64_t size;
    GArray *parts; // of LibraryPart
} Library;

typedef struct {
    GArray *heap;          // spans, in the order in which they are to be written
    GArray *other, *zeros; // sets of spans
    GArray *libraries;     // of Library
} Contents;

// Fills zeroed contents.
void contents_gather(Target *instant, const MemoryUse *use, Contents *contents);
// A target with just the memory that a snapshot of these contents has. The instant must outlive it.
Target *contents_preview(Target *instant, const Contents *contents);
// Leaves the libraries without their parts.
void contents_drop_parts(Contents *contents);
void contents_clear(Contents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)
