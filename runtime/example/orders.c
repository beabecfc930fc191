/* Keeps the latest hundred orders alive, so that they age and are promoted while `oopscope orders` watches.
 *
 *     cc orders.c $(pkg-config --cflags --libs oopvm) -o orders && ./orders [ROUNDS] */
#include <oopvm.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEPT = 100, ROUND_MS = 10, GARBAGE_BYTES = 32 * 1024 };

static void require(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "orders: %s\n", oopvm_error());
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100000;
    oopvm_thread *thread =
        oopvm_start("orders", (const char *[]){"-Xmx8m", "-Xmn640k", "-XX:MaxTenuringThreshold=4", NULL});
    require(thread);

    const struct oopvm_field_spec fields[] = {
        {"id", "J", false}, {"item", "Ljava/lang/String;", false}, {"LATEST", "[LOrder;", true}};
    oopvm_class *order_class = oopvm_define_class(thread, "Order", NULL, fields, 3);
    oopvm_field id, item, latest;
    require(order_class && oopvm_find_field(order_class, "id", &id) && oopvm_find_field(order_class, "item", &item) &&
            oopvm_find_field(order_class, "LATEST", &latest));
    oopvm_handle orders = oopvm_new_array(thread, oopvm_find_class(thread, "[LOrder;"), KEPT);
    require(orders && oopvm_set(NULL, latest, (oopvm_value){.object = orders}));

    for (long round = 0; round < rounds; round++) {
        size_t scope = oopvm_open_scope(thread);
        oopvm_handle order = oopvm_new(thread, order_class);
        oopvm_handle name = oopvm_new_string(thread, "tea");
        require(order && name && oopvm_new_array(thread, oopvm_find_class(thread, "[B"), GARBAGE_BYTES));
        oopvm_set(order, id, (oopvm_value){.integer = round});
        oopvm_set(order, item, (oopvm_value){.object = name});
        oopvm_set_element(orders, round % KEPT, (oopvm_value){.object = order});
        oopvm_close_scope(thread, scope, NULL);
        oopvm_sleep(thread, ROUND_MS);
    }
    printf("%ld orders, %lu young collections\n", rounds, (unsigned long)oopvm_heap_usage().young_collections);
    require(oopvm_verify(thread) && oopvm_shutdown(thread));
}
