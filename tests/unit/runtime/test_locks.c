// Hashes, locks, waiting, and safepoints between threads.
#include "support.h"
#include "threads/monitor.h"

START_TEST(hash_is_lazy_and_survives_moves) {
    start("-Xmx4m -XX:hashCode=%d", _i);
    oopvm_handle first = new_node(self, 1), second = new_node(self, 2);
    ck_assert_uint_eq(mark_of(first), MARK_UNLOCKED);
    int64_t hash = oopvm_hash(self, first), next = oopvm_hash(self, second);
    uint64_t a = oopvm_address_of(first) >> 3, b = oopvm_address_of(second) >> 3;
    const bool as_specified[] = {
        next == hash * 16807 % INT32_MAX,
        (uint64_t)(hash ^ next) == ((a ^ a >> 5 ^ b ^ b >> 5) & MARK_HASH_MASK),
        hash == 1 && next == 1,
        hash == 1 && next == 2,
        (uint64_t)hash == (a << 3 & MARK_HASH_MASK),
        hash != next && next == (thread_of(self)->hash_state[3] & MARK_HASH_MASK),
    };
    ck_assert(as_specified[_i]);
    ck_assert_uint_eq(mark_of(first), hash << MARK_HASH_SHIFT | MARK_UNLOCKED);
    oopvm_collect_young(self);
    oopvm_collect_full(self);
    ck_assert_uint_ne(oopvm_address_of(first) >> 3, a);
    ck_assert_int_eq(oopvm_hash(self, first), hash);
}
END_TEST

START_TEST(thin_lock_nests_ages_and_inflates_for_a_hash) {
    start("-Xmx4m -XX:+VerifyAfterGC");
    oopvm_handle node = new_node(self, 1);
    ck_assert(lock_try_enter(thread_of(self), resolve(node), NULL) && oopvm_lock(self, node));
    oopvm_collect_young(self);
    ck_assert_uint_eq(mark_of(node), thread_of(self)->info.locks.start);
    ck_assert(lock_try_exit(thread_of(self), resolve(node)) && lock_try_exit(thread_of(self), resolve(node)));
    ck_assert_uint_eq(mark_of(node), 1 << MARK_AGE_SHIFT | MARK_UNLOCKED);
    ck_assert(!oopvm_unlock(self, node) && !oopvm_wait(self, node, 1) && !oopvm_notify(self, node, false));
    ck_assert_str_eq(oopvm_error(), "IllegalMonitorStateException");

    ck_assert(oopvm_lock(self, node));
    uint32_t hash = oopvm_hash(self, node);
    ck_assert_uint_eq(next_event(OOPVM_EVENT_INFLATION).inflation.cause, OOPVM_INFLATED_BY_HASH);
    oopvm_collect_full(self);
    const struct monitor *monitor = mark_pointer(mark_of(node));
    ck_assert(monitor->owner == thread_of(self) && *monitor->object_handle == resolve(node));
    ck_assert_uint_eq(mark_hash(monitor->header), hash);
    ck_assert(oopvm_unlock(self, node) && !monitor->owner);
}
END_TEST

START_TEST(locks_are_released_in_any_order_and_bounded) {
    start("-Xmx4m -Xss64k");
    oopvm_handle a = new_node(self, 1), b = new_node(self, 2);
    ck_assert(oopvm_lock(self, a) && oopvm_lock(self, b) && oopvm_unlock(self, a) && oopvm_unlock(self, b));
    ck_assert_uint_eq(thread_of(self)->info.locks.end, thread_of(self)->info.locks.start);
    while (oopvm_lock(self, a))
        ;
    ck_assert_str_eq(oopvm_error(), "StackOverflowError");
    lock_release_frame(thread_of(self), NULL);
    ck_assert_uint_eq(mark_of(a), MARK_UNLOCKED);
}
END_TEST

static void lock_and_leave(oopvm_thread *thread, void *object) {
    REQUIRE(oopvm_lock(thread, object));
}

START_TEST(bias_is_revoked_by_a_hash_and_by_another_thread) {
    start("-Xmx4m -XX:+UseBiasedLocking");
    oopvm_handle hashed = new_node(self, 1), shared = new_node(self, 2);
    ck_assert_uint_eq(mark_of(hashed), 0x5);
    ck_assert(oopvm_lock(self, hashed) && oopvm_unlock(self, hashed));
    ck_assert_uint_eq(mark_of(hashed), (uint64_t)self | MARK_BIASED);
    uint64_t hash = oopvm_hash(self, hashed);
    ck_assert_uint_eq(mark_of(hashed), hash << MARK_HASH_SHIFT | MARK_UNLOCKED);

    struct helper helper;
    ck_assert(oopvm_lock(self, shared) && oopvm_lock(self, shared));
    helper_start(&helper, lock_and_leave, shared);
    helper_await(&helper, OOPVM_THREAD_BLOCKED);
    ck_assert_ptr_eq(thread_of(helper.thread)->pending_monitor, mark_pointer(mark_of(shared)));
    ck_assert(oopvm_unlock(self, shared));
    ck_assert_ptr_eq(((struct monitor *)mark_pointer(mark_of(shared)))->owner, self);
    ck_assert(oopvm_unlock(self, shared));
    helper_join(&helper);
    ck_assert(oopvm_lock(self, shared));
}
END_TEST

START_TEST(idle_monitors_are_deflated_when_they_are_many) {
    start("-Xmx16m -XX:MaxMetaspaceSize=2m -XX:hashCode=3");
    oopvm_handle nodes = new_array("[LNode;", 50000), held = new_node(self, 0);
    ck_assert(oopvm_lock(self, held) && oopvm_wait(self, held, 1));
    for (int i = 0; i < 50000; i++) {
        oopvm_handle node = new_node(self, i);
        set_element(nodes, i, node);
        REQUIRE(oopvm_lock(self, node) && oopvm_hash(self, node) == i + 1 && oopvm_unlock(self, node));
    }
    ck_assert(!mark_is_displaced(mark_of(get_element(nodes, 9))));
    ck_assert_int_eq(oopvm_hash(self, get_element(nodes, 9)), 10);
    ck_assert(oopvm_unlock(self, held));
}
END_TEST

enum { THREADS = 4, COUNTERS = 50, INCREMENTS = 5000, TURNS = 300 };

static void increment(oopvm_thread *thread, oopvm_handle counter) {
    oopvm_set(counter, node_id, (oopvm_value){.integer = get(thread, counter, node_id).integer + 1});
}

static void count_and_allocate(oopvm_thread *thread, void *counters) {
    for (int i = 0; i < INCREMENTS; i++) {
        size_t scope = oopvm_open_scope(thread);
        oopvm_value counter;
        REQUIRE(oopvm_get_element(thread, counters, i * COUNTERS / INCREMENTS, &counter));
        int32_t hash = i % 70 ? 0 : oopvm_hash(thread, counter.object);
        REQUIRE(oopvm_lock(thread, counter.object));
        set_object(counter.object, node_left, new_node(thread, i));
        REQUIRE(oopvm_new_array(thread, oopvm_find_class(thread, "[[I"), 100));
        REQUIRE(get(thread, get(thread, counter.object, node_left).object, node_id).integer == i);
        increment(thread, counter.object);
        REQUIRE(oopvm_unlock(thread, counter.object) && (!hash || hash == oopvm_hash(thread, counter.object)));
        oopvm_close_scope(thread, scope, NULL);
    }
}

START_TEST(locks_exclude_across_collections) {
    start("-Xmx4m -Xmn512k -XX:+VerifyAfterGC -XX:%cUseBiasedLocking", _i ? '+' : '-');
    oopvm_handle counters = new_array("[LNode;", COUNTERS);
    for (size_t i = 0; i < COUNTERS; i++)
        set_element(counters, i, new_node(self, 0));
    struct helper helpers[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        helper_start(&helpers[i], count_and_allocate, counters);
    for (size_t i = 0; i < THREADS; i++)
        helper_join(&helpers[i]);
    for (size_t i = 0; i < COUNTERS; i++)
        ck_assert_int_eq(get(self, get_element(counters, i), node_id).integer, THREADS * INCREMENTS / COUNTERS);
    ck_assert_uint_gt(oopvm_heap_usage().young_collections, 10);
}
END_TEST

static void take_turns(oopvm_thread *thread, void *turn) {
    static int players;
    REQUIRE(oopvm_lock(thread, turn) && oopvm_lock(thread, turn));
    for (int place = players++, round = 0; round < TURNS; round++) {
        while (get(thread, turn, node_id).integer % THREADS != place)
            REQUIRE(oopvm_wait(thread, turn, 0));
        increment(thread, turn);
        if (round % 50 == place)
            oopvm_collect_young(thread);
        REQUIRE(oopvm_notify(thread, turn, true));
    }
    REQUIRE(oopvm_unlock(thread, turn) && oopvm_unlock(thread, turn) && !oopvm_unlock(thread, turn));
}

START_TEST(threads_take_turns_by_wait_and_notify) {
    start("-Xmx4m -XX:%cUseBiasedLocking", _i ? '+' : '-');
    oopvm_handle turn = new_node(self, 0);
    struct helper helpers[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        helper_start(&helpers[i], take_turns, turn);
    for (size_t i = 0; i < THREADS; i++)
        helper_join(&helpers[i]);
    ck_assert_int_eq(get(self, turn, node_id).integer, THREADS * TURNS);
}
END_TEST

static void wait_and_sleep(oopvm_thread *thread, void *object) {
    REQUIRE(oopvm_lock(thread, object) && oopvm_wait(thread, object, 1) && oopvm_wait(thread, object, 0));
    REQUIRE(!oopvm_sleep(thread, UINT64_MAX));
    REQUIRE(!oopvm_wait(thread, object, 0) && g_str_equal(oopvm_error(), "InterruptedException"));
    REQUIRE(lock_is_held(thread_of(thread), resolve(object)) && oopvm_sleep(thread, 1));
}

START_TEST(waits_end_by_time_notification_and_interrupt) {
    start("-Xmx4m");
    oopvm_handle object = new_node(self, 0);
    struct helper helper;
    helper_start(&helper, wait_and_sleep, object);
    helper_await(&helper, OOPVM_THREAD_WAITING);
    ck_assert(!oopvm_shutdown(self));
    ck_assert(oopvm_lock(self, object) && oopvm_notify(self, object, false) && oopvm_unlock(self, object));
    helper_await(&helper, OOPVM_THREAD_SLEEPING);
    oopvm_collect_full(self);
    oopvm_interrupt(helper.thread);
    helper_await(&helper, OOPVM_THREAD_WAITING);
    oopvm_interrupt(helper.thread);
    helper_join(&helper);
}
END_TEST

static void collect(oopvm_thread *thread, G_GNUC_UNUSED void *context) {
    oopvm_collect_young(thread);
}

START_TEST(collection_waits_for_a_poll) {
    start("-Xmx4m");
    struct helper helper;
    helper_start(&helper, collect, NULL);
    while (!safepoint_pending(thread_of(self)))
        sched_yield();
    ck_assert_uint_eq(segment->gc_sequence, 0);
    oopvm_poll(self);
    ck_assert_uint_eq(segment->gc_sequence, 2);
    ck_assert_uint_eq(next_event(OOPVM_EVENT_SAFEPOINT).safepoint.threads, 2);
    helper_join(&helper);
}
END_TEST

static void collect_until_done(oopvm_thread *thread, void *done) {
    while (!__atomic_load_n((bool *)done, __ATOMIC_RELAXED))
        oopvm_collect_young(thread);
}

START_TEST(endless_collections_starve_nobody) {
    start("-Xmx4m");
    bool done = false;
    struct helper helper;
    helper_start(&helper, collect_until_done, &done);
    for (int round = 0; round < 100; round++) {
        while (!safepoint_pending(thread_of(self)))
            sched_yield();
        uint64_t before = heap->total_collections;
        if (round % 2)
            oopvm_poll(self);
        else
            oopvm_collect_young(self);
        REQUIRE(heap->total_collections - before <= 2);
    }
    __atomic_store_n(&done, true, __ATOMIC_RELAXED);
    helper_join(&helper);
}
END_TEST

START_TEST(thread_limit_is_an_error_and_areas_are_reused) {
    start("-Xmx4m -Xss16m");
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    for (struct thread *thread; (thread = thread_create("idle", NULL, &error));)
        g_ptr_array_add(threads, thread);
    ck_assert_int_eq(error->code, VM_ERROR_OUT_OF_MEMORY);
    oopvm_collect_young(self);
    thread_destroy(threads->pdata[2]);
    ck_assert_ptr_eq(thread_create("again", NULL, NULL), threads->pdata[2]);
    for (size_t i = 0; i < threads->len; i++)
        thread_destroy(threads->pdata[i]);
}
END_TEST

Suite *locks_suite(void) {
    Suite *suite = suite_create("locks");
    TCase *tests = add_case(suite);
    tcase_add_loop_test(tests, hash_is_lazy_and_survives_moves, 0, 6);
    tcase_add_test(tests, thin_lock_nests_ages_and_inflates_for_a_hash);
    tcase_add_test(tests, locks_are_released_in_any_order_and_bounded);
    tcase_add_test(tests, bias_is_revoked_by_a_hash_and_by_another_thread);
    tcase_add_test(tests, idle_monitors_are_deflated_when_they_are_many);
    tcase_add_loop_test(tests, locks_exclude_across_collections, 0, 2);
    tcase_add_loop_test(tests, threads_take_turns_by_wait_and_notify, 0, 2);
    tcase_add_test(tests, waits_end_by_time_notification_and_interrupt);
    tcase_add_test(tests, collection_waits_for_a_poll);
    tcase_add_test(tests, endless_collections_starve_nobody);
    tcase_add_test(tests, thread_limit_is_an_error_and_areas_are_reused);
    return suite;
}
