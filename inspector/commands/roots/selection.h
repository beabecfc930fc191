// The --class and --thread options of `handles` and `roots`.
#pragma once

#include "commands/request.h"

#define CLASS_OPTION \
    { "class", OPTION_TEXT, "CLASS", .help = "Only those that refer to an instance of this class" }
#define THREAD_OPTION \
    { "thread", OPTION_TEXT, "THREAD", .help = "Only this thread's: a name, a glob, #ID or the kernel's id" }

typedef struct {
    Call *call;
    GHashTable *klasses;      // NULL for all
    GHashTable *threads;      // of JavaThreads; NULL for all
    GHashTable *thread_names; // by JavaThread; the result owns the texts
} Selection;

// Fills a zeroed selection. It fails for a class or a thread that is not there.
bool selection_init(Selection *selection, Call *call, GError **error);
void selection_clear(Selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

// `thread` is 0 for what belongs to none, and `klass` is NULL where there is no object.
bool selection_has_thread(const Selection *selection, Address thread);
bool selection_has_klass(const Selection *selection, const Klass *klass);

// The thread's name, read once; null for 0.
Cell selection_thread_cell(Selection *selection, Address thread);

// What reading the object of every handle takes. It fits Command.estimate.
void handles_estimate(Call *call, Cost *cost);
