#include "analysis/native/locator.h"
#include "backends/hotspot/ctype.h"
#include "backends/hotspot/memory.h"
#include "backends/hotspot/metadata/klass.h"
#include "base/text.h"
#include "commands/name_pattern.h"
#include "commands/objects/values.h"
#include "commands/request.h"

static const Column columns[] = {{.key = "kind"},
                                 {"offset", COLUMN_ASCENDING},
                                 {.key = "size"},
                                 {.key = "address"},
                                 {.key = "name"},
                                 {.key = "type"},
                                 {.key = "value"},
                                 {.key = "meaning"},
                                 {0}};

enum { KIND_TYPE, KIND_FIELD, KIND_STATIC, KIND_INT, KIND_LONG };
static const char *const kind_names[] = {"type", "field", "static", "int", "long", NULL};

enum { MAX_NESTING = 3 };

typedef struct {
    Call *call;
    unsigned kinds;
    Locator *locator; // NULL for a search, whose many pointers are not followed
    Address instance; // 0 for none
    GString *meaning;
} StructRows;

static void type_row_add(StructRows *rows, const SchemaType *type) {
    Document *result = rows->call->result;
    if (rows->kinds >> KIND_TYPE & 1)
        document_add(result, cell_static(kind_names[KIND_TYPE]), NO_CELL, cell_integer((int64_t)type->size), NO_CELL,
                     cell_text(result, type->name), cell_text(result, *type->superclass ? type->superclass : NULL));
}

static void constant_row_add(StructRows *rows, const SchemaConstant *constant) {
    Document *result = rows->call->result;
    unsigned kind = constant->is_long ? KIND_LONG : KIND_INT;
    if (rows->kinds >> kind & 1)
        document_add(result, cell_static(kind_names[kind]), NO_CELL, NO_CELL, NO_CELL,
                     cell_text(result, constant->name), NO_CELL,
                     (Cell){constant->is_long ? CELL_LONG : CELL_INTEGER, .integer = (int64_t)constant->value},
                     constant->value > UINT8_MAX && (constant->is_long || constant->value <= INT32_MAX)
                         ? cell_printf(result, ADDRESS_FORMAT, constant->value)
                         : NO_CELL);
}

// Where a struct lies within the instance, and what it is called there.
typedef struct {
    const char *prefix; // NULL for the instance itself
    uint64_t offset;
    unsigned depth;
} Member;

// Null for a struct, and for memory that cannot be read. With a locator it appends what a pointer leads to.
static Cell ctype_cell(Document *result, Vm *vm, CType type, Address address, Locator *locator, GString *meaning) {
    uint64_t bits = 0;
    unsigned bytes = type.bytes ?: WORD_BYTES;
    if (type.kind == CTYPE_STRUCT || !reader_try(vm->reader, address, &bits, bytes))
        return NO_CELL;
    unsigned spare_bits = 64 - 8 * bytes;
    if (type.kind == CTYPE_BOOLEAN)
        return cell_boolean(bits != 0);
    if (type.kind == CTYPE_SIGNED)
        return cell_integer((int64_t)(bits << spare_bits) >> spare_bits);
    if (type.kind == CTYPE_UNSIGNED)
        return bits <= INT64_MAX ? cell_integer((int64_t)bits) : cell_word(bits);
    if (type.kind == CTYPE_REAL)
        return cell_value(result, value_read(vm, address, bytes == WORD_BYTES ? TYPE_DOUBLE : TYPE_FLOAT));
    if (type.kind == CTYPE_TEXT)
        c_text_append(vm, bits, meaning);
    // Most Symbols lie in the C heap, where place_guess does not look for them.
    if (type.kind == CTYPE_SYMBOL && locator)
        hotspot_metadata_place(vm, bits, false, &(Place){.text = meaning});
    if (locator && meaning->len == 0)
        place_guess(locator, bits, &(Place){.text = meaning});
    return cell_word(bits);
}

static void members_add(StructRows *rows, const SchemaType *type, Member member);

static void field_row_add(StructRows *rows, const SchemaField *field, Member member) {
    Vm *vm = rows->call->vm;
    Document *result = rows->call->result;
    unsigned kind = field->is_static ? KIND_STATIC : KIND_FIELD;
    if (!(rows->kinds >> kind & 1))
        return;
    g_autofree char *type_name = field_type_name(vm, field);
    CType type = ctype_of(vm, type_name);
    uint64_t offset = member.offset + field->place;
    Address address = field->is_static ? field->place : rows->instance ? rows->instance + offset : 0;
    g_autofree char *name =
        member.prefix ? g_strconcat(member.prefix, ".", g_strrstr(field->name, "::") + 2, NULL) : g_strdup(field->name);
    GString *meaning = g_string_truncate(rows->meaning, 0);
    Cell value = address ? ctype_cell(result, vm, type, address, rows->locator, meaning) : NO_CELL;
    document_add(result, cell_static(kind_names[kind]), field->is_static ? NO_CELL : cell_integer((int64_t)offset),
                 type.bytes ? cell_integer((int64_t)type.bytes) : NO_CELL, cell_address(address),
                 cell_text(result, name), cell_text(result, *type_name ? type_name : NULL), value,
                 cell_unless_empty(result, meaning));
    const SchemaType *nested = type.kind == CTYPE_STRUCT ? schema_type(hotspot(vm)->schema, type_name) : NULL;
    if (nested && rows->instance && !field->is_static && member.depth < MAX_NESTING)
        members_add(rows, nested, (Member){name, offset, member.depth + 1});
}

// An instance is shown without its statics.
static void members_add(StructRows *rows, const SchemaType *type, Member member) {
    g_autoptr(GPtrArray) fields = type_fields(rows->call->vm, type, !rows->instance);
    for (guint i = 0; i < fields->len; i++)
        field_row_add(rows, fields->pdata[i], member);
}

static void type_show(StructRows *rows, const SchemaType *type) {
    Document *result = rows->call->result;
    document_fact(result, "name", cell_text(result, type->name));
    document_fact(result, "size", cell_integer((int64_t)type->size));
    document_fact(result, "superclass", cell_text(result, *type->superclass ? type->superclass : NULL));
    document_title(result, "%s%s%s, %" PRIu64 " bytes", type->name, *type->superclass ? " : " : "", type->superclass,
                   type->size);
    if (rows->instance && g_str_equal(type->name, "Symbol"))
        document_text(result, "\"%s\"", symbol_text(rows->call->vm, rows->instance));
    members_add(rows, type, (Member){0});
}

static void search(StructRows *rows, const char *typed) {
    const Schema *schema = hotspot(rows->call->vm)->schema;
    for (guint i = 0; i < schema->types->len; i++)
        if (name_matches(typed, g_array_index(schema->types, SchemaType, i).name))
            type_row_add(rows, &g_array_index(schema->types, SchemaType, i));
    for (guint i = 0; i < schema->fields->len; i++)
        if (name_matches(typed, g_array_index(schema->fields, SchemaField, i).name))
            field_row_add(rows, &g_array_index(schema->fields, SchemaField, i), (Member){0});
    for (guint i = 0; i < schema->constants->len; i++)
        if (name_matches(typed, g_array_index(schema->constants, SchemaConstant, i).name))
            constant_row_add(rows, &g_array_index(schema->constants, SchemaConstant, i));
}

static bool refuse_name(const Vm *vm, const char *typed, const char *wanted, GError **error) {
    Suggestion near = {.typed = typed};
    for (guint i = 0; i < hotspot(vm)->schema->types->len; i++) {
        const char *name = g_array_index(hotspot(vm)->schema->types, SchemaType, i).name;
        suggestion_consider(&near, name, name);
    }
    g_autofree char *hint = suggestion_hint(&near);
    return fail(error, ERROR_FAILED, "the VM exports no %s named %s%s", wanted, typed, hint);
}

static bool instance_choose(StructRows *rows, const char *typed, GError **error) {
    Vm *vm = rows->call->vm;
    uint64_t bytes;
    uint8_t first;
    return address_resolve(rows->locator, typed, &rows->instance, &bytes, error) &&
           (reader_try(vm->reader, rows->instance, &first, sizeof first) ||
            fail(error, ERROR_FAILED, "%s has no readable memory at " ADDRESS_FORMAT, vm->target->name,
                 rows->instance));
}

static bool vmstruct_run(Call *call, GError **error) {
    const Schema *schema = hotspot(call->vm)->schema;
    const char *name = request_argument(call->request, 0);
    const char *address = request_argument(call->request, 1);
    g_autoptr(GString) meaning = g_string_new(NULL);
    bool only_types = !name && !request_has(call->request, "kind");
    StructRows rows = {call, only_types ? 1 << KIND_TYPE : request_choices(call->request, "kind"), .meaning = meaning};
    // Among constants alone, a type's name stands for those in its scope.
    bool wants_type = name && rows.kinds & (1 << KIND_TYPE | 1 << KIND_FIELD | 1 << KIND_STATIC);
    const SchemaType *type = wants_type ? schema_type(schema, name) : NULL;
    const SchemaField *field = name ? schema_field(schema, name) : NULL;
    const SchemaConstant *constant = name ? schema_constant(schema, name) : NULL;
    if (address && !type && (!field || field->is_static))
        return refuse_name(call->vm, name, "type or field of an instance", error);
    g_autoptr(Locator) locator = NULL;
    if ((type || field) && !(rows.locator = locator = locator_new(call->vm, error)))
        return false;
    if (address && !instance_choose(&rows, address, error))
        return false;

    if (type && rows.kinds & (1 << KIND_FIELD | 1 << KIND_STATIC)) {
        type_show(&rows, type);
        return true;
    }
    if (type)
        type_row_add(&rows, type);
    else if (field)
        field_row_add(&rows, field, (Member){0});
    else if (constant)
        constant_row_add(&rows, constant);
    else
        search(&rows, name);
    return call->result->row_count > 0 || !name || refuse_name(call->vm, name, "type, field or constant", error);
}

const Command vmstruct_command = {
    .name = "vmstruct",
    .arguments = "[NAME [ADDRESS]]",
    .summary = "List the VM's exported types, fields and constants, or show an address as a type",
    .example = "vmstruct 4711 InstanceKlass 0x7f3a2c0123a0",
    .options = (const Option[]){{"kind", OPTION_CHOICES, .help = "Only these kinds", .choices = kind_names}, {0}},
    .columns = columns,
    .capabilities = HAS_VM_STRUCTURES,
    .impatient = true,
    .run = vmstruct_run,
};
