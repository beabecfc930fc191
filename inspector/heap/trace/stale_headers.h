// Tells objects from stale headers. A collector does not clear what it frees, so an old header remains wherever no
// object has taken its place. It is often that of an object that has moved, and must not be counted twice.
#pragma once

#include "heap/trace/frozen_heap.h"

typedef enum {
    HEADER_OF_OBJECT, // alive or dead, but with no other copy
    // An object that is being initialised, or an unpublished copy. It is not counted, but its references are followed.
    HEADER_UNCERTAIN,
    HEADER_STALE,
} HeaderKind;

typedef struct HeaderClassifier HeaderClassifier;

// `proven` has a bit for each Position at which an object is known to start, and must outlive the classifier. NULL on
// error.
HeaderClassifier *classifier_new(FrozenHeap *heap, const uint64_t *proven, GError **error);
// False if some header was classified without all the evidence, for lack of memory.
bool classifier_check(HeaderClassifier *classifier, GError **error);
void classifier_free(HeaderClassifier *classifier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderClassifier, classifier_free)

// For a position with a sound header. In ascending order, all calls together take linear time.
HeaderKind header_classify(HeaderClassifier *classifier, Position position);
