#include "interp/translator.h"

// How many bytecodes of a loop's test are worth repeating at the loop's end.
enum { MAX_REPEATED_TEST = 12 };

struct test {
    enum comparison comparison;
    enum condition condition;
    unsigned left, right; // positions in the stack
    bool against_zero;    // in place of `right`
    struct bytecode branch;
};

// Until resolve_branches, the jump holds a bci.
static struct insn *emit_jump(struct translator *translator, handler *run, int64_t target) {
    g_array_append_val(translator->branches, translator->insns->len);
    struct insn *insn = emit(translator, run);
    insn->jump = (int32_t)target;
    return insn;
}

static void swap_operands(struct test *test) {
    static const enum condition mirrored[] = {IF_EQ, IF_NE, IF_GT, IF_LE, IF_LT, IF_GE};
    unsigned left = test->left;
    test->left = test->right;
    test->right = left;
    test->condition = mirrored[test->condition];
}

// Pops the operands of the test that starts at the current bytecode, if one does.
static bool read_test(struct translator *translator, struct test *test) {
    enum opcode opcode = translator->bytecode.opcode;
    *test = (struct test){.branch = translator->bytecode};
    unsigned width = 1;
    switch (opcode) {
    case OP_LCMP ... OP_DCMPG:
        if (!peek_bytecode(translator, &test->branch) || test->branch.opcode < OP_IFEQ || test->branch.opcode > OP_IFLE)
            return false;
        test->condition = test->branch.opcode - OP_IFEQ;
        test->comparison = opcode == OP_LCMP ? COMPARE_LONG : opcode <= OP_FCMPG ? COMPARE_FLOAT : COMPARE_DOUBLE;
        width = test->comparison == COMPARE_FLOAT ? 1 : 2;
        break;
    case OP_ARRAYLENGTH:
        if (!peek_bytecode(translator, &test->branch) ||
            (test->branch.opcode != OP_IF_ICMPLT && test->branch.opcode != OP_IF_ICMPGE))
            return false;
        test->condition = test->branch.opcode - OP_IF_ICMPEQ;
        test->comparison = COMPARE_LENGTH;
        break;
    case OP_IFEQ ... OP_IF_ACMPNE:
        test->condition = (opcode - OP_IFEQ) % (IF_LE + 1);
        test->comparison = opcode >= OP_IF_ACMPEQ ? COMPARE_LONG : COMPARE_INT;
        test->against_zero = opcode <= OP_IFLE;
        break;
    case OP_IFNULL ... OP_IFNONNULL:
        test->condition = opcode - OP_IFNULL;
        test->comparison = COMPARE_LONG;
        test->against_zero = true;
        break;
    default:
        return false;
    }
    if (!test->against_zero)
        test->right = pop_operand(translator, width);
    test->left = pop_operand(translator, width);
    // These two take NaN as less, and the handlers take it as greater.
    if (opcode == OP_FCMPL || opcode == OP_DCMPL)
        swap_operands(test);
    return true;
}

// Whether the last instruction adds a small constant to `slot` in place.
static bool is_increment(const struct insn *insn, uint16_t slot) {
    return insn && insn->run == binary_handlers(OP_IADD)->with_constant && insn->a == slot && insn->b == slot &&
           insn->constant.i == (int16_t)insn->constant.i;
}

static void emit_test(struct translator *translator, const struct test *test, int64_t target) {
    place_operands(translator, 0, translator->depth);
    bool with_constant = test->against_zero || (translator->stack[test->right].kind == OPERAND_CONSTANT &&
                                                test->comparison != COMPARE_LENGTH);
    uint16_t left = operand_slot(translator, test->left);
    uint16_t right = with_constant ? 0 : operand_slot(translator, test->right);
    struct insn *insn = fusable_insn(translator);
    if (test->comparison == COMPARE_LENGTH && test->condition == IF_LT && is_increment(insn, left))
        insn->run = op_next_element;
    if (test->comparison == COMPARE_INT && is_increment(insn, left) && (with_constant || right != left)) {
        uint32_t index = translator->insns->len - 1;
        g_array_append_val(translator->branches, index);
        insn->run = branch_handler(COMPARE_INCREMENTED, test->condition, with_constant);
        insn->d = insn->constant.i;
        insn->jump = (int32_t)target;
    } else {
        insn = emit_jump(translator, branch_handler(test->comparison, test->condition, with_constant), target);
    }
    insn->b = left;
    insn->c = right;
    insn->index = header_size_as(vm_flags.compressed_klasses);
    insn->constant = test->against_zero ? NO_VALUE : translator->stack[test->right].constant;
    translator->fusable = translator->insns->len;
}

bool translate_conditional(struct translator *translator) {
    struct test test;
    if (!read_test(translator, &test))
        return false;
    emit_test(translator, &test, test.branch.target);
    translator->next_bci = test.branch.next_bci;
    // The end of a loop may jump here: see repeat_loop_test.
    translator->starts[translator->next_bci] = translator->insns->len;
    return true;
}

// Whether a short, straight run of code at `start` ends in a branch to `exit`.
static bool is_loop_test(const struct translator *translator, uint32_t start, uint32_t exit) {
    struct bytecode bytecode = {.next_bci = start};
    for (int i = 0; i < MAX_REPEATED_TEST; i++) {
        bytecode_decode(translator->method->info, bytecode.next_bci, &bytecode);
        if (opcode_is_conditional(bytecode.opcode))
            return bytecode.target == exit;
        if (!opcode_falls_through(bytecode.opcode) || translator->method->points[bytecode.next_bci].is_join)
            return false;
    }
    return false;
}

// javac tests at the top of a loop and jumps back there from the end. Translating the test once more at the end, the
// other way round, saves that jump.
static void repeat_loop_test(struct translator *translator, uint32_t start, uint32_t exit) {
    struct test test;
    for (begin_bytecode(translator, start); !read_test(translator, &test);
         begin_bytecode(translator, translator->next_bci))
        translate_at(translator, translator->bytecode.bci);
    test.condition ^= 1;
    emit_test(translator, &test, test.branch.next_bci);
    translator->next_bci = exit;
}

void translate_goto(struct translator *translator) {
    struct bytecode branch = translator->bytecode;
    place_operands(translator, 0, translator->depth);
    if (translator->mode == CODE_FAST && branch.target < branch.bci &&
        is_loop_test(translator, branch.target, branch.next_bci))
        repeat_loop_test(translator, branch.target, branch.next_bci);
    else
        emit_jump(translator, op_goto, branch.target);
}

void translate_switch(struct translator *translator) {
    const struct bytecode *bytecode = &translator->bytecode;
    uint16_t key = operand_slot(translator, pop_operand(translator, 1));
    place_operands(translator, 0, translator->depth);
    struct switch_table *table = g_malloc(sizeof *table + bytecode->value * sizeof *table->cases);
    table->count = bytecode->value;
    for (int32_t i = 0; i < table->count; i++) {
        table->cases[i].key = bytecode_case(bytecode, i).key;
        table->cases[i].jump = (int32_t)bytecode_case(bytecode, i).target;
    }
    struct insn *insn = emit_jump(translator, bytecode->opcode == OP_TABLESWITCH ? op_table_switch : op_lookup_switch,
                                  bytecode->target);
    insn->b = key;
    insn->table = table;
}

static void resolve_jump(const struct translator *translator, uint32_t from, int32_t *jump) {
    *jump = ((int32_t)translator->starts[*jump] - (int32_t)from) * (int32_t)sizeof(struct insn);
}

void resolve_branches(struct translator *translator) {
    for (unsigned i = 0; i < translator->branches->len; i++) {
        uint32_t index = g_array_index(translator->branches, uint32_t, i);
        struct insn *insn = &g_array_index(translator->insns, struct insn, index);
        resolve_jump(translator, index, &insn->jump);
        if (insn->run == op_table_switch || insn->run == op_lookup_switch)
            for (int32_t j = 0; j < insn->table->count; j++)
                resolve_jump(translator, index, &insn->table->cases[j].jump);
    }
}
