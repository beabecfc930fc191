#include "heap/verify/verify.h"
#include "commands/objects/walking.h"
#include "model/references.h"
#include "target/files/core.h"

static const Column columns[] = {{.key = "kind"},    {.key = "slot"},    {.key = "value"},
                                 {.key = "address"}, {.key = "class"},   {"klass", COLUMN_DATA_ONLY},
                                 {.key = "field"},   {.key = "problem"}, {0}};

static const char *const kind_names[] = {"header", "mark", "reference", "root"};

static const char *target_problem(const HeapLayout *layout, Address target) {
    return !span_contains(layout->reserved, target) ? "points outside the heap"
           : !heap_layout_find(layout, target)      ? "points into free memory"
                                                    : "points to where no object starts";
}

static Cell problem_cell(Document *result, const Verdict *verdict, const Fault *fault) {
    switch (fault->kind) {
    case FAULT_HEADER:
        return cell_static(fault->object == fault->slot ? "the object runs past the end of its space"
                           : fault->object              ? "no object starts where this one ends"
                                                        : "no object starts here");
    case FAULT_MARK:
        return cell_static("no state of a lock explains the mark word");
    case FAULT_ROOT:
        return cell_printf(result, "a %s root %s", fault->root_kind,
                           target_problem(verdict->census.layout, fault->value));
    default:
        return cell_static(target_problem(verdict->census.layout, fault->value));
    }
}

static void fault_row_add(Call *call, const Verdict *verdict, const Fault *fault) {
    Document *result = call->result;
    Oop holder;
    bool known = fault->object && oop_probe(call->vm, fault->object, &holder);
    g_autoptr(GString) field = g_string_new(NULL);
    if (known && fault->kind == FAULT_REFERENCE)
        reference_append_name(call->vm, &holder, fault->slot - fault->object, field);
    document_add(result, cell_static(kind_names[fault->kind]), cell_word(fault->slot),
                 fault->kind == FAULT_HEADER ? NO_CELL : cell_word(fault->value), cell_address(fault->object),
                 cell_text(result, known ? holder.klass->name : NULL), cell_address(known ? holder.klass->address : 0),
                 cell_unless_empty(result, field), problem_cell(result, verdict, fault));
}

static bool verify_run(Call *call, GError **error) {
    Document *result = call->result;
    g_auto(Verdict) verdict = {0};
    if (!heap_verify(call->vm, &verdict, error))
        return false;
    guint count = verdict.faults->len;
    for (guint i = 0; i < count; i++)
        fault_row_add(call, &verdict, &g_array_index(verdict.faults, Fault, i));
    bool is_damaged =
        !core_check_whole(call->vm->target) || call->vm->target->truncated || count > 0 || verdict.census.damage;
    result->partial = is_damaged || verdict.excused;
    document_fact(result, "sound", is_damaged || !verdict.excused ? cell_boolean(!is_damaged) : NO_CELL);
    document_fact(result, "faults", cell_integer(count));
    document_fact(result, "objects", cell_integer((int64_t)verdict.objects));
    document_fact(result, "references", verdict.traced ? NO_CELL : cell_integer((int64_t)verdict.references));
    document_fact(result, "roots", verdict.traced ? NO_CELL : cell_integer((int64_t)verdict.roots));
    document_fact(result, "lenient", cell_boolean(verdict.lenient));
    g_autofree char *found =
        count ? g_strdup_printf("%s%u fault%s", verdict.overflowed ? "at least " : "", count, count == 1 ? "" : "s")
              : g_strdup(is_damaged        ? "damaged"
                         : verdict.excused ? "no damage to what is reachable"
                                           : "no damage");
    if (verdict.traced)
        document_total(result, "Traced %" PRIu64 " live objects: %s.", verdict.objects, found);
    else
        document_total(result, "Checked %" PRIu64 " objects, %" PRIu64 " references and %" PRIu64 " GC roots: %s.",
                       verdict.objects, verdict.references, verdict.roots, found);
    if (verdict.lenient)
        document_note(result, "Dead old objects cannot be told from live ones here, so the references of old objects "
                              "were only checked to point into the heap.");
    document_fact(result, "excused", cell_integer((int64_t)verdict.excused));
    if (verdict.excused) {
        document_link(result, SPAN_ADDRESS, verdict.first_excused,
                      "Undecided: %" PRIu64 " in memory that no GC root reaches, from ", verdict.excused);
        document_warning(
            result,
            " on. Either dead objects are damaged, or a thread had taken that memory and not yet made its object.");
    }
    coverage_describe(result, &verdict.census, verdict.census.damage || verdict.excused);
    return true;
}

static void verify_estimate(Call *call, Cost *cost) {
    enum { PASSES = 3, ROOTS_MS = 10, HEAP_BYTES_PER_BYTE = 16 }; // the second pass takes as long as two walks
    walk_estimate(call, cost);
    cost->pause_ms = PASSES * cost->pause_ms + ROOTS_MS;
    cost->memory_bytes += heap_used_estimate(call->vm) / HEAP_BYTES_PER_BYTE;
}

const Command verify_command = {
    .name = "verify",
    .summary = "Check the heap for corrupt headers and references; exit with status 3 if there are any",
    .example = "verify 4711",
    .columns = columns,
    .terminal_rows = 30,
    .capabilities = HAS_HEADERS | HAS_HEAP_LAYOUT,
    .run = verify_run,
    .estimate = verify_estimate,
};
