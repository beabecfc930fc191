#include "analysis/object_token.h"

#include "analysis/instances.h"
#include "analysis/object_path.h"
#include "base/span_search.h"
#include "model/proof.h"
#include "model/value.h"

#include <stdlib.h>

G_DEFINE_QUARK(oopscope - object - lost, object_lost)

// An object's fields are spread over this many digests, so that one which keeps changing spoils only its own.
enum { FIELD_DIGESTS = 8, UNPROVEN_BIT = 1 << FIELD_DIGESTS };

// How certain it is that an object is the one that the token was made for.
typedef enum { IDENTITY_DIFFERENT, IDENTITY_PROBABLE, IDENTITY_PROVEN } Identity;

// The numbers after the '@', in their order. Any may be left out from the end.
typedef enum {
    COLLECTIONS,
    FULL_COLLECTIONS,
    CYCLE_PAUSES,
    SPACE,
    KLASS,
    AGE,
    HASH,
    CONTENT,   // a digest of its first bytes
    CONSTANTS, // a digest of what cannot change: its size, its final primitive fields, a string's text
    REGION,    // the fingerprint of its range
    MUTATED,   // a bit for each field digest that has been seen to change, and UNPROVEN_BIT
    FIRST_FIELD_DIGEST,
    PART_COUNT = FIRST_FIELD_DIGEST + FIELD_DIGESTS
} TokenPart;

enum { CONTENT_BYTES = 256, DIGESTED_ELEMENTS = 32, LONGEST_ANCHOR = 1024 };

typedef struct {
    Address address;
    uint64_t parts[PART_COUNT];
    unsigned known; // how many parts
    const char *anchor;
} Token;

bool is_object_token(const char *text) {
    return g_str_has_prefix(text, "0x") && text[2 + strspn(text + 2, "0123456789abcdefABCDEF")] == '@';
}

static bool token_parse(const char *text, Token *token, GError **error) {
    char *rest;
    *token = (Token){.address = g_ascii_strtoull(text, &rest, 16), .parts[SPACE] = SPACE_NONE};
    while (token->known < PART_COUNT && *rest == (token->known ? ',' : '@') && g_ascii_isdigit(rest[1]))
        token->parts[token->known++] = g_ascii_strtoull(rest + 1, &rest, 10);
    token->anchor = *rest == '=' ? rest + 1 : NULL;
    return (token->known > 0 && (!*rest || token->anchor) && strlen(rest) <= 2UL * LONGEST_ANCHOR) ||
           fail(error, ERROR_USAGE, "'%s' is neither ADDRESS@COLLECTIONS nor a \"sighting\" from the JSON of inspect",
                text);
}

static char *token_print(const Token *token) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, ADDRESS_FORMAT, token->address);
    for (unsigned i = 0; i < token->known; i++)
        g_string_append_printf(text, "%c%" PRIu64, i ? ',' : '@', token->parts[i]);
    if (token->anchor)
        g_string_append_printf(text, "=%s", token->anchor);
    return g_string_free(text, FALSE);
}

static uint32_t digest_add(uint32_t digest, Vm *vm, Address address, size_t size) {
    uint8_t bytes[CONTENT_BYTES];
    size = MIN(size, sizeof bytes);
    if (!reader_try(vm->reader, address, bytes, size))
        return digest;
    g_autoptr(GBytes) read = g_bytes_new_static(bytes, size);
    return digest * 0x9e3779b1 + g_bytes_hash(read);
}

static uint32_t constants_digest(Vm *vm, const Oop *object) {
    uint32_t digest = object->size + object->length;
    g_autoptr(GPtrArray) fields = klass_instance_fields(vm, object->klass);
    POINTERS_FOREACH (const Field, field, fields)
        if (field->access & ACCESS_FINAL_FIELD && field->type != TYPE_REFERENCE)
            digest = digest_add(digest, vm, object->address + field->offset, field->bytes);
    const Field *value = string_layout(vm, object->klass).value;
    Oop text;
    if (value && oop_probe(vm, oop_load(vm, object->address + value->offset), &text))
        digest = digest_add(digest + text.length, vm, oop_element_address(&text, 0),
                            (size_t)text.length * text.klass->element_bytes);
    return digest;
}

// A collection changes a reference's bits, so the digest takes the class and constants of its referent instead.
static void field_digest_add(uint64_t *digest, Vm *vm, Address slot, BasicType type, size_t bytes) {
    enum { DIGEST_PRIME = 65521 };
    Oop referent;
    if (type != TYPE_REFERENCE)
        *digest = digest_add(*digest, vm, slot, bytes);
    else if (oop_probe(vm, oop_load(vm, slot), &referent))
        *digest = *digest * 31 + referent.klass->address + constants_digest(vm, &referent);
    *digest %= DIGEST_PRIME;
}

static void field_digests_fill(uint64_t *digests, Vm *vm, const Oop *object) {
    const Klass *klass = object->klass;
    g_autoptr(GPtrArray) fields = klass_instance_fields(vm, klass);
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = fields->pdata[i];
        field_digest_add(&digests[i % FIELD_DIGESTS], vm, object->address + field->offset, field->type, field->bytes);
    }
    for (uint32_t i = 0; klass->kind == KLASS_ARRAY && i < MIN(object->length, DIGESTED_ELEMENTS); i++)
        field_digest_add(&digests[i % FIELD_DIGESTS], vm, oop_element_address(object, i), klass->element_type,
                         klass->element_bytes);
}

static unsigned field_digests_changed(const Token *before, const Token *after) {
    unsigned changed = 0;
    for (unsigned i = 0; before->known == PART_COUNT && i < FIELD_DIGESTS; i++)
        changed |= (unsigned)(before->parts[FIRST_FIELD_DIGEST + i] != after->parts[FIRST_FIELD_DIGEST + i]) << i;
    return changed;
}

static Token token_make(Vm *vm, const HeapLayout *layout, const Oop *object) {
    const GcStamp *stamp = &vm->instant.stamp;
    const Region *region = layout ? heap_layout_find(layout, object->address) : NULL;
    const Range *range = region ? span_search(layout->ranges, object->address) : NULL;
    Mark mark = mark_resolve(vm, object->address, object->mark);
    Token token = {object->address,
                   {stamp->collections, stamp->full_collections, stamp->cycle_pauses,
                    region ? region->space : SPACE_NONE, object->klass->address, MAX(mark.age, 0), mark.hash,
                    digest_add(0, vm, object->address + WORD_BYTES, object->size - WORD_BYTES),
                    constants_digest(vm, object), range ? range->fingerprint : 0},
                   .known = PART_COUNT};
    field_digests_fill(&token.parts[FIRST_FIELD_DIGEST], vm, object);
    return token;
}

char *token_of_object(Vm *vm, const HeapLayout *layout, const Oop *object, const char *anchor) {
    return token_of_tracked(vm, layout, &(TrackedObject){*object, .anchor = (char *)anchor});
}

char *token_of_tracked(Vm *vm, const HeapLayout *layout, const TrackedObject *tracked) {
    Token token = token_make(vm, layout, &tracked->object);
    token.anchor = tracked->anchor;
    token.parts[MUTATED] = tracked->mutated | (tracked->unproven ? UNPROVEN_BIT : 0);
    return token_print(&token);
}

char *token_of_address(Address address, const GcStamp *stamp, const char *space, Address klass) {
    Space index = 0;
    while (index < SPACE_NONE && g_strcmp0(space_names[index], space) != 0)
        index++;
    return token_print(&(Token){
        address, {stamp->collections, stamp->full_collections, stamp->cycle_pauses, index, klass}, .known = KLASS + 1});
}

char *token_relocate(const char *token, Address address, const GcStamp *stamp) {
    const char *anchor = is_object_token(token) ? strchr(token, '=') : NULL;
    return token_print(&(Token){address, {stamp->collections}, 1, anchor ? anchor + 1 : NULL});
}

static bool is_old(uint64_t space) {
    return space == SPACE_OLD || space == SPACE_HUMONGOUS;
}

// Decides whether the object is still at its address after a collection. Only a full collection moves old objects,
// unless the collector also evacuates or sweeps old regions.
static Identity has_stayed(const Vm *vm, const HeapLayout *layout, const Token *before, const Token *after) {
    const uint64_t *then = before->parts;
    const uint64_t *now = after->parts;
    // A collector that needs tracing moves any object at any time, and leaves a stale copy behind.
    if (layout->collector->needs_tracing || before->known <= SPACE || then[FULL_COLLECTIONS] != now[FULL_COLLECTIONS] ||
        !is_old(now[SPACE]))
        return IDENTITY_DIFFERENT;
    if (before->known == PART_COUNT && then[CONSTANTS] != now[CONSTANTS])
        return IDENTITY_DIFFERENT;
    bool sweeps = layout->collector->sweeps_old_space;
    if (!layout->collector->reclaims_old_regions && !sweeps)
        return then[SPACE] == now[SPACE]   ? IDENTITY_PROVEN
               : then[SPACE] == SPACE_NONE ? IDENTITY_PROBABLE
                                           : IDENTITY_DIFFERENT;
    if (then[SPACE] != now[SPACE])
        return IDENTITY_DIFFERENT;
    // It takes one collection to empty a region and another to fill it, and a cycle before either.
    if (now[COLLECTIONS] - then[COLLECTIONS] == 1 || (vm->instant.stamp.counts_cycle_pauses && !now[CYCLE_PAUSES]))
        return IDENTITY_PROVEN;
    // A short token, as from token_of_address, holds only the object's class and address.
    if (before->known < PART_COUNT)
        return then[KLASS] && then[CYCLE_PAUSES] == now[CYCLE_PAUSES] ? IDENTITY_PROBABLE : IDENTITY_DIFFERENT;
    if (then[HASH] || (then[REGION] && then[REGION] == now[REGION]))
        return IDENTITY_PROVEN;
    return then[CONTENT] == now[CONTENT] ? IDENTITY_PROBABLE : IDENTITY_DIFFERENT;
}

static bool may_be_same(const Token *before, const Token *after) {
    const uint64_t *then = before->parts;
    const uint64_t *now = after->parts;
    return (!then[KLASS] || then[KLASS] == now[KLASS]) && (!then[HASH] || then[HASH] == now[HASH]);
}

static Identity find_in_place(Vm *vm, const Token *before, Oop *object, unsigned *changed) {
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    if (!oop_probe(vm, before->address, object))
        return IDENTITY_DIFFERENT;
    Token after = token_make(vm, layout, object);
    *changed = field_digests_changed(before, &after);
    bool uncollected = before->parts[COLLECTIONS] == after.parts[COLLECTIONS];
    if (layout && layout->collector->needs_tracing && before->known > CYCLE_PAUSES)
        uncollected &= before->parts[CYCLE_PAUSES] == after.parts[CYCLE_PAUSES];
    if (!layout || heap_is_half_collected(vm))
        return uncollected && may_be_same(before, &after) ? IDENTITY_PROVEN : IDENTITY_DIFFERENT;
    // A cycle may free a region, and the program fill it again, all between two collections.
    bool same_space = after.parts[SPACE] != SPACE_NONE &&
                      (before->parts[SPACE] == SPACE_NONE || before->parts[SPACE] == after.parts[SPACE]);
    if (!same_space || !may_be_same(before, &after))
        return IDENTITY_DIFFERENT;
    return uncollected ? IDENTITY_PROVEN : has_stayed(vm, layout, before, &after);
}

// Returns the updated anchor, or NULL if it leads to no object.
static char *anchor_follow(Vm *vm, const char *anchor, PathEnd *end) {
    const char *close = anchor && *anchor == '(' ? strchr(anchor, ')') : NULL;
    if (!close)
        return anchor && !is_object_token(anchor) && path_resolve(vm, anchor, end, NULL) && !end->primitive_offset
                   ? g_strdup(anchor)
                   : NULL;
    g_autofree char *inner = g_strndup(anchor + 1, close - anchor - 1);
    g_auto(TrackedObject) start = {0};
    if (!token_resolve(vm, inner, &start, NULL) || !path_continue(vm, &start.object, close + 1, end, NULL) ||
        end->primitive_offset)
        return NULL;
    end->unproven = start.unproven;
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    g_autofree char *own = token_of_tracked(vm, layout, &(TrackedObject){start.object, .unproven = start.unproven});
    g_autofree char *base = g_strdup_printf("(%s)", own);
    return anchor_extend(base, close + 1);
}

static bool has_aged(const HeapLayout *layout, const uint64_t *then, const uint64_t *now) {
    if (now[SPACE] != SPACE_SURVIVOR)
        return now[SPACE] != SPACE_EDEN;
    // Without a concurrent cycle, each collection that is counted and is not full adds one to a survivor's age.
    bool is_exact =
        layout && !layout->collector->reclaims_old_regions && then[FULL_COLLECTIONS] == now[FULL_COLLECTIONS];
    uint64_t least = then[AGE] + (is_exact ? now[COLLECTIONS] - then[COLLECTIONS] : 1);
    return !is_old(then[SPACE]) && now[AGE] >= MIN(least, MAX_AGE);
}

// The program may have stored another object at the anchor's end. Such an object is recognised by being too young, or
// by differing in a field that has never been seen to change.
static bool find_by_anchor(Vm *vm, const Token *before, TrackedObject *tracked) {
    PathEnd end;
    g_autofree char *anchor = anchor_follow(vm, before->anchor, &end);
    g_autoptr(HeapLayout) layout = anchor ? heap_layout_read(vm, NULL) : NULL;
    if (!anchor || before->known < PART_COUNT)
        return false;
    Token after = token_make(vm, layout, &end.object);
    const uint64_t *then = before->parts;
    const uint64_t *now = after.parts;
    bool differs =
        then[CONSTANTS] != now[CONSTANTS] || (end.may_change && field_digests_changed(before, &after) & ~then[MUTATED]);
    if (!may_be_same(before, &after) || (!then[HASH] && (differs || !has_aged(layout, then, now))))
        return false;
    tracked->object = end.object;
    tracked->unproven |= !then[HASH] && (end.may_change || end.unproven);
    tracked->anchor = g_steal_pointer(&anchor);
    return true;
}

// Two objects of a class may have the same hash, and then neither is taken.
static bool find_by_hash(Vm *vm, const Token *before, Oop *object, GError **error) {
    g_autoptr(GPtrArray) klasses = g_ptr_array_new();
    g_ptr_array_add(klasses, (void *)klass_probe(vm, before->parts[KLASS])); // NULL if it has been unloaded
    InstanceFilter filter = {klasses, ALL_SPACES, UNBOUNDED, UNBOUNDED, .hash = before->parts[HASH]};
    g_auto(Instances) found = {0};
    g_auto(Census) census = {0};
    if (filter.hash && !instances_find(vm, &filter, &found, &census, error))
        return false;
    if (found.count == 1)
        return oop_read(vm, found.items[0].address, object) || reader_check(vm->reader, error);
    bool is_dead = filter.hash && found.count == 0;
    g_set_error(error, OBJECT_LOST, is_dead ? LOST_DEAD : LOST_UNTRACED, "the object that was at " ADDRESS_FORMAT " %s",
                before->address,
                is_dead ? "has been collected"
                        : "has moved or died in a collection, and neither a path nor an identity hash leads to it");
    return false;
}

bool token_resolve(Vm *vm, const char *token, TrackedObject *tracked, GError **error) {
    Token before;
    ProofState untried = proof_state(vm);
    if (!token_parse(token, &before, error))
        return false;
    unsigned changed;
    tracked->mutated = before.parts[MUTATED] & ~UNPROVEN_BIT;
    tracked->unproven = before.parts[MUTATED] & UNPROVEN_BIT;
    Identity in_place = find_in_place(vm, &before, &tracked->object, &changed);
    if (in_place != IDENTITY_DIFFERENT) {
        tracked->unproven |= in_place == IDENTITY_PROBABLE;
        tracked->mutated |= changed;
        // An anchor that now leads to another object must be dropped while the difference can still be detected.
        PathEnd anchored;
        bool is_held = heap_is_half_collected(vm); // and no path can be trusted to lead anywhere
        g_autofree char *anchor = is_held ? g_strdup(before.anchor) : anchor_follow(vm, before.anchor, &anchored);
        tracked->anchor =
            anchor && (is_held || anchored.object.address == before.address) ? g_steal_pointer(&anchor) : NULL;
        tracked->found_by = "address";
        return true;
    }
    // Nothing that was read for a failed try is kept, so a walk may carry the attempt past young collections.
    proof_discard(vm, untried);
    tracked->found_by = "path";
    if (find_by_anchor(vm, &before, tracked))
        return true;
    proof_discard(vm, untried);
    tracked->found_by = "hash";
    return find_by_hash(vm, &before, &tracked->object, error);
}

void tracked_object_clear(TrackedObject *tracked) {
    g_clear_pointer(&tracked->anchor, g_free);
}

char *anchor_base(Vm *vm, const HeapLayout *layout, const Oop *object, const char *anchor) {
    g_autofree char *own = anchor ? NULL : token_of_object(vm, layout, object, NULL);
    return anchor ? g_strdup(anchor) : g_strdup_printf("(%s)", own);
}

char *anchor_extend(const char *anchor, const char *steps) {
    return anchor && steps && strlen(anchor) + strlen(steps) <= LONGEST_ANCHOR ? g_strconcat(anchor, steps, NULL)
                                                                               : NULL;
}
