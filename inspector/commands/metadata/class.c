#include "analysis/class_match.h"
#include "backends/hotspot/metadata/class_info.h"
#include "commands/metadata/javap.h"
#include "commands/metadata/selection.h"
#include "commands/objects/values.h"
#include "model/loader.h"

// `index` is a field's or a run's offset, or a slot in a table. `klass` is the row's class: a relative, or a holder.
static const Column columns[] = {{.key = "section"},
                                 {"index", COLUMN_ASCENDING},
                                 {.key = "access"},
                                 {.key = "type"},
                                 {.key = "name"},
                                 {.key = "value"},
                                 {"class", COLUMN_DATA_ONLY},
                                 {"klass", COLUMN_DATA_ONLY},
                                 {"address", COLUMN_DATA_ONLY},
                                 {"method_address", COLUMN_DATA_ONLY},
                                 {"path", COLUMN_VIEW_ONLY},
                                 {0}};

enum { LABEL_WIDTH = 12, RELATIVES_SHOWN = 12 };

typedef struct {
    Vm *vm;
    Document *result;
    const Klass *klass;
    const GPtrArray *loaded;
    GString *text;
    bool has_builtin_loader; // so the class's name is taken to be unique
} Page;

typedef struct {
    const char *section;
    Cell index, access, type, name, value;
    const Klass *klass;
    Address object, method;
    Cell path; // an OBJECT argument that leads to a static's object across collections
} Row;

static void row_add(Page *page, Row row) {
    document_add(page->result, cell_static(row.section), row.index, row.access, row.type, row.name, row.value,
                 KLASS_CELLS(page->result, row.klass), cell_address(row.object), cell_address(row.method), row.path);
}

// Adds the row, and ends the line that shows it.
static void row_line_add(Page *page, Row row) {
    row_add(page, row);
    document_end_line(page->result, BLOCK_TEXT, 0)->row = page->result->row_count;
}

static void label_write(Page *page, const char *label) {
    document_span(page->result, SPAN_LABEL, 0, "%-*s ", LABEL_WIDTH, label);
}

static Cell cell_access(Page *page, AccessKind kind, uint16_t access) {
    access_append(kind, access, g_string_truncate(page->text, 0));
    return cell_text(page->result, g_strchomp(page->text->str));
}

// A fact for scripts and, unless it is null, a line for people.
static void fact_add(Page *page, const char *key, const char *label, Cell value) {
    document_fact(page->result, key, value);
    if (value.kind == CELL_NULL)
        return;
    label_write(page, label);
    if (value.kind == CELL_TEXT)
        document_write(page->result, "%s", value.text);
    else if (value.kind == CELL_ADDRESS)
        document_address(page->result, SPAN_ADDRESS, value.address);
    else
        document_write(page->result, "%" PRId64 " bytes", value.integer);
    document_end_line(page->result, BLOCK_TEXT, 2);
}

static Cell cell_utf8(Page *page, const Pool *pool, uint16_t index) {
    return index ? cell_text(page->result, pool_utf8(page->vm, pool, index)) : NO_CELL;
}

static void identity_add(Page *page) {
    Vm *vm = page->vm;
    Document *result = page->result;
    const Klass *klass = page->klass;
    const char *kind = klass_kind_name(vm, klass);
    uint16_t access = klass_access(vm, klass);
    Cell modifiers = cell_access(page, ACCESS_OF_CLASS, access & ACCESS_INTERFACE ? access & ~ACCESS_ABSTRACT : access);
    document_title(result, "%s%s%s %s", modifiers.text, modifiers.length ? " " : "", kind, klass->name);
    document_fact(result, "class", cell_text(result, klass->name));
    document_fact(result, "kind", cell_static(kind));
    document_fact(result, "access", modifiers);
    g_autoptr(LoaderNames) loaders = loader_names_new(vm);
    ClassInfo info = class_info_read(vm, klass);
    fact_add(page, "klass", "Klass", cell_address(klass->address));
    const char *loader = loader_name(loaders, klass->loader_data);
    page->has_builtin_loader = loader && !strchr(loader, '@');
    fact_add(page, "loader", "Loader", cell_text(result, loader));
    fact_add(page, "state", "State", cell_static(klass_state(vm, klass)));
    fact_add(page, "mirror", "Mirror", cell_address(klass_mirror(vm, klass)));
    fact_add(page, "pool", "Pool", cell_address(info.pool.address));
    fact_add(page, "source", "Source", cell_utf8(page, &info.pool, info.source_file_index));
    fact_add(page, "version", "Version",
             info.major_version ? cell_printf(result, "%u.%u", info.major_version, info.minor_version) : NO_CELL);
    fact_add(page, "signature", "Signature", cell_utf8(page, &info.pool, info.signature_index));
    fact_add(page, "size", "Instance",
             klass->kind == KLASS_ARRAY || access & ACCESS_INTERFACE
                 ? NO_CELL
                 : cell_integer((int64_t)align_up(klass->fixed_bytes, vm->format.alignment)));
}

static void relatives_add(Page *page, const char *section, const char *label, const GPtrArray *relatives) {
    for (guint i = 0; i < relatives->len; i++) {
        const Klass *relative = relatives->pdata[i];
        row_add(page, (Row){section, .name = cell_text(page->result, relative->name), .klass = relative});
        if (i >= RELATIVES_SHOWN)
            continue;
        label_write(page, i ? "" : label);
        document_span(page->result, SPAN_CLASS, relative->address, "%s", relative->name);
        document_end_line(page->result, BLOCK_TEXT, 2);
    }
    if (relatives->len > RELATIVES_SHOWN) {
        label_write(page, "");
        document_line(page->result, BLOCK_TEXT, 2, "... and %u more", relatives->len - RELATIVES_SHOWN);
    }
}

// The loaded classes that name this one as their superclass or as an interface.
static GPtrArray *subtypes_find(Page *page) {
    GPtrArray *subtypes = g_ptr_array_new();
    bool is_interface = klass_access(page->vm, page->klass) & ACCESS_INTERFACE;
    POINTERS_FOREACH (const Klass, other, page->loaded) {
        g_autoptr(GPtrArray) interfaces = is_interface ? klass_interfaces(page->vm, other, false) : NULL;
        if (interfaces ? g_ptr_array_find(interfaces, page->klass, NULL) : other->super == page->klass->address)
            g_ptr_array_add(subtypes, (void *)other);
    }
    g_ptr_array_sort(subtypes, klasses_compare);
    return subtypes;
}

static void hierarchy_add(Page *page) {
    Vm *vm = page->vm;
    g_autoptr(GPtrArray) element = g_ptr_array_new();
    const Klass *relative = klass_element(vm, page->klass);
    if (relative)
        g_ptr_array_add(element, (void *)relative);
    g_autoptr(GPtrArray) supers = g_ptr_array_new();
    for (relative = page->klass; supers->len < MAX_CLASS_DEPTH && (relative = klass_super(vm, relative));)
        g_ptr_array_add(supers, (void *)relative);
    g_autoptr(GPtrArray) declared = klass_interfaces(vm, page->klass, false);
    g_autoptr(GPtrArray) inherited = klass_interfaces(vm, page->klass, true);
    for (guint i = 0; i < declared->len; i++)
        g_ptr_array_remove(inherited, declared->pdata[i]);
    g_autoptr(GPtrArray) subtypes = subtypes_find(page);
    relatives_add(page, "element", "Elements", element);
    relatives_add(page, "super", "Extends", supers);
    relatives_add(page, "interface", "Implements", declared);
    relatives_add(page, "inherited interface", "Inherits", inherited);
    relatives_add(page, "subtype", "Subtypes", subtypes);
}

static void title_add(Page *page, guint count, const char *title) {
    if (count == 0)
        return;
    document_text(page->result, "%s", "");
    document_title(page->result, "%s", title);
}

// Appends the value to the page's line too.
static void static_value_add(Page *page, Address slot, BasicType type, Row *row) {
    Value value = value_read(page->vm, slot, type);
    row->value = cell_value(page->result, value);
    g_string_append(page->result->line, " = ");
    Oop object;
    if (type != TYPE_REFERENCE) {
        value_append(page->result->line, value);
    } else if (oop_read(page->vm, value.reference, &object)) {
        row->object = value.reference;
        document_address(page->result, SPAN_OBJECT, value.reference);
        oop_append_summary(page->vm, &object, g_string_append_c(page->result->line, ' '));
    } else {
        g_string_append(page->result->line, "null");
    }
}

static void fields_add(Page *page, bool statics) {
    Vm *vm = page->vm;
    g_autoptr(GPtrArray) fields = (statics ? klass_static_fields : klass_instance_fields)(vm, page->klass);
    Address mirror = statics ? klass_mirror(vm, page->klass) : 0;
    title_add(page, fields->len, statics ? "Static fields, by offset in the mirror" : "Instance fields, by offset");
    POINTERS_FOREACH (const Field, field, fields) {
        Row row = {statics ? "static" : "field",
                   cell_integer(field->offset),
                   cell_access(page, ACCESS_OF_FIELD, field->access),
                   cell_type(page->result, field->descriptor),
                   cell_text(page->result, field->name),
                   .klass = field->holder};
        document_write(page->result, "%7u  %s%s%s %s", field->offset, row.access.text, row.access.length ? " " : "",
                       row.type.text, field->name);
        if (field->injected)
            g_string_append(page->result->line, " (injected by the VM)");
        if (field->holder != page->klass)
            document_write(page->result, " (from %s)", class_simple_name(field->holder->name));
        if (mirror && !oop_is_lost(vm, mirror))
            static_value_add(page, mirror + field->offset, field->type, &row);
        if (row.object && page->has_builtin_loader)
            row.path = cell_printf(page->result, "%s.%s", field->holder->name, field->name);
        row_line_add(page, row);
    }
}

static Row method_row(Page *page, const char *section, const Method *method) {
    return (Row){section,
                 .access = cell_access(page, ACCESS_OF_METHOD, method->access),
                 .type = cell_text(page->result, method->descriptor),
                 .name = cell_text(page->result, method->name),
                 .klass = method->holder,
                 .method = method->address};
}

static void methods_add(Page *page) {
    g_autoptr(GArray) methods = klass_methods(page->vm, page->klass);
    title_add(page, methods->len, "Methods, with their bytes of code");
    ARRAY_FOREACH (const Method, method, methods) {
        Row row = method_row(page, "method", method);
        row.value = cell_static(method_is_overpass(method)             ? "made by the VM"
                                : method_is_compiled(page->vm, method) ? "compiled"
                                                                       : NULL);
        document_link(page->result, SPAN_METHOD, method->address, "%7u  ", method->code_size);
        method_declaration_append(page->vm, method, g_string_append(page->result->line, "  "));
        if (row.value.text)
            document_write(page->result, " (%s)", row.value.text);
        row_line_add(page, row);
    }
}

static void slot_add(Page *page, const char *section, uint32_t slot, Address address, const Klass *interface) {
    Method method;
    Row row = {.section = section};
    document_write(page->result, "%7u  ", slot);
    if (address && method_read(page->vm, address, &method)) {
        row = method_row(page, section, &method);
        document_address(page->result, SPAN_METHOD, address);
        document_write(page->result, "  %s.%s", method.holder->name, method.name);
        method_parameters_append(&method, page->result->line);
    } else {
        g_string_append(page->result->line, "empty");
    }
    row.index = cell_integer(slot);
    row.value = cell_text(page->result, interface ? interface->name : NULL);
    row_line_add(page, row);
}

static void dispatch_tables_add(Page *page) {
    g_autoptr(GArray) vtable = klass_vtable(page->vm, page->klass);
    title_add(page, vtable->len, "Vtable");
    for (guint i = 0; i < vtable->len; i++)
        slot_add(page, "vtable", i, g_array_index(vtable, Address, i), NULL);
    g_autoptr(GArray) itable = klass_itable(page->vm, page->klass);
    title_add(page, itable->len, "Itable");
    ARRAY_FOREACH (const ItableSlot, slot, itable) {
        if (slot->slot == 0) {
            document_span(page->result, SPAN_CLASS, slot->interface->address, "%s", slot->interface->name);
            document_end_line(page->result, BLOCK_TEXT, 2);
        }
        slot_add(page, "itable", slot->slot, slot->method, slot->interface);
    }
}

static void oop_map_add(Page *page) {
    g_autoptr(GArray) blocks = klass_oop_map(page->vm, page->klass);
    title_add(page, blocks->len, "Oop map, by offset");
    for (guint i = 0; i < blocks->len; i++) {
        OopMapBlock block = g_array_index(blocks, OopMapBlock, i);
        row_add(page, (Row){"oop map", cell_integer(block.offset), .value = cell_integer(block.count)});
        document_text(page->result, "%7u  %u reference%s", block.offset, block.count, block.count == 1 ? "" : "s");
    }
}

static void page_write(Call *call, const Klass *klass, void *loaded) {

    g_autoptr(GString) text = g_string_new(NULL);
    Page page = {call->vm, call->result, klass, loaded, .text = text};
    identity_add(&page);
    hierarchy_add(&page);
    fields_add(&page, false);
    fields_add(&page, true);
    methods_add(&page);
    dispatch_tables_add(&page);
    oop_map_add(&page);
}

static bool class_run(Call *call, GError **error) {
    const char *typed = request_argument(call->request, 0);
    g_autoptr(GPtrArray) loaded = klasses_loaded(call->vm);
    g_autoptr(GPtrArray) matches = classes_match_among(loaded, typed, error);
    call->result->hides_table = true;
    return matches && class_choose_one(call->vm, matches, typed, error) &&
           classes_read(call, matches, page_write, loaded, error);
}

const Command class_command = {
    .name = "class",
    .arguments = "CLASS",
    .summary = "Show a class: hierarchy, statics, methods, vtable",
    .example = "class 4711 java.util.HashMap",
    .columns = columns,
    .capabilities = HAS_BYTECODE,
    .run = class_run,
    .estimate = classes_estimate,
};
