// Seeded random graphs are built in the heap and in a model, and compared as the collectors run. The heap is small
// enough for survivors to overflow, promotion to fail and memory to run out.
#include "support.h"

enum { ROOTS = 512, MAX_EDGES = 300, NONE = 0 };

enum shape { SHAPE_NODE, SHAPE_ARRAY, SHAPE_BYTES };

struct vertex {
    enum shape shape;
    uint32_t length, *edges;
    int32_t hash;
    uintptr_t seen_at; // during a comparison
};

static struct {
    GRand *random;
    GArray *vertices;
    uint32_t roots[ROOTS], locked;
    oopvm_handle root_array, locked_handle;
    size_t out_of_memory;
} model;

static uint32_t pick(uint32_t limit) {
    return g_rand_int_range(model.random, 0, limit);
}

static struct vertex *vertex_at(uint32_t id) {
    return &g_array_index(model.vertices, struct vertex, id);
}

static uint32_t edge_count(const struct vertex *vertex) {
    return vertex->shape == SHAPE_BYTES ? 0 : vertex->length;
}

static oopvm_handle get_edge(oopvm_handle object, const struct vertex *vertex, uint32_t edge) {
    return vertex->shape == SHAPE_NODE ? get(self, object, edge ? node_right : node_left).object
                                       : get_element(object, edge);
}

static void set_edge(oopvm_handle object, struct vertex *vertex, uint32_t edge, uint32_t root) {
    vertex->edges[edge] = model.roots[root];
    if (vertex->shape == SHAPE_NODE)
        set_object(object, edge ? node_right : node_left, get_element(model.root_array, root));
    else
        set_element(object, edge, get_element(model.root_array, root));
}

static void set_root(uint32_t root, uint32_t id, oopvm_handle object) {
    model.roots[root] = id;
    set_element(model.root_array, root, object);
}

static void add_vertex(void) {
    uint32_t id = model.vertices->len, kind = pick(10), root = pick(ROOTS);
    struct vertex vertex = {.shape = kind < 6 ? SHAPE_NODE : kind < 8 ? SHAPE_ARRAY : SHAPE_BYTES, .length = 2};
    oopvm_handle object;
    if (vertex.shape == SHAPE_NODE) {
        if ((object = oopvm_new(self, node_class)))
            oopvm_set(object, node_id, (oopvm_value){.integer = id});
    } else if (vertex.shape == SHAPE_ARRAY) {
        vertex.length = pick(pick(20) ? 8 : MAX_EDGES);
        object = oopvm_new_array(self, oopvm_class_of(model.root_array), vertex.length);
    } else {
        vertex.length = pick(pick(8) ? 200 : 60000);
        if ((object = oopvm_new_array(self, oopvm_find_class(self, "[B"), vertex.length)))
            memset(array_data(resolve(object)), (uint8_t)id, vertex.length);
    }
    if (!object) {
        REQUIRE(g_str_equal(oopvm_error(), "OutOfMemoryError: Java heap space"));
        model.out_of_memory++;
        for (size_t i = 0; i < ROOTS; i++)
            if (pick(16))
                set_root(i, NONE, NULL);
        return;
    }
    vertex.edges = g_new0(uint32_t, edge_count(&vertex));
    for (uint32_t edge = 0; edge < edge_count(&vertex); edge++)
        if (pick(4))
            set_edge(object, &vertex, edge, edge ? pick(ROOTS) : root);
    g_array_append_val(model.vertices, vertex);
    set_root(root, id, object);
}

static void mutate(void) {
    uint32_t root = pick(ROOTS), id = model.roots[root], action = pick(100);
    struct vertex *vertex = vertex_at(id);
    oopvm_handle object = get_element(model.root_array, root);
    if (action < 55 || !id) {
        add_vertex();
    } else if (action < 80 && edge_count(vertex)) {
        set_edge(object, vertex, pick(edge_count(vertex)), pick(ROOTS));
    } else if (action < 92 && edge_count(vertex)) {
        uint32_t edge = pick(edge_count(vertex));
        set_root(pick(ROOTS), vertex->edges[edge], get_edge(object, vertex, edge));
    } else if (action < 98) {
        int32_t hash = oopvm_hash(self, object);
        REQUIRE(!vertex->hash || vertex->hash == hash);
        vertex->hash = hash;
    } else {
        REQUIRE(!model.locked_handle || oopvm_unlock(self, model.locked_handle));
        oopvm_delete_global(model.locked_handle);
        REQUIRE(oopvm_lock(self, model.locked_handle = oopvm_new_global(object)));
    }
}

struct pair {
    uint32_t id;
    oop object;
};

static void compare_vertex(struct pair pair, GArray *pending) {
    struct vertex *vertex = vertex_at(pair.id);
    REQUIRE(!pair.id == !pair.object);
    REQUIRE(!vertex->seen_at || vertex->seen_at == (uintptr_t)pair.object);
    if (!pair.id || vertex->seen_at)
        return;
    vertex->seen_at = (uintptr_t)pair.object;
    size_t scope = oopvm_open_scope(self);
    oopvm_handle object = api_local(thread_of(self), pair.object);
    REQUIRE(vertex->shape == SHAPE_NODE ? get(self, object, node_id).integer == pair.id
                                        : oopvm_length(object) == vertex->length);
    uint64_t mark = mark_of(object);
    REQUIRE(mark_hash(mark_is_displaced(mark) ? *(uint64_t *)mark_pointer(mark) : mark) == (uint32_t)vertex->hash);
    if (vertex->shape == SHAPE_BYTES && vertex->length) {
        const uint8_t *bytes = array_data(pair.object);
        REQUIRE(*bytes == (uint8_t)pair.id && memcmp(bytes, bytes + 1, vertex->length - 1) == 0);
    }
    for (uint32_t edge = 0; edge < edge_count(vertex); edge++)
        g_array_append_vals(pending, &(struct pair){vertex->edges[edge], resolve(get_edge(object, vertex, edge))}, 1);
    oopvm_close_scope(self, scope, NULL);
}

static void compare(void) {
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct pair));
    for (size_t i = 0; i < model.vertices->len; i++)
        vertex_at(i)->seen_at = 0;
    for (size_t i = 0; i < ROOTS; i++)
        g_array_append_vals(pending, &(struct pair){model.roots[i], resolve(get_element(model.root_array, i))}, 1);
    for (size_t i = 0; i < pending->len; i++)
        compare_vertex(g_array_index(pending, struct pair, i), pending);
}

static void exercise(uint32_t seed, size_t steps) {
    model.random = g_rand_new_with_seed(seed);
    model.vertices = g_array_new(false, true, sizeof(struct vertex));
    g_array_set_size(model.vertices, 1);
    model.root_array = new_array("[Ljava/lang/Object;", ROOTS);
    for (size_t step = 1; step <= steps; step++) {
        size_t scope = oopvm_open_scope(self);
        mutate();
        if (step % (steps / 20) == 0)
            compare();
        oopvm_close_scope(self, scope, NULL);
    }
    for (size_t i = 0; i < model.vertices->len; i++)
        g_free(vertex_at(i)->edges);
    g_array_unref(model.vertices);
    g_rand_free(model.random);
}

static const char *const collectors[] = {"-XX:-UseMarkSweep", "-XX:+UseMarkSweep"};
static const char *const variants[] = {
    "-Xmn1m -XX:MaxTenuringThreshold=3",
    "-Xms2m -XX:+UseBiasedLocking -XX:PretenureSizeThreshold=50k -XX:SurvivorRatio=1", "-Xmn3m -XX:-UseTLAB"};

START_TEST(graph_survives_pressure) {
    start("-Xmx4m -XX:+VerifyAfterGC %s %s %s", pointer_mode(_i), collectors[_i / POINTER_MODES % 2],
          variants[_i / POINTER_MODES / 2]);
    exercise(_i, 40000);
    ck_assert_uint_gt(oopvm_heap_usage().young_collections, 0);
    ck_assert_uint_gt(oopvm_heap_usage().full_collections, 0);
    ck_assert_uint_gt(model.out_of_memory, 0);
}
END_TEST

START_TEST(graph_survives_a_collection_at_every_allocation) {
    start("-Xmx4m -XX:+StressGC -XX:+VerifyAfterGC %s %s", pointer_mode(_i), collectors[_i / POINTER_MODES]);
    exercise(100 + _i, 1000);
    ck_assert_uint_gt(oopvm_heap_usage().young_collections, 500);
}
END_TEST

Suite *graphs_suite(void) {
    Suite *suite = suite_create("graphs");
    TCase *tests = add_case(suite);
    tcase_add_loop_test(tests, graph_survives_pressure, 0, POINTER_MODES * 2 * G_N_ELEMENTS(variants));
    tcase_add_loop_test(tests, graph_survives_a_collection_at_every_allocation, 0, POINTER_MODES * 2);
    return suite;
}
