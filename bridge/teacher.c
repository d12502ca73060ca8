#include "bridge/teacher.h"

#include "bridge/description.h"
#include "bridge/link.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_TRAINING_EPISODES = 100 };

typedef struct {
    gt_arena arena;
    void *zmq_context;
    pid_t owner; /* the process that made the context */
    gt_link link;
    char name[1024];
    char notes[8192];
    double training_returns[MAX_TRAINING_EPISODES];
    /* The bytes that travel for each observation. */
    size_t observation_bytes, mask_bytes, action_bytes, score_bytes;
} python_teacher;

_Static_assert(sizeof(int) == sizeof(int32_t), "slots and episode steps travel as they are");

/* An array that the query lacks travels as no bytes. */
static void add_array(gt_text *request, const char *key, const void *array, size_t bytes) {
    if (array) {
        gt_request_add_bytes(request, key, array, bytes);
    } else {
        gt_request_add_bytes(request, key, "", 0);
    }
}

static gt_status answer(void *context, const gt_query *query, float *actions, float *scores,
                        gt_error *error) {
    python_teacher *teacher = context;
    gt_link *link = &teacher->link;
    gt_text *request = &link->request;
    const size_t rows = (size_t)query->count;
    gt_request_begin(request, "ask", 4);
    add_array(request, "observations", query->observations, rows * teacher->observation_bytes);
    add_array(request, "action_masks", query->allowed, rows * teacher->mask_bytes);
    add_array(request, "slots", query->slots, rows * sizeof(int));
    add_array(request, "episode_steps", query->episode_steps, rows * sizeof(int));
    GT_TRY(gt_link_send(link, error));
    GT_TRY(gt_link_receive(link, error));
    GT_TRY(gt_reply_text(&link->reply, "notes", teacher->notes, sizeof teacher->notes, error));
    GT_TRY(gt_reply_bytes(&link->reply, "actions", actions, rows * teacher->action_bytes, error));
    return gt_reply_bytes(&link->reply, "scores", scores, rows * teacher->score_bytes, error);
}

static const char *get_notes(void *context) {
    const python_teacher *teacher = context;
    return teacher->notes;
}

static void destroy_teacher(void *context) {
    python_teacher *teacher = context;
    gt_link_close(&teacher->link);
    gt_link_end_context(teacher->zmq_context, teacher->owner);
    gt_arena_free(&teacher->arena);
    free(teacher);
}

/* The teacher is named on the server's command line, because code never travels over the socket. */
static gt_status start_server(python_teacher *teacher, const gt_teacher_settings *settings,
                              const char *task_id, const gt_bridge_settings *bridge,
                              gt_progress_listener listener, gt_error *error) {
    gt_arena *arena = &teacher->arena;
    const char *vecnormalize = settings->vecnormalize ? settings->vecnormalize : "";
    const char *arguments[] = {
        gt_link_allow_flag(task_id, arena),
        gt_arena_format(arena, "--teacher=%s", settings->name),
        gt_arena_format(arena, "--vecnormalize=%s", vecnormalize),
        NULL,
    };
    teacher->owner = getpid();
    teacher->zmq_context = zmq_ctx_new();
    if (!teacher->zmq_context) {
        return GT_NO_MEMORY(error);
    }
    GT_TRY(gt_arena_check(arena, error));
    return gt_link_start(&teacher->link, teacher->zmq_context, arguments, bridge, listener, error);
}

/* Has the server load and check the teacher, which takes several requests. A task that runs in the
 * user's own servers is not played for that check, because it may need their machine. */
static gt_status load_teacher(python_teacher *teacher, const char *task_id, const gt_spaces *spaces,
                              const gt_bridge_settings *bridge, gt_error *error) {
    gt_link *link = &teacher->link;
    int64_t is_ready = 0;
    while (!is_ready) {
        gt_request_begin(&link->request, "teacher", 7);
        gt_request_add_text(&link->request, "env", task_id);
        gt_request_add_integer(&link->request, "observations", spaces->observation_count);
        gt_request_add_integer(&link->request, "actions", spaces->action_count);
        gt_request_add_integer(&link->request, "start", spaces->action_start);
        gt_request_add_integer(&link->request, "continuous", spaces->continuous);
        gt_request_add_integer(&link->request, "action_masks", spaces->has_action_masks);
        gt_request_add_integer(&link->request, "remote", bridge->connect != NULL);
        GT_TRY(gt_link_send(link, error));
        GT_TRY(gt_link_receive(link, error));
        GT_TRY(gt_reply_integer(&link->reply, "ready", 0, 1, &is_ready, error));
    }
    return GT_OK;
}

/* Fills `def` from the last reply to "teacher". */
static gt_status read_description(python_teacher *teacher, const gt_spaces *spaces,
                                  gt_teacher_def *def, gt_error *error) {
    const msgpack_object *reply = &teacher->link.reply;
    char kind_name[32];
    int64_t is_sequential = 0;
    int64_t episodes = 0;
    GT_TRY(gt_reply_text(reply, "name", teacher->name, sizeof teacher->name, error));
    GT_TRY(gt_reply_text(reply, "notes", teacher->notes, sizeof teacher->notes, error));
    GT_TRY(gt_reply_text(reply, "scores", kind_name, sizeof kind_name, error));
    GT_TRY(gt_reply_integer(reply, "one_episode_at_a_time", 0, 1, &is_sequential, error));
    int64_t keeps_memory = 0;
    if (gt_reply_find(reply, "keeps_memory")) {
        GT_TRY(gt_reply_integer(reply, "keeps_memory", 0, 1, &keeps_memory, error));
    }
    int64_t is_repeatable = 0;
    if (gt_reply_find(reply, "repeatable")) {
        GT_TRY(gt_reply_integer(reply, "repeatable", 0, 1, &is_repeatable, error));
    }
    GT_TRY(
        gt_reply_integer(reply, "training_episodes", 0, MAX_TRAINING_EPISODES, &episodes, error));
    GT_TRY(gt_reply_bytes(reply, "training_returns", teacher->training_returns,
                          (size_t)episodes * sizeof(double), error));
    const int kind = gt_choice_index("none|probabilities|q-values", kind_name);
    *def = (gt_teacher_def){
        .size = sizeof *def,
        .name = teacher->name,
        .scores = kind < 0 ? GT_NO_SCORES : (gt_scores)kind,
        .context = teacher,
        .destroy = destroy_teacher,
        .answer = answer,
        .notes = get_notes,
        .plays_one_episode_at_a_time = is_sequential == 1,
        .training_returns = teacher->training_returns,
        .training_episodes = (int)episodes,
        .keeps_memory = keeps_memory == 1,
        .is_repeatable = is_repeatable == 1,
    };
    teacher->observation_bytes = (size_t)spaces->observation_count * sizeof(float);
    teacher->mask_bytes = (size_t)spaces->action_count;
    teacher->action_bytes = (size_t)gt_action_width(spaces) * sizeof(float);
    if (def->scores != GT_NO_SCORES) {
        teacher->score_bytes = (size_t)spaces->action_count * sizeof(float);
    }
    return gt_reply_sources(reply, &teacher->arena, &def->sources, error);
}

gt_status gt_bridge_define_teacher(const gt_teacher_settings *settings, const char *task_id,
                                   const gt_spaces *spaces, const gt_bridge_settings *bridge,
                                   gt_progress_listener listener, gt_teacher_def *def,
                                   gt_error *error) {
    python_teacher *teacher = calloc(1, sizeof *teacher);
    if (!teacher) {
        return GT_NO_MEMORY(error);
    }
    gt_status status = start_server(teacher, settings, task_id, bridge, listener, error);
    if (status == GT_OK) {
        status = load_teacher(teacher, task_id, spaces, bridge, error);
    }
    if (status == GT_OK) {
        status = read_description(teacher, spaces, def, error);
    }
    if (status != GT_OK) {
        destroy_teacher(teacher);
    }
    return status;
}
