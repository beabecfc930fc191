// A process that is killed while its threads are being stopped.
#include "suite.h"
#include "target/process.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 100, ROUNDS = 60, LIMIT_MS = 100 };

static void *rest(void *unused G_GNUC_UNUSED) {
    for (;;)
        pause();
    return NULL;
}

static pid_t child_start(void) {
    int ready[2];
    char byte = 0;
    ck_assert_int_eq(pipe(ready), 0);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        for (int i = 1; i < THREADS; i++)
            pthread_create(&(pthread_t){0}, NULL, rest, NULL);
        if (write(ready[1], &byte, 1) == 1)
            rest(NULL);
    }
    ck_assert_int_eq(read(ready[0], &byte, 1), 1);
    close(ready[0]);
    close(ready[1]);
    return child;
}

// The first thread is the first to be stopped, so the others are on their way when it stands.
static void *kill_once_stopping(void *data) {
    pid_t child = GPOINTER_TO_INT(data);
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", child);
    for (bool stands = false; !stands;) {
        g_autofree char *stat = NULL;
        stands = !g_file_get_contents(path, &stat, NULL, NULL) || strstr(stat, ") t ");
    }
    kill(child, SIGKILL);
    return NULL;
}

START_TEST(a_stop_gives_the_registers_of_every_thread_or_fails) {
    for (int round = 0; round < ROUNDS; round++) {
        pid_t child = child_start();
        g_autoptr(Target) target = process_open(child, NULL);
        pthread_t killer;
        pthread_create(&killer, NULL, kill_once_stopping, GINT_TO_POINTER(child));
        bool stopped = target_stop(target, &(Stop){.limit_ms = LIMIT_MS}, NULL);
        unsigned with_registers = 0;
        for (guint i = 0; i < target->threads->len; i++)
            with_registers += g_array_index(target->threads, NativeThread, i).available;
        ck_assert_uint_eq(with_registers, stopped ? THREADS : 0);
        kill(child, SIGKILL);
        if (stopped)
            target_resume(target);
        waitpid(child, NULL, 0);
        pthread_join(killer, NULL);
    }
}
END_TEST

Suite *suite_make(void) {
    return suite_of("killed", (const TTest *[]){a_stop_gives_the_registers_of_every_thread_or_fails, NULL});
}
