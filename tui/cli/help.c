#include "cli/help.h"

#include "commands/clhsdb.h"
#include "commands/request.h"

enum { HELP_COLUMN = 26 };

static void entry_append(GString *out, const char *term, const char *help) {
    if (strlen(term) + 4 > HELP_COLUMN)
        g_string_append_printf(out, "  %s\n%*s%s\n", term, HELP_COLUMN, "", help);
    else
        g_string_append_printf(out, "  %-*s%s\n", HELP_COLUMN - 2, term, help);
}

static void options_append(GString *out, const char *title, const Option *options) {
    if (options)
        g_string_append_printf(out, "\n%s:\n", title);
    for (const Option *option = options; option && option->name; option++) {
        g_autoptr(GString) term = g_string_new(NULL);
        g_autofree char *choices =
            option->choices ? g_strjoinv(option->kind == OPTION_CHOICE ? "|" : ",", (char **)option->choices) : NULL;
        if (option->letter)
            g_string_append_printf(term, "-%c, ", option->letter);
        g_string_append_printf(term, "--%s", option->name);
        if (option->kind != OPTION_FLAG)
            g_string_append_printf(term, " %s", choices ?: option->placeholder);
        entry_append(out, term->str, option->help);
    }
}

static void aliases_append(GString *out, const Command *command) {
    const char *title = "\nAs in clhsdb:\n";
    for (const ClhsdbAlias *alias = clhsdb_aliases; alias->name; alias++) {
        if (command_find(alias->name) != command)
            continue;
        g_autofree char *term = g_strconcat(alias->name, " ", alias->form, NULL);
        entry_append(g_string_append(out, title), term, alias->meaning);
        title = "";
    }
}

void help_append_commands(GString *out) {
    for (const CommandGroup *group = command_groups; group->title; group++) {
        g_string_append_printf(out, "\n%s:\n", group->title);
        for (const Command *const *command = group->commands; *command; command++) {
            g_autofree char *term = g_strjoin(" ", (*command)->name, (*command)->arguments, NULL);
            entry_append(out, term, (*command)->summary);
        }
    }
    g_string_append(out, "\nclhsdb's commands work too: universe, jhisto, jstack, findpc and the rest.\n");
    options_append(out, "Options of every command", common_options);
}

void help_append_command(GString *out, const Command *command, bool with_target) {
    const char *target = command->needs == NEEDS_NOTHING || !with_target ? ""
                         : command->option_for_target                    ? " [TARGET]"
                                                                         : " TARGET";
    g_string_append_printf(out, "Usage: %s%s%s%s%s [OPTION...]\n\n%s.\n", with_target ? "oopscope " : "", command->name,
                           target, command->arguments ? " " : "", command->arguments ?: "", command->summary);
    if (command->details)
        g_string_append_printf(out, "\n%s\n", command->details);
    options_append(out, "Options", command->options);
    options_append(out, "Options of every command", common_options);
    aliases_append(out, command);
    g_string_append_printf(out, "\nExample:\n  oopscope %s\n", command->example);
}
