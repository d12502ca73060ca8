/* One connection to one server: a request, then its reply or a reason why none will come. */
#ifndef GT_BRIDGE_LINK_H
#define GT_BRIDGE_LINK_H

#include "bridge/python.h"
#include "bridge/wire.h"
#include "config/settings.h"

#include <zmq.h>

/* It starts as zeros. */
typedef struct {
    void *socket, *events;
    char address[256];
    gt_path folder; /* of a private server's socket */
    gt_child child; /* a private server */
    double timeout;
    gt_progress_callback callback;
    void *user;
    bool connected, answered;
    bool waiting; /* for a reply; while it is, no request can follow */
    gt_text request;
    zmq_msg_t message;
    msgpack_zone *zone;
    msgpack_object reply;
} gt_link;

/* Both read the option timeout and the callback. Close the link even after a failure. */
gt_status gt_link_connect(gt_link *link, void *context, const char *address,
                          const gt_settings *settings, gt_error *error);
/* Starts a private server. `arguments`, which end with NULL, tell it what code it may run. */
gt_status gt_link_start(gt_link *link, void *context, const char *const *arguments,
                        const gt_settings *settings, gt_error *error);
void gt_link_close(gt_link *link);
/* After its last link. NULL is allowed. */
void gt_link_end_context(void *context);

/* The argument that lets a private server import the module of a task's id. */
const char *gt_link_allowance(const char *id, gt_arena *arena);

/* Sends link->request. */
gt_status gt_link_send(gt_link *link, gt_error *error);
/* Fills link->reply, which lasts until the next. An error that the server reports is a failure. */
gt_status gt_link_receive(gt_link *link, gt_error *error);

#endif
