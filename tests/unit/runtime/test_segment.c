// The segment as an inspector meets it: opened through /proc, and mapped at an address of its own.
#include "support.h"
#include "vm/flag_table.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct oopvm_segment *view;

static int open_segment(pid_t pid) {
    for (int descriptor = 0; descriptor < 256; descriptor++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, descriptor);
        g_autofree char *target = g_file_read_link(path, NULL);
        if (g_strcmp0(target, "/memfd:" OOPVM_SEGMENT_NAME " (deleted)") == 0)
            return open(path, O_RDONLY);
    }
    return -1;
}

static void map_view(pid_t pid) {
    int file = open_segment(pid);
    view = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_SHARED, file, 0);
    REQUIRE(view != MAP_FAILED && memcmp(view->magic, OOPVM_SEGMENT_MAGIC, 8) == 0);
    close(file);
}

static const void *at(oopvm_address address) {
    REQUIRE(address - view->base < view->size);
    return (const char *)view + (address - view->base);
}

static const struct oopvm_struct_entry *find_entry(const char *type, const char *field) {
    const struct oopvm_struct_entry *entry = at(view->structs);
    while (!g_str_equal(at(entry->type_name), type) || !g_str_equal(at(entry->field_name), field))
        entry++;
    return entry;
}

// Reads 8 bytes of a field, static or not.
static uint64_t read_field(oopvm_address base, const char *type, const char *field) {
    const struct oopvm_struct_entry *entry = find_entry(type, field);
    uint64_t value = 0;
    memcpy(&value, at(entry->is_static ? entry->address : base + entry->offset), sizeof value);
    return value;
}

START_TEST(segment_is_sealed_and_private) {
    start("-Xmx4m");
    int file = open_segment(getpid());
    struct stat status;
    ck_assert(fstat(file, &status) == 0 && (status.st_mode & 0777) == S_IRUSR &&
              (uint64_t)status.st_size == segment->size);
    // Even its owner, who can change the mode, cannot write.
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    ck_assert_int_eq(fchmod(file, S_IRUSR | S_IWUSR), 0);
    int writable = open(path, O_RDWR);
    ck_assert_int_ge(writable, 0);
    ck_assert(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, writable, 0) == MAP_FAILED && errno == EPERM);
    ck_assert(pwrite(writable, "x", 1, 0) < 0 && errno == EPERM);
    ck_assert(ftruncate(writable, 0) < 0 && ftruncate(writable, status.st_size + 4096) < 0);
    ck_assert(fallocate(writable, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096) < 0);
    void *readable = mmap(NULL, 4096, PROT_READ, MAP_SHARED, writable, 0);
    ck_assert(readable != MAP_FAILED && mprotect(readable, 4096, PROT_WRITE) < 0);
    ck_assert_int_lt(status.st_blocks * 512, 512 << 10);
}
END_TEST

START_TEST(tables_name_only_what_lies_in_the_segment) {
    start("-Xmx4m");
    map_view(getpid());
    g_autoptr(GHashTable) types = g_hash_table_new(g_str_hash, g_str_equal);
    for (const struct oopvm_type_entry *type = at(view->types); type->type_name; type++) {
        REQUIRE(!type->superclass_name || g_hash_table_contains(types, at(type->superclass_name)));
        REQUIRE(g_hash_table_add(types, (void *)at(type->type_name)));
    }
    for (const struct oopvm_struct_entry *entry = at(view->structs); entry->type_name; entry++)
        REQUIRE(g_hash_table_contains(types, at(entry->type_name)) && (!entry->is_static || at(entry->address)));
    const struct oopvm_export *first = at(view->exports);
    ck_assert_str_eq(at(first->name), "gHotSpotVMStructs");
    ck_assert_uint_eq(*(const uint64_t *)at(first->address), view->structs);
    oopvm_address flag = read_field(0, "JVMFlag", "flags");
    while (!g_str_equal(at(read_field(flag, "JVMFlag", "_name")), "MaxHeapSize"))
        flag += sizeof(struct published_flag);
    ck_assert_uint_eq(*(const uint64_t *)at(read_field(flag, "JVMFlag", "_addr")), 4 << 20);
    ck_assert_str_eq(at(view->vm_options), "-Xmx4m");
}
END_TEST

static oopvm_address klass_at(oopvm_address object) {
    return (uint64_t)(uint32_t)read_field(object, "oopDesc", "_metadata._compressed_klass")
           << (int32_t)read_field(0, "CompressedKlassPointers", "_narrow_klass._shift");
}

START_TEST(last_state_outlives_the_runtime) {
    pid_t child = fork();
    if (!child) {
        start("-Xmx4m");
        oopvm_new_global(new_node(self, 42));
        oopvm_collect_young(self);
        raise(SIGSTOP);
        _exit(EXIT_FAILURE);
    }
    ck_assert_int_eq(waitpid(child, NULL, WUNTRACED), child);
    map_view(child);
    kill(child, SIGKILL);
    ck_assert_int_eq(waitpid(child, NULL, 0), child);

    ck_assert(view->version == OOPVM_SEGMENT_VERSION && view->pid == child && view->gc_sequence == 2);
    oopvm_address object = ((const struct oopvm_handle_block *)at(view->handles[OOPVM_HANDLES_GLOBAL]))->slots[0];
    oopvm_address young = read_field(read_field(0, "Universe", "_collectedHeap"), "GenCollectedHeap", "_young_gen");
    oopvm_address from = read_field(young, "DefNewGeneration", "_from_space");
    ck_assert(object >= read_field(from, "Space", "_bottom") && object < read_field(from, "ContiguousSpace", "_top"));
    ck_assert_str_eq(at(read_field(klass_at(object), "Klass", "_name") + find_entry("Symbol", "_body")->offset),
                     "Node");
    ck_assert_int_eq(*(const int64_t *)at(object + 16), 42);
}
END_TEST

START_TEST(slow_reader_is_told_what_it_lost) {
    start("-Xmx4m");
    map_view(getpid());
    const struct oopvm_ring *ring = at(view->ring);
    uint64_t cursor = ring->head, lost = 0, read = 0;
    for (uint64_t i = 0; i < OOPVM_EVENT_CAPACITY + 100; i++)
        event_post(NO_THREAD, (struct oopvm_event){.kind = OOPVM_EVENT_PROMOTION, .promotion.bytes = i});
    for (struct oopvm_event event; oopvm_ring_read(ring, &cursor, &lost, &event); read++)
        REQUIRE(event.promotion.bytes == 100 + read);
    ck_assert_uint_eq(lost, 100);
    ck_assert_uint_eq(read, OOPVM_EVENT_CAPACITY);
}
END_TEST

enum { RACING_EVENTS = 200000 };

static void post_events(G_GNUC_UNUSED oopvm_thread *thread, G_GNUC_UNUSED void *context) {
    for (uint64_t i = 0; i < RACING_EVENTS; i++)
        event_post(NO_THREAD,
                   (struct oopvm_event){.kind = OOPVM_EVENT_AGE_TABLE, .ages = {.desired_bytes = i, .bytes[15] = i}});
}

START_TEST(racing_reader_sees_whole_events_or_counts_them_lost) {
    start("-Xmx4m");
    map_view(getpid());
    const struct oopvm_ring *ring = at(view->ring);
    uint64_t cursor = ring->head, lost = 0, read = 0;
    struct helper helper;
    helper_start(&helper, post_events, NULL);
    for (struct oopvm_event event; read + lost < RACING_EVENTS;) {
        if (oopvm_ring_read(ring, &cursor, &lost, &event)) {
            REQUIRE(event.ages.desired_bytes == read + lost && event.ages.bytes[15] == read + lost);
            read++;
        }
    }
    helper_join(&helper);
    ck_assert_uint_eq(read + lost, RACING_EVENTS);
}
END_TEST

Suite *segment_suite(void) {
    Suite *suite = suite_create("segment");
    TCase *tests = add_case(suite);
    tcase_add_test(tests, segment_is_sealed_and_private);
    tcase_add_test(tests, tables_name_only_what_lies_in_the_segment);
    tcase_add_test(tests, last_state_outlives_the_runtime);
    tcase_add_test(tests, slow_reader_is_told_what_it_lost);
    tcase_add_test(tests, racing_reader_sees_whole_events_or_counts_them_lost);
    return suite;
}
