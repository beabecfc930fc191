#include "target/refusal.h"

#include "target/procfs.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRANT_CAPABILITY "run oopscope with sudo, or in a container add CAP_SYS_PTRACE (--cap-add=SYS_PTRACE)"

static char *cause_and_remedy(const AccessFacts *facts) {
    if (facts->ptrace_scope >= 3)
        return g_strdup("Yama's kernel.yama.ptrace_scope is 3, which forbids it to everyone; only a reboot lowers it");
    if (!facts->we_have_cap_sys_ptrace) {
        if (facts->our_uid != facts->its_uid && facts->our_uid != 0)
            return g_strdup_printf("it runs as uid %u and you are uid %u; run oopscope as that user (sudo -u '#%u') or "
                                   "as root",
                                   facts->its_uid, facts->our_uid, facts->its_uid);
        if (facts->our_uid != facts->its_uid || facts->our_gid != facts->its_gid)
            return g_strdup_printf("it runs as uid %u, gid %u and oopscope lacks CAP_SYS_PTRACE; run oopscope with "
                                   "those ids, or in a container add CAP_SYS_PTRACE (--cap-add=SYS_PTRACE)",
                                   facts->its_uid, facts->its_gid);
        if (facts->it_has_more_capabilities || !facts->it_is_dumpable)
            return g_strdup("it is privileged or not dumpable, and oopscope lacks CAP_SYS_PTRACE; " GRANT_CAPABILITY);
        if (facts->ptrace_scope == 2)
            return g_strdup("Yama's kernel.yama.ptrace_scope is 2, which asks for CAP_SYS_PTRACE; " GRANT_CAPABILITY);
        if (facts->ptrace_scope == 1 && !facts->tracer)
            return g_strdup("Yama's kernel.yama.ptrace_scope is 1, which allows only a program's ancestors; start it "
                            "with `oopscope run -- java ...`, use sudo, or `sysctl kernel.yama.ptrace_scope=0`");
    }
    if (facts->tracer)
        return g_strdup_printf("process %d is already tracing it; detach that debugger first", facts->tracer);
    return g_strdup("a seccomp filter or a security module forbids ptrace and process_vm_readv; allow them, in a "
                    "container by adding CAP_SYS_PTRACE (--cap-add=SYS_PTRACE)");
}

char *refusal_describe(const AccessFacts *facts) {
    g_autofree char *explanation = cause_and_remedy(facts);
    return g_strdup_printf("access to process %d is refused: %s", facts->pid, explanation);
}

static uint64_t status_number(pid_t pid, const char *key, int base) {
    g_autofree char *value = procfs_status(pid, key);
    return value ? strtoull(value, NULL, base) : 0;
}

bool refusal_explain(pid_t pid, GError **error) {
    AccessFacts facts = {
        .pid = pid,
        .our_uid = getuid(),
        .our_gid = getgid(),
        .its_uid = status_number(pid, "Uid", 10),
        .its_gid = status_number(pid, "Gid", 10),
        .we_have_cap_sys_ptrace = status_number(getpid(), "CapEff", 16) >> CAP_SYS_PTRACE & 1,
        .it_has_more_capabilities = status_number(pid, "CapPrm", 16) & ~status_number(getpid(), "CapPrm", 16),
        .tracer = (pid_t)status_number(pid, "TracerPid", 10),
    };
    // The kernel gives root the /proc files of a process that is not dumpable.
    g_autofree char *memory = g_strdup_printf("/proc/%d/mem", pid);
    struct stat file;
    facts.it_is_dumpable = stat(memory, &file) != 0 || file.st_uid == facts.its_uid;

    g_autofree char *scope = NULL;
    if (g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL))
        facts.ptrace_scope = (int)strtol(scope, NULL, 10);

    g_autofree char *message = refusal_describe(&facts);
    return fail(error, ERROR_DENIED, "%s", message);
}
