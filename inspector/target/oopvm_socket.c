#include "target/oopvm_socket.h"

#include "target/procfs.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct OopvmSocket {
    int descriptor;
    pid_t pid;
    uint32_t last_tag;
};

OopvmSocket *oopvm_socket_connect(pid_t pid, const struct oopvm_segment *header, GError **error) {
    g_autoptr(OopvmSocket) connection = g_new(OopvmSocket, 1);
    *connection = (OopvmSocket){socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), pid, 0};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strnlen(header->socket_name, sizeof header->socket_name);
    memcpy(address.sun_path + 1, header->socket_name, length);
    if (connect(connection->descriptor, (struct sockaddr *)&address,
                offsetof(struct sockaddr_un, sun_path) + 1 + length) != 0)
        return fail_null(
            error, ERROR_FAILED,
            "cannot reach the control socket of process %d, which has exited or is in another network namespace: %s",
            pid, g_strerror(errno));
    // The name comes from the target, which must not be able to point us at any socket but its own.
    struct ucred peer = {0};
    if (getsockopt(connection->descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        peer.pid != pid) {
        return fail_null(error, ERROR_FAILED, "the control socket that process %d names is not its own", pid);
    }
    return g_steal_pointer(&connection);
}

void oopvm_socket_close(OopvmSocket *connection) {
    if (connection->descriptor >= 0)
        close(connection->descriptor);
    g_free(connection);
}

bool oopvm_socket_is_open(const OopvmSocket *connection) {
    struct pollfd watched = {connection->descriptor, POLLRDHUP, 0};
    return poll(&watched, 1, 0) <= 0;
}

// As after Ctrl-Z, or a read of the terminal from the background. A tracer's stop is brief, and so waited for.
static bool check_not_suspended(const OopvmSocket *connection, GError **error) {
    g_autofree char *state = procfs_status(connection->pid, "State");
    return !state || state[0] != 'T' ||
           fail(error, ERROR_FAILED,
                "process %d is stopped by a signal and cannot answer; let it continue with fg, bg or kill -CONT",
                connection->pid);
}

// Replies to requests that were given up on are passed over.
static bool reply_await(OopvmSocket *connection, OopvmPatience patience, struct oopvm_reply *reply, GError **error) {
    enum { POLL_MS = 20 };
    int64_t deadline = patience.limit_ms ? g_get_monotonic_time() + patience.limit_ms * 1000LL : INT64_MAX;
    for (;;) {
        ssize_t size = recv(connection->descriptor, reply, sizeof *reply, 0);
        if (size == sizeof *reply && reply->tag == connection->last_tag)
            return true;
        if (g_get_monotonic_time() > deadline)
            return fail(error, ERROR_FAILED, "process %d did not answer within %u ms", connection->pid,
                        patience.limit_ms);
        if (size == 0 || (size < 0 && errno != EAGAIN))
            return fail(error, ERROR_GONE, "process %d has exited, or refuses our user", connection->pid);
        if (patience.progress && !progress_check(patience.progress, error))
            return false;
        if (poll(&(struct pollfd){connection->descriptor, POLLIN, 0}, 1, POLL_MS) == 0 &&
            !check_not_suspended(connection, error))
            return false;
    }
}

bool oopvm_socket_ask(OopvmSocket *connection, struct oopvm_request request, OopvmPatience patience,
                      struct oopvm_reply *reply, GError **error) {
    struct oopvm_reply answer;
    if (!check_not_suspended(connection, error))
        return false;
    request.tag = ++connection->last_tag;
    if (send(connection->descriptor, &request, sizeof request, MSG_NOSIGNAL) < 0)
        return errno == EAGAIN ? fail(error, ERROR_FAILED, "process %d is not reading its requests", connection->pid)
                               : fail(error, ERROR_GONE, "process %d has exited, or refuses our user", connection->pid);
    if (!reply_await(connection, patience, &answer, error))
        return false;
    if (reply)
        *reply = answer;
    return answer.status == OOPVM_REPLY_OK ||
           fail(error, answer.status == OOPVM_REPLY_STALE ? ERROR_TORN : ERROR_FAILED, "%.*s",
                (int)sizeof answer.message, answer.message);
}
