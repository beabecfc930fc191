#include "backends/hotspot/metadata/opcodes.h"

#include "backends/hotspot/metadata/descriptor.h"
#include "suite.h"

#include <glib.h>

START_TEST(wide_instructions_have_wide_operands) {
    const uint8_t code[] = {OP_WIDE, OP_IINC, 1, 2, 0xff, 0x00, OP_WIDE, OP_ALOAD, 1, 0, OP_WIDE, OP_NOP};
    Instruction found;
    ck_assert(instruction_decode(code, sizeof code, 0, &found));
    ck_assert(found.wide && found.opcode == OP_IINC && found.length == 6 && found.index == 258 && found.value == -256);
    ck_assert(instruction_decode(code, sizeof code, 6, &found));
    ck_assert(found.opcode == OP_ALOAD && found.length == 4 && found.index == 256);
    ck_assert(!instruction_decode(code, sizeof code, 10, &found));
}
END_TEST

START_TEST(a_switch_is_padded_to_four_bytes) {
    const uint8_t code[] = {OP_NOP, OP_TABLESWITCH, 0,    0,    0,    0, 0, 23, 0xff, 0xff,     0xff, 0xff, 0, 0, 0,
                            0,      0xff,           0xff, 0xff, 0xff, 0, 0, 0,  23,   OP_RETURN};
    Instruction found;
    ck_assert(instruction_decode(code, sizeof code, 1, &found));
    ck_assert(found.length == 23 && found.target == 24 && found.case_count == 2);
    ck_assert(instruction_case(&found, 0).key == -1 && instruction_case(&found, 0).target == 0);
    ck_assert(instruction_case(&found, 1).key == 0 && instruction_case(&found, 1).target == 24);
    ck_assert(!instruction_decode(code, sizeof code - 1, 1, &found));
}
END_TEST

START_TEST(no_instruction_leads_out_of_random_code) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    unsigned switches = 0;
    for (int round = 0; round < 20000; round++) {
        uint32_t size = g_rand_int_range(random, 1, 40);
        g_autofree uint8_t *code = g_malloc(size);
        for (uint32_t i = 0; i < size; i++)
            code[i] = g_rand_int_range(random, 0, 4) ? 0 : g_rand_int(random);
        Instruction found;
        for (uint32_t bci = 0; bci <= size; bci++) {
            if (!instruction_decode(code, size, bci, &found))
                continue;
            bool inside = found.length > 0 && bci + found.length <= size && found.target < size;
            for (uint32_t i = 0; i < found.case_count; i++)
                inside &= instruction_case(&found, i).target < size;
            if (!inside)
                ck_abort_msg("round %d, bci %u", round, bci);
            switches += found.cases != NULL;
        }
    }
    ck_assert_uint_gt(switches, 0);
}
END_TEST

START_TEST(descriptors_are_stepped_through) {
    ck_assert_str_eq(descriptor_skip("[[Ljava/lang/String;J)V"), "J)V");
    ck_assert_str_eq(descriptor_result("(Lodd)name;[I)[J"), "[J");
    ck_assert_str_eq(descriptor_result("(Lcut"), "");
    ck_assert_str_eq(descriptor_skip("[["), "");
}
END_TEST

Suite *suite_make(void) {
    return suite_of("opcodes",
                    (const TTest *[]){wide_instructions_have_wide_operands, a_switch_is_padded_to_four_bytes,
                                      no_instruction_leads_out_of_random_code, descriptors_are_stepped_through, NULL});
}
