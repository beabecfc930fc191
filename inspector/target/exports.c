#include "target/exports.h"

#include "target/program_headers.h"

#include <libelf.h>
#include <string.h>

enum { MAX_DYNAMIC_ENTRIES = 1024, MAX_CHAIN = 65536 };

static void dynamic_section_read(Exports *exports, Address section) {
    for (size_t i = 0; i < MAX_DYNAMIC_ENTRIES; i++) {
        Elf64_Dyn entry;
        read_bytes(exports->reader, section + i * sizeof entry, &entry, sizeof entry);
        // glibc relocates these pointers in place; musl does not.
        Address pointer = entry.d_un.d_ptr < exports->bias ? entry.d_un.d_ptr + exports->bias : entry.d_un.d_ptr;
        if (entry.d_tag == DT_NULL)
            return;
        if (entry.d_tag == DT_SYMTAB)
            exports->symbols = pointer;
        else if (entry.d_tag == DT_STRTAB)
            exports->names = pointer;
        else if (entry.d_tag == DT_GNU_HASH)
            exports->gnu_hash = pointer;
        else if (entry.d_tag == DT_HASH)
            exports->sysv_hash = pointer;
    }
}

bool exports_open(Exports *exports, Reader *reader, Address header, GError **error) {
    ProgramHeaders headers;
    // A target that has gone, or refuses to be read, says so through the reader.
    if (!read_bytes(reader, header, &(char){0}, 1))
        return reader_check(reader, error);
    if (!program_headers_read(reader_target(reader), header, &headers, error))
        return false;
    *exports = (Exports){.reader = reader, .bias = headers.bias};
    for (size_t i = 0; i < headers.count; i++)
        if (headers.segments[i].p_type == PT_DYNAMIC)
            dynamic_section_read(exports, segment_span(&headers, &headers.segments[i]).start);
    return reader_check(reader, error);
}

static Address symbol_if_named(const Exports *exports, uint32_t index, const char *name) {
    Elf64_Sym symbol;
    read_bytes(exports->reader, exports->symbols + (Address)index * sizeof symbol, &symbol, sizeof symbol);
    g_autofree char *found = read_c_string(exports->reader, exports->names + symbol.st_name, strlen(name) + 1);
    return symbol.st_shndx != SHN_UNDEF && g_str_equal(found, name) ? exports->bias + symbol.st_value : 0;
}

static Address gnu_hash_find(const Exports *exports, const char *name) {
    struct {
        uint32_t buckets, first_symbol, bloom_words, bloom_shift;
    } table;
    read_bytes(exports->reader, exports->gnu_hash, &table, sizeof table);
    if (table.buckets == 0)
        return 0;
    uint32_t hash = elf_gnu_hash(name);
    Address buckets = exports->gnu_hash + sizeof table + 8ULL * table.bloom_words;
    Address chain = buckets + 4ULL * table.buckets;
    uint32_t index = read_u32(exports->reader, buckets + 4ULL * (hash % table.buckets));
    for (unsigned steps = 0; index >= table.first_symbol && steps < MAX_CHAIN; steps++, index++) {
        uint32_t link = read_u32(exports->reader, chain + 4ULL * (index - table.first_symbol));
        Address found = (link | 1) == (hash | 1) ? symbol_if_named(exports, index, name) : 0;
        if (found || link & 1)
            return found;
    }
    return 0;
}

static Address sysv_hash_find(const Exports *exports, const char *name) {
    uint32_t bucket_count = read_u32(exports->reader, exports->sysv_hash);
    if (bucket_count == 0)
        return 0;
    Address buckets = exports->sysv_hash + 8;
    uint32_t index = read_u32(exports->reader, buckets + 4ULL * (elf_hash(name) % bucket_count));
    for (unsigned steps = 0; index != STN_UNDEF && steps < MAX_CHAIN; steps++) {
        Address found = symbol_if_named(exports, index, name);
        if (found)
            return found;
        index = read_u32(exports->reader, buckets + 4ULL * bucket_count + 4ULL * index);
    }
    return 0;
}

Address exports_find(const Exports *exports, const char *name) {
    if (exports->gnu_hash)
        return gnu_hash_find(exports, name);
    return exports->sysv_hash ? sysv_hash_find(exports, name) : 0;
}
