#include "commands/objects/values.h"

#include "analysis/class_match.h"
#include "model/collections/collection.h"

#include <math.h>

enum { PREVIEW_BYTES = 140 };

Cell cell_value(Document *result, Value value) {
    switch (value.type) {
    case TYPE_REFERENCE:
        return cell_address(value.reference);
    case TYPE_BOOLEAN:
        return cell_boolean(value.integer != 0);
    case TYPE_LONG:
        return (Cell){CELL_LONG, .integer = value.integer};
    case TYPE_CHAR:
    case TYPE_FLOAT:
    case TYPE_DOUBLE: {
        g_autoptr(GString) text = g_string_new(NULL);
        value_append(text, value);
        Cell cell = cell_string(result, text);
        cell.kind = value.type != TYPE_CHAR && isfinite(value.real) ? CELL_NUMERAL : CELL_TEXT;
        return cell;
    }
    default:
        return cell_integer(value.integer);
    }
}

bool is_plain_value(Vm *vm, const Oop *object) {
    Value boxed;
    return g_str_equal(object->klass->name, "java.lang.String") || box_read(vm, object, &boxed) ||
           klass_extends(vm, object->klass, "java.lang.Enum");
}

static void glimpse_append(Vm *vm, Value value, GString *out) {
    Oop object;
    if (value.type != TYPE_REFERENCE || (oop_read(vm, value.reference, &object) && box_read(vm, &object, &value))) {
        value_append(out, value);
    } else if (!value.reference || reader_has_fault(vm->reader)) {
        g_string_append(out, "null");
    } else {
        g_autoptr(GString) summary = g_string_new(NULL);
        oop_append_summary(vm, &object, summary);
        const char *start = summary->str[0] == '"' ? summary->str : class_simple_name(summary->str);
        g_string_append_len(out, start, summary->str + summary->len - start);
    }
}

static void elements_glimpse(Vm *vm, const Oop *array, GString *out) {
    uint32_t shown = 0;
    if (array->klass->element_type == TYPE_CHAR)
        shown = (uint32_t)MIN(string_append(vm, array, PREVIEW_BYTES, out), PREVIEW_BYTES);
    for (; shown < array->length && out->len < PREVIEW_BYTES; shown++)
        glimpse_append(vm, value_read(vm, oop_element_address(array, shown), array->klass->element_type),
                       g_string_append(out, shown ? ", " : ""));
    g_string_append(out, shown < array->length ? ", ...]" : "]");
}

static void fields_glimpse(Vm *vm, const Oop *object, GString *out) {
    g_autoptr(GPtrArray) fields = klass_instance_fields(vm, object->klass);
    guint shown = 0;
    for (; shown < fields->len && out->len < PREVIEW_BYTES; shown++) {
        const Field *field = fields->pdata[shown];
        g_string_append_printf(out, "%s%s=", shown ? ", " : "", field->name);
        glimpse_append(vm, value_read(vm, object->address + field->offset, field->type), out);
    }
    g_string_append(out, shown < fields->len ? ", ...}" : "}");
}

Cell cell_preview(Document *result, Vm *vm, const Oop *object) {
    Collection collection;
    if (object->klass->kind == KLASS_MIRROR || is_plain_value(vm, object))
        return NO_CELL;
    if (collection_open(vm, object, &collection))
        return collection.size < 0 ? NO_CELL : cell_printf(result, "size %" PRId64, collection.size);
    bool is_array = object->klass->kind == KLASS_ARRAY;
    g_autoptr(GString) preview = g_string_new(is_array ? "[" : "{");
    (is_array ? elements_glimpse : fields_glimpse)(vm, object, preview);
    return cell_string(result, preview);
}

Cell cell_summary(Document *result, Vm *vm, Address object) {
    Oop oop;
    if (!oop_read(vm, object, &oop))
        return cell_static(object ? "(no object)" : "null");
    g_autoptr(GString) summary = g_string_new(NULL);
    oop_append_summary(vm, &oop, summary);
    return cell_string(result, summary);
}

Cell cell_type(Document *result, const char *descriptor) {
    g_autoptr(GString) name = g_string_new(NULL);
    descriptor_append_name(name, descriptor);
    return cell_string(result, name);
}

// As JOL words them.
static const struct {
    const char *kind, *name;
} part_words[] = {
    [PART_MARK] = {"mark", "(object header: mark)"}, [PART_KLASS] = {"klass", "(object header: class)"},
    [PART_LENGTH] = {"length", "(array length)"},    [PART_FIELD] = {"field", NULL},
    [PART_ELEMENTS] = {"elements", "(elements)"},    [PART_STACK] = {"stack", "(frames)"},
    [PART_GAP] = {"gap", "(alignment/padding gap)"}, [PART_PADDING] = {"padding", "(object alignment gap)"},
};

const char *part_kind_name(const ObjectPart *part) {
    if (part->field && (part->field->injected || field_is_static(part->field)))
        return part->field->injected ? "injected" : "static";
    return part_words[part->kind].kind;
}

const char *part_name(const ObjectPart *part) {
    return part->field ? part->field->name : part_words[part->kind].name;
}

Cell cell_part_type(Document *result, const Klass *klass, const ObjectPart *part) {
    if (part->kind == PART_ELEMENTS && g_str_has_suffix(klass->name, "[]"))
        return cell_printf(result, "%.*s", (int)strlen(klass->name) - 2, klass->name);
    return part->field ? cell_type(result, part->field->descriptor) : NO_CELL;
}
