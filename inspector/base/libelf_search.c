// The static library of elfutils 0.192, as Debian 13 has it, lacks these four functions that it calls. Each is given a
// structure that starts with the root of a tsearch tree. Its lock is not needed, since no two threads share an Elf.
// Where libelf has its own, those are used.
#include <search.h>
#include <stdlib.h>

__attribute__((weak)) void eu_search_tree_init(void **root);
__attribute__((weak)) void eu_search_tree_fini(void **root, void (*node_free)(void *));
__attribute__((weak)) void *eu_tsearch(const void *key, void **root, comparison_fn_t compare);
__attribute__((weak)) void *eu_tdelete(const void *key, void **root, comparison_fn_t compare);

void eu_search_tree_init(void **root) {
    *root = NULL;
}

void eu_search_tree_fini(void **root, void (*node_free)(void *)) {
    tdestroy(*root, node_free);
}

void *eu_tsearch(const void *key, void **root, comparison_fn_t compare) {
    return tsearch(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, comparison_fn_t compare) {
    return tdelete(key, root, compare);
}
