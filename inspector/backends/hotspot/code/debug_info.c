#include "backends/hotspot/code/debug_info.h"

#include "backends/hotspot/code/blob_details.h"
#include "backends/hotspot/code/offsets.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/unsigned5.h"

// The tag before each ScopeValue: LOCATION_CODE and its siblings (code/debugInfo.cpp).
enum {
    VALUE_CODE_LOCATION,
    VALUE_CODE_INT,
    VALUE_CODE_OOP,
    VALUE_CODE_LONG,
    VALUE_CODE_DOUBLE,
    VALUE_CODE_OBJECT_ID = 6, // objects that were never allocated are written out ahead, and then named by number
    VALUE_CODE_MARKER = 8,
};

enum { MAX_SITES = 1 << 24, MAX_VALUES = 1 << 17 };

// Since JDK 23, debug information lies outside the code cache, at nmethod::_immutable_data.
static Address data_at(CodeCache *cache, const CodeBlob *blob, uint64_t offset_member) {
    Reader *reader = cache->vm->reader;
    uint64_t outside = cache->at->nmethod.immutable_data;
    Address base = outside == ABSENT ? blob->span.start : read_address(reader, blob->span.start + outside);
    return base + read_u32(reader, blob->span.start + offset_member);
}

static Stream stream_at(CodeCache *cache, const CodeBlob *blob, uint32_t offset) {
    __auto_type at = &cache->at->nmethod;
    Address start = at->scopes_begin != ABSENT ? read_address(cache->vm->reader, blob->span.start + at->scopes_begin)
                                               : data_at(cache, blob, at->scopes_offset);
    return (Stream){cache->vm, start + offset};
}

// The PcDescs are sorted, between sentinels that have no scope.
NearbyScopes code_scopes_near(CodeCache *cache, const CodeBlob *blob, Address pc) {
    __auto_type at = &cache->at->site;
    Reader *reader = cache->vm->reader;
    Address first = data_at(cache, blob, cache->at->nmethod.sites_offset);
    uint64_t count = MIN((data_at(cache, blob, cache->at->nmethod.sites_end_offset) - first) / at->bytes, MAX_SITES);
    int32_t offset = (int32_t)(pc - blob->code.start);
    uint64_t low = 0;
    for (uint64_t high = count; low < high;) {
        uint64_t middle = (low + high) / 2;
        if ((int32_t)read_u32(reader, first + middle * at->bytes + at->pc_offset) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    Address site = first + low * at->bytes;
    uint32_t scope = low < count ? read_u32(reader, site + at->scope) : 0;
    return (NearbyScopes){low > 0 ? read_u32(reader, site - at->bytes + at->scope) : 0, scope,
                          scope && (int32_t)read_u32(reader, site + at->pc_offset) == offset};
}

int64_t code_original_pc_offset(CodeCache *cache, const CodeBlob *blob, Address pc) {
    __auto_type at = &cache->at->nmethod;
    for (size_t i = 0; i < G_N_ELEMENTS(at->deopt); i++)
        if (pc == blob_part(cache, blob, at->deopt[i], at->deopt_offset[i]))
            return read_u32(cache->vm->reader, blob->span.start + at->original_pc_offset);
    return -1;
}

static Address metadata_at(CodeCache *cache, const CodeBlob *blob, uint32_t number) {
    return number ? read_address(cache->vm->reader, blob_metadata_table(cache, blob) + (number - 1ULL) * WORD_BYTES)
                  : 0;
}

// ScopeDesc::decode_body (code/scopeDesc.cpp), in all JDKs.
Scope code_scope(CodeCache *cache, const CodeBlob *blob, uint32_t scope) {
    Stream stream = stream_at(cache, blob, scope);
    Scope found = {scope, .caller = stream_unsigned(&stream)};
    found.method = metadata_at(cache, blob, stream_unsigned(&stream));
    found.bci = (int)(stream_unsigned(&stream) - 1);
    found.locals = stream_unsigned(&stream);
    found.operands = stream_unsigned(&stream);
    found.monitors = stream_unsigned(&stream);
    if (found.caller >= scope) // a caller is written first, so every chain ends
        reader_fault(cache->vm->reader, "the scopes of the code at " ADDRESS_FORMAT " form a loop", blob->span.start);
    return found.caller < scope ? found : (Scope){.offset = scope};
}

GArray *code_scope_chain(CodeCache *cache, const CodeBlob *blob, uint32_t innermost) {
    GArray *chain = g_array_new(FALSE, FALSE, sizeof(Scope));
    for (Scope scope = {.caller = innermost}; scope.caller; g_array_append_val(chain, scope))
        scope = code_scope(cache, blob, scope.caller);
    return chain;
}

static Location location_read(const CodeOffsets *offsets, Stream *stream) {
    __auto_type at = &offsets->location;
    uint32_t bits = stream_unsigned(stream);
    uint64_t type = bits & at->type_mask;
    uint64_t number = bits >> at->offset_shift;
    Content content = type == at->oop      ? CONTENT_REFERENCE
                      : type == at->narrow ? CONTENT_NARROW_REFERENCE
                                           : CONTENT_PRIMITIVE;
    if (type == at->invalid)
        return (Location){0};
    return bits & at->in_register_mask ? (Location){LOCATION_REGISTER, content, number}
                                       : (Location){LOCATION_STACK, content, number * SLOT_BYTES};
}

// CompressedWriteStream::write_double (code/compressedStream.cpp) reverses the bits of each half.
static uint64_t reversed_read(Stream *stream) {
    uint32_t bits = stream_unsigned(stream);
    uint32_t reversed = 0;
    for (int i = 0; i < 32; i++, bits >>= 1)
        reversed = reversed << 1 | (bits & 1);
    return reversed;
}

// ScopeValue::read_from (code/debugInfo.cpp), in all JDKs.
static Location scope_value_read(CodeCache *cache, const CodeBlob *blob, Stream *stream) {
    Location constant = {.kind = LOCATION_CONSTANT};
    switch (stream_unsigned(stream)) {
    case VALUE_CODE_LOCATION:
        return location_read(cache->at, stream);
    case VALUE_CODE_INT:
        constant.number = (uint32_t)stream_signed(stream);
        return constant;
    case VALUE_CODE_OOP: {
        Address number = stream_unsigned(stream);
        Address slot = blob_oop_table(cache, blob).start + (number - 1) * WORD_BYTES;
        return (Location){LOCATION_CONSTANT, CONTENT_REFERENCE, number ? blob_oop_load(cache, blob, slot) : 0};
    }
    case VALUE_CODE_LONG:
        constant.number = (uint32_t)stream_signed(stream);
        constant.number |= (uint64_t)stream_signed(stream) << 32;
        return constant;
    case VALUE_CODE_DOUBLE:
        constant.number = reversed_read(stream) << 32;
        constant.number |= reversed_read(stream);
        return constant;
    case VALUE_CODE_OBJECT_ID:
        stream_unsigned(stream);
        return (Location){.kind = LOCATION_NOT_ALLOCATED};
    case VALUE_CODE_MARKER:
        return (Location){0};
    default:
        reader_fault(cache->vm->reader, "the code at " ADDRESS_FORMAT " has an unknown kind of value",
                     blob->span.start);
        return (Location){0};
    }
}

// A MonitorValue (code/debugInfo.cpp) is _basic_lock, _owner and _eliminated, in all JDKs.
GArray *code_scope_list(CodeCache *cache, const CodeBlob *blob, uint32_t list, bool of_monitors) {
    GArray *locations = g_array_new(FALSE, FALSE, sizeof(Location));
    Stream stream = stream_at(cache, blob, list);
    uint32_t count = list ? stream_unsigned(&stream) : 0;
    for (uint32_t i = 0; i < MIN(count, MAX_VALUES) && !reader_has_fault(cache->vm->reader); i++) {
        if (of_monitors)
            stream_unsigned(&stream); // where the lock record is
        Location location = scope_value_read(cache, blob, &stream);
        if (of_monitors && read_u8(cache->vm->reader, stream.at++)) // the compiler has left the locking out
            location = (Location){.kind = LOCATION_NOT_ALLOCATED};
        g_array_append_val(locations, location);
    }
    return locations;
}
