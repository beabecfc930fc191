#include "cli/execute.h"
#include "cli/help.h"

#include <stdio.h>

static Status help_main(char **words) {
    const Command *command = words[0] ? command_find(words[0]) : NULL;
    g_autoptr(GString) help = g_string_new(NULL);
    if (command) {
        help_append_command(help, command, true);
    } else {
        g_string_append(help, "Usage: oopscope COMMAND TARGET [ARG...] [OPTION...]\n\n"
                              "Shows what is inside a running JVM's heap. TARGET is a pid, or a part of the\n"
                              "main class or jar of one process.\n");
        help_append_commands(help);
    }
    fputs(help->str, stdout);
    return STATUS_DONE;
}

static Status command_main(char **words) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Request) request = request_parse(words, true, &error);
    Status status = request ? request_execute(NULL, request, &error) : STATUS_USAGE;
    return error ? error_report(error) : status;
}

int main(int argc, char **argv) {
    static const char *const help_words[] = {"help", "--help", "-h", NULL};
    if (argc < 2 || g_strv_contains(help_words, argv[1]))
        return help_main(argv + MIN(argc, 2));
    if (g_str_equal(argv[1], "--version"))
        return puts("oopscope " OOPSCOPE_VERSION) < 0;
    return command_main(argv + 1);
}
