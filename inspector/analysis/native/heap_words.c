#include "analysis/native/heap_words.h"

#include "model/lock.h"
#include "model/value.h"

void heap_words_clear(HeapWords *words) {
    g_clear_pointer(&words->parts, g_array_unref);
}

void word_append_text(GString *out, uint64_t word) {
    enum { SHORTEST = 4 };
    char text[sizeof word + 1] = {0};
    memcpy(text, &word, sizeof word);
    size_t length = 0;
    while (g_ascii_isprint(text[length]))
        length++;
    if (length == sizeof word || (length >= SHORTEST && word >> (8 * length) == 0))
        g_string_append_printf(out, "\"%s\"", text);
}

typedef struct {
    Address address; // of the word
    GString *role, *meaning;
    Address *target;
} Word;

static GString *item_begin(GString *list) {
    return list->len ? g_string_append(list, ", ") : list;
}

static void value_describe(Vm *vm, Address slot, BasicType type, const Word *word) {
    Value value = value_read(vm, slot, type);
    item_begin(word->meaning);
    if (type != TYPE_REFERENCE)
        value_append(word->meaning, value);
    else if (!object_append_summary(vm, value.reference, word->meaning))
        g_string_append(word->meaning, value.reference ? "(no object)" : "null");
    else if (!*word->target)
        *word->target = value.reference;
}

static void elements_describe(Vm *vm, const Oop *array, const Word *word) {
    const Klass *klass = array->klass;
    Address elements = oop_element_address(array, 0);
    uint64_t first = (MAX(word->address, elements) - elements) / klass->element_bytes;
    uint64_t end = MIN((word->address + WORD_BYTES - elements) / klass->element_bytes, array->length);
    if (end - first > 1)
        g_string_append_printf(item_begin(word->role), "[%" PRIu64 "..%" PRIu64 "]", first, end - 1);
    else
        g_string_append_printf(item_begin(word->role), "[%" PRIu64 "]", first);
    size_t length = word->meaning->len;
    if (klass->element_type == TYPE_BYTE && word->address >= elements)
        word_append_text(word->meaning, read_u64(vm->reader, word->address));
    for (uint64_t i = word->meaning->len == length ? first : end; i < end; i++)
        value_describe(vm, oop_element_address(array, i), klass->element_type, word);
}

static void part_describe(Vm *vm, const Oop *object, const ObjectPart *part, const Word *word) {
    if (part->kind == PART_MARK) {
        g_auto(Lock) lock = lock_read(vm, object->address, object->mark);
        g_autofree char *phrase = mark_phrase(&lock);
        g_string_append_printf(word->role, "%s: mark", object->klass->name);
        g_string_append(word->meaning, phrase);
    } else if (part->kind == PART_KLASS) {
        g_string_append(item_begin(word->role), "class");
        g_string_append(item_begin(word->meaning), object->klass->name);
    } else if (part->kind == PART_LENGTH) {
        g_string_append(item_begin(word->role), "length");
        g_string_append_printf(item_begin(word->meaning), "%u", object->length);
    } else if (part->kind == PART_FIELD) {
        g_string_append(item_begin(word->role), part->field->name);
        value_describe(vm, object->address + part->offset, part->field->type, word);
    } else if (part->kind == PART_ELEMENTS) {
        elements_describe(vm, object, word);
    } else if (part->kind == PART_STACK) {
        g_string_append(item_begin(word->role), "(frames)");
    }
}

bool heap_word_describe(HeapWords *words, Address address, GString *role, GString *meaning, Address *target) {
    Oop *object = &words->object;
    while (object->address && address >= object->address + object->size) {
        heap_words_clear(words);
        if (!oop_probe(words->vm, object->address + object->size, object))
            object->address = 0;
    }
    if (!object->address)
        return false;
    if (!words->parts) {
        words->parts = object_parts(words->vm, object);
        words->next_part = 0;
    }
    uint64_t offset = address - object->address;
    for (guint i = words->next_part; i < words->parts->len; i++) {
        const ObjectPart *part = &g_array_index(words->parts, ObjectPart, i);
        if (part->offset >= offset + WORD_BYTES)
            break;
        if (part->offset + part->bytes <= offset)
            words->next_part = i + 1;
        else if (part->bytes)
            part_describe(words->vm, object, part, &(Word){address, role, meaning, target});
    }
    if (role->len == 0)
        g_string_append(role, "(padding)");
    return true;
}
