// Calls and returns. A virtual call caches the first receiver's class and the entry that it selected.
#include "interp/handlers.h"
#include "interp/internal.h"

// Takes every case that the handlers below do not: a poll, a full stack, a method that has yet to be prepared.
SLOW_PATH void call_slowly(HANDLER_PARAMETERS) {
    const struct site *site = pc->site;
    union slot *arguments = slots + pc->b;
    frame_stop(pc, frame, thread);
    if (site->dispatch != DISPATCH_STATIC && !arguments->object)
        return throw_null_pointer(UNHELD_ARGUMENTS);
    safepoint_poll(thread);
    struct java_method *method = select_method(thread, site->callee, site->dispatch, arguments->object);
    if (method && method_prepare(thread, method))
        frame_push(thread, method, arguments);
}

ALWAYS_INLINE void enter(HANDLER_PARAMETERS, const struct insn *entry, unsigned folded) {
    union slot *arguments = slots + pc->b;
    if (safepoint_pending(thread) || !stack_has_room(arguments, frame, STACK_RESERVE))
        return call_slowly(UNHELD_ARGUMENTS);
    if (folded > 0)
        arguments[0] = slots[pc->c];
    if (folded > 1)
        arguments[1] = slots[pc->d];
    if (folded > 2)
        arguments[2] = slots[pc->e];
    frame->pc = pc;
    frame[-1].slots = arguments;
    dispatch(entry, arguments, frame - 1, thread, no_result());
}

ALWAYS_INLINE void enter_selected(HANDLER_PARAMETERS, const struct method *method, unsigned folded) {
    const struct java_method *selected = method->interp;
    const struct insn *entry = __atomic_load_n(&selected->entry, __ATOMIC_ACQUIRE);
    if (G_UNLIKELY(!entry))
        return call_slowly(UNHELD_ARGUMENTS);
    enter(HANDLER_ARGUMENTS, entry, folded);
}

ALWAYS_INLINE void call_through_itable(HANDLER_PARAMETERS, unsigned folded) {
    const struct method *method = klass_itable_method(object_klass(slots[pc->c].object), pc->site->callee->method);
    if (G_UNLIKELY(!method))
        return call_slowly(UNHELD_ARGUMENTS);
    enter_selected(HANDLER_ARGUMENTS, method, folded);
}

// `on_miss` is NULL if the vtable has the answer.
ALWAYS_INLINE void call_cached(HANDLER_PARAMETERS, unsigned folded, handler *on_miss) {
    oop receiver = slots[pc->c].object;
    if (G_UNLIKELY(!receiver))
        return call_slowly(UNHELD_ARGUMENTS);
    if (G_LIKELY(receiver->narrow_klass == pc->cached_klass))
        return enter(HANDLER_ARGUMENTS, pc->entry, folded);
    if (on_miss)
        return on_miss(HANDLER_ARGUMENTS);
    enter_selected(HANDLER_ARGUMENTS, object_klass(receiver)->vtable[pc->index], folded);
}

static void op_call_static_0(HANDLER_PARAMETERS) {
    enter(HANDLER_ARGUMENTS, pc->entry, 0);
}

#define CALL_HANDLERS(folded)                                              \
    static void op_call_static_##folded(HANDLER_PARAMETERS) {              \
        enter(HANDLER_ARGUMENTS, pc->entry, folded);                       \
    }                                                                      \
    static void op_call_direct_##folded(HANDLER_PARAMETERS) {              \
        if (G_UNLIKELY(!slots[pc->c].object))                              \
            return call_slowly(UNHELD_ARGUMENTS);                          \
        enter(HANDLER_ARGUMENTS, pc->entry, folded);                       \
    }                                                                      \
    static OUT_OF_LINE void op_call_virtual_##folded(HANDLER_PARAMETERS) { \
        call_cached(HANDLER_ARGUMENTS, folded, NULL);                      \
    }                                                                      \
    static OUT_OF_LINE void search_itable_##folded(HANDLER_PARAMETERS) {   \
        call_through_itable(HANDLER_ARGUMENTS, folded);                    \
    }                                                                      \
    static void op_call_interface_##folded(HANDLER_PARAMETERS) {           \
        call_cached(HANDLER_ARGUMENTS, folded, search_itable_##folded);    \
    }

CALL_HANDLERS(1)
CALL_HANDLERS(2)
CALL_HANDLERS(3)

handler *call_handler(enum dispatch dispatch, unsigned argument_slots) {
    static handler *const handlers[][FOLDED_ARGUMENTS + 1] = {
        [DISPATCH_STATIC] = {op_call_static_0, op_call_static_1, op_call_static_2, op_call_static_3},
        [DISPATCH_DIRECT] = {NULL, op_call_direct_1, op_call_direct_2, op_call_direct_3},
        [DISPATCH_VTABLE] = {NULL, op_call_virtual_1, op_call_virtual_2, op_call_virtual_3},
        [DISPATCH_ITABLE] = {NULL, op_call_interface_1, op_call_interface_2, op_call_interface_3},
    };
    return handlers[dispatch][MIN(argument_slots, FOLDED_ARGUMENTS)];
}

ALWAYS_INLINE void call_getter(HANDLER_PARAMETERS, bool compact, enum basic_type type) {
    oop receiver = slots[pc->c].object;
    if (G_UNLIKELY(!receiver || receiver->narrow_klass != pc->cached_klass))
        return (pc->site->dispatch == DISPATCH_VTABLE ? op_call_virtual_1 : op_call_interface_1)(HANDLER_ARGUMENTS);
    dispatch_result(HANDLER_ARGUMENTS, value_load(object_field(receiver, pc->d), type, compact));
}

LAYOUT_HANDLERS(op_call_int_getter, call_getter, T_INT)
LAYOUT_HANDLERS(op_call_long_getter, call_getter, T_LONG)
LAYOUT_HANDLERS(op_call_reference_getter, call_getter, T_OBJECT)

handler *cached_getter_handler(enum basic_type type) {
    if (type == T_INT || type == T_FLOAT)
        return FOR_LAYOUT(op_call_int_getter);
    if (type == T_LONG || type == T_DOUBLE)
        return FOR_LAYOUT(op_call_long_getter);
    return type == T_OBJECT ? FOR_LAYOUT(op_call_reference_getter) : NULL;
}

ALWAYS_INLINE void return_value(HANDLER_PARAMETERS, union slot value) {
    dispatch_result(frame[1].pc, frame[1].slots, frame + 1, thread, last, value);
}

void op_return(HANDLER_PARAMETERS) {
    dispatch_next(frame[1].pc, frame[1].slots, frame + 1, thread, last);
}

ALWAYS_INLINE void return_operand(HANDLER_PARAMETERS, enum held held) {
    return_value(HANDLER_ARGUMENTS, OPERAND_B(T_LONG));
}

HANDLER_SET(op_return_value, return_operand)

handler *const *return_handlers(void) {
    return op_return_value;
}

void op_return_constant(HANDLER_PARAMETERS) {
    return_value(HANDLER_ARGUMENTS, pc->constant);
}

// The whole code of a native method. A call with no result has a dead slot for one.
void op_native(HANDLER_PARAMETERS) {
    frame->pc = pc;
    thread->frame = frame;
    union slot result = pc->site->method->native(thread, slots);
    if (G_LIKELY(!exception_is_pending(thread)))
        dispatch_result(frame[1].pc, frame[1].slots, frame + 1, thread, last_result_of(result), result);
}

// Begins a method whose frame is not small. If the stack would overflow, the caller throws.
void op_check_stack(HANDLER_PARAMETERS) {
    if (!stack_has_room(slots + pc->site->method->frame_slots, frame, STACK_RESERVE)) {
        thread->frame = frame + 1;
        return throw_stack_overflow(thread);
    }
    dispatch_next(HANDLER_ARGUMENTS);
}
