#include "analysis/graph/route.h"

#include "analysis/class_match.h"
#include "analysis/object_path.h"
#include "vm/metadata/method.h"
#include "vm/thread.h"

enum { LASTING_DELAY = 8, LONGEST_RUN_SHOWN = 12 };

// A static is one step from its class's mirror. The other roots wait for that step, so that they do not always win.
SearchRoots graph_search_roots(const Graph *graph, RoutePreference preference) {
    SearchRoots roots = {.delay = preference == ROUTES_LASTING ? LASTING_DELAY : 1};
    for (int classes = 1; classes >= 0; classes--) {
        for (guint i = 0; i < graph->roots->len; i++) {
            const Root *root = &g_array_index(graph->roots, Root, i);
            Position position =
                view_position(&graph->heap->view, g_array_index(graph->heap->roots, HeapRoot, i).object);
            bool waits = preference == ROUTES_LASTING ? root_is_passing(root) : root->kind != ROOT_CLASS;
            if ((root->kind == ROOT_CLASS) == classes && !root->keeper && position != NO_POSITION)
                links_add(waits ? &roots.late : &roots.early,
                          link_of(position, root->weak ? STRENGTH_WEAK : STRENGTH_STRONG));
        }
    }
    return roots;
}

static Hop *hops_last(GArray *hops) {
    return &g_array_index(hops, Hop, hops->len - 1);
}

// Along a list, most hops are like the one before, which is quicker to check than to find.
static bool slot_leads_to(const Graph *graph, const FrozenObject *holder, HeapSlot slot, Position target) {
    const Shape *shape = holder->shape;
    uint64_t stored =
        slot != SLOT_CLASS && !shape->needs_cursor ? reference_stored(shape->map, holder->bytes + slot) : 0;
    return stored && reference_decode(graph->heap, stored) == view_address(&graph->heap->view, target);
}

// The hops are gathered backwards. Once a run of like ones is long, its hop nearest to the end stands for the middle.
Route *route_of_node(Graph *graph, const Search *search, Node node) {
    FrozenObject target = graph_object(graph, node);
    const Step *step = search_last_step(search, target.position);
    if (!step)
        return NULL;
    g_autoptr(GArray) backwards = g_array_new(FALSE, FALSE, sizeof(Hop));
    for (uint64_t run = 0; step->from != FROM_ROOT;) {
        step = &search->steps[step->from];
        FrozenObject holder = frozen_object_at(graph->heap, step_position(step));
        Node from = numbering_rank(&graph->numbering, holder.position);
        const Edge *last = run && holder.shape == target.shape ? &hops_last(backwards)->edge : NULL;
        Edge edge = last && slot_leads_to(graph, &holder, last->slot, target.position)
                        ? (Edge){from, node, last->slot, STRENGTH_STRONG}
                        : graph_edge_between(graph, from, node);
        run = last && edge.slot == last->slot ? run + 1 : 1;
        target = holder;
        node = from;
        if (run <= LONGEST_RUN_SHOWN + 1)
            g_array_set_size(backwards, backwards->len + 1 - (run > LONGEST_RUN_SHOWN ? LONGEST_RUN_SHOWN - 1 : 0));
        *hops_last(backwards) = (Hop){edge, 0};
        if (run > LONGEST_RUN_SHOWN)
            hops_last(backwards)[-1].skipped = run - 2;
    }
    Route *route = g_new(Route, 1);
    *route = (Route){graph_root(graph, node), g_array_new(FALSE, FALSE, sizeof(Hop))};
    Edge first = {NO_NODE, node, .strength = route->root->weak ? STRENGTH_WEAK : STRENGTH_STRONG};
    g_array_append_vals(route->hops, &(Hop){first, 0}, 1);
    for (guint i = backwards->len; i-- > 0;)
        g_array_append_val(route->hops, g_array_index(backwards, Hop, i));
    return route;
}

void search_add_node(Search *search, const Graph *graph, Node target, bool skirts) {
    search_add_target(search, numbering_position(&graph->numbering, target), skirts);
}

bool graph_search(const Graph *graph, RoutePreference preference, Search *search, GError **error) {
    g_auto(SearchRoots) roots = graph_search_roots(graph, preference);
    return search_run(search, &graph->source, &roots, error);
}

bool route_search(Graph *graph, RoutePreference preference, Node target, Route **route, GError **error) {
    g_auto(Search) search = {0};
    search_add_node(&search, graph, target, false);
    if (!graph_search(graph, preference, &search, error))
        return false;
    *route = route_of_node(graph, &search, target);
    return true;
}

void route_free(Route *route) {
    g_array_unref(route->hops);
    g_free(route);
}

char *route_signature(Graph *graph, const Route *route) {
    const Root *root = route->root;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d %" PRIx64 " %d %s", root->kind, root->method, root->local,
                    root->klass ? root->klass->name : "");
    const Klass *before = NULL;
    for (guint i = 0; i < route->hops->len; i++) {
        const Edge *edge = &route_hop(route, i)->edge;
        const Klass *klass = graph_object(graph, edge->to).shape->klass;
        if (before && before != klass && before->kind != KLASS_ARRAY)
            edge_append_name(graph, edge, g_string_append_c(text, '.'));
        if (before != klass)
            g_string_append_printf(text, " %s", klass->name);
        before = klass;
    }
    return g_string_free(text, FALSE);
}

void root_append_description(Vm *vm, const Root *root, GString *out) {
    g_string_append_printf(out, "%s%s root", root->conservative ? "conservative " : "", root_kind_names[root->kind]);
    if (root->kind == ROOT_CLASS || root->kind == ROOT_JNI_GLOBAL || root->kind == ROOT_JNI_WEAK)
        return;
    g_string_append(out, " (");
    root_append_holder(vm, root, out);
    g_string_append_c(out, ')');
}

// False for what is no element or field, and for a field that another of its name hides.
static bool hop_spell(Graph *graph, const Hop *hop, GString *out) {
    Vm *vm = graph->vm;
    Oop holder = graph_oop(graph, hop->edge.from);
    if (hop->skipped || hop->edge.slot == SLOT_CLASS || hop->edge.slot >= SLOT_KEPT)
        return false;
    if (holder.klass->kind != KLASS_ARRAY) {
        const Field *field = field_at_offset(vm, &holder, hop->edge.slot);
        if (!field || strpbrk(field->name, ".[#:") ||
            field != field_find(vm, field_is_static(field) ? field->holder : holder.klass, field->name))
            return false;
        g_string_append_c(out, '.');
    }
    reference_append_name(vm, &holder, hop->edge.slot, out);
    return true;
}

// Takes `start`, and gives it back if it leads to the node.
static char *start_verify(Graph *graph, char *start, Node node) {
    Oop found;
    bool leads_there =
        start && object_resolve(graph->vm, start, &found, NULL) && found.address == graph_address(graph, node);
    reader_check(graph->vm->reader, NULL);
    if (!leads_there)
        g_clear_pointer(&start, g_free);
    return start;
}

static char *start_at_class(Graph *graph, Node node, bool is_end) {
    Oop mirror = graph_oop(graph, node);
    const Klass *klass = mirror.klass->kind == KLASS_MIRROR ? mirror_klass(graph->vm, &mirror) : NULL;
    return klass ? start_verify(graph, g_strconcat(klass->name, is_end ? ".class" : NULL, NULL), node) : NULL;
}

static char *start_at_local(Graph *graph, const Root *root, Node node) {
    Method method;
    if (root->kind != ROOT_FRAME || root->local < 0 || !method_probe(graph->vm, root->method, &method))
        return NULL;
    g_autofree char *thread = thread_name(graph->vm, root->thread);
    g_autofree char *local = root->name ? g_strdup(root->name) : g_strdup_printf("%d", root->local);
    return start_verify(graph, g_strjoin(":", thread, method.name, local, NULL), node);
}

// A chunk's edge is called "(local NAME in CLASS.METHOD)", and its thread is on the way to it.
static char *start_at_parked_local(Graph *graph, const Route *route, guint index) {
    g_autoptr(GString) name = g_string_new(NULL);
    edge_append_name(graph, &route_hop(route, index)->edge, name);
    g_auto(GStrv) words = g_strsplit_set(name->str, " ()", -1);
    if (!g_str_has_prefix(name->str, "(local ") || g_strv_length(words) != 6)
        return NULL;
    for (guint i = index; i-- > 0;) {
        Oop holder = graph_oop(graph, route_hop(route, i)->edge.to);
        if (!klass_extends(graph->vm, holder.klass, "java.lang.Thread"))
            continue;
        g_autofree char *thread = thread_object_name(graph->vm, &holder);
        return start_verify(graph, g_strjoin(":", thread, strrchr(words[4], '.') + 1, words[2], NULL),
                            route_hop(route, index)->edge.to);
    }
    return NULL;
}

typedef struct {
    const Graph *graph;
    const bool *wanted; // by Klass.index
    atomic_uint_fast64_t count;
} Counting;

static void instances_count(void *data, unsigned worker G_GNUC_UNUSED, Node first, Node end) {
    Counting *counting = data;
    uint64_t count = 0;
    NodeCursor cursor = nodes_from(&counting->graph->numbering, first);
    for (Node node = first; node < end; node++)
        count += counting->wanted[frozen_object_at(counting->graph->heap, nodes_next(&cursor)).shape->index];
    counting->count += count;
}

// Instances are numbered as a walk finds them, so the graph must have come from one.
static char *start_at_instance(Graph *graph, Node node) {
    const Klass *klass = graph_object(graph, node).shape->klass;
    g_autoptr(GPtrArray) klasses = classes_match(graph->vm, klass->name, NULL);
    if (!frozen_heap_is_walkable(graph->heap) || graph->damage || !klasses || !g_ptr_array_find(klasses, klass, NULL))
        return NULL;
    g_autofree bool *wanted = g_new0(bool, graph_type_limit(graph));
    for (guint i = 0; i < klasses->len; i++)
        wanted[((const Klass *)klasses->pdata[i])->index] = true;
    Counting counting = {graph, wanted, 0};
    if (!runs_share(node, graph->vm->progress, instances_count, &counting, NULL))
        return NULL;
    return g_strdup_printf("%s#%" PRIu64, klass->name, (uint64_t)counting.count);
}

// Only the end of a route can be spelled, from after its last hop that has no name. There a static or a local makes
// a path that outlasts a collection; the number of an instance is the last resort.
char *route_object_path(Graph *graph, const Route *route) {
    g_autoptr(GString) rest = g_string_new(NULL);
    guint count = route->hops->len;
    guint first = count - 1;
    while (first > 0 && hop_spell(graph, route_hop(route, first), g_string_truncate(rest, 0)))
        first--;
    g_autofree char *start = NULL;
    guint index = first;
    while (index < count && !(start = start_at_class(graph, route_hop(route, index)->edge.to, index == count - 1)))
        index++;
    if (!start) {
        Node node = route_hop(route, index = first)->edge.to;
        start = first ? start_at_parked_local(graph, route, first) : start_at_local(graph, route->root, node);
        start = start ?: start_at_instance(graph, node);
    }
    if (!start)
        return NULL;
    g_string_truncate(rest, 0);
    while (++index < count)
        hop_spell(graph, route_hop(route, index), rest);
    return g_strconcat(start, rest->str, NULL);
}
