#include "analysis/instances.h"
#include "commands/objects/walking.h"

static const Column columns[] = {{.key = "start"},
                                 {.key = "end"},
                                 {.key = "kind"},
                                 {"space", COLUMN_DATA_ONLY},
                                 {"region", COLUMN_DATA_ONLY | COLUMN_ASCENDING},
                                 {.key = "instances"},
                                 {"used", COLUMN_BYTES},
                                 {"holes", COLUMN_BYTES},
                                 {.key = "age"},
                                 {"class_bytes", COLUMN_BYTES},
                                 {0}};

enum { DEFAULT_CELLS = 64, MAX_CELLS = 64 * 1024, SMALLEST_CELL = 256, MAX_SPACES = 8, RECENT = 256 };

typedef struct {
    Span span;
    guint first_region, end_region; // in the layout
} MapCell;

// What lies in a cell. Objects are counted where they start, and their bytes where those lie.
typedef struct {
    uint64_t instances, bytes, class_bytes, age_sum;
    uint64_t ageless; // the instances whose age is not known
} Content;

// The cells last met, by a few bits of the address: a walk steps through several ranges in turn.
typedef struct {
    Span span;
    Content *content;
} Recent;

typedef struct {
    Recent recent[RECENT];
    Content contents[];
} Share;

typedef struct {
    const Vm *vm;
    GArray *cells;  // of MapCell, by address
    GArray *chosen; // a bool for each Klass.index; NULL without a CLASS
    Content *contents;
} Map;

static const Region *region_at(const HeapLayout *layout, guint index) {
    return &g_array_index(layout->regions, Region, index);
}

// Equal regions are split or joined by powers of two, and spaces are each cut up by themselves.
static GArray *cells_lay_out(const HeapLayout *layout, uint64_t most) {
    guint regions = layout->regions->len;
    uint64_t total = 0;
    for (guint i = 0; i < regions; i++)
        total += region_at(layout, i)->end - region_at(layout, i)->bottom;
    bool joins = regions > MAX_SPACES;
    uint64_t size = MAX(align_up(total / MAX(most - MIN(most, joins ? 0 : regions), 1), SMALLEST_CELL), SMALLEST_CELL);
    size = joins ? 1ULL << g_bit_storage(size - 1) : size;
    GArray *cells = g_array_new(FALSE, FALSE, sizeof(MapCell));
    for (guint i = 0; i < regions; i++) {
        const Region *region = region_at(layout, i);
        MapCell *last = cells->len ? &g_array_index(cells, MapCell, cells->len - 1) : NULL;
        Address bottom = MAX(region->bottom, last ? last->span.end : 0); // JDK 8 stretches a humongous region
        if (joins && last && last->span.end == bottom && region->end - last->span.start <= size) {
            last->span.end = region->end;
            last->end_region = i + 1;
            continue;
        }
        for (Address start = bottom; start < region->end; start += size)
            g_array_append_vals(cells, &(MapCell){{start, MIN(start + size, region->end)}, i, i + 1}, 1);
    }
    return cells;
}

// One more Content takes what lies past the last cell, in a heap that has grown.
static void *share_new(void *data) {
    return g_malloc0(sizeof(Share) + (((Map *)data)->cells->len + 1) * sizeof(Content));
}

// The first cell that ends after the address.
static guint cell_find(const GArray *cells, Address address) {
    guint low = 0;
    for (guint high = cells->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(cells, MapCell, middle).span.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool map_wants(const Klass *klass, void *data G_GNUC_UNUSED) {
    return !klass->is_filler;
}

static bool is_chosen(const Map *map, const Klass *klass) {
    return map->chosen && klass->index < map->chosen->len && map->chosen->data[klass->index];
}

// For an object that does not lie within the cell that was last met there. Returns the cell in which it starts.
static Content *bytes_spread(const Map *map, Share *share, Recent *recent, const HeapObject *object) {
    const MapCell *cells = (MapCell *)map->cells->data;
    Address end = object->address + object->size;
    guint first = cell_find(map->cells, object->address);
    for (guint i = first; i < map->cells->len && cells[i].span.start < end; i++) {
        uint64_t bytes = MIN(end, cells[i].span.end) - MAX(object->address, cells[i].span.start);
        share->contents[i].bytes += bytes;
        share->contents[i].class_bytes += is_chosen(map, object->klass) ? bytes : 0;
        *recent = (Recent){cells[i].span, &share->contents[i]};
    }
    return &share->contents[first];
}

static bool map_visit(void *own, const HeapObject *objects, size_t count, void *data) {
    const Map map = *(Map *)data;
    Share *share = own;
    for (const HeapObject *object = objects; object < objects + count; object++) {
        Recent *recent = &share->recent[object->address >> 16 & (RECENT - 1)];
        Content *content = recent->content;
        if (G_LIKELY(object->address >= recent->span.start && object->address + object->size <= recent->span.end)) {
            content->bytes += object->size;
            if (map.chosen)
                content->class_bytes += is_chosen(&map, object->klass) * object->size;
        } else {
            content = bytes_spread(data, share, recent, object);
        }
        content->instances++;
        int age = heap_object_age(map.vm, object);
        if (age >= 0)
            content->age_sum += age;
        else
            content->ageless++;
    }
    return true;
}

static bool map_merge(void *share, void *data) {
    const Map *map = data;
    const Content *from = ((const Share *)share)->contents;
    for (Content *into = map->contents; into < map->contents + map->cells->len; into++, from++)
        *into = (Content){into->instances + from->instances, into->bytes + from->bytes,
                          into->class_bytes + from->class_bytes, into->age_sum + from->age_sum,
                          into->ageless + from->ageless};
    return true;
}

// A cell is of the kind of its fullest region.
static void cell_row_add(Document *result, const HeapLayout *layout, const MapCell *cell, const Content *content,
                         bool has_class) {
    const Region *fullest = region_at(layout, cell->first_region);
    uint64_t aged = content->instances - content->ageless;
    uint64_t below_tops = 0;
    for (guint i = cell->first_region; i < cell->end_region; i++) {
        const Region *region = region_at(layout, i);
        below_tops += CLAMP(region->top, cell->span.start, cell->span.end) -
                      CLAMP(region->bottom, cell->span.start, cell->span.end);
        fullest = region->top - region->bottom > fullest->top - fullest->bottom ? region : fullest;
    }
    document_add(result, cell_word(cell->span.start), cell_word(cell->span.end), cell_static(fullest->kind),
                 cell_static(space_names[fullest->space]), cell_integer(region_at(layout, cell->first_region)->index),
                 cell_integer((int64_t)content->instances), cell_integer((int64_t)content->bytes),
                 cell_integer((int64_t)(below_tops - MIN(below_tops, content->bytes))),
                 aged ? cell_decimal(result, (double)content->age_sum / (double)aged, 1) : NO_CELL,
                 has_class ? cell_integer((int64_t)content->class_bytes) : NO_CELL);
}

static bool same_regions(const HeapLayout *a, const HeapLayout *b) {
    for (guint i = 0; a->regions->len == b->regions->len && i < a->regions->len; i++)
        if (region_at(a, i)->bottom != region_at(b, i)->bottom || region_at(a, i)->end != region_at(b, i)->end)
            return false;
    return a->regions->len == b->regions->len;
}

static bool heapmap_run(Call *call, GError **error) {
    static const Visitor visitor = {map_wants, share_new, map_visit, map_merge, g_free, NULL};
    Vm *vm = call->vm;
    uint64_t most = request_number(call->request, "cells", DEFAULT_CELLS);
    g_autoptr(GPtrArray) klasses = NULL;
    // The cells rest only on the regions' bounds, which are compared afterwards.
    g_autoptr(HeapLayout) layout = classes_of_argument(call, &klasses, error) ? heap_layout_estimate(vm, error) : NULL;
    if (!layout)
        return false;
    g_autoptr(GArray) chosen = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(bool)), klass_count(vm));
    for (guint i = 0; klasses && i < klasses->len; i++)
        chosen->data[((const Klass *)klasses->pdata[i])->index] = true;
    g_autoptr(GArray) cells = cells_lay_out(layout, most);
    g_autofree Content *contents = g_new0(Content, cells->len + 1);
    g_auto(Census) census = {0};
    Map map = {vm, cells, klasses ? chosen : NULL, contents};
    if (!heap_walk(vm, &(WalkOptions){ALL_SPACES, .visitor = &visitor, .data = &map}, &census, error))
        return false;
    if (!same_regions(layout, census.layout))
        return fail(error, ERROR_TORN, "the heap keeps changing its size");
    Tally total = {0};
    for (guint i = 0; i < cells->len; i++) {
        cell_row_add(call->result, census.layout, &g_array_index(cells, MapCell, i), &contents[i], klasses != NULL);
        total = (Tally){total.instances + contents[i].instances, total.bytes + contents[i].bytes};
    }
    document_fact(call->result, "collector", cell_static(layout->collector->name));
    document_fact(call->result, "regions", cell_integer(layout->regions->len));
    walk_describe(call, &census, total);
    return true;
}

static void heapmap_estimate(Call *call, Cost *cost) {
    walk_estimate(call, cost);
    cost->pause_ms *= 3;
}

const Command heapmap_command = {
    .name = "heapmap",
    .arguments = "[CLASS]",
    .most_arguments = 1,
    .summary = "Cut the heap into cells, and say what lies in each",
    .example = "heapmap 4711 'byte[]' --cells 32",
    .options =
        (const Option[]){
            {"cells", OPTION_NUMBER, "N", .help = "About how many cells (64)", .least = 1, .most = MAX_CELLS}, {0}},
    .columns = columns,
    .capabilities = HAS_HEAP_LAYOUT,
    .run = heapmap_run,
    .estimate = heapmap_estimate,
};
