// The JDK has one box for each boolean and for each small number or character, so which box a reference names reveals
// its value: a List<Character> would spell its text. All references into one such cache name the same box.
#include "export/hprof/dump.h"

// `first` is the cache's first box, or 0 before it has been met.
static void box_hide(Dump *dump, Address box, Address *first) {
    Position position = view_position(&dump->heap->view, box);
    if (position == NO_POSITION || !bit_test(dump->marks.starts.data, position) ||
        dump->plans[frozen_object_at(dump->heap, position).shape->index].form != FORM_INSTANCE)
        return;
    *first = *first ?: box;
    g_hash_table_insert(dump->stand_ins, GSIZE_TO_POINTER(box), GSIZE_TO_POINTER(*first));
    g_array_append_val(dump->loose, position);
    object_unmark(dump, position);
}

void shared_boxes_hide(Dump *dump) {
    Vm *vm = dump->vm;
    for (uint32_t i = 0; i < klass_count(vm); i++) {
        const Klass *klass = klass_by_index(vm, i);
        Address first = 0;
        Oop cache;
        if (g_str_equal(klass->name, "java.lang.Boolean")) {
            box_hide(dump, static_load(vm, klass, "FALSE"), &first);
            box_hide(dump, static_load(vm, klass, "TRUE"), &first);
        } else if (g_pattern_match_simple("java.lang.*$*Cache", klass->name) &&
                   oop_probe(vm, static_load(vm, klass, "cache"), &cache) &&
                   cache.klass->element_type == TYPE_REFERENCE) {
            for (uint32_t k = 0; k < cache.length && !reader_has_fault(vm->reader); k++)
                box_hide(dump, oop_load(vm, oop_element_address(&cache, k)), &first);
        }
    }
}
