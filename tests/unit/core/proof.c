// Which reads a young collection tears, on a VM whose collections the test makes happen.
#include "model/proof.h"
#include "model/heap_layout.h"
#include "suite.h"

#include <string.h>
#include <unistd.h>

enum { HEAP = 16 * PAGE_BYTES, HEAP_END = 32 * PAGE_BYTES, METADATA = PAGE_BYTES };

static GcStamp stamp;

static size_t zeros_read(Target *target G_GNUC_UNUSED, const Slice *slices, size_t count G_GNUC_UNUSED) {
    memset(slices->into, 0, slices->size);
    return slices->size;
}

static bool fake_open(Vm *vm G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    return true;
}

static void fake_close(Vm *vm G_GNUC_UNUSED) {
}

static bool fake_stamp(Vm *vm G_GNUC_UNUSED, GcStamp *now) {
    *now = stamp;
    return true;
}

static Span fake_reserved(Vm *vm G_GNUC_UNUSED) {
    return (Span){HEAP, HEAP_END};
}

typedef struct {
    const char *steps;
    unsigned attempts;
} Script;

// Reads: m of metadata, h of the heap, r of a reference outside it. Collections, in the first attempt only: y young,
// f full. p proves; ( and ) enclose reads that are discarded.
static bool script_read(Vm *vm, void *data, GError **error G_GNUC_UNUSED) {
    Script *script = data;
    bool collects = ++script->attempts == 1;
    ProofState earlier = {0};
    for (const char *step = script->steps; *step; step++) {
        if (strchr("mhr", *step))
            read_u64(vm->reader, *step == 'h' ? HEAP : METADATA);
        if (*step == 'r')
            reader_note_reference(vm->reader);
        else if (*step == 'p')
            instant_prove(vm);
        else if (*step == '(')
            earlier = proof_state(vm);
        else if (*step == ')')
            proof_discard(vm, earlier);
        stamp.collections += collects && strchr("yf", *step);
        stamp.full_collections += collects && *step == 'f';
    }
    return true;
}

static bool is_torn(ReadMode mode, const char *steps) {
    const Backend backend = {.vm_bytes = sizeof(Vm),
                             .open = fake_open,
                             .close = fake_close,
                             .read_stamp = fake_stamp,
                             .heap = &(const HeapOps){.reserved = fake_reserved}};
    Target target = {.ops = &(const TargetOps){.read = zeros_read}, .pid = getpid(), .running = true};
    g_autoptr(Vm) vm = vm_attach(&target, &backend, &(Progress){0}, NULL);
    Script script = {steps, 0};
    ck_assert(instant_read(vm, &(InstantRead){mode, .read = script_read, .data = &script}, NULL));
    return script.attempts > 1;
}

START_TEST(what_was_read_decides_what_tears_an_attempt) {
    static const char *const standing[] = {"mym", "h", "hpy", "hpym", "(h)y", "hp(r)y"};
    static const char *const torn[] = {"mf", "hy", "yh", "ry", "hyp", "hpyh", "hphy", "hpf", "h(h)y"};
    for (size_t i = 0; i < G_N_ELEMENTS(standing); i++)
        ck_assert_msg(!is_torn(READ_RUNNING, standing[i]), "%s was read again", standing[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(torn); i++)
        ck_assert_msg(is_torn(READ_RUNNING, torn[i]), "%s stood", torn[i]);
}
END_TEST

START_TEST(an_estimate_survives_young_collections) {
    ck_assert(!is_torn(READ_ESTIMATE, "hyh"));
    ck_assert(is_torn(READ_ESTIMATE, "hfh"));
}
END_TEST

Suite *suite_make(void) {
    return suite_of("proof", (const TTest *[]){what_was_read_decides_what_tears_an_attempt,
                                               an_estimate_survives_young_collections, NULL});
}
