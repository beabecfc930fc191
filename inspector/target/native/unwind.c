#include "target/native/unwind.h"

#include "base/bytes.h"
#include "target/native/modules.h"

#include <libunwind.h>

// libunwind exports this for remote unwinders, and declares it in no installed header.
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
extern int search_unwind_table(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table, unw_proc_info_t *info,
                               int need_unwind_info, void *data);

enum { READS_IN_A_STEP = 1 << 20 };

struct Unwinder {
    Reader *reader;
    Modules modules;
    unw_addr_space_t space;
    // The walk in progress.
    const Registers *registers;
    Span stack;
    const uint8_t *copy;
    unsigned reads_left; // in this step: a rule for unwinding is a program, which may never end
};

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info, int need_unwind_info,
                          void *data) {
    // What every linker writes: a 4-byte count, and pairs of 4-byte offsets from the header.
    enum { VERSION = 1, UDATA4 = 0x03, DATAREL_SDATA4 = 0x3b, ENTRY_BYTES = 8 };
    struct {
        uint8_t version, pointer_encoding, count_encoding, table_encoding;
        uint32_t eh_frame, count;
    } header;
    Unwinder *unwinder = data;
    const Module *module = module_at(&unwinder->modules, pc);
    if (!module || !reader_try(unwinder->reader, module->eh_frame_header, &header, sizeof header) ||
        header.version != VERSION || header.count_encoding != UDATA4 || header.table_encoding != DATAREL_SDATA4)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = module->span.start,
        .end_ip = module->span.end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = module->eh_frame_header,
                  .table_len = (unw_word_t)header.count * ENTRY_BYTES / sizeof(unw_word_t),
                  .table_data = module->eh_frame_header + sizeof header},
    };
    return search_unwind_table(space, pc, &table, info, need_unwind_info, data);
}

static void put_unwind_info(unw_addr_space_t space G_GNUC_UNUSED, unw_proc_info_t *info G_GNUC_UNUSED,
                            void *data G_GNUC_UNUSED) {
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind fixes the type
static int get_dyn_info_list_addr(unw_addr_space_t space G_GNUC_UNUSED, unw_word_t *list G_GNUC_UNUSED,
                                  void *data G_GNUC_UNUSED) {
    return -UNW_ENOINFO;
}

static int access_mem(unw_addr_space_t space G_GNUC_UNUSED, unw_word_t address, unw_word_t *value, int write,
                      void *data) {
    Unwinder *unwinder = data;
    if (write || unwinder->reads_left == 0)
        return -UNW_EINVAL;
    unwinder->reads_left--;
    if (span_contains(unwinder->stack, address) && unwinder->stack.end - address >= WORD_BYTES) {
        *value = load_u64(unwinder->copy + (address - unwinder->stack.start));
        return 0;
    }
    return reader_try(unwinder->reader, address, value, sizeof *value) ? 0 : -UNW_EINVAL;
}

static int access_reg(unw_addr_space_t space G_GNUC_UNUSED, unw_regnum_t number, unw_word_t *value, int write,
                      void *data) {
    const Unwinder *unwinder = data;
    if (write || number < 0 || number >= host_arch->dwarf_count)
        return -UNW_EBADREG;
    *value = unwinder->registers->general[host_arch->by_dwarf_number[number]];
    return 0;
}

Unwinder *unwinder_new(Target *target, Reader *reader) {
    unw_accessors_t accessors = {.find_proc_info = find_proc_info,
                                 .put_unwind_info = put_unwind_info,
                                 .get_dyn_info_list_addr = get_dyn_info_list_addr,
                                 .access_mem = access_mem,
                                 .access_reg = access_reg};
    Unwinder *unwinder = g_new0(Unwinder, 1);
    unwinder->reader = reader;
    modules_init(&unwinder->modules, target);
    unwinder->space = unw_create_addr_space(&accessors, 0);
    unw_set_caching_policy(unwinder->space, UNW_CACHE_GLOBAL);
    return unwinder;
}

void unwinder_free(Unwinder *unwinder) {
    unw_destroy_addr_space(unwinder->space);
    modules_clear(&unwinder->modules);
    g_free(unwinder);
}

static int dwarf_number(int index) {
    return (int)((const uint8_t *)memchr(host_arch->by_dwarf_number, index, host_arch->dwarf_count) -
                 host_arch->by_dwarf_number);
}

void unwinder_walk(Unwinder *unwinder, const Registers *registers, Span stack, const uint8_t *copy, GArray *frames) {
    unwinder->reads_left = READS_IN_A_STEP;
    unwinder->registers = registers;
    unwinder->stack = stack;
    unwinder->copy = copy;
    Cursor frame = {registers->pc, registers->sp, .fp = registers->fp};
    g_array_append_val(frames, frame);
    unw_cursor_t cursor;
    if (unwinder->modules.target->arch != host_arch || unw_init_remote(&cursor, unwinder->space, unwinder) != 0)
        return;
    while (module_at(&unwinder->modules, frame.pc) && unw_step(&cursor) > 0) {
        unwinder->reads_left = READS_IN_A_STEP;
        Address callee_sp = frame.sp;
        unw_get_reg(&cursor, UNW_REG_IP, &frame.pc);
        unw_get_reg(&cursor, UNW_REG_SP, &frame.sp);
        unw_get_reg(&cursor, dwarf_number(host_arch->fp), &frame.fp);
        if (!frame.pc || frame.sp <= callee_sp || !span_contains(stack, frame.sp))
            return;
        g_array_append_val(frames, frame);
    }
}
