#include "analysis/object_path.h"
#include "backends/hotspot/jdk_traits.h"
#include "commands/inspector.h"
#include "commands/objects/argument.h"
#include "commands/objects/mark_view.h"

static const Column columns[] = {
    {.key = "bits"}, {.key = "field"}, {.key = "value"}, {"binary", COLUMN_DATA_ONLY}, {.key = "meaning"}, {0}};

static Cell meaning_of(Document *result, Vm *vm, const MarkField *field, const Lock *lock) {
    static const char *const lock_bits[] = {"00: thin lock", "01: not locked", "10: inflated lock",
                                            "11: forwarded by the collector"};
    const char *name = field->name;
    if (g_str_equal(name, "lock"))
        return cell_static(lock->mark.state == MARK_BIASED ? "01: see the bias bit" : lock_bits[field->value]);
    if (g_str_equal(name, "hash"))
        return cell_static(field->value ? "the identity hash" : "no identity hash yet");
    if (g_str_equal(name, "age"))
        return cell_static("young collections survived");
    if (g_str_equal(name, "bias"))
        return cell_static(field->value ? "biased locking applies" : "not biased");
    if (g_str_equal(name, "klass")) {
        const Klass *klass = vm ? klass_probe(vm, pointer_decode(&vm->format.klasses, field->value)) : NULL;
        return cell_text(result, klass ? klass->name : "the compressed class pointer");
    }
    bool is_pointer = lock->mark.pointer && field->shift + field->width == 64;
    return is_pointer ? cell_printf(result, "at " ADDRESS_FORMAT, lock->mark.pointer) : NO_CELL;
}

static void word_show(Call *call, const MarkFormat *format, const Lock *lock) {
    Document *result = call->result;
    mark_show(result, format, lock);
    MarkField fields[MAX_MARK_FIELDS];
    size_t count = mark_fields(format, lock->mark.raw, fields);
    for (const MarkField *field = fields; field < fields + count; field++) {
        g_autofree char *binary = mark_field_bits(field);
        unsigned high = field->shift + field->width - 1;
        document_add(
            result,
            field->width == 1 ? cell_printf(result, "%u", high) : cell_printf(result, "%u-%u", high, field->shift),
            cell_static(field->name), field->width > 32 ? cell_word(field->value) : cell_integer((int64_t)field->value),
            cell_text(result, binary), meaning_of(result, call->vm, field, lock));
    }
}

// An object's address looks like the word of a thin lock. That points into a stack, never into the heap; but where thin
// locks leave the header in place it may be any number, so there it is an address only if an object starts at it.
static bool is_address(Vm *vm, const char *text, uint64_t word) {
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    return layout && word % WORD_BYTES == 0 && span_contains(layout->reserved, word) &&
           (!vm->format.mark.lock_stack || object_resolve(vm, text, &(Oop){0}, NULL));
}

static bool mark_of_target(Call *call, GError **error) {
    g_autofree char *text = g_strjoinv(" ", call->request->arguments);
    Oop object = {0};
    bool is_word = mark_parse(text, &object.mark);
    if (is_word && g_str_has_prefix(text, "0x") && call->request->argument_count == 1)
        is_word = !is_address(call->vm, text, object.mark);
    if (!is_word && call->request->argument_count > 1)
        return fail(error, ERROR_USAGE, "'%s' is neither one hexadecimal word nor 8 bytes", text);
    if (!is_word && !object_of_argument(call, text, &object, error))
        return false;
    g_auto(Lock) lock = lock_read(call->vm, object.address, object.mark);
    if (is_word) // a pasted word may point at a lock that is long gone
        reader_check(call->vm->reader, NULL);
    g_autoptr(HeapLayout) layout = is_word ? NULL : heap_layout_read(call->vm, NULL);
    if (layout)
        lock.mark.age = heap_layout_age(call->vm, layout, object.address, lock.mark.age);
    word_show(call, &call->vm->format.mark, &lock);
    return true;
}

static bool mark_run(Call *call, GError **error) {
    uint64_t jdk = request_number(call->request, "jdk", 0);
    bool compact = request_has(call->request, "compact");
    if (!request_has(call->request, "jdk"))
        return call_read(call, READ_RUNNING, mark_of_target, error);
    g_autofree char *text = g_strjoinv(" ", call->request->arguments);
    uint64_t raw;
    if (!mark_parse(text, &raw))
        return fail(error, ERROR_USAGE, "'%s' is neither one hexadecimal word nor 8 bytes", text);
    MarkFormat format = mark_format_of_jdk(jdk, compact);
    word_show(call, &format, &(Lock){.mark = mark_decode(&format, raw)});
    return true;
}

static bool mark_check(const Request *request, GError **error) {
    if (!request_has(request, "compact"))
        return true;
    if (!request_has(request, "jdk"))
        return fail(error, ERROR_USAGE, "--compact goes with --jdk; a target tells its own format");
    return jdk_trait_of(request_number(request, "jdk", 0), TRAIT_COMPACT_HEADERS) ||
           fail(error, ERROR_USAGE, "compact headers came with JDK 24");
}

const Command mark_command = {
    .name = "mark",
    .arguments = "HEX|OBJECT",
    .most_arguments = 32,
    .summary = "Decode a mark word: a pasted one, JOL's 8 bytes, or an object's",
    .example = "mark --jdk 17 01 21 8c 24 71 00 00 00",
    .options = (const Option[]){{"jdk", OPTION_NUMBER, "N", .help = "Decode as JDK N does by default, with no TARGET",
                                 .least = OLDEST_JDK, .most = NEWEST_JDK},
                                {"compact", OPTION_FLAG, .help = "With --jdk: as under -XX:+UseCompactObjectHeaders"},
                                {0}},
    .option_for_target = "jdk",
    .columns = columns,
    .needs = NEEDS_TARGET,
    .check = mark_check,
    .capabilities = HAS_HEADERS,
    .run = mark_run,
};
