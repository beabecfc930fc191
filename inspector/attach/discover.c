#include "attach/discover.h"

#include "attach/open.h"
#include "backends/hotspot/hotspot.h"
#include "backends/oopvm/backend.h"
#include "model/perf.h"
#include "target/procfs.h"

#include <stdlib.h>
#include <string.h>

static void process_clear(void *item) {
    JavaProcess *process = item;
    g_free(process->main);
    g_free(process->arguments);
    g_free(process->version);
}

// Takes a command as the VM records it: the main class or jar, a space, and the arguments.
static void command_split(JavaProcess *process, const char *command) {
    size_t length = strcspn(command, " ");
    const char *jar = strstr(command, ".jar");
    if (command[0] == '/' && jar && (jar[4] == ' ' || !jar[4]))
        length = MAX(length, (size_t)(jar + 4 - command)); // a jar's path may hold spaces
    process->main = g_strndup(command, length);
    process->arguments = g_strdup(command + length + (command[length] == ' '));
}

// What follows the launcher's options.
static char *command_of_arguments(char **arguments) {
    static const char *const with_value[] = {
        "-cp",           "-classpath",  "--class-path", "-p", "--module-path", "--add-modules", "--add-opens",
        "--add-exports", "--add-reads", "--source",     NULL};
    char **word = arguments + 1;
    while (*word && (**word == '-' || **word == '@'))
        word += 1 + (word[1] && g_strv_contains(with_value, *word));
    g_autofree char *joined = g_strjoinv(" ", word);
    return g_utf8_make_valid(joined, -1);
}

// The counters' file takes no right to the memory; a VM without one is asked itself.
static char *describe_vm(Target *target, JavaProcess *process) {
    g_autoptr(PerfData) perf = perf_read_file(target, NULL);
    if (perf && (process->version = perf_text(perf, "java.property.java.version")))
        return perf_text(perf, "sun.rt.javaCommand");
    Progress progress = {0};
    g_autoptr(Vm) vm = target_attach(target, &progress, NULL);
    if (!vm)
        return NULL;
    process->version = g_strdup(vm->version);
    struct oopvm_segment header;
    if (oopvm_header_read(vm, &header))
        return read_c_string(vm->reader, header.command_line, PAGE_BYTES);
    uint64_t command = hotspot(vm)->at.java_command;
    return command == ABSENT ? NULL : read_c_string(vm->reader, read_address(vm->reader, command), PAGE_BYTES);
}

static bool describe(pid_t pid, JavaProcess *process) {
    g_auto(GStrv) arguments = procfs_arguments(pid);
    if (!arguments) // a kernel thread, or a zombie
        return false;
    g_autoptr(Target) target = target_open_pid(pid, NULL);
    if (target && target->mappings->len == 0) // they are refused to us
        g_clear_pointer(&target, target_close);
    g_autofree char *program = g_path_get_basename(arguments[0]);
    *process = (JavaProcess){pid, .vm = target ? target_vm_name(target) : NULL};
    if (!process->vm && (target || !g_str_equal(program, "java")))
        return false;
    g_autofree char *pids = procfs_status(pid, "NSpid");
    const char *innermost = pids ? strrchr(pids, '\t') : NULL;
    process->inner_pid = innermost ? (pid_t)strtol(innermost, NULL, 10) : 0;
    g_autofree char *user = procfs_status(pid, "Uid");
    process->user = user ? strtoul(user, NULL, 10) : 0;
    g_autofree char *command = target ? describe_vm(target, process) : NULL;
    if (!command || !*command) {
        g_free(command);
        command = command_of_arguments(arguments);
    }
    command_split(process, command);
    return true;
}

GArray *java_processes(void) {
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(JavaProcess));
    g_array_set_clear_func(processes, process_clear);
    g_autoptr(GArray) pids = procfs_pids();
    for (guint i = 0; i < pids->len; i++) {
        JavaProcess process;
        if (describe(g_array_index(pids, pid_t, i), &process))
            g_array_append_val(processes, process);
    }
    return processes;
}

// "Shop" names com.example.Shop and /srv/Shop.jar.
static bool names_exactly(const char *main, const char *text) {
    const char *found = g_strrstr(main, text);
    const char *after = found + strlen(text);
    return (found == main || strchr("./", found[-1])) && (!*after || g_str_equal(after, ".jar"));
}

bool java_process_match(const char *text, pid_t *pid, GError **error) {
    g_autoptr(GArray) processes = java_processes();
    g_autoptr(GString) candidates = g_string_new(NULL);
    unsigned counts[2] = {0}; // of all matches, and of exact ones
    pid_t last[2] = {0};
    ARRAY_FOREACH (const JavaProcess, process, processes) {
        if (!*text || !strstr(process->main, text))
            continue;
        g_string_append_printf(candidates, "%s%d (%s)", counts[0] ? ", " : "", process->pid, process->main);
        for (int exact = 0; exact <= names_exactly(process->main, text); exact++) {
            counts[exact]++;
            last[exact] = process->pid;
        }
    }
    if (counts[0] == 0)
        return fail(error, ERROR_FAILED,
                    "'%s' is no pid, no file, and no part of a Java process's main class or jar; "
                    "`oopscope ps` lists them",
                    text);
    if (counts[0] > 1 && counts[1] != 1)
        return fail(error, ERROR_FAILED, "'%s' matches several processes: %s; give a pid", text, candidates->str);
    *pid = last[counts[1] == 1];
    return true;
}
