#include "backends/hotspot/frames/slot_types.h"

#include "backends/hotspot/metadata/opcodes.h"
#include "model/fields.h"
#include "suite.h"

static const char *descriptor_of(void *data G_GNUC_UNUSED, uint16_t index) {
    static const char *const pool[] = {"", "(J[[Ljava/lang/String;D)Ljava/lang/Object;", "J"};
    return pool[index % G_N_ELEMENTS(pool)];
}

// "LOCALS|OPERANDS|ARGUMENTS" of a static method with four locals, or "unknown".
static char *types_at(const char *descriptor, const uint8_t *code, size_t size, const ExceptionHandler *handler,
                      uint32_t bci) {
    Method method = {
        .descriptor = descriptor, .access = ACCESS_STATIC, .max_stack = 8, .max_locals = 4, .code_size = size};
    g_autoptr(GArray) handlers = g_array_new(FALSE, FALSE, sizeof(ExceptionHandler));
    g_array_append_vals(handlers, handler, handler ? 1 : 0);
    MethodBody body = {&method, (uint8_t *)code, handlers, descriptor, .descriptor_at = descriptor_of};
    g_autofree SlotTypes *types = slot_types_infer(&body, bci);
    if (!types)
        return g_strdup("unknown");
    return g_strdup_printf("%.*s|%.*s|%u", (int)types->locals, types->letters, (int)types->operands,
                           types->letters + types->locals, types->arguments);
}

static void expect(const char *expected, char *found) {
    ck_assert_str_eq(found, expected);
    g_free(found);
}

START_TEST(a_call_takes_its_arguments_and_leaves_its_result) {
    const uint8_t code[] = {OP_ICONST_0, OP_LLOAD_1, OP_ALOAD_0, OP_DCONST_1, OP_INVOKESTATIC, 0, 1, OP_ARETURN};
    expect("LJ--|IJ-LD-|5", types_at("([IJ)V", code, sizeof code, NULL, 4));
    expect("LJ--|IL|0", types_at("([IJ)V", code, sizeof code, NULL, 7));
}

START_TEST(a_slot_that_differs_between_paths_holds_nothing) {
    const uint8_t code[] = {OP_ALOAD_0, OP_ASTORE_2, OP_ALOAD_0,  OP_ASTORE_3, OP_ILOAD_1, OP_IFEQ,
                            0,          5,           OP_ICONST_1, OP_ISTORE_2, OP_RETURN};
    expect("LILL||0", types_at("(Lx;Z)V", code, sizeof code, NULL, 8));
    expect("LI-L||0", types_at("(Lx;Z)V", code, sizeof code, NULL, 10));
}

START_TEST(a_handler_sees_only_what_holds_throughout_its_range) {
    const uint8_t code[] = {OP_ACONST_NULL, OP_ASTORE_1, OP_NOP, OP_RETURN, OP_ATHROW};
    expect("L---|L|0", types_at("(Lx;)V", code, sizeof code, &(ExceptionHandler){0, 3, 4, 0}, 4));
    expect("LL--|L|0", types_at("(Lx;)V", code, sizeof code, &(ExceptionHandler){2, 3, 4, 0}, 4));
}

START_TEST(dup_and_swap_move_types) {
    const uint8_t code[] = {OP_ACONST_NULL, OP_FCONST_0, OP_SWAP,    OP_ICONST_0,
                            OP_DUP_X2,      OP_LCONST_0, OP_DUP2_X1, OP_RETURN};
    expect("----|IFLI|0", types_at("()V", code, sizeof code, NULL, 5));
    expect("----|IFLJ-IJ-|0", types_at("()V", code, sizeof code, NULL, 7));
}

START_TEST(a_store_into_half_of_a_long_ends_it) {
    const uint8_t code[] = {OP_ACONST_NULL, OP_ASTORE_1, OP_RETURN};
    expect("-L--||0", types_at("(J)V", code, sizeof code, NULL, 2));
}

START_TEST(unsound_code_has_no_types) {
    const uint8_t underflow[] = {OP_POP, OP_RETURN};
    const uint8_t endless[] = {OP_NOP, OP_NOP};
    const uint8_t growing[] = {OP_ICONST_0, OP_GOTO, 0xff, 0xff};
    expect("unknown", types_at("()V", underflow, sizeof underflow, NULL, 1));
    expect("unknown", types_at("()V", endless, sizeof endless, NULL, 1));
    expect("unknown", types_at("()V", growing, sizeof growing, NULL, 1));
}

START_TEST(random_code_ends_within_its_bounds) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4711);
    unsigned sound = 0;
    for (int round = 0; round < 20000; round++) {
        uint8_t code[12];
        for (size_t i = 0; i < sizeof code; i++)
            code[i] = g_rand_int_range(random, 0, i < 4 ? OP_BIPUSH : OPCODE_COUNT);
        g_autofree char *types = types_at("(Lx;J)V", code, sizeof code, NULL, 4);
        sound += !g_str_equal(types, "unknown");
    }
    ck_assert_uint_gt(sound, 0);
}

Suite *suite_make(void) {
    return suite_of("slot_types",
                    (const TTest *const[]){a_call_takes_its_arguments_and_leaves_its_result,
                                           a_slot_that_differs_between_paths_holds_nothing,
                                           a_handler_sees_only_what_holds_throughout_its_range, dup_and_swap_move_types,
                                           a_store_into_half_of_a_long_ends_it, unsound_code_has_no_types,
                                           random_code_ends_within_its_bounds, NULL});
}
