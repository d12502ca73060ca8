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

static void copy_visible(const gt_job_inputs *inputs, const float *observation, float *visible) {
    for (int i = 0; i < inputs->observation_count; i++) {
        visible[i] = inputs->is_ignored && inputs->is_ignored[i] ? 0 : observation[i];
    }
}

/* ---- The task ---- */

typedef struct {
    const gt_env *inner;
    gt_job_inputs inputs; /* a snapshot, whose arena is not used */
} wide_task;

typedef struct {
    gt_arena arena;
    const wide_task *task;
    void *handle; /* of the inner vector */
    int slots;
    gt_memory_slots memory; /* open if there are remembered features */
    gt_lane_row *values;    /* [wide inputs] */
    float *seen;            /* [slots][definitions.inputs]: what the definitions read */
    bool *is_resting;       /* [slots] */
    float *observations, *final_observations; /* [slots][observation_count], for the inner vector */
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
    const gt_job_inputs *inputs = &task->inputs;
    const gt_definitions *definitions = &inputs->definitions;
    const int size = slots * inputs->observation_count;
    vector->task = task;
    vector->slots = slots;
    vector->values = GT_NEW(&vector->arena, gt_lane_row, definitions->inputs + definitions->count);
    vector->seen = GT_NEW(&vector->arena, float, (slots * definitions->inputs));
    if (gt_remembered_count(inputs) > 0) {
        gt_memory_slots_open(&vector->memory, inputs->memory, &task->inner->spaces, slots,
                             &vector->arena);
    }
    vector->is_resting = GT_NEW(&vector->arena, bool, slots);
    vector->observations = GT_NEW(&vector->arena, float, size);
    vector->final_observations = GT_NEW(&vector->arena, float, size);
    gt_status status = gt_arena_check(&vector->arena, error);
    if (status == GT_OK) {
        status = task->inner->def.open(task->inner->def.context, slots, &vector->handle, error);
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
    vector->task->inner->def.close(vector->handle);
    free_vector(vector);
}

static const gt_step *inner_step(wide_vector *vector, const gt_step *step) {
    vector->step = *step;
    vector->step.observations = vector->observations;
    vector->step.final_observations = vector->final_observations;
    return &vector->step;
}

/* Writes the observations of `count` slots without what is hidden, and their remembered features.
 * seen: [slots][definitions.inputs] */
static void observe(const wide_vector *vector, const float *observations, int first, int count,
                    float *seen) {
    const gt_job_inputs *inputs = &vector->task->inputs;
    const int width = inputs->definitions.inputs;
    for (int slot = first; slot < first + count; slot++) {
        copy_visible(inputs, &observations[slot * inputs->observation_count], &seen[slot * width]);
    }
    if (vector->memory.memory) {
        gt_memory_slots_observe(&vector->memory, first, count, &seen[first * width]);
    }
}

static gt_status widen_slot(const wide_vector *vector, int slot, bool counts, float *wide,
                            gt_error *error) {
    const gt_definitions *definitions = &vector->task->inputs.definitions;
    return widen_row(definitions, &vector->seen[slot * definitions->inputs], counts,
                     &wide[slot * (definitions->inputs + definitions->count)], error);
}

/* Widens the observations of `count` slots together, unless a definition is not finite in one. */
static bool widen_in_lanes(const wide_vector *vector, int first, int count, float *wide) {
    const gt_definitions *definitions = &vector->task->inputs.definitions;
    const int inputs = definitions->inputs;
    const int width = inputs + definitions->count;
    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        const float *observation = &vector->seen[(first + GT_MIN(lane, count - 1)) * inputs];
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
    const bool has_definitions = vector->task->inputs.definitions.count > 0;
    observe(vector, vector->observations, 0, vector->slots, has_definitions ? vector->seen : wide);
    for (int first = 0; has_definitions && first < vector->slots; first += GT_RULE_LANES) {
        const int count = GT_MIN(GT_RULE_LANES, vector->slots - first);
        if (widen_in_lanes(vector, first, count, wide)) {
            continue;
        }
        for (int slot = first; slot < first + count; slot++) {
            GT_TRY(widen_slot(vector, slot, !vector->is_resting[slot], wide, error));
        }
    }
    return GT_OK;
}

static void start_episode(const wide_vector *vector, const gt_step *step, int slot) {
    vector->is_resting[slot] = step->seeds[slot] == GT_REST;
    if (vector->memory.memory) {
        gt_memory_slots_reset(&vector->memory, slot);
    }
}

static gt_status reset(void *handle, const gt_step *step, gt_error *error) {
    wide_vector *vector = handle;
    GT_TRY(vector->task->inner->def.reset(vector->handle, inner_step(vector, step), error));
    for (int slot = 0; slot < vector->slots; slot++) {
        start_episode(vector, step, slot);
    }
    return widen_observations(vector, step->observations, error);
}

static gt_status begin_step(void *handle, const gt_step *step, gt_error *error) {
    wide_vector *vector = handle;
    return vector->task->inner->def.begin_step(vector->handle, inner_step(vector, step), error);
}

static gt_status finish_step(void *handle, const gt_step *step, gt_error *error) {
    wide_vector *vector = handle;
    GT_TRY(vector->task->inner->def.finish_step(vector->handle, inner_step(vector, step), error));
    const int action_width = gt_action_width(&vector->task->inner->spaces);
    for (int slot = 0; slot < vector->slots; slot++) {
        if (vector->memory.memory && !vector->is_resting[slot]) {
            gt_memory_slots_advance(&vector->memory, slot, &step->actions[slot * action_width]);
        }
        if (step->ends[slot]) {
            /* No policy acts on an episode's last observation. */
            observe(vector, vector->final_observations, slot, 1, vector->seen);
            GT_TRY(widen_slot(vector, slot, false, step->final_observations, error));
            start_episode(vector, step, slot);
        }
    }
    return widen_observations(vector, step->observations, error);
}

static void reveal(const void *handle, int slot, float *observation) {
    const wide_vector *vector = handle;
    const int count = vector->task->inputs.observation_count;
    memcpy(observation, &vector->observations[slot * count], (size_t)count * sizeof *observation);
}

static const char *task_notes(void *context) {
    const gt_env_def *inner = &((const wide_task *)context)->inner->def;
    return inner->notes ? inner->notes(inner->context) : NULL;
}

/* Returns NULL if the arena fails. */
static gt_env *widen_env(const gt_env *env, const gt_job_inputs *inputs, gt_arena *arena) {
    const gt_spaces spaces = gt_job_inputs_spaces(inputs, &env->spaces, arena);
    gt_env *wide = GT_NEW(arena, gt_env, 1);
    wide_task *task = GT_NEW(arena, wide_task, 1);
    int *levels = GT_NEW(arena, int, 2 * spaces.observation_count);
    if (arena->failed) {
        return NULL;
    }
    memcpy(levels, env->levels, 2 * (size_t)inputs->observation_count * sizeof *levels);
    *task = (wide_task){.inner = env, .inputs = *inputs};
    *wide = (gt_env){.def = env->def, .spaces = spaces, .levels = levels, .note = env->note};
    wide->reveal = inputs->is_ignored ? reveal : NULL;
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

gt_status gt_env_to_wide(const gt_env *env, const gt_job_inputs *inputs, gt_arena *arena,
                         gt_env **wide, gt_error *error) {
    gt_env *widened = widen_env(env, inputs, arena);
    gt_env *real = env->real ? widen_env(env->real, inputs, arena) : NULL;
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

gt_status gt_teacher_to_wide(const gt_teacher *teacher, const gt_spaces *spaces, int wide_inputs,
                             gt_arena *arena, const gt_teacher **wide, gt_error *error) {
    gt_teacher *created = GT_NEW(arena, gt_teacher, 1);
    wide_teacher *context = GT_NEW(arena, wide_teacher, 1);
    float *observations = GT_NEW(arena, float, (GT_MAX_QUERY_SLOTS * spaces->observation_count));
    GT_TRY(gt_arena_check(arena, error));
    *context = (wide_teacher){
        .inner = &teacher->def,
        .inputs = spaces->observation_count,
        .wide_inputs = wide_inputs,
        .action_count = spaces->action_count,
        .action_width = gt_action_width(spaces),
        .observations = observations,
    };
    *created = (gt_teacher){.def = teacher->def,
                            .model = teacher->model,
                            .history = teacher->history,
                            .sees_hidden = true};
    created->def.context = context;
    created->def.ask = NULL;
    created->def.answer = answer;
    created->def.notes = teacher_notes;
    created->def.destroy = NULL;
    *wide = created;
    return GT_OK;
}

/* ---- The table ---- */

/* Uses the table's samples up. The steps of each of its episodes are together, and in order. */
static gt_status widen_samples(gt_demos *demos, const gt_job_inputs *inputs, gt_samples *wide,
                               gt_error *error) {
    gt_samples *samples = &demos->samples;
    gt_memory_slots memory = {0};
    if (gt_remembered_count(inputs) > 0) {
        gt_memory_slots_open(&memory, inputs->memory, &demos->spaces, 1, &demos->arena);
        GT_TRY(gt_arena_check(&demos->arena, error));
    }
    float last_episode = -1;
    for (int index = 0; index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        const float episode = sample[samples->inputs + GT_SAMPLE_EPISODE];
        float seen[GT_MAX_OBSERVATIONS] = {0};
        copy_visible(inputs, sample, seen);
        if (memory.memory) {
            if (episode != last_episode) {
                gt_memory_slots_reset(&memory, 0);
            }
            float action[GT_MAX_ACTIONS];
            gt_sample_action(&demos->spaces, sample, action);
            gt_memory_slots_observe(&memory, 0, 1, seen);
            gt_memory_slots_advance(&memory, 0, action);
        }
        last_episode = episode;
        float *row = NULL;
        GT_TRY(gt_samples_add(wide, &row, error));
        GT_TRY(widen_row(&inputs->definitions, seen, true, row, error));
        memcpy(&row[wide->inputs], &sample[samples->inputs],
               (size_t)(samples->width - samples->inputs) * sizeof *row);
        gt_samples_release(samples, index);
    }
    return GT_OK;
}

gt_status gt_demos_widen(gt_demos *demos, const gt_job_inputs *inputs, gt_error *error) {
    const int own = inputs->observation_count;
    const int added = gt_remembered_count(inputs) + inputs->definitions.count;
    gt_samples wide = gt_samples_empty_like(&demos->samples);
    wide.episodes = demos->samples.episodes;
    wide.inputs += added;
    wide.width += added;
    if (wide.mask_offset > 0) {
        wide.mask_offset += added;
    }
    const gt_status status = widen_samples(demos, inputs, &wide, error);
    gt_samples_free(&demos->samples);
    demos->samples = wide;
    GT_TRY(status);

    const int action_ranges = demos->spaces.continuous ? demos->spaces.action_count : 0;
    gt_range *ranges = GT_NEW(&demos->arena, gt_range, wide.inputs + action_ranges);
    demos->spaces = gt_job_inputs_spaces(inputs, &demos->spaces, &demos->arena);
    GT_TRY(gt_arena_check(&demos->arena, error));
    for (int i = 0; i < wide.inputs; i++) {
        const bool is_unchanged = i < own && !(inputs->is_ignored && inputs->is_ignored[i]);
        ranges[i] = is_unchanged ? demos->ranges[i] : gt_range_without_outliers(&demos->samples, i);
    }
    memcpy(&ranges[wide.inputs], &demos->ranges[own], (size_t)action_ranges * sizeof *ranges);
    demos->ranges = ranges;
    return GT_OK;
}
