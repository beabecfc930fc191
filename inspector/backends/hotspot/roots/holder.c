#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/method.h"
#include "backends/hotspot/roots/roots.h"
#include "backends/hotspot/thread.h"

static void method_append(Vm *vm, const Root *root, GString *out) {
    Method method;
    if (!method_probe(vm, root->method, &method)) {
        g_string_append(out, root->kind == ROOT_CODE ? "an unloaded method" : "a frame");
        return;
    }
    g_string_append_printf(out, "%s.%s", method.holder->name, method.name);
    int line = root->bci < 0 ? -1 : method_line_at(vm, &method, root->bci);
    if (line >= 0)
        g_string_append_printf(out, " line %d", line);
}

static void frame_place_append(Vm *vm, const Root *root, GString *out) {
    method_append(vm, root, out);
    if (root->name)
        g_string_append_printf(out, ", %s %s", root->slot || root->local >= 0 ? "local" : "register", root->name);
    else if (root->local >= 0)
        g_string_append_printf(out, ", local %d", root->local);
}

static void loader_append(Vm *vm, const Root *root, GString *out) {
    Oop loader;
    Address slot = root->holder + hotspot(vm)->at.loader_data.class_loader;
    Address address = oop_load_root(vm, slot, hotspot(vm)->loader_in_handle);
    bool named = (oop_is_lost(vm, address) ? oop_read : oop_probe)(vm, address, &loader);
    g_string_append_printf(out, "the data of %s", named ? loader.klass->name : "the bootstrap loader");
}

void root_append_holder(Vm *vm, const Root *root, GString *out) {
    if (root->thread) {
        g_autofree char *thread = thread_name(vm, root->thread);
        g_string_append_printf(out, "%s: ", thread);
    }
    if (root->kind == ROOT_FRAME || (root->kind == ROOT_LOCK && (root->method || !root->name))) {
        frame_place_append(vm, root, out);
    } else if (root->kind == ROOT_CODE) {
        g_string_append(out, "compiled ");
        method_append(vm, root, out);
    } else if (root->kind == ROOT_CLASS) {
        g_string_append(out, root->klass->name);
    } else if (root->kind == ROOT_LOADER_DATA) {
        loader_append(vm, root, out);
    } else {
        g_string_append(out, root->name ?: "a variable of the VM");
    }
}
