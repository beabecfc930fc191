#include "screen/child.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { KEPT_BYTES = 512 * 1024, GRACE_US = 2 * G_USEC_PER_SEC, POLL_US = 2000 };

struct Child {
    pid_t pid;
    int input[2]; // we keep the read end too, so that writing never raises SIGPIPE
    int output[2], shutdown[2];
    GThread *listener;
    GMutex lock; // for the rest
    GString *text;
    uint64_t stamp;
};

// Under Yama only an ancestor may read a process, and our stopper is the child's sibling.
static void child_prepare(void *parent) {
    setsid();
    prctl(PR_SET_PTRACER, GPOINTER_TO_SIZE(parent));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool output_take(Child *child) {
    char bytes[16 * 1024];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&child->lock);
    ssize_t count = read(child->output[0], bytes, sizeof bytes);
    for (ssize_t i = 0; i < count; i++)
        g_string_append_c(child->text, bytes[i] ?: '?');
    if (child->text->len > 2UL * KEPT_BYTES)
        g_string_erase(child->text, 0, KEPT_BYTES);
    child->stamp += count > 0;
    return count > 0;
}

static void *listener_main(void *data) {
    Child *child = data;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    struct pollfd watched[] = {{.fd = child->output[0], .events = POLLIN},
                               {.fd = child->shutdown[0], .events = POLLIN}};
    while (poll(watched, G_N_ELEMENTS(watched), -1) > 0 && !watched[1].revents)
        output_take(child);
    return NULL;
}

Child *child_start(char **command, bool capture, GError **error) {
    g_autoptr(Child) child = g_new(Child, 1);
    *child = (Child){.input = {-1, -1}, .output = {-1, -1}, .shutdown = {-1, -1}, .text = g_string_new(NULL)};
    g_mutex_init(&child->lock);
    if (!g_unix_open_pipe(child->input, FD_CLOEXEC, error) || !g_unix_open_pipe(child->output, FD_CLOEXEC, error) ||
        !g_unix_open_pipe(child->shutdown, FD_CLOEXEC, error) ||
        !g_unix_set_fd_nonblocking(child->input[1], TRUE, error) ||
        !g_unix_set_fd_nonblocking(child->output[0], TRUE, error))
        return NULL;
    int output = capture ? child->output[1] : STDERR_FILENO;
    g_autoptr(GError) failure = NULL;
    if (!g_spawn_async_with_fds(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, child_prepare,
                                GSIZE_TO_POINTER(getpid()), &child->pid, child->input[0], output, output, &failure)) {
        const char *cause = strrchr(failure->message, '(');
        g_set_error(error, OOPSCOPE_ERROR, ERROR_FAILED, "cannot start %s %s", command[0], cause ?: failure->message);
        child->pid = 0;
        return NULL;
    }
    child->listener = capture ? g_thread_new("listener", listener_main, child) : NULL;
    return g_steal_pointer(&child);
}

// The child is reaped only here, so that until then its pid cannot pass to another process.
static void child_end(Child *child) {
    kill(-child->pid, SIGTERM);
    g_autofree char *ending = NULL;
    for (int64_t until = g_get_monotonic_time() + GRACE_US;
         !(ending = child_ending(child)) && g_get_monotonic_time() < until;)
        g_usleep(POLL_US);
    kill(-child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
}

void child_free(Child *child) {
    if (child->pid)
        child_end(child);
    close(child->shutdown[1]);
    g_clear_pointer(&child->listener, g_thread_join);
    const int descriptors[] = {child->input[0], child->input[1], child->output[0], child->output[1],
                               child->shutdown[0]};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
        close(descriptors[i]);
    g_string_free(child->text, TRUE);
    g_mutex_clear(&child->lock);
    g_free(child);
}

pid_t child_pid(const Child *child) {
    return child->pid;
}

char *child_ending(const Child *child) {
    siginfo_t event = {0};
    if (waitid(P_PID, child->pid, &event, WEXITED | WNOHANG | WNOWAIT) != 0 || event.si_pid == 0)
        return NULL;
    return g_strdup_printf(event.si_code == CLD_EXITED ? "ended with status %d" : "was ended by signal %d",
                           event.si_status);
}

uint64_t child_output_stamp(Child *child) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&child->lock);
    return child->stamp;
}

char **child_lines(Child *child) {
    output_take(child);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&child->lock);
    g_autofree char *text = g_strndup(child->text->str, child->text->len - g_str_has_suffix(child->text->str, "\n"));
    return g_strsplit(g_strdelimit(text, "\t", ' '), "\n", 0);
}

bool child_send_line(Child *child, const char *line) {
    g_autofree char *text = g_strconcat(line, "\n", NULL);
    return write(child->input[1], text, strlen(text)) == (ssize_t)strlen(text);
}
