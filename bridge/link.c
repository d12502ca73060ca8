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
    SILENCE_MILLISECONDS = 10000,
    CONNECT_SECONDS = 5,
    START_SECONDS = 60,
};

static void set_option(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

static gt_status open_sockets(gt_link *link, void *context, gt_error *error) {
    char events[64];
    gt_format(events, sizeof events, "inproc://events-%p", (void *)link);
    link->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    GT_TRY(link->zone ? GT_OK : GT_NO_MEMORY(error));
    zmq_msg_init(&link->message);
    link->socket = zmq_socket(context, ZMQ_REQ);
    link->events = zmq_socket(context, ZMQ_PAIR);
    if (!link->socket || !link->events ||
        zmq_socket_monitor(link->socket, events,
                           ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED) != 0 ||
        zmq_connect(link->events, events) != 0) {
        return GT_FAIL(error, "cannot open a socket: %s; lower --workers", zmq_strerror(errno));
    }
    int64_t largest = GT_MAX_MESSAGE_BYTES;
    zmq_setsockopt(link->socket, ZMQ_MAXMSGSIZE, &largest, sizeof largest);
    set_option(link->socket, ZMQ_LINGER, 0);
    set_option(link->socket, ZMQ_SNDTIMEO, 1000 * CONNECT_SECONDS);
    set_option(link->socket, ZMQ_IPV6, strchr(link->address, '[') != NULL);
    set_option(link->socket, ZMQ_RECONNECT_IVL, RECONNECT_MILLISECONDS);
    set_option(link->socket, ZMQ_HEARTBEAT_IVL, HEARTBEAT_MILLISECONDS);
    set_option(link->socket, ZMQ_HEARTBEAT_TIMEOUT, SILENCE_MILLISECONDS);
    return GT_OK;
}

gt_status gt_link_connect(gt_link *link, void *context, const char *address,
                          const gt_settings *settings, gt_error *error) {
    link->timeout = settings->bridge.timeout;
    link->callback = settings->listener.callback;
    link->user = settings->listener.user;
    gt_format(link->address, sizeof link->address, "%s", address);
    GT_TRY(open_sockets(link, context, error));
    GT_TRY(link->child.started ? GT_OK : gt_keys_apply(link->socket, settings, error));
    bool known = strncmp(address, "tcp://", 6) == 0 || strncmp(address, "ipc://", 6) == 0;
    if (!known || zmq_connect(link->socket, address) != 0) {
        return GT_REFUSE(error,
                         "cannot connect to \"%s\"; an address looks like tcp://127.0.0.1:5555, "
                         "or ipc:// and a path of up to 107 bytes",
                         address);
    }
    return GT_OK;
}

gt_status gt_link_start(gt_link *link, void *context, const char *const *arguments,
                        const gt_settings *settings, gt_error *error) {
    GT_TRY(gt_folder_make_private(&link->folder, error));
    const char *words[GT_MAX_CHILD_ARGUMENTS + 1] = {
        "--private", link->folder.text, "--pickled",
        settings->bridge.pickled ? settings->bridge.pickled : ""};
    for (int i = 0; i + 4 < GT_MAX_CHILD_ARGUMENTS && arguments[i]; i++) {
        words[i + 4] = arguments[i];
    }
    GT_TRY(gt_child_start(&link->child, "server", words, error));
    char address[sizeof link->address];
    gt_format(address, sizeof address, "ipc://%s/socket", link->folder.text);
    return gt_link_connect(link, context, address, settings, error);
}

static void remove_folder(gt_link *link) {
    if (*link->folder.text) {
        unlink(gt_path_join(link->folder.text, "socket").text);
        rmdir(link->folder.text);
        *link->folder.text = '\0';
    }
}

void gt_link_close(gt_link *link) {
    if (link->socket) {
        zmq_socket_monitor(link->socket, NULL, 0);
        zmq_close(link->socket);
    }
    if (link->events) {
        zmq_close(link->events);
    }
    if (link->zone) {
        zmq_msg_close(&link->message);
        msgpack_zone_free(link->zone);
    }
    gt_child_stop(&link->child);
    remove_folder(link);
    gt_text_free(&link->request);
}

void gt_link_end_context(void *context) {
    while (context && zmq_ctx_term(context) != 0 && errno == EINTR) {
    }
}

const char *gt_link_allowance(const char *id, gt_arena *arena) {
    gt_text list = {0};
    gt_task_id_imports(id, &list);
    const char *flag = gt_arena_format(arena, "--allow=%s", list.data ? list.data : "");
    gt_text_free(&list);
    return flag;
}

gt_status gt_link_send(gt_link *link, gt_error *error) {
    GT_TRY(gt_text_check(&link->request, error));
    if (link->waiting) {
        return GT_FAIL(error, "the server left an earlier request unanswered; open the "
                              "environment again");
    }
    while (zmq_send(link->socket, link->request.data, link->request.length, 0) < 0) {
        if (errno != EINTR) {
            return GT_FAIL(error, "cannot send to %s: %s; check that its server runs",
                           link->address, zmq_strerror(errno));
        }
    }
    link->waiting = true;
    return GT_OK;
}

/* ZeroMQ would connect again, but a server that comes back has lost its episodes. */
static gt_status read_event(gt_link *link, gt_error *error) {
    uint16_t event = 0;
    char address[1];
    zmq_recv(link->events, &event, sizeof event, ZMQ_DONTWAIT);
    zmq_recv(link->events, address, sizeof address, ZMQ_DONTWAIT);
    if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        link->connected = true;
        remove_folder(link); /* so that not even kill -9 leaves it behind */
    }
    if (event != ZMQ_EVENT_DISCONNECTED) {
        return GT_OK;
    }
    if (link->child.started && gt_child_has_ended(&link->child, 5 * POLL_MILLISECONDS)) {
        return gt_child_explain(&link->child, error);
    }
    if (!link->connected && !link->child.started) {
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

static gt_status keep_waiting(gt_link *link, double seconds, gt_error *error) {
    if (link->child.started && gt_child_has_ended(&link->child, 0)) {
        return gt_child_explain(&link->child, error);
    }
    if (link->callback && seconds * 1000 >= POLL_MILLISECONDS &&
        !link->callback(NULL, link->user)) {
        gt_error_set(error, "interrupted");
        return GT_INTERRUPTED;
    }
    if (!link->connected && !link->child.started && seconds >= CONNECT_SECONDS) {
        return GT_FAIL(error,
                       "no server answers at %s; start one with `glasstree serve --bind %s`, or "
                       "leave --connect out",
                       link->address, link->address);
    }
    double limit =
        link->answered ? link->timeout : fmax(link->timeout, START_SECONDS * link->child.started);
    if (seconds >= limit) {
        return GT_FAIL(error,
                       "the server gave no answer in %g s; if the environment is only slow, raise "
                       "--timeout",
                       limit);
    }
    return GT_OK;
}

static gt_status await_reply(gt_link *link, gt_error *error) {
    for (double waited = 0;;) {
        double began = gt_seconds();
        zmq_pollitem_t items[] = {{link->socket, 0, ZMQ_POLLIN, 0},
                                  {link->events, 0, ZMQ_POLLIN, 0}};
        if (zmq_poll(items, GT_COUNT(items), POLL_MILLISECONDS) < 0 && errno != EINTR) {
            return GT_FAIL(error, "cannot wait for the server: %s", zmq_strerror(errno));
        }
        if (items[0].revents && zmq_msg_recv(&link->message, link->socket, ZMQ_DONTWAIT) >= 0) {
            return GT_OK;
        }
        GT_TRY(items[1].revents ? read_event(link, error) : GT_OK);
        /* Time for which this process was suspended is not the server's fault. */
        waited += fmin(gt_seconds() - began, 2e-3 * POLL_MILLISECONDS);
        GT_TRY(keep_waiting(link, waited, error));
    }
}

gt_status gt_link_receive(gt_link *link, gt_error *error) {
    GT_TRY(await_reply(link, error));
    link->answered = true;
    link->waiting = zmq_msg_more(&link->message);
    size_t size = link->waiting ? 0 : zmq_msg_size(&link->message);
    GT_TRY(gt_reply_parse(zmq_msg_data(&link->message), size, link->zone, &link->reply, error));
    if (!gt_reply_find(&link->reply, "error")) {
        return GT_OK;
    }
    gt_error reported;
    char kind[16] = "";
    GT_TRY(gt_reply_text(&link->reply, "error", reported.message, sizeof reported.message, error));
    gt_reply_text(&link->reply, "kind", kind, sizeof kind, NULL);
    gt_error_set(error, "%s", reported.message);
    return strcmp(kind, "input") == 0 ? GT_BAD_INPUT : GT_FAILED;
}
