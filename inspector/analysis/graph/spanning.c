// In a scattered heap the search is a chain of cache misses, one for each object. All else is kept off that chain: a
// bitmap says what is unvisited, and the Orders of targets are looked up later, by the batch.
#include "analysis/graph/spanning.h"

enum { BATCH = 256, VISITS_BETWEEN_LOOKS = 64 * 1024, STACK_SLACK_BYTES = 8 << 20 };

// The stack holds the Positions that objects refer to, and these.
static const uint64_t OWNER = 1ULL << 63;   // with the Order of the object whose references lie below
static const uint64_t RESUMED = 1ULL << 62; // with the Position of an object that has more; `resume` lies below

typedef struct {
    const GraphSource *source;
    Spanning *spanning;
    Bulk unvisited; // by Position
    Links links;
    Links weaker[STRENGTH_PHANTOM + 1]; // by Strength
    size_t batched;
    Position targets[BATCH];
    Order holders[BATCH];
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

static void batch_flush(Search *search) {
    Spanning *spanning = search->spanning;
    const Order *orders = spanning->orders.data;
    Node nodes[BATCH];
    for (size_t i = 0; i < search->batched; i++) {
        nodes[i] = numbering_find(search->source->numbering, search->targets[i]);
        __builtin_prefetch(&orders[nodes[i] == NO_NODE ? 0 : nodes[i]]);
    }
    for (size_t i = 0; i < search->batched && !search->error; i++) {
        if (nodes[i] == NO_NODE)
            spanning->broken += search->holders[i] != 0;
        else if (orders[nodes[i]] != search->holders[i])
            arcs_add(&spanning->arcs, search->holders[i], orders[nodes[i]], &search->error);
    }
    search->batched = 0;
}

ALWAYS_INLINE void arc_note(Search *search, Order holder, Position target) {
    search->targets[search->batched] = target;
    search->holders[search->batched] = holder;
    if (G_UNLIKELY(++search->batched == BATCH))
        batch_flush(search);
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
            arc_note(search, holder, link);
    }
    return top;
}

static bool strong_search(Search *search) {
    const GraphSource *source = search->source;
    const Numbering numbering = *source->numbering;
    Spanning *spanning = search->spanning;
    Order *orders = spanning->orders.data;
    Order *parents = spanning->parents.data;
    uint64_t *unvisited = search->unvisited.data;
    if (!stack_fit(search, source->roots.count + 1))
        return false;
    uint64_t *bottom = spanning->spare.data;
    uint64_t *end = bottom + spanning->spare.size / sizeof *end;
    *bottom = OWNER;
    uint64_t *top = links_push(search, &source->roots, 0, bottom + 1);
    Order count = 1;
    Order owner = 0; // of the entries on top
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
            unvisited[position / 64] &= ~(1ULL << position % 64);
            holder = count++;
            orders[numbering_rank(&numbering, position)] = holder;
            parents[holder] = owner;
        } else {
            arc_note(search, owner, position);
            continue;
        }
        resume = source->references(source, position, resume, &search->links);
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
        if (resume) {
            *top++ = resume;
            *top++ = RESUMED | position;
        }
        top = links_push(search, &search->links, holder, top);
    }
    spanning->count = count;
    batch_flush(search);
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
        unvisited[position / 64] &= ~(1ULL << position % 64);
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
    g_auto(Search) search = {.source = source, .spanning = spanning};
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
