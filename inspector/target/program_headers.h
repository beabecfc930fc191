// The program headers of an ELF object that the target has loaded, read from its memory.
#pragma once

#include "target/target.h"

#include <elf.h>

enum { MAX_PROGRAM_HEADERS = 64 };

typedef struct {
    Address bias; // added to the addresses in the file
    size_t count;
    Elf64_Phdr segments[MAX_PROGRAM_HEADERS];
} ProgramHeaders;

// `header` is where the object's first byte is mapped.
bool program_headers_read(Target *target, Address header, ProgramHeaders *headers, GError **error);

static inline Span segment_span(const ProgramHeaders *headers, const Elf64_Phdr *segment) {
    return (Span){headers->bias + segment->p_vaddr, headers->bias + segment->p_vaddr + segment->p_memsz};
}
