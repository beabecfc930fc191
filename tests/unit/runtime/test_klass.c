// Layout, subtypes, dispatch tables, methods and pools.
#include "klass/define.h"
#include "support.h"

// Each letter is a field's descriptor; L is an Object. The fields are named PREFIX0, PREFIX1 and so on.
static oopvm_class *define_fields(const char *name, oopvm_class *super, const char *letters, bool is_static) {
    struct oopvm_field_spec fields[10];
    char names[10][8], descriptors[10][2] = {0};
    for (size_t i = 0; letters[i]; i++) {
        g_snprintf(names[i], sizeof names[i], "%s%zu", name, i);
        descriptors[i][0] = letters[i];
        fields[i] =
            (struct oopvm_field_spec){names[i], letters[i] == 'L' ? "Ljava/lang/Object;" : descriptors[i], is_static};
    }
    return oopvm_define_class(self, name, super, fields, strlen(letters));
}

static void append_offsets(GString *text, oopvm_class *klass) {
    const struct instance_klass *instance = (struct instance_klass *)klass;
    for (size_t i = 0; i < instance->java_field_count; i++)
        g_string_append_printf(text, "%u ", field_offset(klass_field(instance, i)));
    g_string_append_printf(text, "(%d) ", instance->klass.layout_helper);
}

// The expected offsets are JDK 17's, from Unsafe.
START_TEST(fields_pack_as_in_jdk_17) {
    static const char *const expected[POINTER_MODES] = {
        "12 16 24 (32) 28 14 13 32 (40) 36 40 (48) 120 112 116 (16) ",
        "24 16 28 (32) 32 26 25 36 (40) 40 44 (48) 120 112 116 (16) ",
        "12 16 24 (32) 32 14 13 40 (48) 36 48 (56) 192 176 184 (16) ",
        "24 16 32 (40) 28 26 25 40 (48) 48 56 (64) 200 184 192 (16) ",
    };
    start("-Xmx4m %s", pointer_mode(_i));
    g_autoptr(GString) text = g_string_new(NULL);
    oopvm_class *a = define_fields("A", NULL, "BJL", false), *b = define_fields("B", a, "ISZL", false);
    append_offsets(text, a);
    append_offsets(text, b);
    append_offsets(text, define_fields("C", b, "FL", false));
    append_offsets(text, define_fields("S", NULL, "ILL", true));
    ck_assert_str_eq(text->str, expected[_i]);
}
END_TEST

START_TEST(sizes_are_the_known_ones) {
    start("-Xmx4m %s", pointer_mode(_i));
    ck_assert_uint_eq(oopvm_size_of(oopvm_new(self, oopvm_find_class(self, "java/lang/Object"))), 16);
    ck_assert_uint_eq(oopvm_size_of(oopvm_new(self, define_fields("A", NULL, "IL", false))), _i == 3 ? 32 : 24);
    ck_assert_uint_eq(oopvm_size_of(oopvm_new(self, define_fields("B", NULL, "ILZ", false))), _i ? 32 : 24);
    ck_assert_uint_eq(oopvm_size_of(new_array("[B", 10)), _i % 2 ? 40 : 32);
    ck_assert_uint_eq(mark_of(new_node(self, 0)), 0x1);
    ck_assert_ptr_eq(mirror_klass(resolve(oopvm_mirror(node_class))), node_class);
}
END_TEST

enum { NAME = 1, SIGNATURE, LITERAL, POOL_LENGTH, NO_METHOD = -1 };

static struct pool *make_pool(void) {
    struct pool *pool = pool_create(POOL_LENGTH);
    memcpy(pool->tags->data, (uint8_t[]){0, CONSTANT_UTF8, CONSTANT_UTF8, CONSTANT_STRING}, POOL_LENGTH);
    pool->slots[NAME].symbol = pool->slots[LITERAL].symbol = symbol_of("run");
    pool->slots[SIGNATURE].symbol = symbol_of("()V");
    return pool;
}

// A type with at most the method run(), and at most two interfaces.
static struct instance_klass *define_type(const char *name, uint16_t flags, struct instance_klass *super,
                                          int method_flags, struct instance_klass *first,
                                          struct instance_klass *second) {
    struct pool *pool = make_pool();
    struct method *method = method_create(
        pool, &(struct method_spec){.access_flags = method_flags, .name_index = NAME, .signature_index = SIGNATURE});
    struct class_spec spec = {.name = symbol_of(name),
                              .super = super ? super : well_known.object,
                              .pool = pool,
                              .access_flags = flags,
                              .interface_count = (first != NULL) + (second != NULL),
                              .interfaces = (struct instance_klass *[]){first, second},
                              .method_count = method_flags != NO_METHOD,
                              .methods = &method};
    return klass_define(thread_of(self), &spec, NULL);
}

static struct method *run_of(const struct instance_klass *klass) {
    return klass->methods->data[0];
}

START_TEST(vtables_respect_packages) {
    start("-Xmx4m");
    struct instance_klass *base = define_type("p/Base", 0, NULL, 0, NULL, NULL);
    struct instance_klass *near = define_type("p/Near", 0, base, ACC_PUBLIC, NULL, NULL);
    struct instance_klass *far = define_type("q/Far", 0, base, ACC_PUBLIC, NULL, NULL);
    struct instance_klass *through = define_type("q/Through", 0, near, ACC_PUBLIC | ACC_FINAL, NULL, NULL);
    int32_t index = run_of(base)->vtable_index;
    ck_assert_ptr_eq(near->klass.vtable[index], run_of(near));
    ck_assert_ptr_eq(far->klass.vtable[index], run_of(base));
    ck_assert_ptr_eq(far->klass.vtable[run_of(far)->vtable_index], run_of(far));
    ck_assert_ptr_eq(through->klass.vtable[index], run_of(through));
}
END_TEST

static struct method *select_in(const char *name, int method_flags, struct instance_klass *first,
                                struct instance_klass *second) {
    return klass_itable_method(&define_type(name, 0, NULL, method_flags, first, second)->klass, run_of(first));
}

START_TEST(itables_select_the_most_specific_method) {
    start("-Xmx4m");
    struct instance_klass *top = define_type("Top", ACC_INTERFACE, NULL, ACC_PUBLIC, NULL, NULL);
    struct instance_klass *sub = define_type("Sub", ACC_INTERFACE, NULL, ACC_PUBLIC, top, NULL);
    struct instance_klass *rival = define_type("Rival", ACC_INTERFACE, NULL, ACC_PUBLIC, NULL, NULL);
    struct instance_klass *bare = define_type("Bare", ACC_INTERFACE, NULL, ACC_PUBLIC | ACC_ABSTRACT, NULL, NULL);
    ck_assert_ptr_eq(select_in("A", NO_METHOD, top, sub), run_of(sub));
    ck_assert_ptr_eq(select_in("B", NO_METHOD, bare, top), run_of(top));
    ck_assert_ptr_eq(select_in("C", NO_METHOD, bare, NULL), run_of(bare));
    ck_assert_ptr_null(select_in("D", NO_METHOD, top, rival));
    ck_assert_str_eq(select_in("E", ACC_PUBLIC, top, rival)->holder->klass.name->body, "E");
    ck_assert_ptr_null(klass_itable_method(klass_of(node_class), run_of(top)));
}
END_TEST

static bool is_subtype(const char *name, const char *super) {
    return klass_is_subtype(klass_of(oopvm_find_class(self, name)), klass_of(oopvm_find_class(self, super)));
}

START_TEST(subtypes_follow_the_language) {
    start("-Xmx4m");
    struct instance_klass *cloneable = define_type("java/lang/Cloneable", ACC_INTERFACE, NULL, NO_METHOD, NULL, NULL);
    struct instance_klass *klass = NULL;
    for (char name[] = "A"; *name <= 'L'; name[0]++)
        klass = define_type(name, 0, klass, NO_METHOD, *name == 'C' ? cloneable : NULL, NULL);
    static const char *const ascending[][2] = {{"L", "A"},
                                               {"L", "J"},
                                               {"L", "java/lang/Cloneable"},
                                               {"java/lang/Cloneable", "java/lang/Object"},
                                               {"[LL;", "[LJ;"},
                                               {"[[I", "[Ljava/lang/Object;"},
                                               {"[I", "java/lang/Cloneable"},
                                               {"[[LA;", "[Ljava/lang/Cloneable;"},
                                               {"[[LA;", "[[Ljava/lang/Object;"}};
    for (size_t i = 0; i < G_N_ELEMENTS(ascending); i++)
        ck_assert_msg(is_subtype(ascending[i][0], ascending[i][1]) && !is_subtype(ascending[i][1], ascending[i][0]),
                      "pair %zu", i);
    ck_assert(!is_subtype("[I", "[Ljava/lang/Object;") && !is_subtype("[I", "[J") &&
              !is_subtype("B", "java/lang/Cloneable"));
}
END_TEST

START_TEST(method_tables_round_trip) {
    static const struct line_entry lines[] = {{0, 500}, {3, 501}, {34, 508}, {35, 2}, {60000, 65535}, {40, 9}};
    static const struct local_entry locals[] = {{0, 5, NAME, SIGNATURE, 0, 0}, {2, 3, NAME, SIGNATURE, 0, 1}};
    static const struct handler_entry handler = {1, 2, 3, 0};
    start("-Xmx4m");
    struct method *method = method_create(make_pool(), &(struct method_spec){.name_index = NAME,
                                                                             .signature_index = SIGNATURE,
                                                                             .code = (const uint8_t *)"abc",
                                                                             .code_size = 3,
                                                                             .lines = lines,
                                                                             .line_count = G_N_ELEMENTS(lines),
                                                                             .locals = locals,
                                                                             .local_count = 2,
                                                                             .handlers = &handler,
                                                                             .handler_count = 1});
    struct line_cursor cursor = method_lines(method);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        ck_assert(line_cursor_next(&cursor));
        ck_assert_mem_eq(&cursor.entry, &lines[i], sizeof *lines);
    }
    ck_assert(!line_cursor_next(&cursor));
    ck_assert_int_eq(method_line_at(method, 41), 9);
    // The code; an escape with 0 and 500, zigzagged to 1000 = 232 + 12 * 64; then 3 << 3 | 1.
    ck_assert_mem_eq(method->constant->code, "abc\xff\x00\xe8\x0c\x19", 8);
    // Each table is followed by its length, and the handlers end the method.
    const uint16_t *end = (const uint16_t *)method->constant + 4 * (size_t)method->constant->size_in_words;
    const uint16_t *handlers = end - 1 - sizeof handler / 2;
    ck_assert(end[-1] == 1 && handlers[-1] == 2);
    ck_assert_mem_eq(handlers, &handler, sizeof handler);
    ck_assert_mem_eq(handlers - 1 - sizeof locals / 2, locals, sizeof locals);
}
END_TEST

START_TEST(literals_are_interned_and_kept) {
    start("-Xmx4m");
    struct pool *pool = define_type("A", 0, NULL, NO_METHOD, NULL, NULL)->pool;
    ck_assert(!pool->resolved->data[LITERAL]);
    pool_string(thread_of(self), pool, LITERAL);
    ck_assert(pool->resolved->data[LITERAL]);
    oopvm_collect_full(self);
    oopvm_handle built = oopvm_new_string(self, "run"), interned = oopvm_intern(self, built);
    ck_assert(!oopvm_same(built, interned));
    ck_assert_ptr_eq(resolve(interned), pool_string(thread_of(self), pool, LITERAL));
    ck_assert(pool_set_bootstrap_methods(pool, 2, (uint16_t[]){7, 1, 9, 8, 0}, 5));
    static const uint16_t offsets_and_runs[] = {4, 0, 7, 0, 7, 1, 9, 8, 0};
    ck_assert_mem_eq(pool->operands->data, offsets_and_runs, sizeof offsets_and_runs);
}
END_TEST

Suite *klass_suite(void) {
    Suite *suite = suite_create("klass");
    TCase *tests = add_case(suite);
    tcase_add_loop_test(tests, fields_pack_as_in_jdk_17, 0, POINTER_MODES);
    tcase_add_loop_test(tests, sizes_are_the_known_ones, 0, POINTER_MODES);
    tcase_add_test(tests, vtables_respect_packages);
    tcase_add_test(tests, itables_select_the_most_specific_method);
    tcase_add_test(tests, subtypes_follow_the_language);
    tcase_add_test(tests, method_tables_round_trip);
    tcase_add_test(tests, literals_are_interned_and_kept);
    return suite;
}
