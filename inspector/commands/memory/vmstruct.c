#include "backends/hotspot/hotspot.h"
#include "base/text.h"
#include "commands/memory/vmstruct_value.h"
#include "commands/name_pattern.h"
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

enum { MAX_TYPE_NAME = 200, MAX_NESTING = 3, MAX_SUPERCLASSES = 32 };

typedef struct {
    Call *call;
    unsigned kinds;
    Locator *locator; // NULL for a search, whose many pointers are not followed
    Address instance; // 0 for none
    GString *meaning;
} Listing;

static void type_row_add(Listing *listing, const SchemaType *type) {
    Document *result = listing->call->result;
    if (listing->kinds >> KIND_TYPE & 1)
        document_add(result, cell_static(kind_names[KIND_TYPE]), NO_CELL, cell_integer((int64_t)type->size), NO_CELL,
                     cell_text(result, type->name), cell_text(result, *type->superclass ? type->superclass : NULL));
}

static void constant_row_add(Listing *listing, const SchemaConstant *constant) {
    Document *result = listing->call->result;
    unsigned kind = constant->is_long ? KIND_LONG : KIND_INT;
    if (listing->kinds >> kind & 1)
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
} Nest;

static void members_add(Listing *listing, const SchemaType *type, Nest nest);

static void field_row_add(Listing *listing, const SchemaField *field, Nest nest) {
    Vm *vm = listing->call->vm;
    Document *result = listing->call->result;
    unsigned kind = field->is_static ? KIND_STATIC : KIND_FIELD;
    if (!(listing->kinds >> kind & 1))
        return;
    g_autofree char *spelling = read_c_string(vm->reader, field->type_string, MAX_TYPE_NAME);
    CType type = ctype_of(hotspot(vm)->schema, spelling);
    uint64_t offset = nest.offset + field->place;
    Address address = field->is_static ? field->place : listing->instance ? listing->instance + offset : 0;
    g_autofree char *name =
        nest.prefix ? g_strconcat(nest.prefix, ".", g_strrstr(field->name, "::") + 2, NULL) : g_strdup(field->name);
    GString *meaning = g_string_truncate(listing->meaning, 0);
    Cell value = address ? ctype_cell(result, vm, type, address, listing->locator, meaning) : NO_CELL;
    document_add(result, cell_static(kind_names[kind]), field->is_static ? NO_CELL : cell_integer((int64_t)offset),
                 type.bytes ? cell_integer((int64_t)type.bytes) : NO_CELL, cell_address(address),
                 cell_text(result, name), cell_text(result, *spelling ? spelling : NULL), value,
                 meaning->len ? cell_string(result, meaning) : NO_CELL);
    const SchemaType *nested = type.kind == CTYPE_STRUCT ? schema_type(hotspot(vm)->schema, spelling) : NULL;
    if (nested && listing->instance && !field->is_static && nest.depth < MAX_NESTING)
        members_add(listing, nested, (Nest){name, offset, nest.depth + 1});
}

static int compare_fields(const void *a, const void *b) {
    const SchemaField *first = *(const SchemaField *const *)a;
    const SchemaField *second = *(const SchemaField *const *)b;
    return first->is_static || second->is_static ? first->is_static - second->is_static
                                                 : compare_u64(first->place, second->place);
}

// With the inherited ones, by offset. An instance is shown without its statics.
static void members_add(Listing *listing, const SchemaType *type, Nest nest) {
    const Schema *schema = hotspot(listing->call->vm)->schema;
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    for (int depth = 0; type && depth < MAX_SUPERCLASSES; depth++, type = schema_type(schema, type->superclass)) {
        g_autofree char *prefix = g_strconcat(type->name, "::", NULL);
        for (guint i = 0; i < schema->fields->len; i++) {
            SchemaField *field = &g_array_index(schema->fields, SchemaField, i);
            if (g_str_has_prefix(field->name, prefix) && !(field->is_static && listing->instance) &&
                (strchr(field->name, '[') || !strstr(field->name + strlen(prefix), "::")))
                g_ptr_array_add(fields, field);
        }
    }
    g_ptr_array_sort(fields, compare_fields);
    for (guint i = 0; i < fields->len; i++)
        field_row_add(listing, fields->pdata[i], nest);
}

static void type_show(Listing *listing, const SchemaType *type) {
    Document *result = listing->call->result;
    document_fact(result, "name", cell_text(result, type->name));
    document_fact(result, "size", cell_integer((int64_t)type->size));
    document_fact(result, "superclass", cell_text(result, *type->superclass ? type->superclass : NULL));
    document_heading(result, "%s%s%s, %" PRIu64 " bytes", type->name, *type->superclass ? " : " : "", type->superclass,
                     type->size);
    if (listing->instance && g_str_equal(type->name, "Symbol"))
        document_heading(result, "\"%s\"", symbol_text(listing->call->vm, listing->instance));
    members_add(listing, type, (Nest){0});
}

static void search(Listing *listing, const char *typed) {
    const Schema *schema = hotspot(listing->call->vm)->schema;
    for (guint i = 0; i < schema->types->len; i++)
        if (name_matches(typed, g_array_index(schema->types, SchemaType, i).name))
            type_row_add(listing, &g_array_index(schema->types, SchemaType, i));
    for (guint i = 0; i < schema->fields->len; i++)
        if (name_matches(typed, g_array_index(schema->fields, SchemaField, i).name))
            field_row_add(listing, &g_array_index(schema->fields, SchemaField, i), (Nest){0});
    for (guint i = 0; i < schema->constants->len; i++)
        if (name_matches(typed, g_array_index(schema->constants, SchemaConstant, i).name))
            constant_row_add(listing, &g_array_index(schema->constants, SchemaConstant, i));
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

static bool instance_choose(Listing *listing, const char *typed, GError **error) {
    Vm *vm = listing->call->vm;
    uint64_t bytes;
    uint8_t first;
    return address_resolve(listing->locator, typed, &listing->instance, &bytes, error) &&
           (reader_try(vm->reader, listing->instance, &first, sizeof first) ||
            fail(error, ERROR_FAILED, "%s has no readable memory at " ADDRESS_FORMAT, vm->target->name,
                 listing->instance));
}

static bool vmstruct_run(Call *call, GError **error) {
    const Schema *schema = hotspot(call->vm)->schema;
    const char *name = request_argument(call->request, 0);
    const char *address = request_argument(call->request, 1);
    g_autoptr(GString) meaning = g_string_new(NULL);
    bool only_types = !name && !request_has(call->request, "kind");
    Listing listing = {call, only_types ? 1 << KIND_TYPE : request_choices(call->request, "kind"), .meaning = meaning};
    // Among constants alone, a type's name stands for those in its scope.
    bool wants_type = name && listing.kinds & (1 << KIND_TYPE | 1 << KIND_FIELD | 1 << KIND_STATIC);
    const SchemaType *type = wants_type ? schema_type(schema, name) : NULL;
    const SchemaField *field = name ? schema_field(schema, name) : NULL;
    const SchemaConstant *constant = name ? schema_constant(schema, name) : NULL;
    if (address && !type && (!field || field->is_static))
        return refuse_name(call->vm, name, "type or field of an instance", error);
    g_autoptr(Locator) locator = NULL;
    if ((type || field) && !(listing.locator = locator = locator_new(call->vm, error)))
        return false;
    if (address && !instance_choose(&listing, address, error))
        return false;

    if (type && listing.kinds & (1 << KIND_FIELD | 1 << KIND_STATIC)) {
        type_show(&listing, type);
        return true;
    }
    if (type)
        type_row_add(&listing, type);
    else if (field)
        field_row_add(&listing, field, (Nest){0});
    else if (constant)
        constant_row_add(&listing, constant);
    else
        search(&listing, name);
    return call->result->row_count > 0 || !name || refuse_name(call->vm, name, "type, field or constant", error);
}

const Command vmstruct_command = {
    .name = "vmstruct",
    .arguments = "[NAME [ADDRESS]]",
    .most_arguments = 2,
    .summary = "List the VM's exported types, fields and constants, or show an address as a type",
    .example = "vmstruct 4711 InstanceKlass 0x7f3a2c0123a0",
    .options = (const Option[]){{"kind", OPTION_CHOICES, .help = "Only these kinds", .choices = kind_names}, {0}},
    .columns = columns,
    .run = vmstruct_run,
};
