#include "bridge/teacher.h"

#include "bridge/link.h"

#include <stdlib.h>

typedef struct {
    gt_arena arena;
    void *context;
    gt_link link;
    size_t inputs, amounts, scores; /* of one observation */
    char name[1024];
} remote;

static gt_status ask(void *context, const float *observations, int count, float *actions,
                     float *scores, gt_error *error) {
    remote *teacher = context;
    gt_link *link = &teacher->link;
    const size_t column = (size_t)count * sizeof(float);
    gt_request_begin(&link->request, "ask", 1);
    gt_request_add_bytes(&link->request, "observations", observations, teacher->inputs * column);
    GT_TRY(gt_link_send(link, error));
    GT_TRY(gt_link_receive(link, error));
    GT_TRY(gt_reply_bytes(&link->reply, "actions", actions, teacher->amounts * column, error));
    return gt_reply_bytes(&link->reply, "scores", scores, teacher->scores * column, error);
}

static void destroy(void *context) {
    remote *teacher = context;
    gt_link_close(&teacher->link);
    gt_link_end_context(teacher->context);
    gt_arena_free(&teacher->arena);
    free(teacher);
}

static gt_status meet(remote *teacher, const char *name, const char *task, const gt_spaces *spaces,
                      const gt_settings *settings, gt_teacher_def *def, gt_error *error) {
    gt_arena *arena = &teacher->arena;
    gt_link *link = &teacher->link;
    const char *statistics = settings->teacher.vecnormalize ? settings->teacher.vecnormalize : "";
    const char *arguments[] = {gt_link_allowance(task, arena),
                               gt_arena_format(arena, "--teacher=%s", name),
                               gt_arena_format(arena, "--vecnormalize=%s", statistics), NULL};
    teacher->context = zmq_ctx_new();
    GT_TRY(teacher->context ? gt_arena_check(arena, error) : GT_NO_MEMORY(error));
    GT_TRY(gt_link_start(link, teacher->context, arguments, settings, error));
    gt_request_begin(&link->request, "teacher", 4);
    gt_request_add_text(&link->request, "env", task);
    gt_request_add_integer(&link->request, "observations", spaces->observation_count);
    gt_request_add_integer(&link->request, "actions", spaces->action_count);
    gt_request_add_integer(&link->request, "continuous", spaces->continuous);
    GT_TRY(gt_link_send(link, error));
    GT_TRY(gt_link_receive(link, error));

    char kind[32];
    GT_TRY(gt_reply_text(&link->reply, "name", teacher->name, sizeof teacher->name, error));
    GT_TRY(gt_reply_text(&link->reply, "scores", kind, sizeof kind, error));
    int scores = gt_choice_index("none|probabilities|q-values", kind);
    teacher->inputs = (size_t)spaces->observation_count;
    teacher->amounts = (size_t)gt_action_width(spaces);
    teacher->scores = scores > 0 ? (size_t)spaces->action_count : 0;
    *def = (gt_teacher_def){sizeof *def, teacher->name, (gt_scores)GT_MAX(0, scores),
                            teacher,     ask,           destroy};
    return GT_OK;
}

gt_status gt_bridge_define_teacher(const char *name, const char *task, const gt_spaces *spaces,
                                   const gt_settings *settings, gt_teacher_def *def,
                                   gt_error *error) {
    remote *teacher = calloc(1, sizeof *teacher);
    if (!teacher) {
        return GT_NO_MEMORY(error);
    }
    gt_status status = meet(teacher, name, task, spaces, settings, def, error);
    if (status != GT_OK) {
        destroy(teacher);
    }
    return status;
}
