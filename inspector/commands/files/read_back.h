// Checks that the basics that every command needs can be read from a snapshot.
#pragma once

#include "base/private_file.h"
#include "export/snapshot/contents.h"
#include "model/vm.h"

typedef struct {
    guint classes, threads, regions;
} Basics;

// It leaves no fault: a snapshot of a damaged VM is still worth having.
Basics basics_count(Vm *vm);

// Each sets `flaw` if less than that can be read: from the selection of the instant's memory, or from the file, which
// is neither a stream nor compressed. Classes are counted only if any are expected.
void contents_check(Target *instant, const Contents *contents, Basics expected, Progress *progress, GError **flaw);
void file_check(const PrivateFile *file, Basics expected, Progress *progress, GError **flaw);
