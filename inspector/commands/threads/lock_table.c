#include "commands/threads/lock_table.h"

#include "commands/threads/capturing.h"
#include "model/lock.h"
#include "model/threads.h"

typedef struct {
    LockTable *table;
    Vm *vm;
    GHashTable *by_object[HOLD_KIND_COUNT]; // one object may be a lock of several kinds
    GHashTable *threads;                    // by their Thread, and by the JavaThread on which they run
} Filling;

static void held_lock_free(void *data) {
    HeldLock *lock = data;
    g_ptr_array_unref(lock->waiters);
    g_ptr_array_unref(lock->sleepers);
    g_free(lock->owner_name);
    g_free(lock);
}

static HeldLock *lock_of(Filling *filling, Address object, HoldKind kind) {
    HeldLock *lock = g_hash_table_lookup(filling->by_object[kind], GSIZE_TO_POINTER(object));
    if (lock)
        return lock;
    lock = g_new(HeldLock, 1);
    *lock =
        (HeldLock){object_peek(filling->vm, object), kind, .waiters = g_ptr_array_new(), .sleepers = g_ptr_array_new()};
    lock->mirror_of = mirrored_name(filling->vm, &lock->object);
    g_hash_table_insert(filling->by_object[kind], GSIZE_TO_POINTER(object), lock);
    g_ptr_array_add(filling->table->locks, lock);
    return lock;
}

static const ThreadStack *thread_at(const Filling *filling, Address address) {
    return address ? g_hash_table_lookup(filling->threads, GSIZE_TO_POINTER(address)) : NULL;
}

static void waiter_add(Filling *filling, HeldLock *lock, const ThreadStack *thread) {
    if (!g_hash_table_contains(filling->table->awaited, thread)) {
        g_hash_table_insert(filling->table->awaited, (void *)thread, lock);
        g_ptr_array_add(lock->waiters, (void *)thread);
    }
}

static void monitors_claim(Filling *filling, Stacks *stacks, const ThreadStack *thread) {
    for (guint i = 0; i < thread->frames->len; i++) {
        g_autoptr(GArray) monitors = frame_monitors(stacks, thread, i);
        for (guint k = 0; monitors && k < monitors->len; k++) {
            Address object = g_array_index(monitors, Address, k);
            if (!thread_holds_listed(thread, object))
                continue;
            HeldLock *lock = lock_of(filling, object, HOLD_MONITOR);
            lock->disputed |= lock->owner && lock->owner != thread;
            lock->approximate =
                (!lock->owner || lock->approximate) &&
                !stacks_ops(stacks)->monitor_is_proven(stacks, &g_array_index(thread->frames, Frame, i), object);
            lock->owner = thread;
        }
    }
}

// No frame tells of a monitor that native code holds.
static void monitor_settle(Filling *filling, HeldLock *lock) {
    if (lock->object.klass && (lock->disputed || !lock->owner)) {
        g_auto(Lock) header = lock_read(filling->vm, lock->object.address, lock->object.mark);
        if (header.mark.state == MARK_BIASED)
            return;
        lock->owner = thread_at(filling, header.thread);
        lock->owner_name = lock->owner ? NULL : g_steal_pointer(&header.owner);
    }
    if (lock->owner && g_ptr_array_remove(lock->waiters, (void *)lock->owner)) // it has just got in
        g_hash_table_remove(filling->table->awaited, lock->owner);
}

// A thread that a Condition has signalled waits in the lock's queue, and is still parked on the Condition.
static void synchronizer_settle(Filling *filling, HeldLock *lock, guint most_nodes) {
    Vm *vm = filling->vm;
    Oop thread = object_peek(vm, synchronizer_owner(vm, &lock->object));
    lock->owner = thread_at(filling, thread.address);
    if (!lock->owner && thread.klass)
        lock->owner_name = thread_object_name(vm, &thread);
    Oop node;
    bool queued = oop_follow(vm, &lock->object, "tail", &node);
    for (guint i = 0; queued && i < most_nodes; i++, queued = oop_follow(vm, &node, "prev", &node)) {
        bool named = oop_follow(vm, &node, "waiter", &thread) || oop_follow(vm, &node, "thread", &thread);
        const ThreadStack *waiter = named ? thread_at(filling, thread.address) : NULL;
        if (waiter && waiter->wait == WAIT_PARK)
            waiter_add(filling, lock, waiter);
    }
}

static void wait_record(Filling *filling, const ThreadStack *thread) {
    if (thread->wait == WAIT_ENTER)
        waiter_add(filling, lock_of(filling, thread->waits_for, HOLD_MONITOR), thread);
    else if (thread->wait == WAIT_NOTIFY)
        g_ptr_array_add(lock_of(filling, thread->waits_for, HOLD_MONITOR)->sleepers, (void *)thread);
    else if (thread->wait == WAIT_CLASS)
        waiter_add(filling, lock_of(filling, thread->waits_for, HOLD_INITIALIZATION), thread);
    if (thread->wait != WAIT_PARK)
        return;
    Oop blocker = object_peek(filling->vm, thread->waits_for);
    if (blocker.klass && klass_extends(filling->vm, blocker.klass, OWNABLE_CLASS))
        waiter_add(filling, lock_of(filling, blocker.address, HOLD_SYNCHRONIZER), thread);
    else if (blocker.klass && g_str_has_suffix(blocker.klass->name, "Synchronizer$ConditionObject") &&
             oop_follow(filling->vm, &blocker, "this$0", &blocker) && synchronizer_owner(filling->vm, &blocker))
        lock_of(filling, blocker.address, HOLD_SYNCHRONIZER);
}

void lock_table_fill(LockTable *table, Vm *vm, Stacks *stacks, const GPtrArray *threads, const GArray *synchronizers,
                     const GArray *monitors) {
    *table = (LockTable){g_ptr_array_new_with_free_func(held_lock_free), g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) by_synchronizer = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_monitor = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_mirror = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
    Filling filling = {table, vm, {by_monitor, by_synchronizer, by_mirror}, by_address};
    for (guint i = 0; i < threads->len; i++) {
        ThreadStack *thread = threads->pdata[i];
        g_hash_table_insert(by_address, GSIZE_TO_POINTER(thread->object), thread);
        if (!thread->mounted)
            g_hash_table_insert(by_address, GSIZE_TO_POINTER(thread->thread), thread);
        monitors_claim(&filling, stacks, thread);
        wait_record(&filling, thread);
    }
    for (guint i = 0; i < synchronizers->len; i++) {
        Oop object = object_peek(vm, g_array_index(synchronizers, Address, i));
        if (object.klass && synchronizer_owner(vm, &object))
            lock_of(&filling, object.address, HOLD_SYNCHRONIZER);
    }
    bool was_sound = !reader_has_fault(vm->reader);
    for (guint i = 0; was_sound && i < monitors->len; i++) {
        Address object = thread_ops(vm)->monitor_object(vm, g_array_index(monitors, Address, i));
        if (reader_check(vm->reader, NULL) && object_peek(vm, object).klass) // else the monitor has been freed since
            lock_of(&filling, object, HOLD_MONITOR);
    }
    for (guint i = 0; i < table->locks->len; i++) {
        HeldLock *lock = table->locks->pdata[i];
        if (lock->kind == HOLD_MONITOR)
            monitor_settle(&filling, lock);
        else if (lock->kind == HOLD_SYNCHRONIZER)
            synchronizer_settle(&filling, lock, 2 * threads->len);
        else
            lock->owner = thread_at(&filling, ((const ThreadStack *)lock->waiters->pdata[0])->initializer);
        if (lock->owner)
            lock->owner_name = g_strdup(lock->owner->name);
    }
}

void lock_table_clear(LockTable *table) {
    g_clear_pointer(&table->locks, g_ptr_array_unref);
    g_clear_pointer(&table->awaited, g_hash_table_unref);
}

static const ThreadStack *blocker_of(const LockTable *table, const ThreadStack *thread) {
    const HeldLock *lock = g_hash_table_lookup(table->awaited, thread);
    return lock ? lock->owner : NULL;
}

// Each thread waits for at most one other, so a chain that meets a thread of its own has found a cycle.
GPtrArray *lock_table_cycles(const LockTable *table, const GPtrArray *threads) {
    GPtrArray *cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) chain_of = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < threads->len; i++) {
        const ThreadStack *start = threads->pdata[i];
        const ThreadStack *thread = start;
        if (g_hash_table_contains(chain_of, start))
            continue;
        for (; thread && !g_hash_table_contains(chain_of, thread); thread = blocker_of(table, thread))
            g_hash_table_insert(chain_of, (void *)thread, (void *)start);
        if (!thread || g_hash_table_lookup(chain_of, thread) != start)
            continue;
        GPtrArray *cycle = g_ptr_array_new();
        g_ptr_array_add(cycles, cycle);
        for (const ThreadStack *member = thread; cycle->len == 0 || member != thread;
             member = blocker_of(table, member))
            g_ptr_array_add(cycle, (void *)member);
    }
    return cycles;
}
