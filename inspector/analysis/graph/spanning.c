// In a scattered heap the search is a chain of cache misses, one for each object. All else is kept off that chain: a
// bitmap says what is unvisited, and Orders are written and looked up later, in a pipeline of notes.
#include "analysis/graph/spanning.h"

enum { NOTES = 256, NOTES_AT_ONCE = 16, VISITS_BETWEEN_LOOKS = 64 * 1024, STACK_SLACK_BYTES = 8 << 20 };

// The stack holds the Positions that objects refer to, and these.
static const uint64_t OWNER = 1ULL << 63;   // with the Order of the object whose references lie below
static const uint64_t RESUMED = 1ULL << 62; // with the Position of an object that has more; `resume` lies below

// A visit, or a reference to what has been visited.
typedef struct {
    uint64_t target; // a Position, and later its Node
    Order order;     // the visited object's, or that of the reference's holder
    bool is_visit;
} Note;

typedef struct {
    const GraphSource *source;
    Spanning *spanning;
    Bulk unvisited; // by Position
    Links links;
    Links weaker[STRENGTH_PHANTOM + 1]; // by Strength
    Order part_begun;                   // the count of visits when the last part of a long array was read
    size_t part_links, cluster_bytes;
    Note notes[NOTES];
    size_t filed, numbered, noted; // how many have reached each stage
    GError *error;
} Search;

static void search_clear(Search *search) {
    bulk_clear(&search->unvisited);
    links_clear(&search->links);
    for (size_t i = 0; i < G_N_ELEMENTS(search->weaker); i++)
        links_clear(&search->weaker[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

void spanning_clear(Spanning *spanning) {
    bulk_clear(&spanning->orders);
    bulk_clear(&spanning->parents);
    bulk_clear(&spanning->spare);
    arcs_clear(&spanning->arcs);
}

// Files the notes whose nodes are known, and finds the nodes of those before `end`.
static void notes_advance(Search *search, size_t end) {
    Spanning *spanning = search->spanning;
    const Numbering numbering = *search->source->numbering;
    Order *orders = spanning->orders.data;
    for (size_t i = search->filed, numbered = search->numbered; i < numbered; i++) {
        Note note = search->notes[i % NOTES];
        if (note.is_visit)
            orders[note.target] = note.order;
        else if (note.target == NO_NODE)
            spanning->broken += note.order != 0;
        else if (orders[note.target] != note.order && !search->error)
            arcs_add(&spanning->arcs, note.order, orders[note.target], &search->error);
    }
    search->filed = search->numbered;
    for (size_t i = search->numbered; i < end; i++) {
        Note *note = &search->notes[i % NOTES];
        note->target = numbering_find(&numbering, note->target);
        __builtin_prefetch(&orders[note->target]);
    }
    search->numbered = end;
}

ALWAYS_INLINE void note_take(Search *search, Position target, Order order, bool is_visit) {
    const Numbering *numbering = search->source->numbering;
    __builtin_prefetch(&numbering->words[target / 64]);
    __builtin_prefetch(&numbering->ranks[target / 64]);
    search->notes[search->noted++ % NOTES] = (Note){target, order, is_visit};
    if (G_UNLIKELY(search->noted - search->numbered == NOTES / 2))
        notes_advance(search, search->noted - NOTES_AT_ONCE);
}

// Between references that wait on the stack and those that have become arcs, only a stack that also shrinks keeps to
// 8 bytes for each.
static bool stack_fit(Search *search, size_t entries) {
    Bulk *stack = &search->spanning->spare;
    size_t needed = entries * sizeof(uint64_t);
    size_t kept = MAX(needed, search->spanning->count * sizeof(uint64_t)) + STACK_SLACK_BYTES;
    size_t size = needed > stack->size                     ? needed + MIN(needed + PAGE_BYTES, STACK_SLACK_BYTES)
                  : stack->size > kept + STACK_SLACK_BYTES ? kept
                                                           : stack->size;
    return !search->error && progress_check(search->source->progress, &search->error) &&
           bulk_resize(stack, size, search->source->scratch, &search->error);
}

// Pushes the unvisited targets, so that the first is on top.
ALWAYS_INLINE uint64_t *links_push(Search *search, const Links *links, Order holder, uint64_t *top) {
    const uint64_t *unvisited = search->unvisited.data;
    const Link *items = links->items;
    for (size_t i = links->count; i-- > 0;) {
        Link link = items[i];
        if (G_UNLIKELY(link_strength(link) != STRENGTH_STRONG))
            links_add(&search->weaker[link_strength(link)], link_position(link));
        else if (bit_test(unvisited, link))
            *top++ = link;
        else
            note_take(search, link, holder, false);
    }
    return top;
}

// Collectors copy what an element holds to just behind it. The last part of the array tells how much that is. Returns
// whether it is worth fetching ahead.
static bool cluster_measure(Search *search, Order count) {
    enum { USUAL_OBJECT_BYTES = 40, LEAST_CLUSTER = 2, MOST_CLUSTER = 24 };
    size_t objects = (count - search->part_begun) / MAX(search->part_links, 1);
    search->part_begun = count;
    search->part_links = search->links.count;
    search->cluster_bytes = MIN(objects, MOST_CLUSTER) * USUAL_OBJECT_BYTES;
    return objects >= LEAST_CLUSTER && search->source->prefetch;
}

// One element's worth at a time, since the processor drops prefetches that come in a burst.
static void clusters_prefetch(const Search *search, const uint64_t *top) {
    const GraphSource *source = search->source;
    const Numbering *numbering = source->numbering;
    if (top[-1] & RESUMED)
        return;
    __builtin_prefetch((const Order *)search->spanning->orders.data + numbering->ranks[top[-1] / 64]);
    if (top[-2] & RESUMED)
        return;
    source->prefetch(source, top[-2], search->cluster_bytes);
    __builtin_prefetch(&numbering->words[top[-2] / 64]);
    __builtin_prefetch(&numbering->ranks[top[-2] / 64]);
}

static bool strong_search(Search *search) {
    const GraphSource *source = search->source;
    Spanning *spanning = search->spanning;
    const Numbering numbering = *source->numbering;
    Order *orders = spanning->orders.data;
    Order *parents = spanning->parents.data;
    uint64_t *unvisited = search->unvisited.data;
    if (!stack_fit(search, source->roots.count + 1))
        return false;
    uint64_t *bottom = spanning->spare.data;
    uint64_t *end = bottom + spanning->spare.size / sizeof *end;
    *bottom = OWNER;
    uint64_t *top = links_push(search, &source->roots, 0, bottom + 1);
    Position last = 0; // visited
    Order count = 1;
    Order clustered = NO_NODE; // an array whose elements are worth fetching ahead
    Order owner = 0;           // of the entries on top
    for (unsigned looks = 0; top > bottom;) {
        Position position = *--top;
        uint32_t resume = 0;
        Order holder = owner;
        if (position & OWNER) {
            owner = (Order)position;
            continue;
        }
        if (G_UNLIKELY(position & RESUMED)) {
            position &= ~RESUMED;
            resume = *--top;
        } else if (bit_test(unvisited, position)) {
            bit_clear(unvisited, position);
            holder = count++;
            if (position - last + NEARBY_POSITIONS < 2UL * NEARBY_POSITIONS)
                orders[numbering_rank(&numbering, position)] = holder;
            else
                note_take(search, position, holder, true);
            last = position;
            parents[holder] = owner;
            if (owner == clustered)
                clusters_prefetch(search, top);
        } else {
            note_take(search, position, owner, false);
            continue;
        }
        resume = source->references(source, position, resume, &search->links);
        if (search->noted - search->numbered >= 2UL * NOTES_AT_ONCE) // while the targets are being fetched
            notes_advance(search, search->noted - NOTES_AT_ONCE);
        size_t needed = search->links.count + 3;
        if (G_UNLIKELY(++looks % VISITS_BETWEEN_LOOKS == 0 || (size_t)(end - top) < needed)) {
            size_t depth = top - bottom;
            source->progress->done = spanning->count = count;
            if (!stack_fit(search, depth + needed))
                return false;
            bottom = spanning->spare.data;
            top = bottom + depth;
            end = bottom + spanning->spare.size / sizeof *end;
        }
        if (!search->links.count && !resume)
            continue;
        if (holder != owner && !(top[-1] & OWNER)) // an owner that has nothing left is forgotten
            *top++ = OWNER | owner;
        owner = holder;
        clustered = clustered == holder ? NO_NODE : clustered; // its last part has no RESUMED below it
        if (resume) {
            *top++ = resume;
            *top++ = RESUMED | position;
            clustered = cluster_measure(search, count) ? holder : NO_NODE;
        }
        top = links_push(search, &search->links, holder, top);
    }
    spanning->count = count;
    notes_advance(search, search->noted);
    notes_advance(search, search->noted);
    return !search->error;
}

// What is left of each weaker list after the stronger ones have had their turn is the stack of its own flood.
static bool weaker_flood(Search *search, Strength strength) {
    const GraphSource *source = search->source;
    Order *orders = search->spanning->orders.data;
    uint64_t *unvisited = search->unvisited.data;
    for (Links *pending = &search->weaker[strength]; pending->count > 0;) {
        Position position = pending->items[--pending->count];
        if (!bit_test(unvisited, position))
            continue;
        bit_clear(unvisited, position);
        orders[numbering_rank(source->numbering, position)] = MOST_NODES + strength;
        uint32_t resume = 0;
        do {
            resume = source->references(source, position, resume, &search->links);
            for (const Link *link = search->links.items; link < search->links.items + search->links.count; link++)
                if (bit_test(unvisited, link_position(*link)))
                    links_add(&search->weaker[MAX(strength, link_strength(*link))], link_position(*link));
        } while (resume);
        if (!progress_check(source->progress, &search->error))
            return false;
    }
    return true;
}

bool spanning_search(const GraphSource *source, Spanning *spanning, GError **error) {
    const Numbering *numbering = source->numbering;
    size_t array_bytes = (numbering->count + 1ULL) * sizeof(Order);
    g_auto(Search) search = {.source = source, .spanning = spanning, .links.fetches = true};
    progress_begin(source->progress, "following references", numbering->count);
    arcs_init(&spanning->arcs, numbering->count + 1ULL, source->scratch);
    if (!bulk_resize(&spanning->orders, array_bytes, source->scratch, error) ||
        !bulk_resize(&spanning->parents, array_bytes, source->scratch, error) ||
        !numbering_copy_starts(numbering, &search.unvisited, source->scratch, error))
        return false;
    bool done = strong_search(&search);
    for (Strength strength = STRENGTH_SOFT; done && strength <= STRENGTH_PHANTOM; strength++)
        done = weaker_flood(&search, strength);
    if (!done)
        g_propagate_error(error, search.error);
    return done && bulk_resize(&spanning->parents, spanning->count * sizeof(Order), source->scratch, error);
}
