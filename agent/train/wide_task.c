#include "train/wide_task.h"

#include "data/outliers.h"

#include <stdlib.h>

/* Writes an observation and its definitions. Unless the row `counts`, those that are not finite
 * become 0.   wide: [inputs + count] */
static gt_status widen_row(const gt_definitions *definitions, const float *observation, bool counts,
                           float *wide, gt_error *error) {
    double values[GT_MAX_OBSERVATIONS];
    bool is_finite = true;
    for (int i = 0; i < definitions->inputs; i++) {
        values[i] = observation[i];
        wide[i] = observation[i];
        is_finite &= isfinite(observation[i]) != 0;
    }
    const int undefined = gt_definitions_compute(definitions, values);
    /* An observation that is not finite is the task's fault, which the vector reports. */
    if (undefined != GT_NONE && counts && is_finite) {
        return gt_definition_refuse(definitions, undefined, values, error);
    }
    for (int i = definitions->inputs; i < definitions->inputs + definitions->count; i++) {
        wide[i] = undefined == GT_NONE ? (float)values[i] : 0;
    }
    return GT_OK;
}

/* ---- The task ---- */

typedef struct {
    const gt_env_def *inner;
    gt_definitions definitions;
} wide_task;

typedef struct {
    gt_arena arena;
    const wide_task *task;
    void *handle; /* of the inner vector */
    int slots;
    gt_lane_row *values;                      /* [inputs + count] */
    bool *is_resting;                         /* [slots] */
    float *observations, *final_observations; /* [slots][inputs], for the inner vector */
    gt_step step;                             /* the caller's, with those two in place of its own */
} wide_vector;

static void free_vector(wide_vector *vector) {
    gt_arena_free(&vector->arena);
    free(vector);
}

static gt_status open_vector(void *context, int slots, void **handle, gt_error *error) {
    const wide_task *task = context;
    wide_vector *vector = calloc(1, sizeof *vector);
    if (!vector) {
        return GT_NO_MEMORY(error);
    }
    const int size = slots * task->definitions.inputs;
    vector->task = task;
    vector->slots = slots;
    vector->values =
        GT_NEW(&vector->arena, gt_lane_row, task->definitions.inputs + task->definitions.count);
    vector->is_resting = GT_NEW(&vector->arena, bool, slots);
    vector->observations = GT_NEW(&vector->arena, float, size);
    vector->final_observations = GT_NEW(&vector->arena, float, size);
    gt_status status = gt_arena_check(&vector->arena, error);
    if (status == GT_OK) {
        status = task->inner->open(task->inner->context, slots, &vector->handle, error);
    }
    if (status != GT_OK) {
        free_vector(vector);
        return status;
    }
    *handle = vector;
    return GT_OK;
}

static void close_vector(void *handle) {
    wide_vector *vector = handle;
    vector->task->inner->close(vector->handle);
    free_vector(vector);
}

static const gt_step *inner_step(wide_vector *vector, const gt_step *step) {
    vector->step = *step;
    vector->step.observations = vector->observations;
    vector->step.final_observations = vector->final_observations;
    return &vector->step;
}

static gt_status widen_slot(const wide_vector *vector, int slot, const float *observations,
                            bool counts, float *wide, gt_error *error) {
    const gt_definitions *definitions = &vector->task->definitions;
    return widen_row(definitions, &observations[slot * definitions->inputs], counts,
                     &wide[slot * (definitions->inputs + definitions->count)], error);
}

/* Widens the observations of `count` slots together, unless a definition is not finite in one. */
static bool widen_in_lanes(const wide_vector *vector, int first, int count, float *wide) {
    const gt_definitions *definitions = &vector->task->definitions;
    const int inputs = definitions->inputs;
    const int width = inputs + definitions->count;
    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        const float *observation =
            &vector->observations[(first + GT_MIN(lane, count - 1)) * inputs];
        for (int i = 0; i < inputs; i++) {
            vector->values[i][lane] = observation[i];
        }
    }
    if (!gt_definitions_compute_lanes(definitions, vector->values)) {
        return false;
    }
    for (int lane = 0; lane < count; lane++) {
        for (int i = 0; i < width; i++) {
            wide[(first + lane) * width + i] = (float)vector->values[i][lane];
        }
    }
    return true;
}

static gt_status widen_observations(const wide_vector *vector, float *wide, gt_error *error) {
    for (int first = 0; first < vector->slots; first += GT_RULE_LANES) {
        const int count = GT_MIN(GT_RULE_LANES, vector->slots - first);
        if (widen_in_lanes(vector, first, count, wide)) {
            continue;
        }
        for (int slot = first; slot < first + count; slot++) {
            GT_TRY(widen_slot(vector, slot, vector->observations, !vector->is_resting[slot], wide,
                              error));
        }
    }
    return GT_OK;
}

static gt_status reset(void *handle, const gt_step *step, gt_error *error) {
    wide_vector *vector = handle;
    GT_TRY(vector->task->inner->reset(vector->handle, inner_step(vector, step), error));
    for (int slot = 0; slot < vector->slots; slot++) {
        vector->is_resting[slot] = step->seeds[slot] == GT_REST;
    }
    return widen_observations(vector, step->observations, error);
}

static gt_status begin_step(void *handle, const gt_step *step, gt_error *error) {
    wide_vector *vector = handle;
    return vector->task->inner->begin_step(vector->handle, inner_step(vector, step), error);
}

static gt_status finish_step(void *handle, const gt_step *step, gt_error *error) {
    wide_vector *vector = handle;
    GT_TRY(vector->task->inner->finish_step(vector->handle, inner_step(vector, step), error));
    for (int slot = 0; slot < vector->slots; slot++) {
        if (step->ends[slot]) {
            /* No policy acts on an episode's last observation. */
            GT_TRY(widen_slot(vector, slot, vector->final_observations, false,
                              step->final_observations, error));
            vector->is_resting[slot] = step->seeds[slot] == GT_REST;
        }
    }
    return widen_observations(vector, step->observations, error);
}

static const char *task_notes(void *context) {
    const gt_env_def *inner = ((const wide_task *)context)->inner;
    return inner->notes ? inner->notes(inner->context) : NULL;
}

/* Returns NULL if the arena fails. */
static gt_env *widen_env(const gt_env *env, const gt_definitions *definitions, gt_arena *arena) {
    const gt_spaces spaces = gt_definitions_widen_spaces(definitions, &env->spaces, arena);
    gt_env *wide = GT_NEW(arena, gt_env, 1);
    wide_task *task = GT_NEW(arena, wide_task, 1);
    int *levels = GT_NEW(arena, int, 2 * spaces.observation_count);
    if (arena->failed) {
        return NULL;
    }
    memcpy(levels, env->levels, 2 * (size_t)definitions->inputs * sizeof *levels);
    *task = (wide_task){.inner = &env->def, .definitions = *definitions};
    *wide = (gt_env){.def = env->def, .spaces = spaces, .levels = levels, .note = env->note};
    gt_env_def *def = &wide->def;
    def->observation_count = spaces.observation_count;
    def->observation_names = spaces.observation_names;
    def->observation_levels = levels;
    def->key_paths = spaces.key_paths;
    def->context = task;
    def->open = open_vector;
    def->reset = reset;
    def->begin_step = env->def.begin_step ? begin_step : NULL;
    def->finish_step = finish_step;
    def->close = close_vector;
    def->notes = task_notes;
    def->destroy = NULL;
    return wide;
}

gt_status gt_env_to_wide(const gt_env *env, const gt_definitions *definitions, gt_arena *arena,
                         gt_env **wide, gt_error *error) {
    gt_env *widened = widen_env(env, definitions, arena);
    gt_env *real = env->real ? widen_env(env->real, definitions, arena) : NULL;
    GT_TRY(gt_arena_check(arena, error));
    if (real) {
        real->approximation = widened;
        widened->real = real;
    }
    *wide = widened;
    return GT_OK;
}

/* ---- The teacher ---- */

typedef struct {
    const gt_teacher_def *inner;
    int inputs, wide_inputs;
    int action_count, action_width;
    float *observations; /* [GT_MAX_QUERY_SLOTS][inputs] */
} wide_teacher;

/* Passes on the rows of a query from `first` on, as many as the buffer holds. */
static gt_status answer_rows(const wide_teacher *teacher, const gt_query *query, int first,
                             float *actions, float *scores, gt_error *error) {
    const gt_query part = {
        .count = GT_MIN(GT_MAX_QUERY_SLOTS, query->count - first),
        .observations = teacher->observations,
        .allowed = query->allowed ? &query->allowed[first * teacher->action_count] : NULL,
        .slots = query->slots ? &query->slots[first] : NULL,
        .episode_steps = query->episode_steps ? &query->episode_steps[first] : NULL,
    };
    for (int row = 0; row < part.count; row++) {
        memcpy(&teacher->observations[row * teacher->inputs],
               &query->observations[(first + row) * teacher->wide_inputs],
               (size_t)teacher->inputs * sizeof(float));
    }
    const gt_teacher_def *inner = teacher->inner;
    if (inner->answer) {
        return inner->answer(inner->context, &part, actions, scores, error);
    }
    return inner->ask(inner->context, part.observations, part.count, actions, scores, error);
}

static gt_status answer(void *context, const gt_query *query, float *actions, float *scores,
                        gt_error *error) {
    const wide_teacher *teacher = context;
    for (int first = 0; first < query->count; first += GT_MAX_QUERY_SLOTS) {
        GT_TRY(answer_rows(teacher, query, first, &actions[first * teacher->action_width],
                           &scores[first * teacher->action_count], error));
    }
    return GT_OK;
}

static const char *teacher_notes(void *context) {
    const gt_teacher_def *inner = ((const wide_teacher *)context)->inner;
    return inner->notes ? inner->notes(inner->context) : NULL;
}

gt_status gt_teacher_to_wide(const gt_teacher *teacher, const gt_definitions *definitions,
                             const gt_spaces *spaces, gt_arena *arena, const gt_teacher **wide,
                             gt_error *error) {
    gt_teacher *created = GT_NEW(arena, gt_teacher, 1);
    wide_teacher *context = GT_NEW(arena, wide_teacher, 1);
    float *observations = GT_NEW(arena, float, (GT_MAX_QUERY_SLOTS * definitions->inputs));
    GT_TRY(gt_arena_check(arena, error));
    *context = (wide_teacher){
        .inner = &teacher->def,
        .inputs = definitions->inputs,
        .wide_inputs = definitions->inputs + definitions->count,
        .action_count = spaces->action_count,
        .action_width = gt_action_width(spaces),
        .observations = observations,
    };
    *created =
        (gt_teacher){.def = teacher->def, .model = teacher->model, .history = teacher->history};
    created->def.context = context;
    created->def.ask = NULL;
    created->def.answer = answer;
    created->def.notes = teacher_notes;
    created->def.destroy = NULL;
    *wide = created;
    return GT_OK;
}

/* ---- The table ---- */

/* Uses `samples` up. */
static gt_status widen_samples(gt_samples *samples, const gt_definitions *definitions,
                               gt_samples *wide, gt_error *error) {
    for (int index = 0; index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        float *row = NULL;
        GT_TRY(gt_samples_add(wide, &row, error));
        GT_TRY(widen_row(definitions, sample, true, row, error));
        memcpy(&row[wide->inputs], &sample[samples->inputs],
               (size_t)(samples->width - samples->inputs) * sizeof *row);
        gt_samples_release(samples, index);
    }
    return GT_OK;
}

gt_status gt_demos_widen(gt_demos *demos, const gt_definitions *definitions, gt_error *error) {
    const int inputs = definitions->inputs;
    const int count = definitions->count;
    gt_samples wide = gt_samples_empty_like(&demos->samples);
    wide.episodes = demos->samples.episodes;
    wide.inputs += count;
    wide.width += count;
    if (wide.mask_offset > 0) {
        wide.mask_offset += count;
    }
    const gt_status status = widen_samples(&demos->samples, definitions, &wide, error);
    gt_samples_free(&demos->samples);
    demos->samples = wide;
    GT_TRY(status);

    const int action_ranges = demos->spaces.continuous ? demos->spaces.action_count : 0;
    gt_range *ranges = GT_NEW(&demos->arena, gt_range, wide.inputs + action_ranges);
    demos->spaces = gt_definitions_widen_spaces(definitions, &demos->spaces, &demos->arena);
    GT_TRY(gt_arena_check(&demos->arena, error));
    memcpy(ranges, demos->ranges, (size_t)inputs * sizeof *ranges);
    for (int i = inputs; i < wide.inputs; i++) {
        ranges[i] = gt_range_without_outliers(&demos->samples, i);
    }
    memcpy(&ranges[wide.inputs], &demos->ranges[inputs], (size_t)action_ranges * sizeof *ranges);
    demos->ranges = ranges;
    return GT_OK;
}
