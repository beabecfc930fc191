// Leak suspects: the largest accumulation points, each with what it is made of and what holds it.
#pragma once

#include "analysis/dominators/retained_set.h"
#include "analysis/leaks/accumulation_points.h"
#include "analysis/paths/root_path.h"

// ThreadLocal.ThreadLocalMap (java/lang/ThreadLocal.java, JDK 8 and later). The referent of each Entry is a
// ThreadLocal.
#define THREAD_LOCAL_MAP_CLASS "java.lang.ThreadLocal$ThreadLocalMap"

typedef enum {
    HELD_BY_STATIC,
    HELD_BY_THREAD_LOCAL,
    HELD_AS_CLASS_LOADER, // what accumulates is loaders and their classes
    HELD_BY_JNI,
    HELD_BY_LOCAL,
    HELD_BY_VIRTUAL_THREAD, // in a local of one that is not mounted
    HELD_BY_THREAD,         // in a field of a running thread
    HELD_BY_VM,
} SuspectKind;

// "static", "thread-local", "class-loader"...
const char *suspect_kind_name(SuspectKind kind);

typedef struct {
    AccumulationPoint *point;
    SuspectKind kind;
    RootPath *path;   // to the largest member
    GArray *contents; // of ClassShare, largest first; classes of one name are taken together
    // Other RootPaths, to objects that also refer to the largest of many members and so keep any one from retaining
    // them.
    GPtrArray *other_paths;

    uint64_t loader_count; // the class loaders that the suspect keeps alive
    Node loader;           // the loader that retains most
    RootPath *loader_path; // to that one, for HELD_AS_CLASS_LOADER

    // These are set only for HELD_BY_THREAD_LOCAL.
    bool key_is_stale;  // the ThreadLocal has been collected
    RootPath *key_path; // to the ThreadLocal; NULL if the accumulation point is a thread's whole map, or nothing holds
                        // it strongly
} Suspect;

// The Suspects that retain at least `least` bytes, largest first; if there is none, the largest accumulation point.
// Loaders that define one class again and again are suspect whatever they retain, since most of their cost is outside
// the heap.
GPtrArray *suspects_find(Graph *graph, uint64_t least, GError **error);
