#include "bridge/teacher.h"

#include "bridge/link.h"

#include <stdlib.h>

typedef struct {
    gt_arena arena;
    void *zmq_context;
    gt_link link;
    char name[1024];
    gt_scores score_kind;
    /* The bytes that travel for each observation. */
    size_t observation_bytes, action_bytes, score_bytes;
} python_teacher;

static gt_status ask_teacher(void *context, const float *observations, int count, float *actions,
                             float *scores, gt_error *error) {
    python_teacher *teacher = context;
    gt_link *link = &teacher->link;
    const size_t rows = (size_t)count;
    gt_request_begin(&link->request, "ask", 1);
    gt_request_add_bytes(&link->request, "observations", observations,
                         rows * teacher->observation_bytes);
    GT_TRY(gt_link_send(link, error));
    GT_TRY(gt_link_receive(link, error));
    GT_TRY(gt_reply_bytes(&link->reply, "actions", actions, rows * teacher->action_bytes, error));
    return gt_reply_bytes(&link->reply, "scores", scores, rows * teacher->score_bytes, error);
}

static void destroy_teacher(void *context) {
    python_teacher *teacher = context;
    gt_link_close(&teacher->link);
    gt_link_end_context(teacher->zmq_context);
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
    teacher->zmq_context = zmq_ctx_new();
    if (!teacher->zmq_context) {
        return GT_NO_MEMORY(error);
    }
    GT_TRY(gt_arena_check(arena, error));
    return gt_link_start(&teacher->link, teacher->zmq_context, arguments, bridge, listener, error);
}

/* Has the server load the teacher, and learns its name and the kind of scores that it gives. */
static gt_status load_teacher(python_teacher *teacher, const char *task_id, const gt_spaces *spaces,
                              gt_error *error) {
    gt_link *link = &teacher->link;
    gt_request_begin(&link->request, "teacher", 4);
    gt_request_add_text(&link->request, "env", task_id);
    gt_request_add_integer(&link->request, "observations", spaces->observation_count);
    gt_request_add_integer(&link->request, "actions", spaces->action_count);
    gt_request_add_integer(&link->request, "continuous", spaces->continuous ? 1 : 0);
    GT_TRY(gt_link_send(link, error));
    GT_TRY(gt_link_receive(link, error));

    char kind_name[32];
    GT_TRY(gt_reply_text(&link->reply, "name", teacher->name, sizeof teacher->name, error));
    GT_TRY(gt_reply_text(&link->reply, "scores", kind_name, sizeof kind_name, error));
    const int kind = gt_choice_index("none|probabilities|q-values", kind_name);
    teacher->score_kind = kind < 0 ? GT_NO_SCORES : (gt_scores)kind;
    teacher->observation_bytes = (size_t)spaces->observation_count * sizeof(float);
    teacher->action_bytes = (size_t)gt_action_width(spaces) * sizeof(float);
    if (teacher->score_kind != GT_NO_SCORES) {
        teacher->score_bytes = (size_t)spaces->action_count * sizeof(float);
    }
    return GT_OK;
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
        status = load_teacher(teacher, task_id, spaces, error);
    }
    if (status != GT_OK) {
        destroy_teacher(teacher);
        return status;
    }
    *def = (gt_teacher_def){
        .size = sizeof *def,
        .name = teacher->name,
        .scores = teacher->score_kind,
        .context = teacher,
        .ask = ask_teacher,
        .destroy = destroy_teacher,
    };
    return GT_OK;
}
