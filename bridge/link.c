#include "bridge/link.h"

#include "base/monitor.h"
#include "bridge/keys.h"
#include "config/task_id.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    POLL_MILLISECONDS = 100,
    RECONNECT_MILLISECONDS = 10,
    HEARTBEAT_MILLISECONDS = 1000,
    SILENCE_MILLISECONDS = 10000, /* without a heartbeat, after which the server counts as lost */
    EXIT_MILLISECONDS = 500,      /* for a private server to exit after its connection drops */
    CONNECT_SECONDS = 5,          /* for a server that is already running to accept a client */
    START_SECONDS = 60,           /* for a private server to import its modules and reply */
};

static bool has_private_server(const gt_link *link) {
    return link->server.started;
}

static void set_socket_option(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

static gt_status open_sockets(gt_link *link, void *zmq_context, gt_error *error) {
    link->reply_zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (!link->reply_zone) {
        return GT_NO_MEMORY(error);
    }
    zmq_msg_init(&link->reply_message);

    const int events = ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED;
    char event_address[64];
    gt_format(event_address, sizeof event_address, "inproc://events-%p", (void *)link);
    link->socket = zmq_socket(zmq_context, ZMQ_REQ);
    link->event_socket = zmq_socket(zmq_context, ZMQ_PAIR);
    if (!link->socket || !link->event_socket ||
        zmq_socket_monitor(link->socket, event_address, events) != 0 ||
        zmq_connect(link->event_socket, event_address) != 0) {
        return GT_FAIL(error, "cannot open a socket: %s; lower --workers", zmq_strerror(errno));
    }

    const int64_t max_message_bytes = GT_MAX_MESSAGE_BYTES;
    const bool is_ipv6 = strchr(link->address, '[') != NULL;
    zmq_setsockopt(link->socket, ZMQ_MAXMSGSIZE, &max_message_bytes, sizeof max_message_bytes);
    set_socket_option(link->socket, ZMQ_LINGER, 0);
    set_socket_option(link->socket, ZMQ_SNDTIMEO, 1000 * CONNECT_SECONDS);
    set_socket_option(link->socket, ZMQ_IPV6, is_ipv6);
    set_socket_option(link->socket, ZMQ_RECONNECT_IVL, RECONNECT_MILLISECONDS);
    set_socket_option(link->socket, ZMQ_HEARTBEAT_IVL, HEARTBEAT_MILLISECONDS);
    set_socket_option(link->socket, ZMQ_HEARTBEAT_TIMEOUT, SILENCE_MILLISECONDS);
    return GT_OK;
}

gt_status gt_link_connect(gt_link *link, void *zmq_context, const char *address,
                          const gt_bridge_settings *settings, gt_progress_listener listener,
                          gt_error *error) {
    link->owner = getpid();
    link->timeout = settings->timeout;
    link->listener = listener;
    gt_format(link->address, sizeof link->address, "%s", address);
    GT_TRY(open_sockets(link, zmq_context, error));
    if (!has_private_server(link)) {
        GT_TRY(gt_keys_apply(link->socket, settings, error));
    }
    const bool is_supported =
        strncmp(address, "tcp://", 6) == 0 || strncmp(address, "ipc://", 6) == 0;
    if (!is_supported || zmq_connect(link->socket, address) != 0) {
        return GT_REFUSE(error,
                         "cannot connect to \"%s\"; an address looks like tcp://127.0.0.1:5555, "
                         "or ipc:// and a path of up to 107 bytes",
                         address);
    }
    return GT_OK;
}

gt_status gt_link_start(gt_link *link, void *zmq_context, const char *const *arguments,
                        const gt_bridge_settings *settings, gt_progress_listener listener,
                        gt_error *error) {
    enum { FIXED_ARGUMENTS = 4 };
    GT_TRY(gt_folder_make_private(&link->socket_folder, error));
    const char *all_arguments[GT_MAX_CHILD_ARGUMENTS + 1] = {
        "--private", link->socket_folder.text, "--pickled",
        settings->pickled ? settings->pickled : ""};
    for (int i = 0; FIXED_ARGUMENTS + i < GT_MAX_CHILD_ARGUMENTS && arguments[i]; i++) {
        all_arguments[FIXED_ARGUMENTS + i] = arguments[i];
    }
    GT_TRY(gt_child_start(&link->server, "server", all_arguments, error));

    char address[sizeof link->address];
    gt_format(address, sizeof address, "ipc://%s/socket", link->socket_folder.text);
    return gt_link_connect(link, zmq_context, address, settings, listener, error);
}

static void remove_socket_folder(gt_link *link) {
    char *folder = link->socket_folder.text;
    if (*folder) {
        unlink(gt_path_join(folder, "socket").text);
        rmdir(folder);
        *folder = '\0';
    }
}

static bool is_inherited(const gt_link *link) {
    return link->owner != 0 && link->owner != getpid();
}

void gt_link_close(gt_link *link) {
    if (is_inherited(link)) {
        link->socket = NULL;
        link->event_socket = NULL;
        link->socket_folder.text[0] = '\0';
    }
    if (link->socket) {
        zmq_socket_monitor(link->socket, NULL, 0);
        zmq_close(link->socket);
    }
    if (link->event_socket) {
        zmq_close(link->event_socket);
    }
    if (link->reply_zone) {
        zmq_msg_close(&link->reply_message);
        msgpack_zone_free(link->reply_zone);
    }
    gt_child_stop(&link->server);
    remove_socket_folder(link);
    gt_text_free(&link->request);
}

void gt_link_end_context(void *zmq_context, pid_t owner) {
    if (!zmq_context || owner != getpid()) {
        return;
    }
    while (zmq_ctx_term(zmq_context) != 0 && errno == EINTR) {
        /* A signal interrupted the call, so it is made again. */
    }
}

const char *gt_link_allow_flag(const char *id, gt_arena *arena) {
    gt_text imports = {0};
    gt_task_id_imports(id, &imports);
    const char *flag = gt_arena_format(arena, "--allow=%s", imports.data ? imports.data : "");
    gt_text_free(&imports);
    return flag;
}

gt_status gt_link_send(gt_link *link, gt_error *error) {
    GT_TRY(gt_text_check(&link->request, error));
    if (is_inherited(link)) {
        return GT_FAIL(error, "this task or teacher was opened before a fork, and belongs to the "
                              "parent process; open it again in this one");
    }
    if (link->awaiting_reply) {
        return GT_FAIL(error, "the server left an earlier request unanswered; open the "
                              "environment again");
    }
    while (zmq_send(link->socket, link->request.data, link->request.length, 0) < 0) {
        if (errno != EINTR) {
            return GT_FAIL(error, "cannot send to %s: %s; check that its server runs",
                           link->address, zmq_strerror(errno));
        }
    }
    link->awaiting_reply = true;
    return GT_OK;
}

/* ZeroMQ would reconnect, but a server that comes back has lost its episodes. So this fails. */
static gt_status explain_disconnection(gt_link *link, gt_error *error) {
    if (has_private_server(link) && gt_child_has_ended(&link->server, EXIT_MILLISECONDS)) {
        return gt_child_explain_exit(&link->server, error);
    }
    if (!has_private_server(link) && !link->has_connected) {
        return GT_FAIL(error,
                       "the server at %s turned this client away, or is no glasstree server; check "
                       "--key and --server-key here, and --key and --clients there",
                       link->address);
    }
    return GT_FAIL(error,
                   "lost the server at %s: it died, was stopped for %d s, or is no glasstree "
                   "server; start it again",
                   link->address, SILENCE_MILLISECONDS / 1000);
}

static gt_status handle_socket_event(gt_link *link, gt_error *error) {
    /* An event has two frames. The second holds the address, and is only read to drop it. */
    uint16_t event = 0;
    char address[1];
    zmq_recv(link->event_socket, &event, sizeof event, ZMQ_DONTWAIT);
    zmq_recv(link->event_socket, address, sizeof address, ZMQ_DONTWAIT);
    switch (event) {
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
        link->has_connected = true;
        /* The connection outlives its path, and now not even kill -9 leaves the folder behind. */
        remove_socket_folder(link);
        return GT_OK;
    case ZMQ_EVENT_DISCONNECTED:
        return explain_disconnection(link, error);
    default:
        return GT_OK;
    }
}

/* Fails if there is a reason to stop waiting after that many seconds without a reply. */
static gt_status check_wait(gt_link *link, double seconds, gt_error *error) {
    if (has_private_server(link) && gt_child_has_ended(&link->server, 0)) {
        return gt_child_explain_exit(&link->server, error);
    }
    const gt_progress_listener listener = link->listener;
    if (listener.callback && seconds * 1000 >= POLL_MILLISECONDS &&
        !listener.callback(NULL, listener.user)) {
        gt_error_set(error, "interrupted");
        return GT_INTERRUPTED;
    }
    if (!has_private_server(link) && !link->has_connected && seconds >= CONNECT_SECONDS) {
        return GT_FAIL(error,
                       "no server answers at %s; start one with `glasstree serve --bind %s`, or "
                       "leave --connect out",
                       link->address, link->address);
    }
    double timeout = link->timeout;
    if (has_private_server(link) && !link->has_replied) {
        timeout = fmax(timeout, START_SECONDS);
    }
    if (seconds >= timeout) {
        return GT_FAIL(error,
                       "the server gave no answer in %g s; if the environment is only slow, raise "
                       "--timeout",
                       timeout);
    }
    return GT_OK;
}

static gt_status wait_for_message(gt_link *link, gt_error *error) {
    /* A poll that takes longer means that this process was suspended, which must not count against
     * the server. */
    const double max_poll_seconds = 2e-3 * POLL_MILLISECONDS;
    double seconds_waited = 0;
    for (;;) {
        const double poll_start = gt_seconds();
        zmq_pollitem_t items[] = {{.socket = link->socket, .events = ZMQ_POLLIN},
                                  {.socket = link->event_socket, .events = ZMQ_POLLIN}};
        if (zmq_poll(items, GT_COUNT(items), POLL_MILLISECONDS) < 0 && errno != EINTR) {
            return GT_FAIL(error, "cannot wait for the server: %s", zmq_strerror(errno));
        }
        const bool has_message = items[0].revents != 0;
        const bool has_event = items[1].revents != 0;
        if (has_message && zmq_msg_recv(&link->reply_message, link->socket, ZMQ_DONTWAIT) >= 0) {
            return GT_OK;
        }
        if (has_event) {
            GT_TRY(handle_socket_event(link, error));
        }
        seconds_waited += fmin(gt_seconds() - poll_start, max_poll_seconds);
        GT_TRY(check_wait(link, seconds_waited, error));
    }
}

/* Passes on the error in a reply. Its "kind" says whether the user's input is to blame. */
static gt_status raise_server_error(const msgpack_object *reply, gt_error *error) {
    gt_error reported;
    char kind[16] = "";
    GT_TRY(gt_reply_text(reply, "error", reported.message, sizeof reported.message, error));
    gt_reply_text(reply, "kind", kind, sizeof kind, NULL);
    gt_error_set(error, "%s", reported.message);
    return strcmp(kind, "input") == 0 ? GT_BAD_INPUT : GT_FAILED;
}

gt_status gt_link_receive(gt_link *link, gt_error *error) {
    GT_TRY(wait_for_message(link, error));
    link->has_replied = true;
    /* A reply of several frames breaks the protocol. It is parsed as an empty one, which fails, and
     * its unread frames leave the link unusable. */
    const bool has_more_frames = zmq_msg_more(&link->reply_message) != 0;
    const size_t size = has_more_frames ? 0 : zmq_msg_size(&link->reply_message);
    link->awaiting_reply = has_more_frames;
    GT_TRY(gt_reply_parse(zmq_msg_data(&link->reply_message), size, link->reply_zone, &link->reply,
                          error));
    if (gt_reply_find(&link->reply, "error")) {
        return raise_server_error(&link->reply, error);
    }
    return GT_OK;
}
