// String concatenation. Generated code turns objects and floating-point numbers into strings, and one native method
// measures all the parts and then copies them into a string of just the right size.
#include "alloc/strings.h"
#include "interp/bootstrap.h"

// In a recipe, \1 stands for the next argument and this for the next constant.
enum { TAG_CONSTANT = 2 };

struct part {
    char type;       // an argument's letter, 'L' for a string, or 0 for literal text
    uint8_t coder;   // of literal text
    uint16_t slot;   // of an argument
    uint32_t length; // of literal text
    void *chars;
};

struct recipe {
    GArray *parts;
};

void recipe_free(struct recipe *recipe) {
    for (unsigned i = 0; i < recipe->parts->len; i++)
        g_free(g_array_index(recipe->parts, struct part, i).chars);
    g_array_unref(recipe->parts);
    g_free(recipe);
}

// In modified UTF-8 each sequence is one UTF-16 unit.
static void add_literal(struct recipe *recipe, const char *text, size_t size) {
    if (size == 0)
        return;
    uint16_t *units = g_new(uint16_t, size);
    struct part part = {.chars = units};
    for (const char *next = text; next < text + size; next = g_utf8_next_char(next)) {
        units[part.length] = g_utf8_get_char(next);
        part.coder |= units[part.length++] > UINT8_MAX;
    }
    for (uint32_t i = 0; part.coder == STRING_LATIN1 && i < part.length; i++)
        ((uint8_t *)units)[i] = units[i];
    g_array_append_val(recipe->parts, part);
}

static bool needs_conversion(const char *type) {
    return *type == 'F' || *type == 'D' || (type_is_reference(type) && !g_str_has_prefix(type, STRING_TYPE));
}

// `parameters` are those of the native method.
static bool read_recipe(struct call_site *site, const char *parameters) {
    const struct constant *recipe = bootstrap_argument(site->file, site->bootstrap, 0, CONSTANT_STRING);
    unsigned next_constant = 1;
    unsigned slot = 0;
    // makeConcat has no recipe, and joins its arguments.
    for (const char *text = recipe ? recipe->text : NULL; text ? *text : *parameters != ')';) {
        size_t literal = text ? strcspn(text, "\1\2") : 0;
        if (literal) {
            add_literal(site->recipe, text, literal);
            text += literal;
        } else if (text && *text++ == TAG_CONSTANT) {
            const struct constant *constant =
                bootstrap_argument(site->file, site->bootstrap, next_constant++, CONSTANT_STRING);
            if (!constant)
                return false;
            add_literal(site->recipe, constant->text, strlen(constant->text));
        } else if (*parameters == ')') {
            return false;
        } else {
            struct part part = {.type = *parameters, .slot = slot};
            g_array_append_val(site->recipe->parts, part);
            slot += type_slots(parameters);
            parameters = type_end(parameters);
        }
    }
    return *parameters == ')';
}

bool generate_concatenation(struct call_site *site) {
    struct class_builder *builder = site->builder;
    g_autoptr(GString) joined = g_string_new("(");
    for (const char *type = site->descriptor + 1; *type != ')'; type = type_end(type))
        g_string_append_len(joined, needs_conversion(type) ? STRING_TYPE : type,
                            needs_conversion(type) ? (gssize)strlen(STRING_TYPE) : type_end(type) - type);
    g_string_append(joined, ")" STRING_TYPE);
    site->recipe = g_new(struct recipe, 1);
    site->recipe->parts = g_array_new(false, false, sizeof(struct part));
    if (!read_recipe(site, joined->str + 1))
        return false;
    bool is_direct = g_str_equal(joined->str, site->descriptor);
    class_builder_add_method(builder, ACC_STATIC | ACC_NATIVE, is_direct ? CALL_SITE_METHOD : "join", joined->str, 0);
    if (is_direct)
        return true;
    unsigned local = 0;
    for (const char *type = site->descriptor + 1; *type != ')'; local += type_slots(type), type = type_end(type)) {
        emit_load(builder, type, local);
        if (needs_conversion(type)) {
            g_autofree char *parameters = text_conversion_parameters(type);
            g_autofree char *descriptor = g_strconcat(parameters, STRING_TYPE, NULL);
            emit_member(builder, OP_INVOKESTATIC, "java/lang/String", "valueOf", descriptor);
        }
    }
    emit_member(builder, OP_INVOKESTATIC, class_builder_name(builder), "join", joined->str);
    emit_return(builder, STRING_TYPE);
    call_site_finish(site, local + 1);
    return true;
}

// The characters of one part. Those of a string are good until the next collection.
struct run {
    const void *chars;
    size_t length;
    uint8_t coder;
};

union scratch {
    char digits[MAX_DECIMAL_LENGTH];
    uint16_t unit;
};

static struct run ascii_run(const char *text) {
    return (struct run){text, strlen(text), STRING_LATIN1};
}

static inline struct run part_run(const struct part *part, const union slot *arguments, union scratch *scratch) {
    union slot value = arguments[part->slot];
    switch (part->type) {
    case 0:
        return (struct run){part->chars, part->length, part->coder};
    case 'L':
        if (!value.object)
            return ascii_run("null");
        return (struct run){array_data(string_value(value.object)), string_length(value.object),
                            string_coder(value.object)};
    case 'Z':
        return ascii_run(value.i ? "true" : "false");
    case 'C':
        scratch->unit = value.i;
        return (struct run){&scratch->unit, 1, scratch->unit > UINT8_MAX};
    default: {
        const char *start = decimal_format(scratch->digits, part->type == 'J' ? value.l : value.i);
        return (struct run){start, scratch->digits + MAX_DECIMAL_LENGTH - start, STRING_LATIN1};
    }
    }
}

char *decimal_format(char buffer[static MAX_DECIMAL_LENGTH], int64_t value) {
    char *start = buffer + MAX_DECIMAL_LENGTH;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--start = '-';
    return start;
}

union slot concatenate(struct thread *thread, union slot *arguments) {
    const GArray *recipe = ((const struct frame *)thread->frame)->pc->site->method->holder->recipe->parts;
    const struct part *parts = (const struct part *)(const void *)recipe->data;
    union scratch scratch;
    size_t length = 0;
    uint8_t coder = STRING_LATIN1;
    for (unsigned i = 0; i < recipe->len; i++) {
        struct run run = part_run(&parts[i], arguments, &scratch);
        length += run.length;
        coder |= run.coder;
    }
    oop string = allocated(thread, string_new(thread, length, coder));
    char *next = string ? array_data(string_value(string)) : NULL;
    for (unsigned i = 0; string && i < recipe->len; i++) {
        struct run run = part_run(&parts[i], arguments, &scratch);
        if (run.coder == coder)
            memcpy(next, run.chars, run.length << coder);
        else
            for (size_t j = 0; j < run.length; j++)
                ((uint16_t *)(void *)next)[j] = ((const uint8_t *)run.chars)[j];
        next += run.length << coder;
    }
    return slot_object(string);
}
