#include "bridge/client.h"

#include "base/cores.h"
#include "bridge/description.h"
#include "bridge/link.h"
#include "config/task_id.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DEFAULT_WORKERS = 4, NOT_OPEN = -1 };

/* Where each slot takes a process, scoring makes do with this many. */
enum { ISOLATED_PLAY_SLOTS = 8 };

/* A bit of "ends", beside GT_TERMINATED and GT_TRUNCATED. */
enum { HIT_SAFETY_LIMIT = 4 };

/* The connections of one environment, which all of its vectors share. */
typedef struct {
    gt_arena arena;
    void *zmq_context;
    pid_t owner; /* the process that made the context */
    int link_count;
    gt_link *links; /* [link_count], one for each server */
    const char *requested_id;
    gt_env_description description;
    gt_env_findings findings;
    bool has_hit_safety_limit;
    gt_text notes;
} bridge_client;

/* The slots of a vector that one server runs. */
typedef struct {
    int slot_count;
    int64_t handle; /* the server's number for them, or NOT_OPEN */
} vector_shard;

/* Slot i runs on server i % shard_count, so that every server has work even when only the first
 * few slots play. */
typedef struct {
    bridge_client *client;
    size_t observation_bytes; /* of one slot */
    size_t action_bytes;      /* of one slot */
    char *packed;             /* a buffer for one field of one shard, as it travels */
    int shard_count;
    vector_shard shards[];
} bridge_vector;

/* Sends the pending requests of the first `count` links. The servers then work in parallel. */
static gt_status send_requests(bridge_client *client, int count, gt_error *error) {
    for (int i = 0; i < count; i++) {
        GT_TRY(gt_link_send(&client->links[i], error));
    }
    return GT_OK;
}

/* Returns the first failure. After a server reports an error, the other replies are still received,
 * so that their links stay usable. After a server fails to reply at all, they are not. */
static gt_status receive_replies(bridge_client *client, int count, gt_error *error) {
    gt_status status = GT_OK;
    for (int i = 0; i < count; i++) {
        gt_link *link = &client->links[i];
        if (status == GT_OK) {
            status = gt_link_receive(link, error);
        } else {
            gt_link_receive(link, NULL);
        }
        if (link->awaiting_reply) {
            break;
        }
    }
    return status;
}

static void close_vector(void *handle) {
    bridge_vector *vector = handle;
    for (int i = 0; i < vector->shard_count; i++) {
        if (vector->shards[i].handle == NOT_OPEN) {
            continue;
        }
        gt_link *link = &vector->client->links[i];
        gt_request_begin(&link->request, "close", 1);
        gt_request_add_integer(&link->request, "vector", vector->shards[i].handle);
        if (gt_link_send(link, NULL) == GT_OK) {
            gt_link_receive(link, NULL);
        }
    }
    free(vector->packed);
    free(vector);
}

static gt_status open_shards(bridge_vector *vector, int slots, gt_error *error) {
    bridge_client *client = vector->client;
    const int count = vector->shard_count;
    for (int i = 0; i < count; i++) {
        vector_shard *shard = &vector->shards[i];
        *shard = (vector_shard){.slot_count = (slots - i + count - 1) / count, .handle = NOT_OPEN};
        gt_text *request = &client->links[i].request;
        gt_request_begin(request, "open", 5);
        gt_request_add_text(request, "env", client->requested_id);
        gt_request_add_integer(request, "slots", shard->slot_count);
        gt_request_add_integer(request, "action_masks", client->description.has_action_masks);
        gt_request_add_integer(request, "isolate", client->findings.isolate);
        gt_request_add_integer(request, "safety_limit", client->findings.safety_limit);
    }
    GT_TRY(send_requests(client, count, error));
    GT_TRY(receive_replies(client, count, error));
    for (int i = 0; i < count; i++) {
        int64_t handle = 0;
        GT_TRY(gt_reply_integer(&client->links[i].reply, "vector", 0, INT64_MAX, &handle, error));
        vector->shards[i].handle = handle;
    }
    return GT_OK;
}

static gt_status open_vector(void *context, int slots, void **handle, gt_error *error) {
    bridge_client *client = context;
    const gt_env_description *description = &client->description;
    const int action_width = description->continuous ? description->action_count : 1;
    const int shard_count = GT_MIN(client->link_count, slots);
    /* No field has more numbers for a slot than this, and no number is wider than a double. */
    const size_t max_numbers =
        (size_t)GT_MAX(description->observation_count, description->action_count);
    bridge_vector *vector = calloc(1, sizeof *vector + (size_t)shard_count * sizeof(vector_shard));
    const size_t max_row_bytes = max_numbers * sizeof(double);
    char *packed = calloc((size_t)slots, max_row_bytes);
    if (!vector || !packed) {
        free(vector);
        free(packed);
        return GT_NO_MEMORY(error);
    }
    vector->client = client;
    vector->observation_bytes = (size_t)description->observation_count * sizeof(float);
    vector->action_bytes = (size_t)action_width * sizeof(float);
    vector->packed = packed;
    vector->shard_count = shard_count;

    const gt_status status = open_shards(vector, slots, error);
    if (status != GT_OK) {
        close_vector(vector);
        return status;
    }
    *handle = vector;
    return GT_OK;
}

/* The vector's slot for the slot `index` of a shard. */
static size_t slot_of(const bridge_vector *vector, int shard, int index) {
    return (size_t)shard + (size_t)index * (size_t)vector->shard_count;
}

/* Adds the shard's rows of `values` to its request. values: [slots][row_bytes] */
static void add_field(bridge_vector *vector, int shard, const char *key, const void *values,
                      size_t row_bytes) {
    size_t length = 0;
    for (int i = 0; i < vector->shards[shard].slot_count; i++) {
        const char *row = (const char *)values + slot_of(vector, shard, i) * row_bytes;
        memcpy(&vector->packed[length], row, row_bytes);
        length += row_bytes;
    }
    gt_request_add_bytes(&vector->client->links[shard].request, key, vector->packed, length);
}

/* Fills the shard's rows of `values` from its reply. If `ends` is not NULL, the reply has rows only
 * for the slots whose episode ended. values: [slots][row_bytes] */
static gt_status read_field(bridge_vector *vector, int shard, const char *key, void *values,
                            size_t row_bytes, const uint8_t *ends, gt_error *error) {
    const int slot_count = vector->shards[shard].slot_count;
    size_t length = 0;
    for (int i = 0; i < slot_count; i++) {
        if (!ends || ends[slot_of(vector, shard, i)]) {
            length += row_bytes;
        }
    }
    GT_TRY(gt_reply_bytes(&vector->client->links[shard].reply, key, vector->packed, length, error));
    const char *row = vector->packed;
    for (int i = 0; i < slot_count; i++) {
        const size_t slot = slot_of(vector, shard, i);
        if (!ends || ends[slot]) {
            memcpy((char *)values + slot * row_bytes, row, row_bytes);
            row += row_bytes;
        }
    }
    return GT_OK;
}

static gt_status receive_observations(bridge_vector *vector, const gt_step *step, gt_error *error) {
    GT_TRY(receive_replies(vector->client, vector->shard_count, error));
    for (int shard = 0; shard < vector->shard_count; shard++) {
        GT_TRY(read_field(vector, shard, "observations", step->observations,
                          vector->observation_bytes, NULL, error));
        if (step->allowed) {
            const size_t mask_bytes = (size_t)vector->client->description.action_count;
            GT_TRY(
                read_field(vector, shard, "action_masks", step->allowed, mask_bytes, NULL, error));
        }
    }
    return GT_OK;
}

static gt_status reset_vector(void *handle, const gt_step *step, gt_error *error) {
    bridge_vector *vector = handle;
    for (int shard = 0; shard < vector->shard_count; shard++) {
        gt_text *request = &vector->client->links[shard].request;
        gt_request_begin(request, "reset", 2);
        gt_request_add_integer(request, "vector", vector->shards[shard].handle);
        add_field(vector, shard, "seeds", step->seeds, sizeof *step->seeds);
    }
    GT_TRY(send_requests(vector->client, vector->shard_count, error));
    return receive_observations(vector, step, error);
}

static gt_status begin_step(void *handle, const gt_step *step, gt_error *error) {
    bridge_vector *vector = handle;
    for (int shard = 0; shard < vector->shard_count; shard++) {
        gt_text *request = &vector->client->links[shard].request;
        gt_request_begin(request, "step", 3);
        gt_request_add_integer(request, "vector", vector->shards[shard].handle);
        add_field(vector, shard, "seeds", step->seeds, sizeof *step->seeds);
        add_field(vector, shard, "actions", step->actions, vector->action_bytes);
    }
    return send_requests(vector->client, vector->shard_count, error);
}

static void note_safety_limit(bridge_client *client) {
    if (client->has_hit_safety_limit || client->findings.safety_limit == 0) {
        return;
    }
    client->has_hit_safety_limit = true;
    gt_text_add(&client->notes,
                "%s has no time limit, and episodes that had not ended after %d steps were "
                "truncated there; choose a limit with --max-episode-steps\n",
                client->description.id, (int)client->findings.safety_limit);
}

static gt_status finish_step(void *handle, const gt_step *step, gt_error *error) {
    bridge_vector *vector = handle;
    GT_TRY(receive_observations(vector, step, error));
    for (int shard = 0; shard < vector->shard_count; shard++) {
        GT_TRY(read_field(vector, shard, "rewards", step->rewards, sizeof(double), NULL, error));
        GT_TRY(read_field(vector, shard, "ends", step->ends, sizeof(uint8_t), NULL, error));
        for (int i = 0; i < vector->shards[shard].slot_count; i++) {
            uint8_t *end = &step->ends[slot_of(vector, shard, i)];
            if (*end & HIT_SAFETY_LIMIT) {
                note_safety_limit(vector->client);
            }
            *end &= GT_TERMINATED | GT_TRUNCATED;
        }
        GT_TRY(read_field(vector, shard, "final_observations", step->final_observations,
                          vector->observation_bytes, step->ends, error));
    }
    return GT_OK;
}

static const char *get_notes(void *context) {
    const bridge_client *client = context;
    return client->notes.data;
}

static void destroy_client(void *context) {
    bridge_client *client = context;
    /* All private servers are told first, so that they exit in parallel. */
    for (int i = 0; i < client->link_count; i++) {
        gt_child_ask_to_exit(&client->links[i].server);
    }
    for (int i = 0; i < client->link_count; i++) {
        gt_link_close(&client->links[i]);
    }
    gt_link_end_context(client->zmq_context, client->owner);
    gt_text_free(&client->notes);
    gt_arena_free(&client->arena);
    free(client);
}

static int count_servers(const gt_bridge_settings *settings) {
    if (settings->connect) {
        int count = 1;
        for (const char *cursor = settings->connect; *cursor; cursor++) {
            if (*cursor == ',') {
                count++;
            }
        }
        return count;
    }
    if (settings->workers > 0) {
        return settings->workers;
    }
    return GT_MIN(gt_core_count(), MAX_DEFAULT_WORKERS);
}

/* Cuts the first address off a list with commas between. */
static const char *next_address(char **list) {
    const char *address = strsep(list, ",");
    return address ? address + strspn(address, " ") : "";
}

static gt_status open_links(bridge_client *client, const char *id,
                            const gt_bridge_settings *settings, gt_progress_listener listener,
                            gt_error *error) {
    const int count = count_servers(settings);
    const char *arguments[] = {gt_link_allow_flag(id, &client->arena), NULL};
    char *addresses = gt_arena_copy(&client->arena, settings->connect);
    client->requested_id = gt_arena_copy(&client->arena, id);
    client->links = GT_NEW(&client->arena, gt_link, count);
    client->owner = getpid();
    client->zmq_context = zmq_ctx_new();
    if (!client->zmq_context) {
        return GT_NO_MEMORY(error);
    }
    GT_TRY(gt_arena_check(&client->arena, error));
    for (int i = 0; i < count; i++) {
        gt_link *link = &client->links[i];
        client->link_count++; /* A link must be closed even if it fails to open. */
        if (settings->connect) {
            GT_TRY(gt_link_connect(link, client->zmq_context, next_address(&addresses), settings,
                                   listener, error));
        } else {
            GT_TRY(gt_link_start(link, client->zmq_context, arguments, settings, listener, error));
        }
    }
    return GT_OK;
}

/* Every server is asked, because servers that were started by hand may differ. The first also
 * starts its checks. */
static gt_status fetch_description(bridge_client *client, gt_error *error) {
    for (int i = 0; i < client->link_count; i++) {
        gt_request_begin(&client->links[i].request, "describe", 2);
        gt_request_add_text(&client->links[i].request, "env", client->requested_id);
        gt_request_add_integer(&client->links[i].request, "check", i == 0);
    }
    GT_TRY(send_requests(client, client->link_count, error));
    GT_TRY(receive_replies(client, client->link_count, error));
    const gt_link *first = &client->links[0];
    for (int i = 1; i < client->link_count; i++) {
        const gt_link *other = &client->links[i];
        if (!gt_env_descriptions_agree(&first->reply, &other->reply)) {
            return GT_REFUSE(error, "%s and %s describe %s differently; install it alike on both",
                             first->address, other->address, client->requested_id);
        }
    }
    return gt_env_description_read(&client->description, &first->reply, &client->arena, error);
}

/* The limit becomes part of the task's id, as if the user had given it. So models store it. */
static gt_status limit_episodes(bridge_client *client, gt_error *error) {
    const gt_env_settings limit = {.max_episode_steps = (int)client->findings.max_episode_steps};
    gt_env_description *description = &client->description;
    gt_text id = {0};
    const gt_status status = gt_task_id_build(description->id, &limit, &id, error);
    if (status == GT_OK) {
        gt_format(description->id, sizeof description->id, "%s", id.data);
        client->requested_id = description->id;
    }
    gt_text_free(&id);
    return status;
}

/* Waits for the checks that "describe" started. A server need not offer any. */
static gt_status fetch_findings(bridge_client *client, gt_error *error) {
    gt_link *link = &client->links[0];
    if (!gt_reply_find(&link->reply, "check")) {
        return GT_OK;
    }
    int64_t handle = 0;
    GT_TRY(gt_reply_integer(&link->reply, "check", 0, INT64_MAX, &handle, error));
    gt_monitor monitor;
    gt_monitor_init(&monitor, link->listener);
    for (bool done = false; !done;) {
        gt_request_begin(&link->request, "check", 1);
        gt_request_add_integer(&link->request, "check", handle);
        GT_TRY(gt_link_send(link, error));
        GT_TRY(gt_link_receive(link, error));
        GT_TRY(gt_env_findings_read(&client->findings, &link->reply, &done, error));
        GT_TRY(gt_monitor_advance(&monitor, 0, error));
    }
    gt_text_add(&client->notes, "%s", client->findings.notes);
    if (client->findings.max_episode_steps > 0) {
        GT_TRY(limit_episodes(client, error));
    }
    return gt_text_check(&client->notes, error);
}

static gt_env_def make_env_def(bridge_client *client) {
    const gt_env_description *description = &client->description;
    return (gt_env_def){
        .size = sizeof(gt_env_def),
        .id = description->id,
        .backend = "gym",
        .versions = description->versions,
        /* Only a private server names files of this machine. */
        .sources = client->links[0].server.started ? description->sources : NULL,
        .observation_count = description->observation_count,
        .observation_names = description->observation_names,
        .key_paths = description->key_paths,
        .observation_levels = description->observation_levels,
        .observation_bounds = description->observation_bounds,
        .exact_observation_bounds = description->exact_observation_bounds,
        .action_count = description->action_count,
        .action_start = description->action_start,
        .action_names = description->action_names,
        .continuous = description->continuous,
        .action_low = description->action_low,
        .action_high = description->action_high,
        .has_action_masks = description->has_action_masks,
        .max_play_slots = client->findings.isolate ? ISOLATED_PLAY_SLOTS : 0,
        .notes = get_notes,
        .context = client,
        .open = open_vector,
        .reset = reset_vector,
        .begin_step = begin_step,
        .finish_step = finish_step,
        .close = close_vector,
        .destroy = destroy_client,
    };
}

gt_status gt_bridge_define(const char *id, const gt_bridge_settings *settings,
                           gt_progress_listener listener, gt_env_def *def, gt_error *error) {
    bridge_client *client = calloc(1, sizeof *client);
    if (!client) {
        return GT_NO_MEMORY(error);
    }
    gt_status status = open_links(client, id, settings, listener, error);
    if (status == GT_OK) {
        status = fetch_description(client, error);
    }
    if (status == GT_OK) {
        status = fetch_findings(client, error);
    }
    if (status != GT_OK) {
        destroy_client(client);
        return status;
    }
    *def = make_env_def(client);
    return GT_OK;
}
