// A bitmap says what is unvisited, so the strong search never needs an object's Node or Order.
#include "analysis/graph/spanning.h"

#include "analysis/graph/notes.h"

enum { VISITS_BETWEEN_LOOKS = 64 * 1024, STACK_SLACK_BYTES = 8 << 20 };

// The stack holds the Positions that objects refer to, and these.
static const uint64_t OWNER = 1ULL << 63;   // with the Order of the object whose references lie below
static const uint64_t RESUMED = 1ULL << 62; // with the Position of an object that has more; `resume` lies below

typedef struct {
    const GraphSource *source;
    Spanning *spanning;
    Bulk unvisited; // by Position
    Links links;
    Links weaker[STRENGTH_PHANTOM + 1]; // by Strength
    Order part_begun;                   // the count of visits when the last part of a long array was read
    size_t part_links, cluster_bytes;
    Notes *notes;
    NoteCursor cursor;
    GError *error;
} Descent;

static void descent_clear(Descent *descent) {
    bulk_clear(&descent->unvisited);
    links_clear(&descent->links);
    for (size_t i = 0; i < G_N_ELEMENTS(descent->weaker); i++)
        links_clear(&descent->weaker[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Descent, descent_clear)

void spanning_clear(Spanning *spanning) {
    bulk_clear(&spanning->orders);
    bulk_clear(&spanning->parents);
    bulk_clear(&spanning->spare);
    arcs_clear(&spanning->arcs);
}

// Between references that wait on the stack and those that have become arcs, only a stack that also shrinks keeps to
// 8 bytes for each.
static bool stack_fit(Descent *descent, size_t entries) {
    Bulk *stack = &descent->spanning->spare;
    size_t needed = entries * sizeof(uint64_t);
    size_t kept = MAX(needed, descent->spanning->count * sizeof(uint64_t)) + STACK_SLACK_BYTES;
    size_t size = needed > stack->size                     ? needed + MIN(needed + PAGE_BYTES, STACK_SLACK_BYTES)
                  : stack->size > kept + STACK_SLACK_BYTES ? kept
                                                           : stack->size;
    return !notes_have_failed(descent->notes) && progress_check(descent->source->progress, &descent->error) &&
           bulk_resize(stack, size, descent->source->scratch, &descent->error);
}

// Pushes the unvisited targets, so that the first is on top.
ALWAYS_INLINE uint64_t *links_push(Descent *descent, const Links *links, Order holder, uint64_t *top) {
    const uint64_t *unvisited = descent->unvisited.data;
    const Link *items = links->items;
    for (size_t i = links->count; i-- > 0;) {
        Link link = items[i];
        if (G_UNLIKELY(link_strength(link) != STRENGTH_STRONG))
            links_add(&descent->weaker[link_strength(link)], link_position(link));
        else if (bit_test(unvisited, link))
            *top++ = link;
        else
            note_take(descent->notes, &descent->cursor, (Note){link, holder, false});
    }
    return top;
}

// Collectors copy what an element holds to just behind it. The last part of the array tells how much that is. Returns
// whether it is worth fetching ahead.
static bool cluster_measure(Descent *descent, Order count) {
    enum { USUAL_OBJECT_BYTES = 40, LEAST_CLUSTER = 2, MOST_CLUSTER = 24 };
    size_t objects = (count - descent->part_begun) / MAX(descent->part_links, 1);
    descent->part_begun = count;
    descent->part_links = descent->links.count;
    descent->cluster_bytes = MIN(objects, MOST_CLUSTER) * USUAL_OBJECT_BYTES;
    return objects >= LEAST_CLUSTER && descent->source->prefetch;
}

// One element's worth at a time, since the processor drops prefetches that come in a burst.
static void clusters_prefetch(const Descent *descent, const uint64_t *top) {
    const GraphSource *source = descent->source;
    if (top[-1] & RESUMED || top[-2] & RESUMED)
        return;
    source->prefetch(source, top[-2], descent->cluster_bytes);
    __builtin_prefetch((const uint64_t *)descent->unvisited.data + top[-2] / 64);
}

static bool strong_search(Descent *descent) {
    const GraphSource *source = descent->source;
    Spanning *spanning = descent->spanning;
    Order *parents = spanning->parents.data;
    uint64_t *unvisited = descent->unvisited.data;
    if (!stack_fit(descent, source->roots.count + 1))
        return false;
    uint64_t *bottom = spanning->spare.data;
    uint64_t *end = bottom + spanning->spare.size / sizeof *end;
    *bottom = OWNER;
    uint64_t *top = links_push(descent, &source->roots, 0, bottom + 1);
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
            note_take(descent->notes, &descent->cursor, (Note){position, holder, true});
            parents[holder] = owner;
            if (owner == clustered)
                clusters_prefetch(descent, top);
        } else {
            note_take(descent->notes, &descent->cursor, (Note){position, owner, false});
            continue;
        }
        resume = source->references(source, position, resume, &descent->links);
        size_t needed = descent->links.count + 3;
        if (G_UNLIKELY(++looks % VISITS_BETWEEN_LOOKS == 0 || (size_t)(end - top) < needed)) {
            size_t depth = top - bottom;
            source->progress->done = spanning->count = count;
            if (!stack_fit(descent, depth + needed))
                return false;
            bottom = spanning->spare.data;
            top = bottom + depth;
            end = bottom + spanning->spare.size / sizeof *end;
        }
        if (!descent->links.count && !resume)
            continue;
        if (holder != owner && !(top[-1] & OWNER)) // an owner that has nothing left is forgotten
            *top++ = OWNER | owner;
        owner = holder;
        clustered = clustered == holder ? NO_NODE : clustered; // its last part has no RESUMED below it
        if (resume) {
            *top++ = resume;
            *top++ = RESUMED | position;
            clustered = cluster_measure(descent, count) ? holder : NO_NODE;
        }
        top = links_push(descent, &descent->links, holder, top);
    }
    spanning->count = count;
    return true;
}

// What is left of each weaker list after the stronger ones have had their turn is the stack of its own flood.
static bool weaker_flood(Descent *descent, Strength strength) {
    const GraphSource *source = descent->source;
    Order *orders = descent->spanning->orders.data;
    uint64_t *unvisited = descent->unvisited.data;
    for (Links *pending = &descent->weaker[strength]; pending->count > 0;) {
        Position position = pending->items[--pending->count];
        if (!bit_test(unvisited, position))
            continue;
        bit_clear(unvisited, position);
        orders[numbering_rank(source->numbering, position)] = MOST_NODES + strength;
        uint32_t resume = 0;
        do {
            resume = source->references(source, position, resume, &descent->links);
            for (const Link *link = descent->links.items; link < descent->links.items + descent->links.count; link++)
                if (bit_test(unvisited, link_position(*link)))
                    links_add(&descent->weaker[MAX(strength, link_strength(*link))], link_position(*link));
        } while (resume);
        if (!progress_check(source->progress, &descent->error))
            return false;
    }
    return true;
}

bool spanning_search(const GraphSource *source, Spanning *spanning, GError **error) {
    const Numbering *numbering = source->numbering;
    size_t array_bytes = (numbering->count + 1ULL) * sizeof(Order);
    g_auto(Descent) descent = {.source = source, .spanning = spanning};
    progress_begin(source->progress, "following references", numbering->count);
    arcs_init(&spanning->arcs, numbering->count + 1ULL, source->scratch);
    if (!bulk_resize(&spanning->orders, array_bytes, source->scratch, error) ||
        !bulk_resize(&spanning->parents, array_bytes, source->scratch, error) ||
        !numbering_copy_set(numbering, numbering->words, &descent.unvisited, source->scratch, error))
        return false;
    descent.links.fetches = descent.unvisited.data;
    descent.notes = notes_new(numbering, spanning);
    bool done = strong_search(&descent);
    done &= notes_finish(descent.notes, descent.cursor, descent.error ? NULL : &descent.error);
    for (Strength strength = STRENGTH_SOFT; done && strength <= STRENGTH_PHANTOM; strength++)
        done = weaker_flood(&descent, strength);
    if (!done)
        g_propagate_error(error, descent.error);
    return done && bulk_resize(&spanning->parents, spanning->count * sizeof(Order), source->scratch, error);
}
