// Identity hashes, by the six generators of -XX:hashCode.
#include "threads/hash.h"

#include "threads/monitor.h"

enum generator { HASH_RANDOM, HASH_MIXED_ADDRESS, HASH_ONE, HASH_SEQUENCE, HASH_ADDRESS, HASH_XORSHIFT };

static uint32_t random_state = 1234567, address_salt, sequence;

// Park and Miller's minimal standard generator.
static uint32_t next_random(void) {
    uint32_t state = __atomic_load_n(&random_state, __ATOMIC_RELAXED), next;
    do
        next = state * UINT64_C(16807) % INT32_MAX;
    while (!__atomic_compare_exchange_n(&random_state, &state, next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return next;
}

void hash_seed_thread(struct thread *thread) {
    memcpy(thread->hash_state, (uint32_t[]){next_random(), 842502087, 0x8767, 273326509}, sizeof thread->hash_state);
}

void hash_stir(void) {
    address_salt = next_random();
}

// Marsaglia's xor128.
static uint32_t next_xorshift(uint32_t state[4]) {
    uint32_t mixed = state[0] ^ state[0] << 11;
    memmove(state, state + 1, 3 * sizeof *state);
    return state[3] ^= state[3] >> 19 ^ mixed ^ mixed >> 8;
}

static uint32_t generate(struct thread *thread, oop object) {
    uintptr_t words = (uintptr_t)object >> 3;
    switch (vm_flags.hash_code) {
    case HASH_RANDOM:
        return next_random();
    case HASH_MIXED_ADDRESS:
        return words ^ words >> 5 ^ address_salt;
    case HASH_ONE:
        return 1;
    case HASH_SEQUENCE:
        return __atomic_add_fetch(&sequence, 1, __ATOMIC_RELAXED);
    case HASH_ADDRESS:
        return (uintptr_t)object;
    default:
        return next_xorshift(thread->hash_state);
    }
}

// The word in which a hash can be stored: the mark of an unlocked object, or else its monitor's header. NULL if there
// is no memory for a monitor.
static uint64_t *hash_home(struct thread *thread, oop *object) {
    *object = bias_revoke(thread, *object);
    uint64_t mark = mark_load_stable(*object);
    if (!mark_is_displaced(mark))
        return &(*object)->mark;
    if (mark >= thread->info.locks.start && mark < thread->info.locks.end && mark_hash(*(uint64_t *)mark))
        return (uint64_t *)mark;
    *object = monitors_make_room(thread, *object);
    struct monitor *monitor = monitor_inflate(thread, *object, OOPVM_INFLATED_BY_HASH);
    return monitor ? &monitor->header : NULL;
}

int32_t object_hash(struct thread *thread, oop object) {
    enum { INSTEAD_OF_ZERO = 0xbad };
    for (uint64_t *home = &object->mark; home; home = hash_home(thread, &object)) {
        uint64_t header = __atomic_load_n(home, __ATOMIC_ACQUIRE);
        if ((header & MARK_BIASED_MASK) != MARK_UNLOCKED)
            continue;
        if (mark_hash(header))
            return mark_hash(header);
        uint64_t hash = generate(thread, object) & MARK_HASH_MASK;
        hash = hash ? hash : INSTEAD_OF_ZERO;
        if (__atomic_compare_exchange_n(home, &header, header | hash << MARK_HASH_SHIFT, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
            if (follows_are_active)
                follows_report_hash(thread_id(thread), object, header | hash << MARK_HASH_SHIFT);
            return hash;
        }
    }
    return 0;
}
