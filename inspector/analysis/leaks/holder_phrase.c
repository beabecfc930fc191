#include "analysis/leaks/holder_phrase.h"

#include "model/threads.h"

void node_append_label(Graph *graph, Node node, GString *out) {
    Oop object = graph_oop(graph, node);
    if (!klass_extends(graph->vm, object.klass, THREAD_CLASS)) {
        size_t start = out->len;
        oop_append_summary(graph->vm, &object, out);
        for (char *nul; (nul = memchr(out->str + start, '\0', out->len - start));) // a line would end there
            *nul = '?';
        return;
    }
    g_autofree char *name = thread_object_name(graph->vm, &object);
    g_string_append_printf(out, "%s \"%s\"", object.klass->name, name);
}

// Appends `lead` and the thread's name, if the path runs through a thread or starts in one.
static void thread_append(Graph *graph, const RootPath *path, const char *lead, GString *out) {
    g_autofree char *name = root_path_thread_name(graph, path, WHOLE_PATH);
    if (name)
        g_string_append_printf(out, "%s \"%s\"", lead, name);
}

// Appends "Shop.CUSTOMERS" for the first static on the path, or the last. False if it has none.
static bool static_append(Graph *graph, const RootPath *path, bool last, GString *out) {
    const Field *found = NULL;
    for (guint i = 1; i < path->hops->len && (last || !found); i++) {
        Edge edge = root_path_hop(path, i)->edge;
        Oop holder = graph_oop(graph, edge.from);
        const Field *field = edge.slot < SLOT_KEPT ? field_at_offset(graph->vm, &holder, edge.slot) : NULL;
        found = field && field_is_static(field) ? field : found;
    }
    if (found)
        g_string_append_printf(out, "the static field %s.%s", found->holder->name, found->name);
    return found != NULL;
}

static void thread_local_append(Graph *graph, const Suspect *suspect, GString *out) {
    if (suspect->key_is_stale) {
        g_string_append(out, "the stale entry of a ThreadLocal that is gone,");
    } else if (!suspect->key_path) {
        g_string_append(out, "the ThreadLocals");
    } else {
        g_string_append(out, "the ThreadLocal in ");
        if (!static_append(graph, suspect->key_path, true, out))
            node_append_label(graph,
                              root_path_hop(suspect->key_path, MAX(suspect->key_path->hops->len, 2) - 2)->edge.to, out);
        g_string_append_c(out, ',');
    }
    thread_append(graph, suspect->path, suspect->point->count > 1 ? " in threads such as" : " in thread", out);
}

void suspect_append_holder(Graph *graph, const Suspect *suspect, GString *out) {
    const RootPath *path = suspect->path;
    int chunk = root_path_find_class(graph, path, WHOLE_PATH, STACK_CHUNK_CLASS);
    if (root_path_find_class(graph, path, WHOLE_PATH, THREAD_LOCAL_MAP_CLASS) >= 0) {
        thread_local_append(graph, suspect, out);
    } else if (chunk >= 0) {
        g_autoptr(GString) place = g_string_new(NULL);
        if (chunk + 1U < path->hops->len)
            edge_append_name(graph, &root_path_hop(path, chunk + 1)->edge, place);
        else
            g_string_assign(place, "(stack)");
        g_string_append_printf(out, "the %.*s", (int)MAX(place->len, 2) - 2, place->str + 1);
        thread_append(graph, path, " of the parked virtual thread", out);
    } else if (static_append(graph, path, suspect->kind != HELD_AS_CLASS_LOADER, out)) {
        return;
    } else if (path->root->kind == ROOT_JNI_GLOBAL) {
        g_string_append(out, suspect->point->count > 1 ? "JNI global references" : "a JNI global reference");
    } else if (path->root->kind == ROOT_THREAD) {
        thread_append(graph, path, "a field of thread", out);
    } else if (path->root->kind == ROOT_FRAME && !path->root->conservative) {
        root_append_holder(graph->vm, path->root, g_string_append(out, "a frame of thread "));
    } else {
        root_append_description(graph->vm, path->root, g_string_append(out, "a "));
    }
}
