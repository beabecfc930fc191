#include "base/background.h"
#include "control/clients.h"
#include "threads/safepoint.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

pthread_mutex_t control_lock = PTHREAD_MUTEX_INITIALIZER;

static struct client clients[MAX_CLIENTS];
static int listener = -1, wakeup = -1;
static pthread_t server;
static bool is_serving;

static void send_reply(struct client *client, struct oopvm_reply reply) {
    client->open_requests--;
    reply.stop = pause_state();
    // A client that leaves its replies unread is dropped rather than waited for.
    if (!client->gone && send(client->socket, &reply, sizeof reply, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        shutdown(client->socket, SHUT_RDWR);
}

void control_reply(struct client *client, uint32_t tag, uint64_t value) {
    send_reply(client, (struct oopvm_reply){.tag = tag, .value = value});
}

void control_refuse(struct client *client, uint32_t tag, enum oopvm_reply_status status, const char *message) {
    struct oopvm_reply reply = {.status = status, .tag = tag};
    g_strlcpy(reply.message, message, sizeof reply.message);
    send_reply(client, reply);
}

void control_wake(void) {
    eventfd_write(wakeup, 1);
}

static bool is_admitted(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

// False if the process is out of descriptors.
static bool accept_client(void) {
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0)
        return errno != EMFILE && errno != ENFILE;
    struct client *client = clients;
    while (client < clients + MAX_CLIENTS && client->in_use)
        client++;
    if (client < clients + MAX_CLIENTS && is_admitted(connection))
        *client = (struct client){.in_use = true, .socket = connection};
    else
        close(connection);
    return true;
}

static void drop_client(struct client *client) {
    client->gone = true;
    close(client->socket);
    debug_release(client);
    // The worker may stay paused inside a collection while any number of inspectors connect and leave.
    if (client->open_requests || client->has_state)
        jobs_add(client, NULL);
    else
        client->in_use = false;
}

static void read_request(struct client *client) {
    struct oopvm_request request = {0};
    ssize_t size = recv(client->socket, &request, sizeof request, MSG_TRUNC | MSG_PEEK);
    if (size < 0 && errno == EAGAIN)
        return;
    if (size <= 0) {
        drop_client(client);
        return;
    }
    client->is_put_off = debug_would_move(&request) && debug_has_reader_besides(client);
    if (client->is_put_off)
        return;
    recv(client->socket, &request, sizeof request, 0);
    if (++client->open_requests > MAX_OPEN_REQUESTS)
        control_refuse(client, request.tag, OOPVM_REPLY_ERROR, "too many requests are waiting for a reply");
    else if (size != sizeof request || !memchr(request.class_name, 0, sizeof request.class_name) ||
             !memchr(request.method_name, 0, sizeof request.method_name))
        control_refuse(client, request.tag, OOPVM_REPLY_ERROR, "the request is malformed");
    else
        debug_handle(client, &request);
}

static bool is_connected(const struct client *client) {
    return client->in_use && !client->gone;
}

// Drops the clients that have held a pause for too long. Returns the milliseconds until the next has, or -1.
static int enforce_deadlines(void) {
    uint64_t now = vm_uptime_ns(), soonest = UINT64_MAX;
    for (struct client *client = clients; client < clients + MAX_CLIENTS; client++) {
        if (!is_connected(client) || !client->deadline_ns)
            continue;
        if (client->deadline_ns <= now)
            drop_client(client);
        else
            soonest = MIN(soonest, client->deadline_ns - now);
    }
    return soonest == UINT64_MAX ? -1 : (int)MIN(soonest / NANOS_PER_MILLI + 1, (uint64_t)INT_MAX);
}

static void *serve(G_GNUC_UNUSED void *unused) {
    enum { WAKEUP, LISTENER, FIRST_CLIENT, ACCEPT_RETRY_MS = 100 };
    bool can_accept = true;
    pthread_mutex_lock(&control_lock);
    while (is_serving) {
        int timeout = enforce_deadlines();
        if (!can_accept && (timeout < 0 || timeout > ACCEPT_RETRY_MS))
            timeout = ACCEPT_RETRY_MS;
        struct pollfd watched[FIRST_CLIENT + MAX_CLIENTS] = {{wakeup, POLLIN, 0},
                                                             {can_accept ? listener : -1, POLLIN, 0}};
        size_t count = FIRST_CLIENT;
        for (size_t i = 0; i < MAX_CLIENTS; i++) {
            const struct client *client = &clients[i];
            bool is_heard = is_connected(client) && !(client->is_put_off && debug_has_reader_besides(client));
            watched[FIRST_CLIENT + i] = (struct pollfd){is_heard ? client->socket : -1, POLLIN, 0};
            count = is_heard ? FIRST_CLIENT + i + 1 : count;
        }
        pthread_mutex_unlock(&control_lock);
        poll(watched, count, timeout);
        pthread_mutex_lock(&control_lock);

        if (watched[WAKEUP].revents)
            eventfd_read(wakeup, &(eventfd_t){0});
        for (size_t i = FIRST_CLIENT; i < count; i++) {
            debug_answer_waits();
            if (watched[i].revents)
                read_request(&clients[i - FIRST_CLIENT]);
        }
        debug_answer_waits();
        can_accept = !watched[LISTENER].revents || accept_client();
    }
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        if (is_connected(&clients[i]))
            drop_client(&clients[i]);
    pthread_mutex_unlock(&control_lock);
    return NULL;
}

// The name is random, so that nobody can take it first.
static bool open_socket(void) {
    uint64_t token = 0;
    if (getrandom(&token, sizeof token, 0) < 0)
        return false;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = g_snprintf(segment->socket_name, sizeof segment->socket_name, "oopvm-%d-%016lx", segment->pid, token);
    memcpy(address.sun_path + 1, segment->socket_name, length);
    listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return listener >= 0 &&
           bind(listener, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0 &&
           listen(listener, MAX_CLIENTS) == 0 && (wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0;
}

bool control_start(GError **error) {
    int failure = open_socket() ? jobs_start() : errno;
    is_serving = !failure;
    if (is_serving && (failure = background_spawn(&server, serve)))
        is_serving = false;
    return !failure || vm_fail(error, VM_ERROR_FAILED, "Could not open the control socket: %s", g_strerror(failure));
}

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void control_stop(void) {
    pthread_mutex_lock(&control_lock);
    bool was_serving = is_serving;
    is_serving = false;
    pthread_mutex_unlock(&control_lock);
    if (was_serving) {
        control_wake();
        pthread_join(server, NULL);
    }
    jobs_stop();
    close_descriptor(&listener);
    close_descriptor(&wakeup);
}
