#include "analysis/graph/numbering.h"

bool numbering_init(Numbering *numbering, Bulk *starts, const char *scratch, GError **error) {
    numbering->starts = *starts;
    *starts = (Bulk){0};
    const uint64_t *words = numbering->words = numbering->starts.data;
    size_t word_count = numbering->word_count = numbering->starts.size / sizeof *words;
    uint64_t count = 0;
    for (size_t i = 0; i < word_count; i++)
        count += __builtin_popcountll(words[i]);
    if (count > MOST_NODES)
        return fail(error, ERROR_UNSUPPORTED, "the heap holds %" PRIu64 " objects, and a graph at most %" PRIu32, count,
                    MOST_NODES);
    if (word_count > (1ULL << POSITION_BITS) / 64)
        return fail(error, ERROR_UNSUPPORTED, "the heap holds over 8 TiB, which is more than a graph can");
    size_t hint_count = count / HINT_SPACING + 2;
    if (!bulk_resize(&numbering->index, hint_count * sizeof(uint64_t) + (word_count + 1) * sizeof(Node), scratch,
                     error))
        return false;
    uint64_t *hints = numbering->index.data;
    Node *ranks = (Node *)(hints + hint_count);
    size_t hinted = 0;
    for (size_t i = 0; i < word_count; i++) {
        ranks[i + 1] = ranks[i] + __builtin_popcountll(words[i]);
        hints[hinted] = i; // a word holds at most one hinted node
        hinted += ranks[i + 1] > hinted * HINT_SPACING;
    }
    hints[hinted] = word_count - 1;
    numbering->count = count;
    numbering->ranks = ranks;
    numbering->hints = hints;
    return true;
}

void numbering_clear(Numbering *numbering) {
    bulk_clear(&numbering->starts);
    bulk_clear(&numbering->index);
}

bool numbering_copy_set(const Numbering *numbering, const uint64_t *set, Bulk *copy, const char *scratch,
                        GError **error) {
    if (!bulk_resize(copy, numbering->starts.size, scratch, error))
        return false;
    memcpy(copy->data, set, copy->size);
    return true;
}

Position numbering_position(const Numbering *numbering, Node node) {
    uint64_t low = numbering->hints[node / HINT_SPACING];
    for (uint64_t length = numbering->hints[node / HINT_SPACING + 1] - low + 1; length > 1; length -= length / 2)
        low += numbering->ranks[low + length / 2] <= node ? length / 2 : 0;
    uint64_t word = numbering->words[low];
    unsigned skipped = node - numbering->ranks[low];
    unsigned bit = 0;
    for (unsigned step = 32; step > 0; step /= 2)
        bit += (unsigned)__builtin_popcountll(word << (64 - bit - step)) <= skipped ? step : 0;
    return low * 64 + bit;
}

WordRange numbering_words(const Numbering *numbering, Node first, Node end) {
    return (WordRange){numbering_position(numbering, first) / 64,
                       end < numbering->count ? numbering_position(numbering, end) / 64 : numbering->word_count};
}
