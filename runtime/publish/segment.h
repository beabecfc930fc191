// The shared segment: header and statics, metaspace, event ring, the heap's side tables, the heap and the stacks.
#pragma once

#include "threads/thread.h"

enum { SMALL_PAGE_SIZE = 4096, HUGE_PAGE_SIZE = 2 << 20, MAX_THREADS = 4096 };

// Indices of Symbol::_vm_symbols, which name the fields that are injected into java/lang/Class.
enum vm_symbol {
    SYMBOL_KLASS = 1,
    SYMBOL_ARRAY_KLASS,
    SYMBOL_OOP_SIZE,
    SYMBOL_STATIC_OOP_COUNT,
    SYMBOL_LONG_SIGNATURE,
    SYMBOL_INT_SIGNATURE,
    VM_SYMBOLS
};

struct thread_list {
    uint32_t length;
    struct thread **threads;
};

// What are static members in HotSpot.
struct statics {
    struct heap *heap;
    void *narrow_base;
    int32_t oop_shift, klass_shift;
    struct published_flag *flags;
    size_t flag_count;
    const char *release, *vm_info;
    int32_t major_version, zero;
    struct loader_data *loaders, boot_loader;
    struct thread_list *thread_list, threads;
    int32_t mirror_klass, mirror_array_klass, mirror_size, mirror_oop_count;
    struct symbol *symbols[VM_SYMBOLS];
};

extern struct oopvm_segment *segment; // NULL while there is no runtime
extern struct statics *statics;

// Maps and seals the segment, and fills in where its parts lie.
bool segment_create(GError **error);
// Tells inspectors that all is in place.
void segment_announce(void);
void segment_destroy(void);
// Brackets a time in which objects or their marks may move. At a safepoint only.
void segment_advance_sequence(void);
// Copies up to 64 KiB of text in. For start-up, when the metaspace cannot be full.
oopvm_address segment_text(const char *text);
// A core holds only what has been named here, and nothing unless cores were enabled at the start.
void segment_include_in_cores(oopvm_address start, oopvm_address end);
// Maps whole pages in one step rather than by faults. Safe while other threads write to them.
void segment_populate(char *start, char *end, bool huge);

// Writes the VMStructs tables.
void schema_publish(void);

// Stamps the event and puts it in the ring. `thread` may be NULL. Never waits for a reader.
void event_post(const struct thread *thread, struct oopvm_event event);
