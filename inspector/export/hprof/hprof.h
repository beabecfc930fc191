// Writes a heap in the HPROF format, version 1.0.2 with 8-byte identifiers, as HotSpot does.
#pragma once

#include "base/private_file.h"
#include "model/vm.h"

typedef struct {
    bool live;   // only what a full collection would keep
    bool redact; // every primitive value is zero
    bool gzip;
    bool releases_copy; // the VM is a copy whose heap nobody reads afterwards: see releasing.h
} HprofOptions;

typedef struct {
    uint64_t objects, classes, threads;
    uint64_t plain_bytes;      // before any compression
    uint64_t shortened_arrays; // those that no record can hold whole
    char *damage;              // the first thing found wrong with the heap, or NULL; the caller frees it
} HprofSummary;

// The VM must not be running. Every identifier in the file names a record of the file, and is the object's address.
bool hprof_write(Vm *vm, HprofOptions options, PrivateFile *file, HprofSummary *summary, GError **error);
