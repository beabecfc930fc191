#include "descriptor.h"
#include "modified_utf8.h"
#include "parser.h"

#include <string.h>

static bool read_entries(struct parser *parser) {
    struct class_file *file = parser->file;
    struct cursor *input = &parser->input;
    // Each text gives up its length prefix for a terminator, so all of them fit in the size of the file.
    char *next_text = file->texts = g_malloc(cursor_remaining(input));
    for (unsigned i = 1; i < file->constant_count; i++) {
        struct constant *constant = &file->constants[i];
        constant->tag = cursor_u1(input);
        switch (constant->tag) {
        case CONSTANT_UTF8: {
            struct cursor text = cursor_take(input, cursor_u2(input));
            size_t length = cursor_remaining(&text);
            if (text.overrun || !modified_utf8_is_valid(text.next, length))
                return parser_fail(parser, "Illegal UTF8 string at constant pool index %u", i);
            constant->text = memcpy(next_text, text.next, length);
            next_text[length] = '\0';
            next_text += length + 1;
            break;
        }
        case CONSTANT_INTEGER:
        case CONSTANT_FLOAT:
            constant->bits = cursor_u4(input);
            break;
        case CONSTANT_LONG:
        case CONSTANT_DOUBLE:
            constant->bits = (uint64_t)cursor_u4(input) << 32;
            constant->bits |= cursor_u4(input);
            if (++i == file->constant_count)
                return parser_fail(parser, "Invalid constant pool entry %u", i - 1);
            break;
        case CONSTANT_CLASS:
        case CONSTANT_STRING:
        case CONSTANT_METHOD_TYPE:
            constant->first = cursor_u2(input);
            break;
        case CONSTANT_METHOD_HANDLE:
            constant->first = cursor_u1(input);
            constant->second = cursor_u2(input);
            break;
        case CONSTANT_FIELDREF:
        case CONSTANT_METHODREF:
        case CONSTANT_INTERFACE_METHODREF:
        case CONSTANT_NAME_AND_TYPE:
        case CONSTANT_DYNAMIC:
        case CONSTANT_INVOKE_DYNAMIC:
            constant->first = cursor_u2(input);
            constant->second = cursor_u2(input);
            break;
        default:
            return parser_fail(parser, "Unknown constant tag %u", constant->tag);
        }
    }
    return true;
}

// Checks an entry that refers to Utf8 entries alone.
static void check_names(struct parser *parser, struct constant *constant) {
    switch (constant->tag) {
    case CONSTANT_CLASS: {
        const char *name = constant->text = parser_text(parser, constant->first, CONSTANT_UTF8);
        if (!(*name == '[' ? field_descriptor_is_valid(name) : class_name_is_valid(name, strlen(name))))
            parser_fail(parser, "Illegal class name \"%s\"", name);
        break;
    }
    case CONSTANT_STRING:
        constant->text = parser_text(parser, constant->first, CONSTANT_UTF8);
        break;
    case CONSTANT_METHOD_TYPE:
        constant->text = parser_text(parser, constant->first, CONSTANT_UTF8);
        if (!method_descriptor_is_valid(constant->text))
            parser_fail(parser, "Illegal method type \"%s\"", constant->text);
        break;
    case CONSTANT_NAME_AND_TYPE:
        parser_text(parser, constant->first, CONSTANT_UTF8);
        parser_text(parser, constant->second, CONSTANT_UTF8);
        break;
    default:
        break;
    }
}

static void check_member(struct parser *parser, unsigned index) {
    const struct constant *constant = &parser->file->constants[index];
    if (constant->tag < CONSTANT_DYNAMIC)
        parser_text(parser, constant->first, CONSTANT_CLASS);
    parser_text(parser, constant->second, CONSTANT_NAME_AND_TYPE);
    if (parser->error)
        return;
    struct member_reference member = class_file_member(parser->file, index);
    bool is_method = constant->tag != CONSTANT_FIELDREF && constant->tag != CONSTANT_DYNAMIC;
    if (!member_name_is_valid(member.name, is_method) || (is_method && g_str_equal(member.name, "<clinit>")))
        parser_fail(parser, "Illegal member name \"%s\"", member.name);
    else if (is_method ? !method_signature_is_valid(member.name, member.descriptor)
                       : !field_descriptor_is_valid(member.descriptor))
        parser_fail(parser, "Member \"%s\" has illegal signature \"%s\"", member.name, member.descriptor);
}

static bool handle_is_valid(const struct class_file *file, const struct constant *handle) {
    enum pool_tag target = class_file_tag(file, handle->second);
    if (handle->first >= REF_GET_FIELD && handle->first <= REF_PUT_STATIC)
        return target == CONSTANT_FIELDREF;
    return handle->first >= REF_INVOKE_VIRTUAL && handle->first <= REF_INVOKE_INTERFACE &&
           (target == CONSTANT_METHODREF || target == CONSTANT_INTERFACE_METHODREF);
}

bool parser_read_constants(struct parser *parser) {
    struct class_file *file = parser->file;
    file->constant_count = cursor_u2(&parser->input);
    file->constants = g_new0(struct constant, file->constant_count);
    if (!read_entries(parser))
        return false;
    for (unsigned i = 1; i < file->constant_count; i++)
        check_names(parser, &file->constants[i]);
    for (unsigned i = 1; i < file->constant_count && !parser->error; i++) {
        const struct constant *constant = &file->constants[i];
        if ((constant->tag >= CONSTANT_FIELDREF && constant->tag <= CONSTANT_INTERFACE_METHODREF) ||
            constant->tag >= CONSTANT_DYNAMIC)
            check_member(parser, i);
        else if (constant->tag == CONSTANT_METHOD_HANDLE && !handle_is_valid(file, constant))
            parser_fail(parser, "Bad method handle at constant pool index %u", i);
    }
    return !parser->error;
}

struct member_reference class_file_member(const struct class_file *file, unsigned index) {
    const struct constant *constant = &file->constants[index];
    const struct constant *name_and_type = &file->constants[constant->second];
    return (struct member_reference){
        .class_name = constant->tag < CONSTANT_DYNAMIC ? file->constants[constant->first].text : NULL,
        .name = file->constants[name_and_type->first].text,
        .descriptor = file->constants[name_and_type->second].text,
    };
}
