// An object token identifies an object across collections: it holds the address at which the object was seen, and what
// is needed to recognise it later. JSON output calls it "sighting".
//
// It is a text, and an OBJECT argument. The shortest is ADDRESS@COLLECTIONS, which is good until the next collection
// and spares the walk that proves a bare address. After '=' may come an anchor: a path that led to the object, from a
// static or from another token in parentheses.
#pragma once

#include "model/heap_layout.h"
#include "model/oop.h"

// The domain of the error that says that the object can no longer be identified.
#define OBJECT_LOST object_lost_quark()
GQuark object_lost_quark(void);
typedef enum { LOST_UNTRACED, LOST_DEAD } Loss;

bool is_object_token(const char *text);

// The token of an object read in this attempt. The layout and the anchor may be NULL. The caller frees it.
char *token_of_object(Vm *vm, const HeapLayout *layout, const Oop *object, const char *anchor);
// The token of an address in a result that was read at this stamp. The space's name may be NULL, and the klass 0.
char *token_of_address(Address address, const GcStamp *stamp, const char *space, Address klass);

// The token of an object that is known to lie at the address now, with the anchor of an earlier token.
char *token_relocate(const char *token, Address address, const GcStamp *stamp);

typedef struct {
    Oop object;
    const char *found_by; // "address", "path" or "hash"
    char *anchor;         // an anchor that leads to the object now, or NULL
    unsigned mutated;     // which of its values it has been seen to change
    // At some collection since it was first seen, only its address and its values identified it. The program may have
    // put an equal object there.
    bool unproven;
} TrackedObject;

// Finds the token's object. This may walk the heap (see heap_walk), so call it before reading any other heap address.
bool token_resolve(Vm *vm, const char *token, TrackedObject *tracked, GError **error);
// The updated token, which keeps what has been learnt about the object. The caller frees it.
char *token_of_tracked(Vm *vm, const HeapLayout *layout, const TrackedObject *tracked);
void tracked_object_clear(TrackedObject *tracked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrackedObject, tracked_object_clear)

// The common prefix of the anchors of an object's referents: the object's own anchor or, failing that, its token.
char *anchor_base(Vm *vm, const HeapLayout *layout, const Oop *object, const char *anchor);
// The anchor extended by these steps; NULL if either is NULL, or it would be unreasonably long.
char *anchor_extend(const char *anchor, const char *steps);
