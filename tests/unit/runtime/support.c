#include "support.h"

#include "threads/safepoint.h"

#include <stdio.h>

oopvm_thread *self;
oopvm_class *node_class;
oopvm_field node_id, node_left, node_right, node_root;

void require_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: %s is false (last error: %s)\n", file, line, condition, oopvm_error());
    abort();
}

void start(const char *options_format, ...) {
    static const struct oopvm_field_spec fields[] = {{"id", "J", false},
                                                     {"left", "LNode;", false},
                                                     {"right", "LNode;", false},
                                                     {"ROOT", "Ljava/lang/Object;", true}};
    va_list arguments;
    va_start(arguments, options_format);
    g_autofree char *text = g_strdup_vprintf(options_format, arguments);
    va_end(arguments);
    g_auto(GStrv) options = g_strsplit(g_strstrip(text), " ", 0);
    REQUIRE(self = oopvm_start("test", (const char *const *)options));
    REQUIRE(node_class = oopvm_define_class(self, "Node", NULL, fields, G_N_ELEMENTS(fields)));
    REQUIRE(oopvm_find_field(node_class, "id", &node_id) && oopvm_find_field(node_class, "left", &node_left) &&
            oopvm_find_field(node_class, "right", &node_right) && oopvm_find_field(node_class, "ROOT", &node_root));
}

const char *pointer_mode(int index) {
    static const char *const modes[POINTER_MODES] = {"-XX:+UseCompressedOops", "-XX:-UseCompressedClassPointers",
                                                     "-XX:-UseCompressedOops",
                                                     "-XX:-UseCompressedOops -XX:-UseCompressedClassPointers"};
    return modes[index % POINTER_MODES];
}

static void finish(void) {
    if (self)
        REQUIRE(oopvm_verify(self) && oopvm_shutdown(self));
}

TCase *add_case(Suite *suite) {
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, NULL, finish);
    suite_add_tcase(suite, tests);
    return tests;
}

oopvm_handle new_node(oopvm_thread *thread, int64_t id) {
    oopvm_handle node = oopvm_new(thread, node_class);
    REQUIRE(node && oopvm_set(node, node_id, (oopvm_value){.integer = id}));
    return node;
}

oopvm_handle new_array(const char *class_name, size_t length) {
    oopvm_handle array = oopvm_new_array(self, oopvm_find_class(self, class_name), length);
    REQUIRE(array);
    return array;
}

oopvm_value get(oopvm_thread *thread, oopvm_handle object, oopvm_field field) {
    oopvm_value value;
    REQUIRE(oopvm_get(thread, object, field, &value));
    return value;
}

void set_object(oopvm_handle object, oopvm_field field, oopvm_handle value) {
    REQUIRE(oopvm_set(object, field, (oopvm_value){.object = value}));
}

oopvm_handle get_element(oopvm_handle array, size_t index) {
    oopvm_value value;
    REQUIRE(oopvm_get_element(self, array, index, &value));
    return value.object;
}

void set_element(oopvm_handle array, size_t index, oopvm_handle value) {
    REQUIRE(oopvm_set_element(array, index, (oopvm_value){.object = value}));
}

uint64_t mark_of(oopvm_handle object) {
    return mark_load(resolve(object));
}

enum oopvm_space space_of(oopvm_handle object) {
    return heap_space_of(resolve(object));
}

struct oopvm_event next_event(enum oopvm_event_kind kind) {
    static uint64_t cursor;
    struct oopvm_event event;
    uint64_t lost = 0;
    do
        REQUIRE(oopvm_ring_read((struct oopvm_ring *)segment->ring, &cursor, &lost, &event));
    while (event.kind != kind);
    return event;
}

static void *run_helper(void *context) {
    struct helper *helper = context;
    oopvm_thread *thread = oopvm_attach("helper");
    REQUIRE(thread);
    __atomic_store_n(&helper->thread, thread, __ATOMIC_RELEASE);
    helper->run(thread, helper->context);
    oopvm_detach(thread);
    return NULL;
}

void helper_start(struct helper *helper, void (*run)(oopvm_thread *, void *), void *context) {
    *helper = (struct helper){.run = run, .context = context};
    REQUIRE(pthread_create(&helper->id, NULL, run_helper, helper) == 0);
}

void helper_join(struct helper *helper) {
    oopvm_enter_safe_region(self);
    pthread_join(helper->id, NULL);
    oopvm_leave_safe_region(self);
}

void helper_await(struct helper *helper, enum oopvm_activity activity) {
    for (bool seen = false; !seen; oopvm_sleep(self, 1)) {
        safepoint_begin(thread_of(self), OOPVM_SAFEPOINT_INSPECTION);
        const struct thread *thread = thread_of(__atomic_load_n(&helper->thread, __ATOMIC_ACQUIRE));
        seen = thread && thread->info.activity == activity;
        safepoint_end(thread_of(self));
    }
}

int main(void) {
    Suite *(*const suites[])(void) = {api_suite,   control_suite, gc_suite,     graphs_suite,
                                      klass_suite, locks_suite,   segment_suite};
    SRunner *runner = srunner_create(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(suites); i++)
        srunner_add_suite(runner, suites[i]());
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
