// The details of the code cache that HotSpot does not export.
#pragma once

#include "backends/hotspot/code/code_cache.h"

// Sets `kind` and `holds_result`, once the blob's name, span and frame size are read.
void blob_classify(CodeCache *cache, CodeBlob *blob);

const char *compiled_state_name(const Vm *vm, int state, bool *alive);

// Where a frame of this upcall stub keeps the anchor of the Java frames below it, from its sp.
uint32_t upcall_anchor_offset(CodeCache *cache, const CodeBlob *blob);

// Appends the Address of each reference that is an operand of one of the compiled method's instructions.
void immediate_oops_find(CodeCache *cache, const CodeBlob *blob, GArray *slots);

// VMRegImpl::stack_slot_size: registers and stack slots are numbered in 4-byte halves.
enum { SLOT_BYTES = 4 };
