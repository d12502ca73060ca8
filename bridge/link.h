/* One connection to one server. Each request gets its reply, or else the reason why none will come.
 * A private server is one that the link started itself, on a socket that only this user can reach.
 */
#ifndef GT_BRIDGE_LINK_H
#define GT_BRIDGE_LINK_H

#include "bridge/python.h"
#include "bridge/wire.h"
#include "config/settings.h"

#include <zmq.h>

/* It starts as zeros. */
typedef struct {
    char address[256];
    pid_t owner; /* the process that opened the sockets */
    void *socket;
    void *event_socket; /* where ZeroMQ reports that `socket` has connected or disconnected */
    double timeout;     /* the seconds that a reply may take */
    gt_progress_listener listener; /* called during a long wait, so that the user can interrupt */

    gt_child server;       /* started only if the server is private */
    gt_path socket_folder; /* of a private server; empty once it is removed */

    bool has_connected;
    bool has_replied;
    bool awaiting_reply; /* while it is, no other request can be sent */

    gt_text request;
    msgpack_object reply; /* points into the next two */
    zmq_msg_t reply_message;
    msgpack_zone *reply_zone;
} gt_link;

/* Connects to a running server. Close the link even after a failure. */
gt_status gt_link_connect(gt_link *link, void *zmq_context, const char *address,
                          const gt_bridge_settings *settings, gt_progress_listener listener,
                          gt_error *error);

/* Starts a private server and connects to it. `arguments`, which end with NULL, tell the server
 * what code it may run. Close the link even after a failure. */
gt_status gt_link_start(gt_link *link, void *zmq_context, const char *const *arguments,
                        const gt_bridge_settings *settings, gt_progress_listener listener,
                        gt_error *error);

void gt_link_close(gt_link *link);

/* Ends a ZeroMQ context after its last link is closed. NULL is allowed. `owner` is the process that
 * made it: a fork lacks ZeroMQ's threads, and so leaves its copy of a context or a socket alone. */
void gt_link_end_context(void *zmq_context, pid_t owner);

/* The argument that lets a private server import the modules that a task's id names. */
const char *gt_link_allow_flag(const char *id, gt_arena *arena);

/* Sends link->request. */
gt_status gt_link_send(gt_link *link, gt_error *error);

/* Waits for link->reply, which is valid until the next one. If the server reports an error, this
 * fails with the server's message. */
gt_status gt_link_receive(gt_link *link, gt_error *error);

#endif
