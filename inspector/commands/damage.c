#include "commands/damage.h"

#include "target/files/core.h"

#include <math.h>

static bool is_mid_collection(const Inspector *inspector) {
    return inspector->vm && inspector->vm->instant.stamp.in_pause;
}

// NULL for a target that is whole.
static char *damage_describe(const Inspector *inspector, const CoreFacts *facts) {
    const char *name = inspector->target->name;
    if (facts->coverage < 1)
        return g_strdup_printf("%s is truncated: it holds %.1f%% of what was to be written%s", name,
                               floor(facts->coverage * 1000) / 10,
                               facts->lost_notes ? ", without the threads' registers and the names of files" : "");
    return is_mid_collection(inspector)
               ? g_strdup_printf("%s was taken in the middle of a collection, so objects may be missing or there twice",
                                 name)
               : NULL;
}

// A command that has measured its own coverage knows best.
static void damage_state(Result *result, const char *damage, double coverage) {
    result->partial = true;
    if (!json_object_get(result->facts, "coverage"))
        result_fact(result, "coverage", cell_decimal(result, floor(coverage * 10000) / 10000, 4));
    result_fact(result, "damage", cell_text(result, damage));
    result_footing(result, "%s.", damage);
}

void damage_note(Call *call) {
    const CoreFacts *facts = core_facts(call->inspector->target);
    g_autofree char *damage = facts ? damage_describe(call->inspector, facts) : NULL;
    const char *complaint = core_take_complaint(call->inspector->target);
    if (damage)
        damage_state(call->result, damage, facts->coverage);
    if (complaint) {
        result_fact(call->result, "missing_file", cell_text(call->result, complaint));
        result_footing(call->result, "%s.", complaint);
    }
}

bool damage_excuses(Call *call, GError **failure) {
    Inspector *inspector = call->inspector;
    const CoreFacts *facts = core_facts(inspector->target);
    const char *complaint = core_take_complaint(inspector->target);
    bool unreadable = error_is(*failure, ERROR_TORN) || (!inspector->vm && !error_is(*failure, ERROR_USAGE));
    if (!facts || !unreadable || (*failure)->domain != OOPSCOPE_ERROR)
        return false;
    if (complaint) {
        g_clear_error(failure);
        return fail(failure, ERROR_FAILED, "%s", complaint);
    }
    g_autofree char *damage = damage_describe(inspector, facts);
    if (!damage || call->request->command->writes_file)
        return false;
    g_clear_pointer(&call->result, result_free);
    call->result = result_new(call->request->command->name, call->request->command->columns);
    damage_state(call->result, damage, 0);
    result_footing(call->result, "Nothing can be shown, since %s.",
                   inspector->vm ? (*failure)->message : "the JVM's own data is in the part that is lost");
    g_clear_error(failure);
    return true;
}
