#include "bridge/client.h"

#include "base/threads.h"
#include "bridge/link.h"
#include "env/spaces.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEFAULT_WORKERS = 4 };

typedef struct {
    gt_arena arena;
    void *context;
    gt_link *links;
    int count;
    const char *asked_id;
    char id[4096];
    char versions[256];
    int inputs;
    int width; /* of an action */
    float bounds[2][GT_MAX_ACTIONS];
    int32_t levels[2 * GT_MAX_OBSERVATIONS];
} client;

typedef struct {
    int count;
    int64_t handle; /* -1 until it is open */
} share;

/* Slots are dealt to the servers in turn, so that all have work when only the first slots play. */
typedef struct {
    client *owner;
    int count;
    char *packed; /* one field of one server's slots */
    share shares[];
} vector;

static gt_status send_all(client *owner, int count, gt_error *error) {
    for (int i = 0; i < count; i++) {
        GT_TRY(gt_link_send(&owner->links[i], error));
    }
    return GT_OK;
}

/* After an error that a server reports, it still hears the others out, so that they stay usable. */
static gt_status receive_all(client *owner, int count, gt_error *error) {
    gt_status first = GT_OK;
    for (int i = 0; i < count; i++) {
        gt_status status = gt_link_receive(&owner->links[i], first == GT_OK ? error : NULL);
        first = first == GT_OK ? status : first;
        if (owner->links[i].waiting) {
            break;
        }
    }
    return first;
}

static void close_vector(void *handle) {
    vector *all = handle;
    for (int i = 0; i < all->count; i++) {
        gt_link *link = &all->owner->links[i];
        gt_request_begin(&link->request, "close", 1);
        gt_request_add_integer(&link->request, "vector", all->shares[i].handle);
        if (all->shares[i].handle >= 0 && gt_link_send(link, NULL) == GT_OK) {
            gt_link_receive(link, NULL);
        }
    }
    free(all->packed);
    free(all);
}

static gt_status open_vector(void *context, int slots, void **handle, gt_error *error) {
    client *owner = context;
    const int count = GT_MIN(owner->count, slots);
    vector *all = calloc(1, sizeof *all + (size_t)count * sizeof(share));
    const size_t row_bytes = (size_t)GT_MAX(owner->inputs, owner->width) * sizeof(double);
    char *packed = calloc((size_t)slots, row_bytes);
    if (!all || !packed) {
        free(all);
        free(packed);
        return GT_NO_MEMORY(error);
    }
    all->packed = packed;
    all->owner = owner;
    all->count = count;
    for (int i = 0; i < count; i++) {
        all->shares[i] = (share){(slots - i + count - 1) / count, -1};
        gt_text *request = &owner->links[i].request;
        gt_request_begin(request, "open", 2);
        gt_request_add_text(request, "env", owner->asked_id);
        gt_request_add_integer(request, "slots", all->shares[i].count);
    }
    gt_status status = send_all(owner, count, error);
    status = status == GT_OK ? receive_all(owner, count, error) : status;
    for (int i = 0; status == GT_OK && i < count; i++) {
        status = gt_reply_integer(&owner->links[i].reply, "vector", 0, INT64_MAX,
                                  &all->shares[i].handle, error);
    }
    if (status != GT_OK) {
        close_vector(all);
        return status;
    }
    *handle = all;
    return GT_OK;
}

/* values: [slots][size] */
static void add_field(vector *all, int server, const char *key, const void *values, size_t size) {
    const size_t count = (size_t)all->shares[server].count;
    for (size_t i = 0, slot = (size_t)server; i < count; i++, slot += (size_t)all->count) {
        memcpy(&all->packed[i * size], (const char *)values + slot * size, size);
    }
    gt_request_add_bytes(&all->owner->links[server].request, key, all->packed, count * size);
}

/* With `ends`, the reply has the field only for the slots whose episode ended. */
static gt_status read_field(vector *all, int server, const char *key, void *values, size_t size,
                            const uint8_t *ends, gt_error *error) {
    const int end = server + all->count * all->shares[server].count;
    size_t count = 0;
    for (int slot = server; slot < end; slot += all->count) {
        count += !ends || ends[slot];
    }
    GT_TRY(gt_reply_bytes(&all->owner->links[server].reply, key, all->packed, count * size, error));
    const char *next = all->packed;
    for (int slot = server; slot < end; slot += all->count) {
        if (!ends || ends[slot]) {
            memcpy((char *)values + (size_t)slot * size, next, size);
            next += size;
        }
    }
    return GT_OK;
}

static gt_status send_slots(vector *all, const gt_step *step, bool acting, gt_error *error) {
    for (int i = 0; i < all->count; i++) {
        gt_text *request = &all->owner->links[i].request;
        gt_request_begin(request, acting ? "step" : "reset", acting ? 3 : 2);
        gt_request_add_integer(request, "vector", all->shares[i].handle);
        add_field(all, i, "seeds", step->seeds, sizeof *step->seeds);
        if (acting) {
            add_field(all, i, "actions", step->actions, (size_t)all->owner->width * sizeof(float));
        }
    }
    return send_all(all->owner, all->count, error);
}

static gt_status receive_observations(vector *all, const gt_step *step, gt_error *error) {
    const size_t size = (size_t)all->owner->inputs * sizeof(float);
    GT_TRY(receive_all(all->owner, all->count, error));
    for (int i = 0; i < all->count; i++) {
        GT_TRY(read_field(all, i, "observations", step->observations, size, NULL, error));
    }
    return GT_OK;
}

static gt_status reset(void *handle, const gt_step *step, gt_error *error) {
    GT_TRY(send_slots(handle, step, false, error));
    return receive_observations(handle, step, error);
}

static gt_status begin_step(void *handle, const gt_step *step, gt_error *error) {
    return send_slots(handle, step, true, error);
}

static gt_status finish_step(void *handle, const gt_step *step, gt_error *error) {
    vector *all = handle;
    GT_TRY(receive_observations(all, step, error));
    for (int i = 0; i < all->count; i++) {
        GT_TRY(read_field(all, i, "rewards", step->rewards, sizeof(double), NULL, error));
        GT_TRY(read_field(all, i, "ends", step->ends, 1, NULL, error));
        for (int k = 0; k < all->shares[i].count; k++) {
            step->ends[i + k * all->count] &= GT_TERMINATED | GT_TRUNCATED;
        }
        GT_TRY(read_field(all, i, "final_observations", step->final_observations,
                          (size_t)all->owner->inputs * sizeof(float), step->ends, error));
    }
    return GT_OK;
}

static void destroy(void *context) {
    client *owner = context;
    for (int i = 0; i < owner->count; i++) {
        gt_child_dismiss(&owner->links[i].child);
    }
    for (int i = 0; i < owner->count; i++) {
        gt_link_close(&owner->links[i]);
    }
    gt_link_end_context(owner->context);
    gt_arena_free(&owner->arena);
    free(owner);
}

static int count_servers(const gt_settings *settings) {
    if (!settings->bridge.connect) {
        return settings->bridge.workers > 0 ? settings->bridge.workers
                                            : GT_MIN(gt_core_count(), MOST_DEFAULT_WORKERS);
    }
    int count = 1;
    for (const char *at = settings->bridge.connect; *at; at++) {
        count += *at == ',';
    }
    return count;
}

static const char *next_address(char **list) {
    char *address = strsep(list, ",");
    return address ? address + strspn(address, " ") : "";
}

/* Servers that were started by hand may differ. */
static gt_status check_agreement(const client *owner, gt_error *error) {
    const char *const keys[] = {"env", "observations", "actions"};
    for (int i = 1; i < owner->count; i++) {
        for (int k = 0; k < GT_COUNT(keys); k++) {
            const msgpack_object *first = gt_reply_find(&owner->links[0].reply, keys[k]);
            const msgpack_object *other = gt_reply_find(&owner->links[i].reply, keys[k]);
            if (first && (!other || !msgpack_object_equal(*first, *other))) {
                return GT_REFUSE(error,
                                 "%s and %s describe %s differently; install it alike on both",
                                 owner->links[0].address, owner->links[i].address, owner->asked_id);
            }
        }
    }
    return GT_OK;
}

static gt_status reach_servers(client *owner, const char *id, const gt_settings *settings,
                               gt_error *error) {
    const int count = count_servers(settings);
    const char *allow[] = {gt_link_allowance(id, &owner->arena), NULL};
    char *addresses = gt_arena_copy(&owner->arena, settings->bridge.connect);
    owner->asked_id = gt_arena_copy(&owner->arena, id);
    owner->links = GT_NEW(&owner->arena, gt_link, count);
    owner->context = zmq_ctx_new();
    GT_TRY(owner->context ? gt_arena_check(&owner->arena, error) : GT_NO_MEMORY(error));
    while (owner->count < count) {
        gt_link *link = &owner->links[owner->count++];
        GT_TRY(
            settings->bridge.connect
                ? gt_link_connect(link, owner->context, next_address(&addresses), settings, error)
                : gt_link_start(link, owner->context, allow, settings, error));
        gt_request_begin(&link->request, "describe", 1);
        gt_request_add_text(&link->request, "env", id);
    }
    GT_TRY(send_all(owner, count, error));
    GT_TRY(receive_all(owner, count, error));
    return check_agreement(owner, error);
}

/* A server need not name the observations or the actions. */
static gt_status read_names(client *owner, const msgpack_object *space, const char ***names,
                            gt_error *error) {
    enum { MOST_BYTES = 256 * GT_MAX_OBSERVATIONS };
    if (!gt_reply_find(space, "names")) {
        return GT_OK;
    }
    char *lines = GT_NEW(&owner->arena, char, MOST_BYTES);
    *names = GT_NEW(&owner->arena, const char *, GT_MAX_OBSERVATIONS);
    GT_TRY(gt_arena_check(&owner->arena, error));
    GT_TRY(gt_reply_text(space, "names", lines, MOST_BYTES, error));
    for (int i = 0; lines && i < GT_MAX_OBSERVATIONS; i++) {
        (*names)[i] = strsep(&lines, "\n");
    }
    return GT_OK;
}

static gt_status read_description(client *owner, gt_env_def *def, gt_error *error) {
    const msgpack_object *reply = &owner->links[0].reply;
    const msgpack_object *observations = gt_reply_find(reply, "observations");
    const msgpack_object *actions = gt_reply_find(reply, "actions");
    int64_t protocol = 0;
    int64_t inputs = 0;
    int64_t count = 0;
    int64_t start = 0;
    char kind[32];
    GT_TRY(gt_reply_integer(reply, "protocol", GT_PROTOCOL, GT_PROTOCOL, &protocol, error));
    GT_TRY(gt_reply_text(reply, "env", owner->id, sizeof owner->id, error));
    GT_TRY(gt_reply_text(reply, "versions", owner->versions, sizeof owner->versions, error));
    GT_TRY(gt_reply_integer(observations, "count", 0, INT32_MAX, &inputs, error));
    GT_TRY(gt_reply_text(actions, "kind", kind, sizeof kind, error));
    const bool continuous = strcmp(kind, "continuous") == 0;
    if (!continuous && strcmp(kind, "discrete") != 0) {
        return GT_REFUSE(error, "%s has %s actions; choose a task with discrete or continuous ones",
                         owner->id, kind);
    }
    GT_TRY(gt_reply_integer(actions, "count", 0, INT32_MAX, &count, error));
    GT_TRY(gt_reply_integer(actions, "start", INT32_MIN, INT32_MAX, &start, error));
    owner->inputs = (int)inputs;
    owner->width = continuous ? (int)count : 1;
    for (int side = 0; continuous && count <= GT_MAX_ACTIONS && side < 2; side++) {
        GT_TRY(gt_reply_bytes(actions, side ? "high" : "low", owner->bounds[side],
                              (size_t)count * sizeof(float), error));
    }
    const char **names = NULL;
    const char **action_names = NULL;
    GT_TRY(read_names(owner, observations, &names, error));
    GT_TRY(read_names(owner, actions, &action_names, error));
    GT_TRY(gt_reply_find(observations, "levels") && inputs <= GT_MAX_OBSERVATIONS
               ? gt_reply_bytes(observations, "levels", owner->levels,
                                2 * (size_t)inputs * sizeof *owner->levels, error)
               : GT_OK);
    *def = (gt_env_def){
        .size = sizeof *def,
        .id = owner->id,
        .backend = "gym",
        .versions = owner->versions,
        .observation_count = (int)inputs,
        .action_count = (int)count,
        .action_start = (int)start,
        .context = owner,
        .open = open_vector,
        .reset = reset,
        .begin_step = begin_step,
        .finish_step = finish_step,
        .close = close_vector,
        .destroy = destroy,
        .observation_names = names,
        .observation_levels = owner->levels,
        .action_names = action_names,
        .continuous = continuous,
        .action_low = owner->bounds[0],
        .action_high = owner->bounds[1],
    };
    return GT_OK;
}

gt_status gt_bridge_define(const char *id, const gt_settings *settings, gt_env_def *def,
                           gt_error *error) {
    client *owner = calloc(1, sizeof *owner);
    if (!owner) {
        return GT_NO_MEMORY(error);
    }
    gt_status status = reach_servers(owner, id, settings, error);
    status = status == GT_OK ? read_description(owner, def, error) : status;
    if (status != GT_OK) {
        destroy(owner);
    }
    return status;
}
