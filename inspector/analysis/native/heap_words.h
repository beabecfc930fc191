// The words of the heap, as parts of the objects that they belong to.
#pragma once

#include "analysis/object_layout.h"

// Steps through the objects from a known one, as words are requested in ascending order. Only `vm` and `object` are set
// at the start.
typedef struct {
    Vm *vm;
    Oop object; // its address is 0 once the objects have ended
    GArray *parts;
    guint next_part;
} HeapWords;

void heap_words_clear(HeapWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeapWords, heap_words_clear)

// Appends the names of the parts that lie in the word, and their values. `target` gets the first object that they
// refer to. False if the word is in no known object.
bool heap_word_describe(HeapWords *words, Address address, GString *role, GString *meaning, Address *target);

// Appends the word's bytes in quotes, if they are text, perhaps with NULs after it.
void word_append_text(GString *out, uint64_t word);
