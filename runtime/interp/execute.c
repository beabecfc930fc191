// The loop that handlers return to, calls from C into Java, and the unwinding and walking of frames.
#include "alloc/allocate.h"
#include "classfile/descriptor.h"
#include "interp/handlers.h"
#include "interp/internal.h"
#include "threads/lock.h"

// Each nested call takes a few hundred bytes of NATIVE_STACK_SIZE. A stack overflow may use the spare ones.
enum { MAX_NESTED_CALLS = 2000, SPARE_NESTED_CALLS = 20 };

// The space that every frame leaves free above itself, for the arguments and two frame records of a call from C.
enum { CALL_MARGIN = (MAX_ARGUMENT_SLOTS + 1) * sizeof(union slot) + 4 * sizeof(struct frame) };

static void op_return_to_c(HANDLER_PARAMETERS) {
    thread->frame = frame;
}

// The code of a frame that represents a caller in C: a call, whose result goes to slot 0, and the way out.
static struct site c_site;
static const struct insn C_CODE[] = {{.site = &c_site}, {.run = op_return_to_c, .site = &c_site}};

static const struct frame *frames_end(const struct thread *thread) {
    return (const struct frame *)(const void *)thread->stack_end;
}

bool frame_push(struct thread *thread, const struct java_method *method, union slot *arguments) {
    struct frame *frame = (struct frame *)thread->frame - 1;
    size_t least = MIN(method->frame_slots, SMALL_FRAME_SLOTS) * sizeof(union slot) + CALL_MARGIN;
    if (!stack_has_room(arguments, frame, java_thread(thread)->is_overflowing ? least : STACK_RESERVE)) {
        throw_stack_overflow(thread);
        return false;
    }
    *frame = (struct frame){__atomic_load_n(&method->entry, __ATOMIC_ACQUIRE), arguments};
    thread->frame = frame;
    return true;
}

// Classes are matched by name, which is exact with one name space, and so no class has to be loaded while unwinding.
static bool catches(struct pool *pool, const struct handler_entry *entry, oop exception) {
    if (!entry->catch_type_index)
        return true;
    for (struct klass *klass = object_klass(exception); klass; klass = klass->super) {
        if (klass->name == pool_class_name(pool, entry->catch_type_index)) {
            if (!pool_class(pool, entry->catch_type_index))
                pool_set_class(pool, entry->catch_type_index, klass);
            return true;
        }
    }
    return false;
}

static bool enter_handler(struct thread *thread, struct frame *frame) {
    const struct site *site = frame->pc->site;
    struct java_method *method = site->method;
    const struct handler_entry *entry = method->info->handlers;
    for (uint32_t left = method->info->handler_count; left > 0; left--, entry++) {
        if (site->bci < entry->start_bci || site->bci >= entry->end_bci ||
            !catches(method->holder->klass->pool, entry, *thread_exception(thread)))
            continue;
        const struct code *code = method->code[site->mode];
        frame->slots[method->stack_base].object = g_steal_pointer(thread_exception(thread));
        frame_stop(&code->insns[code->starts[entry->handler_bci]], frame, thread);
        safepoint_poll(thread);
        return true;
    }
    return false;
}

// Pops frames until one catches the pending exception or represents a caller in C.
static void unwind(struct thread *thread) {
    struct frame *frame = thread->frame;
    for (; frame->pc->site->method; frame++) {
        const struct java_method *method = frame->pc->site->method;
        if (enter_handler(thread, frame))
            return;
        if (method->suspends_on_exit) {
            // A callee has overwritten the operands, so hide them beneath another frame.
            frame[-1] = (struct frame){C_CODE, frame->slots + method->stack_base};
            thread->frame = frame - 1;
            debugger_leave_frame(thread, frame);
        }
        lock_release_frame(thread, frame->slots);
    }
    thread->frame = frame;
}

static void run_until_return(struct thread *thread, const struct frame *caller) {
    for (struct frame *frame; (frame = thread->frame) != caller;) {
        if (exception_is_pending(thread))
            unwind(thread);
        else
            handler_start(__atomic_load_n(&frame->pc->run, __ATOMIC_ACQUIRE), frame->pc, frame, thread);
    }
}

// Moves the references among a method's arguments into handles, or back out of them.
static void transfer_references(struct thread *thread, const struct method_info *info, union slot *arguments,
                                const oop *handles) {
    const char *type = info->access & ACC_STATIC ? info->descriptor + 1 : NULL; // NULL stands for the receiver
    for (union slot *argument = arguments; !type || *type != ')';) {
        if ((!type || type_is_reference(type)) && handles)
            argument->object = *handles++;
        else if (!type || type_is_reference(type))
            handle_push(thread, argument->object);
        argument += type ? type_slots(type) : 1;
        type = type ? type_end(type) : info->descriptor + 1;
    }
}

// Makes `method` ready to be called. With `new_klass`, also allocates the receiver.
static bool prepare_call(struct thread *thread, struct java_method *method, union slot *arguments,
                         struct klass *new_klass) {
    oopvm_address mark = handles_mark(thread);
    transfer_references(thread, method->info, arguments, NULL);
    bool needs_class = new_klass || ((method->info->access & ACC_STATIC) && *method->info->name != '<');
    bool ready =
        (!needs_class || class_initialize(thread, &method->holder->klass->klass)) && method_prepare(thread, method);
    if (ready && new_klass) {
        oop receiver = allocated(thread, instance_new(thread, new_klass));
        *(oop *)mark = receiver;
        ready = receiver;
    }
    transfer_references(thread, method->info, arguments, (const oop *)mark);
    handles_release(thread, mark);
    return ready;
}

bool call_method(struct thread *thread, struct java_method *method, union slot *arguments, union slot *result) {
    struct java_thread *state = java_thread(thread);
    if (state->nested_calls >= MAX_NESTED_CALLS + (state->is_overflowing ? SPARE_NESTED_CALLS : 0)) {
        throw_stack_overflow(thread);
        return false;
    }
    if (!prepare_call(thread, method, arguments, NULL))
        return false;
    struct frame *caller = thread->frame;
    union slot *slots =
        caller == frames_end(thread) ? (union slot *)(void *)thread->stack_start : frame_operands_end(caller);
    for (unsigned i = 0; i < method->info->argument_slots; i++)
        slots[i] = arguments[i];
    caller[-1] = (struct frame){C_CODE, slots};
    thread->frame = caller - 1;
    state->nested_calls++;
    if (frame_push(thread, method, slots))
        run_until_return(thread, caller - 1);
    state->nested_calls--;
    thread->frame = caller;
    if (result)
        *result = slots[0];
    return !exception_is_pending(thread);
}

static struct java_method *require_method(struct thread *thread, const struct klass *klass, const char *name,
                                          const char *descriptor, bool is_static) {
    struct java_method *method = class_find_method(klass, name, descriptor);
    if (method && is_static == !!(method->info->access & ACC_STATIC) &&
        (*name != '<' || &method->holder->klass->klass == klass))
        return method;
    g_autofree char *source_name = method_source_name(klass->name->body, name, descriptor);
    throw_new(thread, "NoSuchMethodError", "'%s'", source_name);
    return NULL;
}

bool call_static(struct thread *thread, struct klass *klass, const char *name, const char *descriptor,
                 union slot *arguments, union slot *result) {
    struct java_method *method = require_method(thread, klass, name, descriptor, true);
    return method && call_method(thread, method, arguments, result);
}

bool call_virtual(struct thread *thread, const char *name, const char *descriptor, union slot *arguments,
                  union slot *result) {
    struct java_method *method = require_method(thread, object_klass(arguments->object), name, descriptor, false);
    return method && call_method(thread, method, arguments, result);
}

oop call_constructor(struct thread *thread, struct klass *klass, const char *descriptor, union slot *arguments) {
    struct java_method *method = require_method(thread, klass, "<init>", descriptor, false);
    arguments->object = NULL;
    if (!method || !prepare_call(thread, method, arguments, klass))
        return NULL;
    handle_push(thread, arguments->object);
    bool constructed = call_method(thread, method, arguments, NULL);
    oop object = handle_pop(thread);
    return constructed ? object : NULL;
}

bool stack_next(const struct thread *thread, const struct frame **frame, struct frame_position *position) {
    while (*frame < frames_end(thread)) {
        const struct site *site = (*frame)++->pc->site;
        *position = (struct frame_position){site->method, site->bci};
        if (site->method)
            return true;
    }
    return false;
}

void walk_frames(struct thread *thread, frame_visitor *visit, void *context) {
    for (const struct frame *frame = thread->frame; frame && frame < frames_end(thread); frame++) {
        const struct site *site = frame->pc->site;
        const struct java_method *method = site->method;
        if (!method)
            continue;
        // The arguments of a call belong to the callee.
        const union slot *end = frame == thread->frame ? frame_operands_end(frame) : frame[-1].slots;
        struct oopvm_frame description = {
            .method = (oopvm_address)method->method,
            .locals = (oopvm_address)frame->slots,
            .oop_map = (oopvm_address)(method->oop_maps + method->points[site->bci].oop_map),
            .operands = method->stack_base,
            .operand_count = end - (frame->slots + method->stack_base),
            .bci = site->bci,
        };
        visit(&description, context);
    }
}
