#include "commands/metadata/string_search.h"

#include "analysis/class_match.h"
#include "base/text.h"
#include "commands/metadata/windows.h"
#include "vm/fields.h"
#include "vm/loader.h"

enum { TEXT_BLOCK_BYTES = 1024 * 1024 };

typedef struct {
    Vm *vm;
    const StringQuery *query;
    const Klass *string;
    Address content_klass; // byte[], or char[] up to JDK 8
    uint32_t content_offset, content_element_bytes;
    uint32_t value_offset, coder_offset; // the second is 0 up to JDK 8
    guint distant_batch;
    StringHits *hits;
    GArray *deferred; // of Address
} Search;

typedef struct {
    Address content; // its array
    uint64_t address : 63;
    bool latin1 : 1;
} StringHead;

// One worker's part. A string's characters mostly lie next to it. The others, as after deduplication, are put off
// until there are many, and then read in the order of their addresses.
typedef struct {
    StringHits hits;
    Windows *windows;
    GArray *distant;  // of StringHead
    GArray *deferred; // the Address of each string that a collection or a constructor got in the way of
    char *room;       // what is left of the newest block of texts
    size_t room_bytes;
    GString *text;
    bool exhausted;
} Share;

void string_hits_clear(StringHits *hits) {
    g_free(hits->items);
    g_slist_free_full(hits->blocks, g_free);
    *hits = (StringHits){0};
}

static void *share_new(void *search) {
    Share *share = g_new0(Share, 1);
    share->windows = windows_new(((Search *)search)->vm->target);
    share->distant = g_array_new(FALSE, FALSE, sizeof(StringHead));
    share->deferred = g_array_new(FALSE, FALSE, sizeof(Address));
    share->text = g_string_new(NULL);
    return share;
}

static void share_free(void *data) {
    Share *share = data;
    string_hits_clear(&share->hits);
    windows_free(share->windows);
    g_array_unref(share->distant);
    g_array_unref(share->deferred);
    g_string_free(share->text, TRUE);
    g_free(share);
}

static bool hits_reserve(StringHits *hits, size_t more) {
    if (hits->count + more <= hits->capacity)
        return true;
    size_t capacity = MAX(2 * hits->capacity, hits->count + more);
    StringHit *items = g_try_realloc_n(hits->items, capacity, sizeof *items);
    if (items)
        *hits = (StringHits){items, hits->count, capacity, hits->blocks, hits->searched, hits->unreadable};
    return items != NULL;
}

static bool hit_keep(Share *share, StringHit hit, uint64_t width) {
    if (width && hit.bytes > width) {
        const char *end = hit.text;
        for (; width > 0 && end < hit.text + hit.bytes; width--)
            end = g_utf8_next_char(end);
        hit.bytes = end - hit.text;
    }
    if (!share->room || hit.bytes > share->room_bytes) {
        share->room_bytes = MAX(hit.bytes, TEXT_BLOCK_BYTES);
        share->room = g_try_malloc(share->room_bytes);
        share->hits.blocks = g_slist_prepend(share->hits.blocks, share->room);
    }
    if (!share->room || !hits_reserve(&share->hits, 1))
        return false;
    hit.text = memcpy(share->room, hit.text, hit.bytes);
    share->room += hit.bytes;
    share->room_bytes -= hit.bytes;
    share->hits.items[share->hits.count++] = hit;
    return true;
}

// Most text is ASCII, which needs no conversion or next to none.
static void text_decode(GString *scratch, const uint8_t *units, bool latin1, StringHit *hit) {
    unsigned all = 0;
    if (latin1) {
        for (uint32_t i = 0; i < hit->length; i++)
            all |= units[i];
    } else {
        char *narrow = g_string_set_size(scratch, hit->length)->str;
        for (size_t i = 0; i < hit->length; i++) {
            all |= load_u16(units + 2 * i);
            narrow[i] = (char)units[2 * i];
        }
    }
    if (all > INT8_MAX && latin1)
        text_append_latin1(g_string_truncate(scratch, 0), units, hit->length);
    else if (all > INT8_MAX)
        text_append_utf16(g_string_truncate(scratch, 0), (const uint16_t *)units, hit->length);
    bool in_place = latin1 && all <= INT8_MAX;
    hit->text = in_place ? (const char *)units : scratch->str;
    hit->bytes = in_place ? hit->length : scratch->len;
}

static void string_defer(Share *share, Address address) {
    g_array_append_val(share->deferred, address);
}

static void characters_match(Share *share, const Search *search, StringHead head, Span around) {
    const Dialect *dialect = &search->vm->dialect;
    const uint8_t *header = windows_read(share->windows, head.content, search->content_offset, around);
    bool is_array =
        header && header_array_length(dialect->header, header) <= INT32_MAX &&
        pointer_decode(&dialect->klasses, header_klass_bits(dialect->header, header)) == search->content_klass;
    size_t bytes = is_array ? (size_t)header_array_length(dialect->header, header) * search->content_element_bytes : 0;
    const uint8_t *units =
        bytes ? windows_read(share->windows, head.content + search->content_offset, bytes, around) : header;
    if (!is_array || !units) {
        string_defer(share, head.address);
        return;
    }
    StringHit hit = {head.address, .length = head.latin1 ? bytes : bytes / 2};
    text_decode(share->text, units, head.latin1, &hit);
    share->hits.searched++;
    if (text_pattern_matches(search->query->pattern, hit.text, hit.bytes))
        share->exhausted |= !hit_keep(share, hit, search->query->width);
}

// A string whose constructor has yet to give it characters is left out.
static void string_match(Share *share, const Search *search, Address address) {
    const Dialect *dialect = &search->vm->dialect;
    Span around = window_around(address);
    const uint8_t *string = windows_read(share->windows, address, search->string->fixed_bytes, around);
    if (!string) {
        string_defer(share, address);
        return;
    }
    const uint8_t *value = string + search->value_offset;
    uint64_t stored = dialect->reference_bytes == WORD_BYTES ? load_u64(value) : load_u32(value);
    StringHead head = {search->vm->relocator ? oop_decode(search->vm, stored) : pointer_decode(&dialect->oops, stored),
                       address, search->coder_offset && string[search->coder_offset] == 0};
    if (span_contains(around, head.content))
        characters_match(share, search, head, around);
    else if (head.content)
        g_array_append_val(share->distant, head);
}

static int compare_contents(const void *a, const void *b) {
    return compare_u64(((const StringHead *)a)->content, ((const StringHead *)b)->content);
}

// One read takes in the following arrays for as long as copying the gaps is cheaper than another read.
static void distant_match(Share *share, const Search *search) {
    g_array_sort(share->distant, compare_contents);
    const StringHead *heads = (const StringHead *)share->distant->data;
    Span around = {0};
    for (guint i = 0, next = 0; i < share->distant->len; i++) {
        if (i == next) {
            around = (Span){heads[i].content, heads[i].content};
            for (next++; next < share->distant->len && heads[next].content - around.start < WINDOW_BYTES &&
                         heads[next].content - around.end < 2UL * PAGE_BYTES;
                 next++)
                around.end = heads[next].content;
        }
        characters_match(share, search, heads[i], around);
    }
}

static void distant_defer(Share *share) {
    for (guint i = 0; i < share->distant->len; i++)
        string_defer(share, g_array_index(share->distant, StringHead, i).address);
    g_array_set_size(share->distant, 0);
}

typedef struct {
    size_t hits;
    uint64_t searched;
    guint deferred;
} Checkpoint;

static Checkpoint checkpoint_of(const Share *share) {
    return (Checkpoint){share->hits.count, share->hits.searched, share->deferred->len};
}

// The walk keeps old strings across a young collection, which may have moved their characters. So this forgets what
// was found since the checkpoint, and returns false, if one has begun.
static bool checkpoint_prove(Share *share, Vm *vm, Checkpoint checkpoint) {
    if (!vm->target->running || instant_holds(vm))
        return true;
    share->hits.count = checkpoint.hits;
    share->hits.searched = checkpoint.searched;
    g_array_set_size(share->deferred, checkpoint.deferred);
    return false;
}

static bool share_visit(void *data, const HeapObject *objects, size_t count, void *search_data) {
    Share *share = data;
    const Search *search = search_data;
    Checkpoint checkpoint = checkpoint_of(share);
    guint distant = share->distant->len;
    // A concurrent collector's references are resolved through the VM's reader, which a worker must not use.
    bool decodes = !search->vm->relocator;
    for (size_t i = 0; decodes && i < count; i++)
        string_match(share, search, objects[i].address);
    if (!decodes || !checkpoint_prove(share, search->vm, checkpoint)) {
        g_array_set_size(share->distant, distant);
        for (size_t i = 0; i < count; i++)
            string_defer(share, objects[i].address);
    } else if (share->distant->len >= search->distant_batch) {
        checkpoint = checkpoint_of(share);
        distant_match(share, search);
        if (!checkpoint_prove(share, search->vm, checkpoint))
            distant_defer(share);
        g_array_set_size(share->distant, 0);
    }
    return !share->exhausted;
}

static bool share_merge(void *data, void *search_data) {
    Share *share = data;
    Search *search = search_data;
    StringHits *hits = search->hits;
    if (share->exhausted || !hits_reserve(hits, share->hits.count))
        return false;
    if (share->hits.count > 0)
        memcpy(hits->items + hits->count, share->hits.items, share->hits.count * sizeof(StringHit));
    hits->count += share->hits.count;
    hits->searched += share->hits.searched;
    hits->blocks = g_slist_concat(g_steal_pointer(&share->hits.blocks), hits->blocks);
    distant_defer(share);
    g_array_append_vals(search->deferred, share->deferred->data, share->deferred->len);
    string_hits_clear(&share->hits);
    return true;
}

static bool is_string(const Klass *klass, void *data) {
    return klass == ((const Search *)data)->string;
}

static bool search_prepare(Search *search, GError **error) {
    Vm *vm = search->vm;
    g_autoptr(GPtrArray) loaded = klasses_loaded(vm);
    g_autoptr(GPtrArray) strings = classes_match_among(loaded, "java.lang.String", error);
    if (!strings)
        return false;
    search->string = strings->pdata[0];
    const Field *value = field_find(vm, search->string, "value");
    const Field *coder = field_find(vm, search->string, "coder");
    if (!value)
        return fail(error, ERROR_UNSUPPORTED, "this VM's strings have no field called value");
    g_autoptr(GPtrArray) contents = classes_match_among(loaded, value->descriptor, error);
    if (!contents)
        return false;
    const Klass *content = contents->pdata[0];
    search->content_klass = content->address;
    search->content_offset = content->fixed_bytes;
    search->content_element_bytes = content->element_bytes;
    search->value_offset = value->offset;
    search->coder_offset = coder ? coder->offset : 0;
    return true;
}

static int compare_hits(const void *a, const void *b) {
    return compare_u64(((const StringHit *)a)->address, ((const StringHit *)b)->address);
}

// Reads these last strings within the attempt.
static bool search_finish(Search *search, const GArray *addresses, GError **error) {
    Vm *vm = search->vm;
    Share *share = share_new(search);
    vm->instant.holds_oops = true;
    for (guint i = 0; i < addresses->len; i++)
        string_match(share, search, g_array_index(addresses, Address, i));
    distant_match(share, search);
    g_array_set_size(share->distant, 0);
    search->hits->unreadable = share->deferred->len;
    bool merged = share_merge(share, search);
    share_free(share);
    if (!merged)
        return fail(error, ERROR_FAILED, "there is not enough memory for the strings that were found");
    if (search->hits->unreadable && vm->target->running)
        return fail(error, ERROR_TORN, "a string's characters cannot be read");
    if (search->hits->count > 1)
        qsort(search->hits->items, search->hits->count, sizeof(StringHit), compare_hits);
    return true;
}

// Enough to lie densely, and no more: what is left over must be read between two collections.
static guint distant_batch_choose(Vm *vm) {
    bool held_oops = vm->instant.holds_oops;
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    vm->instant.holds_oops = held_oops; // only its size is kept
    uint64_t pages = layout ? heap_layout_used(layout, ALL_SPACES) / PAGE_BYTES : 0;
    return CLAMP(pages, 1 << 10, 1 << 18);
}

bool strings_search_heap(Vm *vm, const StringQuery *query, SpaceSet spaces, StringHits *hits, Census *census,
                         GError **error) {
    static const Visitor visitor = {is_string, share_new, share_visit, share_merge, share_free};
    g_autoptr(GArray) deferred = g_array_new(FALSE, FALSE, sizeof(Address));
    Search search = {vm, query, .distant_batch = distant_batch_choose(vm), .hits = hits, .deferred = deferred};
    WalkOptions options = {spaces, .visitor = &visitor, .data = &search};
    return search_prepare(&search, error) && heap_walk(vm, &options, census, error) &&
           search_finish(&search, deferred, error);
}

bool strings_search_among(Vm *vm, const StringQuery *query, const GArray *addresses, StringHits *hits, GError **error) {
    g_autoptr(GArray) deferred = g_array_new(FALSE, FALSE, sizeof(Address));
    Search search = {vm, query, .hits = hits, .deferred = deferred};
    return search_prepare(&search, error) && search_finish(&search, addresses, error);
}
