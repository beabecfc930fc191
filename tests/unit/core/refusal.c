// Yama cannot be switched on for a test, so its cases are checked on the facts alone.
#include "target/refusal.h"
#include "suite.h"

#include <string.h>

static void assert_says(AccessFacts facts, const char *cause, const char *remedy) {
    g_autofree char *message = refusal_describe(&facts);
    ck_assert_msg(strstr(message, cause) && strstr(message, remedy) && !strchr(message, '\n'), "%s", message);
}

START_TEST(each_cause_comes_with_its_remedy) {
    const AccessFacts own = {.pid = 7, .our_uid = 1000, .its_uid = 1000, .it_is_dumpable = true};
    AccessFacts facts = own;
    facts.ptrace_scope = 1;
    assert_says(facts, "ptrace_scope is 1", "oopscope run --");
    facts.its_uid = 33;
    assert_says(facts, "uid 33 and you are uid 1000", "sudo -u '#33'");

    facts = own;
    facts.ptrace_scope = 2;
    assert_says(facts, "ptrace_scope is 2", "CAP_SYS_PTRACE");
    facts.we_have_cap_sys_ptrace = true;
    assert_says(facts, "seccomp", "allow them");
    facts.ptrace_scope = 3;
    assert_says(facts, "ptrace_scope is 3", "reboot");

    facts = own;
    facts.our_uid = 0;
    assert_says(facts, "lacks CAP_SYS_PTRACE", "--cap-add=SYS_PTRACE");
    facts = own;
    facts.tracer = 99;
    assert_says(facts, "process 99 is already tracing", "detach");
}
END_TEST

Suite *suite_make(void) {
    return suite_of("refusal", (const TTest *[]){each_cause_comes_with_its_remedy, NULL});
}
