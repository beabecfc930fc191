// The free chunks that lie between the objects of a RANGE_FREE_LIST. They have the layout of CMS's FreeChunk
// (gc/cms/freeChunk.hpp, and markOopDesc::is_cms_free_chunk in oops/markOop.hpp), in JDK 8 to 13.
#pragma once

#include "base/bytes.h"
#include "model/object_format.h"

enum { FREE_CHUNK_HEADER_BYTES = 24 }; // no block is smaller

// The size of the free chunk with this header; 0 for an object. With compressed oops a chunk has a mark word of its
// own kind. Else it has its size in that place, and where an object has its klass a link with the lowest bit set.
static inline uint64_t free_chunk_bytes(const ObjectFormat *format, const uint8_t *header) {
    enum { FREE_MASK = 0x87, FREE_BITS = 0x81, SIZE_SHIFT = 8 };
    uint64_t first = load_u64(header);
    if (format->oops.compressed)
        return (first & FREE_MASK) == FREE_BITS ? (first >> SIZE_SHIFT) * WORD_BYTES : 0;
    return header[WORD_BYTES] & 1 ? first * WORD_BYTES : 0;
}
