// glibc keeps a thread's struct pthread (nptl/descr.h) at the end of its stack. Its `stackblock` and
// `stackblock_size` lie side by side somewhere after `list`.
#include "target/native/pthreads.h"

enum { PTHREAD_ALIGNMENT = 64, PTHREAD_WORDS = 256, MAX_THREADS = 1 << 20 };

static Address pthread_find(Target *target, Address stack_end) {
    uint64_t words[PAGE_BYTES / WORD_BYTES];
    Address page = stack_end - sizeof words;
    if (!target_read(target, page, words, sizeof words))
        return 0;
    for (size_t at = 0; at < sizeof words; at += PTHREAD_ALIGNMENT)
        if (target->arch->is_pthread(words + at / WORD_BYTES, page + at))
            return page + at;
    return 0;
}

static void stack_add(const Target *target, const uint64_t *words, Address pthread, GArray *stacks) {
    for (size_t i = target->arch->pthread_list_offset / WORD_BYTES; i + 1 < PTHREAD_WORDS; i++) {
        Span stack = {words[i], words[i] + words[i + 1]};
        if (stack.start && stack.start % target->page_bytes == 0 && stack.start < pthread &&
            stack.end == align_up(pthread, target->page_bytes)) {
            g_array_append_val(stacks, stack);
            return;
        }
    }
}

// The list is a ring, whose head is no thread. A thread that ends meanwhile leads into the ring of cached stacks.
void pthread_stacks_list(Target *target, Address known_end, GArray *stacks) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint64_t list = target->arch->pthread_list_offset;
    Address pthread = pthread_find(target, known_end);
    while (pthread && g_hash_table_size(seen) < MAX_THREADS && g_hash_table_add(seen, GSIZE_TO_POINTER(pthread))) {
        uint64_t words[PTHREAD_WORDS];
        Address next;
        if (target_read(target, pthread, words, sizeof words) && target->arch->is_pthread(words, pthread))
            stack_add(target, words, pthread, stacks);
        pthread = target_read(target, pthread + list, &next, sizeof next) && next ? next - list : 0;
    }
}
