// The metadata that HotSpot does not export. Each item is placed by its exported neighbours, and checked as it is read.
#pragma once

#include "backends/hotspot/metadata/class_info.h"

// For one of the ResolvedFieldEntries, ResolvedMethodEntries or ResolvedIndyEntries of JDK 21 and later.
bool cache_entry_is_resolved(CacheKind kind, const uint8_t *entry, size_t bytes);

// An index or an address is 0 where the class has no such attribute.
typedef struct {
    uint16_t nest_host;
    Address nest_members, permitted_subclasses;        // Array<u2> of class entries
    Address record_components;                         // Array<RecordComponent*>
    Address annotations, type_annotations;             // Array<u1>
    Address field_annotations, field_type_annotations; // Array<Array<u1>*>
} ClassAttributes;

ClassAttributes class_attributes_read(Vm *vm, const Klass *klass, const ClassInfo *info);

typedef struct {
    uint16_t name_index, descriptor_index, signature_index;
    Address annotations, type_annotations;
} RecordComponent;

RecordComponent record_component_read(Vm *vm, const Pool *pool, Address address);
