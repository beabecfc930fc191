#include "analysis/class_match.h"
#include "analysis/object_path.h"
#include "commands/objects/mark_view.h"
#include "commands/objects/values.h"
#include "commands/objects/walking.h"

static const Column columns[] = {
    {"offset", COLUMN_ASCENDING},
    {.key = "size"},
    {"type", COLUMN_DATA_ONLY},
    {"name", COLUMN_DATA_ONLY},
    {"value", COLUMN_DATA_ONLY},
    {"summary", COLUMN_DATA_ONLY},
    {"kind", COLUMN_DATA_ONLY},
    {"declared_in", COLUMN_DATA_ONLY},
    {"depth", COLUMN_DATA_ONLY | COLUMN_ASCENDING},
    {"holder", COLUMN_DATA_ONLY},
    {"field", COLUMN_TEXT_ONLY},
    {"content", COLUMN_TEXT_ONLY},
    {0},
};

enum {
    PAGE_ELEMENTS = 32,
    MAX_DEPTH = 64,
    MAX_ROWS = 1000 * 1000,
    TERMINAL_CHARACTERS = 2000,
    MAX_CHARACTERS = 256 * 1024 * 1024,
};

typedef struct {
    Vm *vm;
    Result *result;
    unsigned max_depth;
    uint64_t first_element; // of the object that was asked for; nested arrays start at 0
    uint64_t page_elements;
    uint64_t only_offset; // of the one primitive that was asked for, or 0
    GHashTable *expanded; // addresses, so that a cycle ends
} Inspection;

typedef struct {
    ObjectPart part;
    const char *name, *kind;
    Cell type, value, summary;
} Row;

static void object_rows_add(Inspection *inspection, const Oop *object, unsigned depth);

// For people: the type and name in one column, and the value and its summary in another.
static void row_add(Inspection *inspection, const Oop *holder, const Row *row, unsigned depth) {
    Result *result = inspection->result;
    const Field *field = row->part.field;
    bool typed = row->type.kind != CELL_NULL && (field || row->name[0] == '[');
    Cell label =
        cell_printf(result, "%*s%s%s%s%s%s", (int)(2 * depth), "", field && field_is_static(field) ? "static " : "",
                    typed ? class_simple_name(row->type.text) : "", typed ? " " : "", row->name,
                    field && field->injected ? " (injected)" : "");
    Cell content = row->summary.kind == CELL_NULL ? row->value : row->summary;
    if (row->summary.kind != CELL_NULL && row->value.kind == CELL_ADDRESS) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, ADDRESS_FORMAT " ", row->value.address);
        content = cell_string(result, g_string_append_len(text, row->summary.text, row->summary.length));
    }
    result_add(result, cell_integer((int64_t)row->part.offset), cell_integer((int64_t)row->part.bytes), row->type,
               cell_text(result, row->name), row->value, row->summary, cell_static(row->kind),
               cell_text(result, field ? field->holder->name : NULL), cell_integer(depth), cell_word(holder->address),
               label, content);
}

// A summary says all there is to a string, a box or an enum, and a mirror leads to most of the heap.
static bool is_worth_expanding(Vm *vm, const Oop *object) {
    Value boxed;
    return object->klass->kind != KLASS_MIRROR && !g_str_equal(object->klass->name, "java.lang.String") &&
           !box_read(vm, object, &boxed) && !klass_extends(vm, object->klass, "java.lang.Enum");
}

static void slot_rows_add(Inspection *inspection, const Oop *holder, Row row, BasicType type, unsigned depth) {
    Vm *vm = inspection->vm;
    Value value = value_read(vm, holder->address + row.part.offset, type);
    row.value = cell_value(inspection->result, value);
    if (type == TYPE_REFERENCE)
        row.summary = cell_summary(inspection->result, vm, value.reference);
    else if (type == TYPE_LONG && row.part.field && row.part.field->injected) // a pointer to one of the VM's structures
        row.value = cell_word(value.integer);
    row_add(inspection, holder, &row, depth);

    Oop target;
    if (type == TYPE_REFERENCE && depth + 1 < inspection->max_depth && oop_read(vm, value.reference, &target) &&
        is_worth_expanding(vm, &target) && g_hash_table_add(inspection->expanded, GSIZE_TO_POINTER(target.address)))
        object_rows_add(inspection, &target, depth + 1);
}

static bool may_go_on(const Inspection *inspection) {
    return inspection->result->row_count <= MAX_ROWS && !reader_has_fault(inspection->vm->reader) &&
           !inspection->vm->progress->cancelled;
}

static void omission_row_add(Inspection *inspection, const Oop *array, Cell type, uint64_t from, uint64_t to,
                             unsigned depth) {
    g_autofree char *name = g_strdup_printf("(elements %" PRIu64 " to %" PRIu64 ")", from, to - 1);
    ObjectPart part = {PART_ELEMENTS, oop_element_address(array, from) - array->address,
                       (to - from) * array->klass->element_bytes, NULL};
    if (from < to && !inspection->only_offset)
        row_add(inspection, array, &(Row){part, name, "elements", .type = type}, depth);
}

static void element_rows_add(Inspection *inspection, const Oop *array, Cell type, unsigned depth) {
    uint64_t first = MIN(depth == 0 ? inspection->first_element : 0, array->length);
    uint64_t end = first + MIN(inspection->page_elements, array->length - first);
    omission_row_add(inspection, array, type, 0, first, depth);
    for (uint64_t i = first; i < end && may_go_on(inspection); i++) {
        char name[16];
        g_snprintf(name, sizeof name, "[%u]", (unsigned)i);
        ObjectPart part = {PART_ELEMENTS, oop_element_address(array, i) - array->address, array->klass->element_bytes,
                           NULL};
        slot_rows_add(inspection, array, (Row){part, name, "element", .type = type}, array->klass->element_type, depth);
    }
    omission_row_add(inspection, array, type, end, array->length, depth);
}

static void header_values_fill(Inspection *inspection, const Oop *object, Row *row) {
    if (row->part.kind == PART_MARK) {
        row->value = cell_word(object->mark);
        row->summary = cell_static(mark_state_name(mark_decode(&inspection->vm->dialect.mark, object->mark).state));
    } else if (row->part.kind == PART_KLASS) {
        uint64_t stored = 0;
        read_bytes(inspection->vm->reader, object->address + row->part.offset, &stored, row->part.bytes);
        row->value = cell_word(stored);
        row->summary = cell_text(inspection->result, object->klass->name);
    } else if (row->part.kind == PART_LENGTH) {
        row->value = cell_integer(object->length);
    }
}

// Below the top, only what holds a value is shown.
static void object_rows_add(Inspection *inspection, const Oop *object, unsigned depth) {
    g_autoptr(GArray) parts = object_parts(inspection->vm, object);
    for (guint i = 0; i < parts->len && may_go_on(inspection); i++) {
        const ObjectPart *part = &g_array_index(parts, ObjectPart, i);
        if (inspection->only_offset && inspection->only_offset - part->offset >= part->bytes)
            continue;
        Row row = {*part, part_name(part), part_kind_name(part),
                   .type = cell_part_type(inspection->result, object->klass, part)};
        if (part->kind == PART_ELEMENTS) {
            element_rows_add(inspection, object, row.type, depth);
        } else if (part->field) {
            slot_rows_add(inspection, object, row, part->field->type, depth);
        } else if (depth == 0) {
            header_values_fill(inspection, object, &row);
            row_add(inspection, object, &row, depth);
        }
    }
}

static void content_show(Call *call, const Oop *object) {
    Vm *vm = call->vm;
    Result *result = call->result;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *constant = enum_name(vm, object);
    size_t limit = call->request->for_terminal ? TERMINAL_CHARACTERS : MAX_CHARACTERS;
    int64_t length = object->klass->kind == KLASS_ARRAY ? -1 : string_append(vm, object, limit, text);
    Value boxed;
    bool is_box = box_read(vm, object, &boxed);
    result_fact(result, "text", length >= 0 ? cell_string(result, text) : NO_CELL);
    result_fact(result, "value", is_box ? cell_value(result, boxed) : cell_static(constant));
    result_fact(result, "length",
                object->klass->kind == KLASS_ARRAY ? cell_integer(object->length) : cell_if_known(length));
    Cell summary = cell_summary(result, vm, object->address);
    result_fact(result, "summary", summary);
    if (length >= 0) {
        // A heading ends at a NUL.
        for (char *nul; (nul = memchr(text->str, '\0', text->len));)
            g_string_insert(g_string_erase(text, nul - text->str, 1), nul - text->str, "\\x00");
        result_heading(result, "text \"%s\"%s", text->str,
                       (size_t)length > limit ? "... (--format json has it all)" : "");
    } else if (is_box || constant || object->klass->kind == KLASS_MIRROR) {
        result_heading(result, "value %s", summary.text);
    }
}

static void identity_show(Call *call, const Oop *object) {
    Vm *vm = call->vm;
    Result *result = call->result;
    // An object can be read without knowing its space.
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    const Region *region = layout ? heap_layout_find(layout, object->address) : NULL;
    const char *space = region ? space_names[region->space] : NULL;
    result_fact(result, "address", cell_word(object->address));
    result_fact(result, "class", cell_static(object->klass->name));
    result_fact(result, "klass", cell_address(object->klass->address));
    result_fact(result, "size", cell_integer((int64_t)object->size));
    result_fact(result, "space", cell_static(space));
    result_fact(result, "collections", cell_integer(vm->instant.stamp.collections));
    result_heading(result, "%s at " ADDRESS_FORMAT ", %" PRIu64 " bytes%s%s", object->klass->name, object->address,
                   object->size, space ? " in " : "", space ?: "");
    content_show(call, object);
    g_auto(Lock) lock = lock_read(vm, object->address, object->mark);
    mark_show(result, &vm->dialect.mark, &lock);
}

static bool page_choose(const Request *request, const PathEnd *end, Inspection *inspection, GError **error) {
    const Oop *object = &end->object;
    bool paged = request->for_terminal || request_has(request, "page");
    uint64_t page = request_number(request, "page", 1);
    uint64_t size = request_number(request, "page-size", paged ? PAGE_ELEMENTS : INT32_MAX);
    if (page == 0 || size == 0)
        return fail(error, ERROR_USAGE, "--page and --page-size start at 1");
    inspection->page_elements = MIN(size, INT32_MAX);
    uint64_t pages = MAX((object->length + inspection->page_elements - 1) / inspection->page_elements, 1);
    if (end->primitive_offset && object->klass->kind == KLASS_ARRAY) {
        inspection->first_element = (end->primitive_offset - object->klass->fixed_bytes) / object->klass->element_bytes;
        inspection->page_elements = 1;
        return true;
    }
    if (page > pages)
        return fail(error, ERROR_FAILED, "there is no page %" PRIu64 ": this %s has %" PRIu64, page,
                    object->klass->name, pages);
    inspection->first_element = (page - 1) * inspection->page_elements;
    if (MIN(inspection->page_elements, object->length) > MAX_ROWS)
        return fail(error, ERROR_FAILED,
                    "the array has %u elements and a result at most %d rows; use --page and --page-size",
                    object->length, MAX_ROWS);
    if (object->klass->kind == KLASS_ARRAY) {
        result_fact(inspection->result, "page", cell_integer((int64_t)page));
        result_fact(inspection->result, "pages", cell_integer((int64_t)pages));
    }
    if (pages > 1)
        result_footing(inspection->result, "Page %" PRIu64 " of %" PRIu64 "; see --page and --page-size.", page, pages);
    return true;
}

static bool inspect_run(Call *call, GError **error) {
    uint64_t depth = request_number(call->request, "depth", 1);
    if (depth < 1 || depth > MAX_DEPTH)
        return fail(error, ERROR_USAGE, "--depth is from 1 to %d", MAX_DEPTH);
    PathEnd end;
    if (!path_resolve(call->vm, request_argument(call->request, 0), &end, error))
        return false;
    g_autoptr(GHashTable) expanded = g_hash_table_new(NULL, NULL);
    g_hash_table_add(expanded, GSIZE_TO_POINTER(end.object.address));
    Inspection inspection = {call->vm, call->result, depth, .only_offset = end.primitive_offset, .expanded = expanded};
    identity_show(call, &end.object);
    if (!page_choose(call->request, &end, &inspection, error))
        return false;
    object_rows_add(&inspection, &end.object, 0);
    if (call->result->row_count > MAX_ROWS)
        return fail(error, ERROR_FAILED, "that is more than %d rows; lower --depth or --page-size", MAX_ROWS);
    return progress_check(call->vm->progress, error);
}

static void inspect_estimate(Call *call, Cost *cost) {
    const char *path = request_argument(call->request, 0);
    if (strchr(path, '#') || g_ascii_isdigit(*path))
        walk_estimate(call, cost);
}

const Command inspect_command = {
    .name = "inspect",
    .arguments = "OBJECT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Show one object: its header, fields and padding",
    .example = "inspect 4711 'Shop.CUSTOMERS.table[3].value' --depth 2",
    .options = (const Option[]){{"depth", OPTION_NUMBER, "N", .help = "Follow references down to N levels (1)"},
                                {"page", OPTION_NUMBER, "N", .help = "Which page of an array, from 1"},
                                {"page-size", OPTION_NUMBER, "N", .help = "Elements on a page (32)"},
                                {0}},
    .columns = columns,
    .run = inspect_run,
    .estimate = inspect_estimate,
};
