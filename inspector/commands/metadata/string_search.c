#include "commands/metadata/string_search.h"

#include "analysis/class_match.h"
#include "base/text.h"
#include "vm/fields.h"
#include "vm/loader.h"

enum {
    WINDOWS = 16, // enough for each of the walker's lanes to have one of strings and one of characters
    WINDOW_BYTES = 32 * 1024,
    WINDOW_OVERLAP = 512, // so that a short string at a window's end is whole in it
    TEXT_BLOCK_BYTES = 1024 * 1024,
};

typedef struct {
    Vm *vm;
    const StringQuery *query;
    const Klass *string;
    Address content_klass; // byte[], or char[] up to JDK 8
    uint32_t content_offset, content_element_bytes;
    uint32_t value_offset, coder_offset; // the second is 0 up to JDK 8
    StringHits *hits;
    GArray *deferred; // of Address
} Search;

typedef struct {
    Address start; // plus one; 0 while it is empty
    size_t size;
    uint64_t last_use;
} Window;

// One worker's part. A string's characters mostly follow it closely, so both are read through a few windows.
typedef struct {
    StringHits hits;
    GArray *deferred; // strings that a collection or a constructor got in the way of
    char *room;       // what is left of the newest block of texts
    size_t room_bytes;
    GString *text;
    uint8_t *spare; // for what no window holds
    size_t spare_bytes;
    bool exhausted;
    Window windows[WINDOWS];
    uint64_t uses;
    Address missed[WINDOWS]; // the starts of windows that characters lay in, and that were not read for them
    uint8_t (*frames)[WINDOW_BYTES + WINDOW_OVERLAP];
} Share;

void string_hits_clear(StringHits *hits) {
    g_free(hits->items);
    g_slist_free_full(hits->blocks, g_free);
    *hits = (StringHits){0};
}

static void *share_new(void *data G_GNUC_UNUSED) {
    Share *share = g_new0(Share, 1);
    share->deferred = g_array_new(FALSE, FALSE, sizeof(Address));
    share->text = g_string_new(NULL);
    share->frames = g_malloc_n(WINDOWS, sizeof *share->frames);
    return share;
}

static void share_free(void *data) {
    Share *share = data;
    string_hits_clear(&share->hits);
    g_array_unref(share->deferred);
    g_string_free(share->text, TRUE);
    g_free(share->spare);
    g_free(share->frames);
    g_free(share);
}

// When a read is worth a whole window. Characters that deduplication has scattered are not.
typedef enum { WINDOW_ALWAYS, WINDOW_IF_REVISITED, WINDOW_NEVER } WindowPolicy;

static const Window *window_find(Share *share, Target *target, Address start, WindowPolicy policy) {
    Window *oldest = share->windows;
    for (Window *window = share->windows; window < share->windows + WINDOWS; window++) {
        if (window->start == start + 1) {
            window->last_use = ++share->uses;
            return window;
        }
    }
    Address *missed = &share->missed[start / WINDOW_BYTES % WINDOWS];
    if (policy == WINDOW_NEVER || (policy == WINDOW_IF_REVISITED && *missed != start)) {
        *missed = start;
        return NULL;
    }
    for (Window *window = share->windows; window < share->windows + WINDOWS; window++)
        oldest = window->last_use < oldest->last_use ? window : oldest;
    uint8_t *frame = share->frames[oldest - share->windows];
    oldest->size = target->ops->read(target, &(Slice){start, frame, sizeof *share->frames}, 1);
    oldest->start = start + 1;
    oldest->last_use = ++share->uses;
    return oldest;
}

// The bytes, until the next call; NULL if they cannot be read.
static const uint8_t *share_read(Share *share, Target *target, Address address, size_t size, WindowPolicy policy) {
    const uint8_t *in_place = target->ops->view ? target_view(target, address, size) : NULL;
    if (in_place)
        return in_place;
    size_t offset = address % WINDOW_BYTES;
    const Window *window = window_find(share, target, address - offset, policy);
    if (window && offset + size <= window->size)
        return share->frames[window - share->windows] + offset;
    if (size > share->spare_bytes) {
        g_free(share->spare);
        share->spare = g_try_malloc(size);
        share->spare_bytes = share->spare ? size : 0;
        share->exhausted |= !share->spare;
    }
    return share->spare && target_read(target, address, share->spare, size) ? share->spare : NULL;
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

// False if the string has no characters that can be read.
static bool string_consider(Share *share, const Search *search, Address address) {
    const Dialect *dialect = &search->vm->dialect;
    Target *target = search->vm->target;
    const uint8_t *fields =
        share_read(share, target, address + search->value_offset, dialect->reference_bytes, WINDOW_ALWAYS);
    if (!fields)
        return false;
    Address content =
        pointer_decode(&dialect->oops, dialect->reference_bytes == WORD_BYTES ? load_u64(fields) : load_u32(fields));
    const uint8_t *coder =
        search->coder_offset ? share_read(share, target, address + search->coder_offset, 1, WINDOW_ALWAYS) : NULL;
    bool latin1 = coder && *coder == 0;
    const uint8_t *header = content ? share_read(share, target, content,
                                                 header_bytes(dialect->header) + sizeof(uint32_t), WINDOW_IF_REVISITED)
                                    : NULL;
    if (!header ||
        pointer_decode(&dialect->klasses, header_klass_bits(dialect->header, header)) != search->content_klass ||
        header_array_length(dialect->header, header) > INT32_MAX)
        return false;
    size_t bytes = (size_t)header_array_length(dialect->header, header) * search->content_element_bytes;
    const uint8_t *units =
        bytes ? share_read(share, target, content + search->content_offset, bytes, WINDOW_NEVER) : header;
    if (!units)
        return false;
    StringHit hit = {address, .length = latin1 ? bytes : bytes / 2};
    text_decode(share->text, units, latin1, &hit);
    share->hits.searched++;
    if (text_pattern_matches(search->query->pattern, hit.text, hit.bytes))
        share->exhausted |= !hit_keep(share, hit, search->query->width);
    return true;
}

// The walk keeps old strings across a young collection, which may have moved their characters.
static bool share_visit(void *data, const HeapObject *objects, size_t count, void *search_data) {
    Share *share = data;
    const Search *search = search_data;
    StringHits before = share->hits;
    guint deferred_before = share->deferred->len;
    for (size_t i = 0; i < count; i++)
        if (!string_consider(share, search, objects[i].address))
            g_array_append_val(share->deferred, objects[i].address);
    if (search->vm->target->running && !instant_holds(search->vm)) {
        share->hits.count = before.count;
        share->hits.searched = before.searched;
        g_array_set_size(share->deferred, deferred_before);
        for (size_t i = 0; i < count; i++)
            g_array_append_val(share->deferred, objects[i].address);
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

// Reads these last strings within the attempt. One that still has no characters is waiting for its constructor.
static bool search_finish(Search *search, const GArray *addresses, GError **error) {
    Vm *vm = search->vm;
    Share *share = share_new(NULL);
    vm->instant.holds_oops = true;
    for (guint i = 0; i < addresses->len; i++) {
        Address address = g_array_index(addresses, Address, i);
        Address content = 0;
        if (!string_consider(share, search, address) &&
            (!target_read(vm->target, address + search->value_offset, &content, vm->dialect.reference_bytes) ||
             content))
            search->hits->unreadable++;
    }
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

bool strings_search_heap(Vm *vm, const StringQuery *query, SpaceSet spaces, StringHits *hits, Census *census,
                         GError **error) {
    static const Visitor visitor = {is_string, share_new, share_visit, share_merge, share_free};
    g_autoptr(GArray) deferred = g_array_new(FALSE, FALSE, sizeof(Address));
    Search search = {vm, query, .hits = hits, .deferred = deferred};
    WalkOptions options = {spaces, .visitor = &visitor, .data = &search};
    return search_prepare(&search, error) && heap_walk(vm, &options, census, error) &&
           search_finish(&search, deferred, error);
}

bool strings_search_among(Vm *vm, const StringQuery *query, const GArray *addresses, StringHits *hits, GError **error) {
    g_autoptr(GArray) deferred = g_array_new(FALSE, FALSE, sizeof(Address));
    Search search = {vm, query, .hits = hits, .deferred = deferred};
    return search_prepare(&search, error) && search_finish(&search, addresses, error);
}
