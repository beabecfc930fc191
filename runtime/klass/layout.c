// Field packing. Primitives go first, widest first, and then references; each takes the smallest gap that it fits,
// the superclasses' gaps included. Statics start with the references, and fill no gaps.
#include "klass/steps.h"

struct span {
    uint32_t offset, size;
};

struct packer {
    GArray *gaps; // of struct span, ascending
    uint32_t end;
};

static const struct field injected_fields[] = {
    {.access_flags = ACC_FIELD_INJECTED, .name_index = SYMBOL_KLASS, .signature_index = SYMBOL_LONG_SIGNATURE},
    {.access_flags = ACC_FIELD_INJECTED, .name_index = SYMBOL_ARRAY_KLASS, .signature_index = SYMBOL_LONG_SIGNATURE},
    {.access_flags = ACC_FIELD_INJECTED, .name_index = SYMBOL_OOP_SIZE, .signature_index = SYMBOL_INT_SIGNATURE},
    {.access_flags = ACC_FIELD_INJECTED,
     .name_index = SYMBOL_STATIC_OOP_COUNT,
     .signature_index = SYMBOL_INT_SIGNATURE},
};

// The size of JDK 17's java.lang.Class, so that statics lie at the same offsets as there.
uint32_t layout_mirror_size(void) {
    if (vm_flags.compressed_oops)
        return 112;
    return vm_flags.compressed_klasses ? 176 : 184;
}

static enum basic_type field_type(const struct field *field, const struct pool *pool) {
    if (field->access_flags & ACC_FIELD_INJECTED)
        return field->signature_index == SYMBOL_LONG_SIGNATURE ? T_LONG : T_INT;
    return basic_type_of(pool->slots[field->signature_index].symbol->body[0]);
}

static size_t field_count(const struct u2_array *fields) {
    return fields->length * sizeof(uint16_t) / sizeof(struct field);
}

static int compare_offsets(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void add_gap(struct packer *packer, size_t index, uint32_t start, uint32_t end) {
    struct span gap = {start, end - start};
    if (packer->gaps && gap.size)
        g_array_insert_val(packer->gaps, index, gap);
}

static void append_at(struct packer *packer, uint32_t offset, uint32_t size) {
    add_gap(packer, packer->gaps ? packer->gaps->len : 0, packer->end, offset);
    packer->end = offset + size;
}

static void inherit_fields(struct packer *packer, const struct instance_klass *super) {
    g_autoptr(GArray) taken = g_array_new(false, false, sizeof(struct span));
    for (; super; super = (const struct instance_klass *)super->klass.super) {
        for (size_t i = 0; i < field_count(super->fields); i++) {
            const struct field *field = klass_field(super, i);
            struct span span = {field_offset(field), basic_type_size(field_type(field, super->pool))};
            if (!(field->access_flags & ACC_STATIC))
                g_array_append_val(taken, span);
        }
    }
    g_array_sort(taken, compare_offsets);
    for (size_t i = 0; i < taken->len; i++)
        append_at(packer, g_array_index(taken, struct span, i).offset, g_array_index(taken, struct span, i).size);
}

static uint32_t place(struct packer *packer, uint32_t size) {
    struct span best = {0, UINT32_MAX};
    size_t best_index = 0;
    for (size_t i = 0; packer->gaps && i < packer->gaps->len; i++) {
        struct span gap = g_array_index(packer->gaps, struct span, i);
        // Of equal gaps, the last wins.
        if (align_up(gap.offset, size) + size <= gap.offset + gap.size && gap.size <= best.size) {
            best = gap;
            best_index = i;
        }
    }
    uint32_t offset = align_up(best.offset ? best.offset : packer->end, size);
    if (!best.offset) {
        append_at(packer, offset, size);
        return offset;
    }
    g_array_remove_index(packer->gaps, best_index);
    add_gap(packer, best_index, offset + size, best.offset + best.size);
    add_gap(packer, best_index, best.offset, offset);
    return offset;
}

enum { REFERENCES = 0 };

// Places the primitives of one size, or the REFERENCES, in the order of their declaration. Returns how many.
static size_t place_group(struct packer *packer, struct u2_array *fields, const struct pool *pool, bool is_static,
                          size_t group) {
    size_t placed = 0;
    for (size_t i = 0; i < field_count(fields); i++) {
        struct field *field = (struct field *)fields->data + i;
        enum basic_type type = field_type(field, pool);
        if (!(field->access_flags & ACC_STATIC) == is_static ||
            group != (type == T_OBJECT ? REFERENCES : basic_type_size(type)))
            continue;
        uint32_t packed = place(packer, basic_type_size(type)) << 2 | 1;
        field->low_packed = packed;
        field->high_packed = packed >> 16;
        placed++;
    }
    return placed;
}

static bool is_referent(const struct class_spec *spec, const struct field *field) {
    return g_str_equal(spec->pool->slots[field->name_index].symbol->body, "referent") &&
           (g_str_equal(spec->name->body, "java/lang/ref/Reference") ||
            g_str_equal(spec->name->body, "java/lang/ref/WeakReference"));
}

static void build_oop_maps(const struct class_spec *spec, struct layout *layout) {
    GArray *maps = layout->oop_maps = g_array_new(false, false, sizeof(struct oop_map_block));
    if (spec->super)
        g_array_append_vals(maps, spec->super->klass.oop_maps, spec->super->oop_map_words);
    for (size_t i = 0; i < spec->field_count; i++) {
        const struct field *field = (struct field *)layout->fields->data + i;
        struct oop_map_block block = {field_offset(field), 1};
        if (field->access_flags & ACC_STATIC || field_type(field, spec->pool) != T_OBJECT)
            continue;
        if (is_referent(spec, field))
            layout->referent = block.offset;
        else
            g_array_append_val(maps, block);
    }
    g_array_sort(maps, compare_offsets);
    struct oop_map_block *blocks = (struct oop_map_block *)maps->data;
    size_t count = 0;
    for (size_t i = 0; i < maps->len; i++) {
        if (count && blocks[count - 1].offset + blocks[count - 1].count * reference_size() == (size_t)blocks[i].offset)
            blocks[count - 1].count += blocks[i].count;
        else
            blocks[count++] = blocks[i];
    }
    g_array_set_size(maps, count);
}

bool layout_compute(const struct class_spec *spec, bool is_mirror, struct layout *layout) {
    // The flags that a class file may give a field; HotSpot has its own uses for the rest.
    enum { JAVA_FIELD_FLAGS = 0x50df };
    size_t count = spec->field_count + (is_mirror ? G_N_ELEMENTS(injected_fields) : 0);
    *layout = (struct layout){.fields = metaspace_array(count * sizeof(struct field) / 2, sizeof(uint16_t))};
    if (!layout->fields)
        return false;
    struct field *fields = (struct field *)layout->fields->data;
    for (size_t i = 0; i < spec->field_count; i++)
        fields[i] = (struct field){.access_flags = spec->fields[i].access_flags & JAVA_FIELD_FLAGS,
                                   .name_index = spec->fields[i].name_index,
                                   .signature_index = spec->fields[i].signature_index,
                                   .initval_index = spec->fields[i].initval_index};
    if (is_mirror)
        memcpy(fields + spec->field_count, injected_fields, sizeof injected_fields);

    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(struct span));
    struct packer instance = {gaps, header_size_as(vm_flags.compressed_klasses)};
    struct packer mirror = {NULL, layout_mirror_size()};
    inherit_fields(&instance, spec->super);
    layout->static_oop_count = place_group(&mirror, layout->fields, spec->pool, true, REFERENCES);
    for (size_t size = 8; size; size /= 2) {
        place_group(&instance, layout->fields, spec->pool, false, size);
        place_group(&mirror, layout->fields, spec->pool, true, size);
    }
    place_group(&instance, layout->fields, spec->pool, false, REFERENCES);
    layout->fields_end = instance.end;
    layout->statics_end = mirror.end;
    build_oop_maps(spec, layout);
    return true;
}
