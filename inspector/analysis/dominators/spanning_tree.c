// A bitmap marks the unvisited objects, so the strong search never needs an object's Node or Order.
#include "analysis/dominators/spanning_tree.h"

#include "analysis/dominators/dfs_log.h"

enum { VISITS_BETWEEN_CHECKS = 64 * 1024, STACK_SLACK_BYTES = 8 << 20 };

// The stack holds the Positions of referenced objects, and entries with one of these tags.
static const uint64_t OWNER = 1ULL << 63;   // with the Order of the object whose references lie below
static const uint64_t RESUMED = 1ULL << 62; // with the Position of an object that has more; `resume` lies below

typedef struct {
    DfsLog log;
    const GraphSource *source;
    SpanningTree *spanning;
    Bulk unvisited; // by Position
    Links links;
    Links weaker[STRENGTH_PHANTOM + 1]; // by Strength
    Order part_begun;                   // the count of visits when the last part of a long array was read
    size_t part_links, cluster_bytes;
    GError *error;
} Dfs;

static void dfs_clear(Dfs *dfs) {
    bulk_clear(&dfs->unvisited);
    links_clear(&dfs->links);
    for (size_t i = 0; i < G_N_ELEMENTS(dfs->weaker); i++)
        links_clear(&dfs->weaker[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dfs, dfs_clear)

void spanning_clear(SpanningTree *spanning) {
    bulk_clear(&spanning->orders);
    bulk_clear(&spanning->parents);
    bulk_clear(&spanning->spare);
    arcs_clear(&spanning->arcs);
}

// A reference takes 8 bytes, first on the stack and then as an arc. The stack shrinks again so that it is not paid for
// twice.
static bool stack_fit(Dfs *dfs, size_t entries) {
    Bulk *stack = &dfs->spanning->spare;
    size_t needed = entries * sizeof(uint64_t);
    size_t kept = MAX(needed, dfs->spanning->count * sizeof(uint64_t)) + STACK_SLACK_BYTES;
    size_t size = needed > stack->size                     ? needed + MIN(needed + PAGE_BYTES, STACK_SLACK_BYTES)
                  : stack->size > kept + STACK_SLACK_BYTES ? kept
                                                           : stack->size;
    return !dfs->log.has_failed && progress_check(dfs->source->progress, &dfs->error) &&
           bulk_resize(stack, size, dfs->source->scratch, &dfs->error);
}

// Pushes the unvisited targets, so that the first is on top.
ALWAYS_INLINE uint64_t *links_push(Dfs *dfs, const Links *links, Order holder, uint64_t *top) {
    const uint64_t *unvisited = dfs->unvisited.data;
    const Link *items = links->items;
    for (size_t i = links->count; i-- > 0;) {
        Link link = items[i];
        if (G_UNLIKELY(link_strength(link) != STRENGTH_STRONG))
            links_add(&dfs->weaker[link_strength(link)], link_position(link));
        else if (bit_test(unvisited, link))
            *top++ = link;
        else
            dfs_log_add(&dfs->log, (DfsEvent){link, holder, false});
    }
    return top;
}

// Collectors copy the objects that an array element retains next to it. This estimates the size of such a cluster from
// the previous slice of the array, and returns whether prefetching clusters is worthwhile.
static bool cluster_measure(Dfs *dfs, Order count) {
    enum { USUAL_OBJECT_BYTES = 40, LEAST_CLUSTER = 2, MOST_CLUSTER = 24 };
    size_t objects = (count - dfs->part_begun) / MAX(dfs->part_links, 1);
    dfs->part_begun = count;
    dfs->part_links = dfs->links.count;
    dfs->cluster_bytes = MIN(objects, MOST_CLUSTER) * USUAL_OBJECT_BYTES;
    return objects >= LEAST_CLUSTER && dfs->source->prefetch;
}

// Prefetches one element's cluster at a time, since the processor drops prefetches that come in a burst.
static void clusters_prefetch(const Dfs *dfs, const uint64_t *top) {
    const GraphSource *source = dfs->source;
    if (top[-1] & RESUMED || top[-2] & RESUMED)
        return;
    source->prefetch(source, top[-2], dfs->cluster_bytes);
    __builtin_prefetch((const uint64_t *)dfs->unvisited.data + top[-2] / 64);
}

static bool strong_search(Dfs *dfs) {
    const GraphSource *source = dfs->source;
    SpanningTree *spanning = dfs->spanning;
    Order *parents = spanning->parents.data;
    uint64_t *unvisited = dfs->unvisited.data;
    if (!stack_fit(dfs, source->roots.count + 1))
        return false;
    uint64_t *bottom = spanning->spare.data;
    uint64_t *end = bottom + spanning->spare.size / sizeof *end;
    *bottom = OWNER;
    uint64_t *top = links_push(dfs, &source->roots, 0, bottom + 1);
    Order count = 1;
    Order clustered = NO_NODE; // an array whose elements are worth fetching ahead
    Order owner = 0;           // of the entries on top
    for (unsigned visits = 0; top > bottom;) {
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
            dfs_log_add(&dfs->log, (DfsEvent){position, holder, true});
            parents[holder] = owner;
            if (owner == clustered)
                clusters_prefetch(dfs, top);
        } else {
            dfs_log_add(&dfs->log, (DfsEvent){position, owner, false});
            continue;
        }
        resume = source->references(source, position, resume, &dfs->links);
        size_t needed = dfs->links.count + 3;
        if (G_UNLIKELY(++visits % VISITS_BETWEEN_CHECKS == 0 || (size_t)(end - top) < needed)) {
            size_t depth = top - bottom;
            source->progress->done = spanning->count = count;
            if (!stack_fit(dfs, depth + needed))
                return false;
            bottom = spanning->spare.data;
            top = bottom + depth;
            end = bottom + spanning->spare.size / sizeof *end;
        }
        if (!dfs->links.count && !resume)
            continue;
        if (holder != owner && !(top[-1] & OWNER)) // an owner that has nothing left is forgotten
            *top++ = OWNER | owner;
        owner = holder;
        clustered = clustered == holder ? NO_NODE : clustered; // its last part has no RESUMED below it
        if (resume) {
            *top++ = resume;
            *top++ = RESUMED | position;
            clustered = cluster_measure(dfs, count) ? holder : NO_NODE;
        }
        top = links_push(dfs, &dfs->links, holder, top);
    }
    spanning->count = count;
    return true;
}

// After the stronger searches, the remainder of each weaker list becomes the stack of its own search.
static bool weaker_search(Dfs *dfs, Strength strength) {
    const GraphSource *source = dfs->source;
    Order *orders = dfs->spanning->orders.data;
    uint64_t *unvisited = dfs->unvisited.data;
    for (Links *pending = &dfs->weaker[strength]; pending->count > 0;) {
        Position position = pending->items[--pending->count];
        if (!bit_test(unvisited, position))
            continue;
        bit_clear(unvisited, position);
        orders[numbering_rank(source->numbering, position)] = MOST_NODES + strength;
        uint32_t resume = 0;
        do {
            resume = source->references(source, position, resume, &dfs->links);
            for (const Link *link = dfs->links.items; link < dfs->links.items + dfs->links.count; link++)
                if (bit_test(unvisited, link_position(*link)))
                    links_add(&dfs->weaker[MAX(strength, link_strength(*link))], link_position(*link));
        } while (resume);
        if (!progress_check(source->progress, &dfs->error))
            return false;
    }
    return true;
}

bool spanning_search(const GraphSource *source, SpanningTree *spanning, GError **error) {
    const Numbering *numbering = source->numbering;
    size_t array_bytes = (numbering->count + 1ULL) * sizeof(Order);
    g_auto(Dfs) dfs = {.source = source, .spanning = spanning};
    progress_begin(source->progress, "following references", numbering->count);
    arcs_init(&spanning->arcs, numbering->count + 1ULL, source->scratch);
    if (!bulk_resize(&spanning->orders, array_bytes, source->scratch, error) ||
        !bulk_resize(&spanning->parents, array_bytes, source->scratch, error) ||
        !numbering_copy_set(numbering, numbering->words, &dfs.unvisited, source->scratch, error))
        return false;
    dfs.links.fetches = dfs.unvisited.data;
    dfs_log_init(&dfs.log, numbering, spanning);
    bool done = strong_search(&dfs);
    done &= dfs_log_finish(&dfs.log, dfs.error ? NULL : &dfs.error);
    for (Strength strength = STRENGTH_SOFT; done && strength <= STRENGTH_PHANTOM; strength++)
        done = weaker_search(&dfs, strength);
    if (!done)
        g_propagate_error(error, dfs.error);
    return done && bulk_resize(&spanning->parents, spanning->count * sizeof(Order), source->scratch, error);
}
