// The ELF objects that a target has loaded, as their program headers in its memory describe them.
#pragma once

#include "target/target.h"

typedef struct {
    Mapping first;    // the mapping that holds its header
    const char *name; // the base name
    Span span;        // all its segments; empty if it is no ELF object
    Address bias;     // added to the addresses in the file
    Address eh_frame_header;
    bool headers_read;
} Module;

typedef struct {
    Target *target;
    GArray *modules; // by address
    GStringChunk *paths;
} Modules;

// From the mappings that the target has loaded.
void modules_init(Modules *modules, Target *target);
void modules_clear(Modules *modules);

// Reads its headers on first use.
const Module *module_by_index(Modules *modules, guint index);
// NULL if the address lies in none.
const Module *module_at(Modules *modules, Address address);
