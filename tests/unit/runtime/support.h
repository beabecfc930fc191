// Each test runs in a process of its own, and starts its own runtime, which is verified and shut down after it.
#pragma once

#include "api/api.h"
#include "heap/heap.h"

#include <check.h>

// Check writes to a file at each assertion that passes, which is too slow for a loop and unsafe between threads.
#define REQUIRE(condition) ((condition) ? (void)0 : require_failed(__FILE__, __LINE__, #condition))
_Noreturn void require_failed(const char *file, int line, const char *condition);

enum { POINTER_MODES = 4 };

extern oopvm_thread *self;
extern oopvm_class *node_class; // Node { long id; Node left, right; static Object ROOT; }
extern oopvm_field node_id, node_left, node_right, node_root;

// Options are separated by spaces.
void start(const char *options_format, ...) G_GNUC_PRINTF(1, 2);
const char *pointer_mode(int index);
// A test case that shuts the runtime down after each test.
TCase *add_case(Suite *suite);

oopvm_handle new_node(oopvm_thread *thread, int64_t id);
oopvm_handle new_array(const char *class_name, size_t length);
oopvm_value get(oopvm_thread *thread, oopvm_handle object, oopvm_field field);
void set_object(oopvm_handle object, oopvm_field field, oopvm_handle value);
oopvm_handle get_element(oopvm_handle array, size_t index);
void set_element(oopvm_handle array, size_t index, oopvm_handle value);
uint64_t mark_of(oopvm_handle object);
enum oopvm_space space_of(oopvm_handle object);

// Finds the next event of that kind since the last one found, or fails.
struct oopvm_event next_event(enum oopvm_event_kind kind);

struct helper {
    pthread_t id;
    void (*run)(oopvm_thread *thread, void *context);
    void *context;
    oopvm_thread *thread;
};

// Runs `run` on a new attached thread.
void helper_start(struct helper *helper, void (*run)(oopvm_thread *, void *), void *context);
void helper_join(struct helper *helper);
// Returns once the helper is seen in that activity at a safepoint.
void helper_await(struct helper *helper, enum oopvm_activity activity);

Suite *api_suite(void);
Suite *control_suite(void);
Suite *gc_suite(void);
Suite *graphs_suite(void);
Suite *klass_suite(void);
Suite *locks_suite(void);
Suite *segment_suite(void);
