#include "commands/command.h"

#include "base/text.h"
#include "commands/clhsdb.h"

extern const CommandGroup process_commands, object_commands, metadata_commands, thread_commands, root_commands,
    memory_commands, graph_commands, watch_commands, control_commands, file_commands;

const CommandGroup *const command_groups[] = {&process_commands,
                                              &object_commands,
                                              &metadata_commands,
                                              &thread_commands,
                                              &root_commands,
                                              &memory_commands,
                                              &graph_commands,
                                              &watch_commands,
                                              &control_commands,
                                              &file_commands,
                                              NULL};

static const Command *own_command_find(const char *name) {
    for (const CommandGroup *const *group = command_groups; *group; group++)
        for (const Command *const *command = (*group)->commands; *command; command++)
            if (g_str_equal((*command)->name, name))
                return *command;
    return NULL;
}

const Command *command_find(const char *name) {
    g_autofree char *meant = clhsdb_command_name(name);
    return own_command_find(meant ?: name);
}

char *command_hint(const char *name) {
    Suggestion suggestion = {.typed = name};
    for (const CommandGroup *const *group = command_groups; *group; group++)
        for (const Command *const *command = (*group)->commands; *command; command++)
            suggestion_consider(&suggestion, (*command)->name, (*command)->name);
    for (const ClhsdbAlias *alias = clhsdb_aliases; alias->name; alias++)
        suggestion_consider(&suggestion, alias->name, alias->name);
    return suggestion_hint(&suggestion);
}
