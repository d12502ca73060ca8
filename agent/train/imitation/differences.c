#include "train/imitation/differences.h"

#include "base/floats.h"
#include "data/error_region.h"
#include "data/selection.h"
#include "policy/actor.h"

enum { MAX_STEPS = 30000 };

typedef struct {
    const gt_model *model;
    const gt_samples *test;
    gt_selection steps;
    int count;      /* of those */
    double *errors; /* [count] */
    int *chosen;    /* [count]: the model's discrete actions */
} difference_search;

static const float *step_at(const difference_search *search, int index) {
    return gt_selection_at(&search->steps, index);
}

static gt_status measure_errors(difference_search *search, gt_arena *arena, gt_error *error) {
    const gt_spaces *spaces = &search->model->spaces;
    gt_actor actor;
    GT_TRY(gt_actor_open(&actor, search->model, GT_MODE_DEFAULT, 1, arena, error));
    for (int index = 0; index < search->count; index++) {
        const float *step = step_at(search, index);
        const float *labels = &step[search->test->inputs];
        if (gt_selection_starts_episode(&search->steps, index)) {
            gt_actor_reset(&actor, 0);
        }
        search->chosen[index] =
            gt_actor_act(&actor, 0, step, gt_sample_allowed(search->test, step));
        if (!spaces->continuous) {
            search->errors[index] = search->chosen[index] != (int)labels[GT_SAMPLE_ACTION];
        }
        for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
            const double action = gt_clamp(actor.outputs[k], spaces->low[k], spaces->high[k]);
            search->errors[index] +=
                pow((action - labels[GT_SAMPLE_SCORES + k]) / gt_action_half_range(spaces, k), 2);
        }
    }
    return gt_actor_check(&actor, error);
}

/* Adds the two actions of the commonest error in the range. */
static json_t *commonest_error(const difference_search *search, const gt_error_region *range,
                               gt_arena *arena) {
    const gt_spaces *spaces = &search->model->spaces;
    const int actions = spaces->action_count;
    double *counts = GT_NEW(arena, double, (actions * actions));
    if (!counts) {
        return NULL;
    }
    for (int index = 0; index < search->count; index++) {
        const float *step = step_at(search, index);
        const int taught = (int)step[search->test->inputs + GT_SAMPLE_ACTION];
        counts[taught * actions + search->chosen[index]] +=
            gt_error_region_contains(range, step) ? search->errors[index] : 0;
    }
    const int pair = gt_argmax(counts, actions * actions);
    return json_pack("{so so}", "teacher_action",
                     gt_json_text(spaces->action_names[pair / actions]), "student_action",
                     gt_json_text(spaces->action_names[pair % actions]));
}

static gt_status find_region(difference_search *search, gt_arena *arena, json_t **region,
                             gt_error *error) {
    const gt_spaces *spaces = &search->model->spaces;
    const bool has_memory = search->model->policy->memory > 0;
    GT_TRY(
        gt_select_samples(&search->steps, search->test, search->count, has_memory, arena, error));
    search->errors = GT_NEW(arena, double, search->count);
    search->chosen = GT_NEW(arena, int, search->count);
    const float **observations = GT_NEW(arena, const float *, search->count);
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(measure_errors(search, arena, error));
    for (int index = 0; index < search->count; index++) {
        observations[index] = step_at(search, index);
    }
    const gt_step_errors steps = {
        .inputs = spaces->observation_count,
        .count = search->count,
        .observations = observations,
        .errors = search->errors,
        .max_sorted = MAX_STEPS,
    };
    gt_error_region range;
    GT_TRY(gt_error_region_find(&steps, spaces->continuous, arena, &range, error));
    if (gt_error_region_contrast(&range) == 0) {
        *region = json_null();
        return GT_OK;
    }
    *region =
        json_pack("{so ss sf sf sf}", "input", gt_json_text(spaces->observation_names[range.input]),
                  "comparison", range.is_above ? ">" : "<=", "threshold", range.threshold,
                  "step_share", range.step_share, "error_share", range.error_share);
    if (!spaces->continuous) {
        *region = gt_json_merge(*region, commonest_error(search, &range, arena));
    }
    return *region ? GT_OK : GT_NO_MEMORY(error);
}

gt_status gt_find_largest_difference(const gt_model *model, const gt_samples *test, json_t **region,
                                     gt_error *error) {
    gt_arena arena = {0};
    difference_search search = {
        .model = model, .test = test, .count = GT_MIN(MAX_STEPS, test->count)};
    const gt_status status = find_region(&search, &arena, region, error);
    gt_arena_free(&arena);
    return status;
}

void gt_describe_largest_difference(const json_t *region, gt_text *text) {
    if (!json_is_object(region)) {
        return;
    }
    const bool is_discrete = json_object_get(region, "teacher_action") != NULL;
    gt_text_add(
        text,
        "They differ most where %s %s %.9g, which has %.0f%% of the steps and %.0f%% of the %s",
        gt_json_get_text(region, "input"), gt_json_get_text(region, "comparison"),
        gt_json_get_number(region, "threshold"), 100 * gt_json_get_number(region, "step_share"),
        100 * gt_json_get_number(region, "error_share"),
        is_discrete ? "differences" : "squared error");
    if (is_discrete) {
        gt_text_add(
            text, ". Most often the teacher's action there is \"%s\", and the student's \"%s\"",
            gt_json_get_text(region, "teacher_action"), gt_json_get_text(region, "student_action"));
    }
    gt_text_add(text, "\n");
}
