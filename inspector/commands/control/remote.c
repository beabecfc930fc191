#include "commands/control/remote.h"

const struct oopvm_segment *remote_header(Call *call, GError **error) {
    const struct oopvm_segment *header = segment_header(call->inspector->target);
    if (!header)
        g_set_error(error, OOPSCOPE_ERROR, ERROR_UNSUPPORTED, "%s needs a live oopvm, and %s is not one",
                    call->request->command->name, call->inspector->target->name);
    return header;
}

bool remote_ask(Call *call, struct oopvm_request request, struct oopvm_reply *reply, GError **error) {
    OopvmSocket *connection = segment_control(call->inspector->target, error);
    return connection &&
           oopvm_socket_ask(connection, request, (OopvmPatience){.progress = &call->inspector->progress}, reply, error);
}

const char *name_of(uint32_t number, const char *const *names) {
    return number < g_strv_length((char **)names) ? names[number] : "unknown";
}

const char *gc_kind_name(uint32_t kind) {
    return NAME_OF(kind, "young", "full");
}

const char *gc_phase_name(uint32_t phase) {
    return NAME_OF(phase, "none", "begin", "roots", "cards", "copy", "mark", "weak", "sweep", "forward", "adjust",
                   "end");
}

const char *stop_reason_name(uint32_t reason) {
    return NAME_OF(reason, "none", "pause", "suspend", "suspend at exit", "breakpoint", "step", "gc");
}
