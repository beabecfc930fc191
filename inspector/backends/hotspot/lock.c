#include "backends/hotspot/lock.h"

#include "backends/hotspot/frames/virtual.h"
#include "backends/hotspot/handles/handles.h"
#include "backends/hotspot/hotspot.h"
#include "model/chain.h"
#include "model/fields.h"

typedef struct {
    uint64_t owner, object, recursions, next, stack_locker, in_use, in_use_head;
    uint64_t lock_stack, lock_stack_top, lock_stack_base, owner_id;
} LockOffsets;

enum {
    MAX_MONITORS = 1 << 24,
    MAX_LOCK_STACK = 64,
    // Values of ObjectMonitor::_owner (runtime/objectMonitor.hpp). ANONYMOUS_OWNER: a contender has inflated a lock
    // that its owner still holds as a thin one. DEFLATER_MARKER: the monitor is being deflated. JDK 15 to 20 have only
    // the second, and export neither.
    OWNER_ANONYMOUS = 1,
    OWNER_DEFLATING = 2,
};

BINDINGS(bindings) = {
    {offsetof(LockOffsets, owner), "ObjectMonitor::_owner"},
    {offsetof(LockOffsets, object), "ObjectMonitor::_object"},
    {offsetof(LockOffsets, recursions), "ObjectMonitor::_recursions"},
    {offsetof(LockOffsets, next), SINCE(17) "ObjectMonitor::_next_om"},
    {offsetof(LockOffsets, stack_locker), "?ObjectMonitor::_stack_locker"},
    {offsetof(LockOffsets, in_use), SINCE(18) "static ObjectSynchronizer::_in_use_list"},
    {offsetof(LockOffsets, in_use_head), SINCE(18) "MonitorList::_head"},
    {offsetof(LockOffsets, lock_stack), SINCE(21) "JavaThread::_lock_stack"},
    {offsetof(LockOffsets, lock_stack_top), SINCE(21) "u4 LockStack::_top"},
    {offsetof(LockOffsets, lock_stack_base), SINCE(21) "LockStack::_base[0]"},
    {offsetof(LockOffsets, owner_id), SINCE(24) "JavaThread::_monitor_owner_id"},
    EXPECT(OWNER_ANONYMOUS, "ObjectMonitor::ANONYMOUS_OWNER"),
    EXPECT(OWNER_DEFLATING, "ObjectMonitor::DEFLATER_MARKER"),
    EXPECT(0, "ObjectMonitor::NO_OWNER"),
    {0},
};
static const PartType lock_part = {.size = sizeof(LockOffsets), .bindings = bindings};

// ObjectMonitor::_object (runtime/objectMonitor.hpp) is a WeakHandle in the JDKs that export _next_om, and an oop
// before.
Address hotspot_monitor_object(Vm *vm, Address monitor) {
    const LockOffsets *at = vm_part_or_fault(vm, &lock_part);
    return at ? oop_load_root(vm, monitor + at->object, at->next != ABSENT) : 0;
}

static Address monitor_search(Vm *vm, const LockOffsets *at, Address object) {
    Address monitor = at->in_use == ABSENT ? 0 : read_address(vm->reader, at->in_use + at->in_use_head);
    for (unsigned steps = 0; monitor && steps < MAX_MONITORS; steps++) {
        if (hotspot_monitor_object(vm, monitor) == object)
            return monitor;
        monitor = read_address(vm->reader, monitor + at->next);
    }
    return 0;
}

// LockStack::_top (runtime/lockStack.hpp, JDK 21 and later) is an offset from the start of the thread.
Span lock_stack_slots(Vm *vm, Address thread) {
    const LockOffsets *at = vm->format.mark.lock_stack ? vm_part_or_fault(vm, &lock_part) : NULL;
    if (!at)
        return (Span){0};
    Address base = thread + at->lock_stack + at->lock_stack_base;
    Address top = thread + read_u32(vm->reader, thread + at->lock_stack + at->lock_stack_top);
    return (Span){base, MIN(top, base + (Address)MAX_LOCK_STACK * WORD_BYTES)};
}

GArray *lock_stack_list(Vm *vm, Address thread) {
    GArray *objects = g_array_new(FALSE, FALSE, sizeof(Address));
    for (Span left = lock_stack_slots(vm, thread); left.start < left.end; left.start += WORD_BYTES) {
        Address object = oop_resolve(vm, read_u64(vm->reader, left.start), (OopHolder){.thread = thread});
        g_array_append_val(objects, object);
    }
    return objects;
}

static bool lock_stack_holds(Vm *vm, Address thread, Address object) {
    g_autoptr(GArray) objects = lock_stack_list(vm, thread);
    for (guint i = 0; i < objects->len; i++)
        if (g_array_index(objects, Address, i) == object)
            return true;
    return false;
}

// How a lock names its owner. At most one member is set.
typedef struct {
    Address pointer;       // to the JavaThread, or to a lock record on its stack
    uint64_t id;           // Thread.threadId()
    Address on_lock_stack; // the object
} OwnerRef;

// ObjectMonitor::_owner holds a thread id since JDK 24, and a JavaThread* or a BasicLock* before.
static OwnerRef monitor_owner_read(Vm *vm, const LockOffsets *at, Address monitor, Address object) {
    uint64_t owner = read_u64(vm->reader, monitor + at->owner);
    if (owner == OWNER_ANONYMOUS && vm->format.mark.lock_stack)
        return (OwnerRef){.on_lock_stack = object ?: hotspot_monitor_object(vm, monitor)};
    if (owner == OWNER_ANONYMOUS && at->stack_locker != ABSENT)
        return (OwnerRef){.pointer = read_address(vm->reader, monitor + at->stack_locker)};
    if (at->owner_id == ABSENT)
        return (OwnerRef){.pointer = owner};
    return (OwnerRef){.id = owner > OWNER_DEFLATING ? owner : 0};
}

// Call this only after an OwnerRef has been read.
static const LockOffsets *offsets(Vm *vm) {
    return vm_part_or_fault(vm, &lock_part);
}

static bool owner_is(Vm *vm, OwnerRef ref, Address thread) {
    return ref.id ? read_u64(vm->reader, thread + offsets(vm)->owner_id) == ref.id
           : ref.on_lock_stack
               ? lock_stack_holds(vm, thread, ref.on_lock_stack)
               : ref.pointer && (thread == ref.pointer || span_contains(thread_stack(vm, thread), ref.pointer));
}

static Address owner_thread_find(Vm *vm, OwnerRef ref) {
    if (!ref.pointer && !ref.id && !ref.on_lock_stack)
        return 0;
    g_autoptr(GArray) threads = threads_list(vm);
    for (guint i = 0; i < threads->len; i++)
        if (owner_is(vm, ref, g_array_index(threads, Address, i)))
            return g_array_index(threads, Address, i);
    return 0;
}

// Fills in all of the lock but its thread and owner. The result is empty for an object that is not locked.
static OwnerRef owner_read(Vm *vm, Address object, uint64_t raw, Lock *lock) {
    lock->mark = mark_resolve_displaced(vm, object, raw, &lock->displaced);
    MarkState state = lock->mark.state;
    const LockOffsets *at = state == MARK_UNLOCKED || state == MARK_FORWARDED ? NULL : vm_part_or_fault(vm, &lock_part);
    if (!at)
        return (OwnerRef){0};
    OwnerRef ref = {.pointer = state == MARK_INFLATED ? 0 : lock->mark.pointer};
    if (state == MARK_THIN && vm->format.mark.lock_stack)
        ref.on_lock_stack = object;
    if (state == MARK_INFLATED && lock->displaced)
        lock->monitor = lock->mark.pointer;
    else if (state == MARK_INFLATED && vm->format.mark.monitor_table && object)
        lock->monitor = monitor_search(vm, at, object);
    if (lock->monitor) {
        lock->recursions = read_u64(vm->reader, lock->monitor + at->recursions);
        ref = monitor_owner_read(vm, at, lock->monitor, object);
    }
    return ref;
}

Ownership lock_ownership(Vm *vm, Address address, Address thread) {
    Oop object;
    Lock lock = {0};
    if (!oop_probe(vm, address, &object) || !owner_is(vm, owner_read(vm, address, object.mark, &lock), thread))
        return NOT_OWNED;
    return lock.mark.state == MARK_BIASED ? OWNED_OR_BIASED : OWNED;
}

Lock hotspot_lock_read(Vm *vm, Address object, uint64_t raw) {
    Lock lock = {0};
    OwnerRef ref = owner_read(vm, object, raw, &lock);
    lock.thread = owner_thread_find(vm, ref);
    if (lock.thread)
        lock.owner = thread_name(vm, lock.thread);
    else if (ref.id || (ref.on_lock_stack && offsets(vm)->owner_id != ABSENT))
        lock.owner = virtual_owner_name(vm, (int64_t)ref.id, ref.on_lock_stack);
    if (!lock.owner && ref.id)
        lock.owner = g_strdup_printf("#%" PRIu64, ref.id);
    return lock;
}

static void slot_keep(void *slots, Address slot, Address object G_GNUC_UNUSED) {
    g_array_append_val((GArray *)slots, slot);
}

// Up to JDK 15 monitors come in blocks, of which the handle table has the owned ones.
GArray *hotspot_monitors_owned_list(Vm *vm) {
    GArray *monitors = g_array_new(FALSE, FALSE, sizeof(Address));
    const LockOffsets *at = vm_part_or_fault(vm, &lock_part);
    HandleTable table;
    if (at && at->in_use == ABSENT && handle_table_find(vm, "ObjectSynchronizer", &table, NULL)) {
        handle_table_visit(vm, &table, slot_keep, monitors);
        for (guint i = 0; i < monitors->len; i++)
            g_array_index(monitors, Address, i) -= at->object;
    }
    Address monitor = at && at->in_use != ABSENT ? read_address(vm->reader, at->in_use + at->in_use_head) : 0;
    for (ChainGuard guard = {0}; chain_continues(vm, &guard, monitor);
         monitor = read_address(vm->reader, monitor + at->next))
        if (read_u64(vm->reader, monitor + at->owner) > OWNER_DEFLATING)
            g_array_append_val(monitors, monitor);
    return monitors;
}
