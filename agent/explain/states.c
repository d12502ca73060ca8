#include "explain/states.h"

#include "clinical/follow.h"
#include "policy/model_teacher.h"
#include "rollout/demonstrate.h"
#include "table/columns.h"

#include <stdlib.h>
#include <string.h>

static gt_status allocate(gt_states *states, int count, int memory, int inputs, gt_arena *arena,
                          gt_error *error) {
    *states = (gt_states){count,
                          memory,
                          inputs,
                          GT_NEW(arena, double, 1 + (size_t)count * (size_t)(memory + inputs)),
                          GT_NEW(arena, double, inputs),
                          GT_NEW(arena, double, inputs),
                          GT_NEW(arena, gt_range, inputs)};
    return count > 0
               ? gt_arena_check(arena, error)
               : GT_REFUSE(error, "there are no states to explain; check --data and --episodes");
}

static void measure(gt_states *states) {
    for (int i = 0; i < states->inputs; i++) {
        gt_moments seen = {0};
        gt_range range = {INFINITY, -INFINITY};
        bool whole = true;
        for (int index = 0; index < states->count; index++) {
            const double value = gt_state_at(states, index)[states->memory + i];
            gt_moments_add(&seen, value);
            whole &= value == floor(value);
            range = (gt_range){fminf(range.low, (float)value), fmaxf(range.high, (float)value)};
        }
        states->means[i] = seen.mean;
        states->stds[i] = gt_moments_std(&seen);
        states->integer_ranges[i] =
            whole && range.high - range.low < GT_ASKED_PER_INPUT ? range : (gt_range){0};
    }
}

static int by_episode(const void *first, const void *second) {
    const int *a = first;
    const int *b = second;
    return a[0] != b[0] ? a[0] - b[0] : a[1] - b[1];
}

gt_status gt_states_of_samples(gt_states *states, const gt_samples *samples, int limit,
                               gt_arena *arena, gt_error *error) {
    int(*order)[2] = gt_arena_alloc(arena, (size_t)samples->count, sizeof *order);
    GT_TRY(allocate(states, GT_MIN(limit, samples->count), 0, samples->inputs, arena, error));
    for (int index = 0; index < samples->count; index++) {
        order[index][0] = (int)gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_EPISODE];
        order[index][1] = index;
    }
    qsort(order, (size_t)samples->count, sizeof *order, by_episode);
    states->places = order;
    for (int index = 0, kept = 0, step = 0, last = -1; kept < states->count; index++, step++) {
        step = order[index][0] == last ? step : 0;
        last = order[index][0];
        if (index == (int64_t)kept * samples->count / states->count) {
            for (int i = 0; i < samples->inputs; i++) {
                gt_state_at(states, kept)[i] = gt_sample_at(samples, order[index][1])[i];
            }
            order[kept][0] = last;
            order[kept++][1] = step;
        }
    }
    measure(states);
    return GT_OK;
}

gt_status gt_states_of_visits(gt_states *states, const gt_model *model, const gt_visits *visits,
                              int limit, gt_arena *arena, gt_error *error) {
    const gt_policy *policy = model->policy;
    gt_follower follower;
    GT_TRY(allocate(states, GT_MIN(limit, visits->count), policy->memory, policy->inputs, arena,
                    error));
    GT_TRY(gt_follower_open(&follower, model, visits, NULL, arena, error));
    states->visits = visits->visits;
    for (int index = 0; index < states->count; index++) {
        double *state = gt_state_at(states, index);
        gt_follow(&follower, &visits->visits[index]);
        memcpy(state, follower.reader.x - policy->memory, (size_t)policy->memory * sizeof *state);
        memcpy(&state[policy->memory], follower.inputs, (size_t)policy->inputs * sizeof *state);
    }
    measure(states);
    return GT_OK;
}

static gt_status read_rows(gt_table *table, const gt_spaces *spaces,
                           const gt_table_settings *settings, gt_samples *samples,
                           gt_error *error) {
    gt_columns columns;
    const int episode = gt_table_find(table, "episode");
    char last[64] = "";
    GT_TRY(gt_columns_for(table, spaces, settings, &columns, error));
    for (bool found = true;;) {
        float *sample = NULL;
        GT_TRY(gt_table_next(table, &found, error));
        if (!found) {
            return GT_OK;
        }
        GT_TRY(gt_samples_add(samples, &sample, error));
        GT_TRY(gt_columns_read(table, &columns, sample, error));
        const char *cell = episode < 0 ? "" : gt_table_cell(table, episode);
        samples->episodes += samples->episodes == 0 || strncmp(cell, last, sizeof last - 1) != 0;
        gt_format(last, sizeof last, "%s", cell);
        sample[samples->inputs + GT_SAMPLE_EPISODE] = (float)(samples->episodes - 1);
    }
}

gt_status gt_samples_read(gt_samples *samples, const char *path, const gt_spaces *spaces,
                          const gt_table_settings *settings, gt_text *notes, gt_error *error) {
    gt_table table;
    gt_status status = gt_table_open(&table, path, spaces->observation_names,
                                     spaces->observation_count, settings, notes, error);
    status = status == GT_OK ? read_rows(&table, spaces, settings, samples, error) : status;
    gt_table_close(&table);
    return status;
}

gt_status gt_samples_play(gt_samples *samples, const gt_model *model, gt_mode mode,
                          const gt_env *env, int64_t first_seed, int episodes, gt_monitor *monitor,
                          gt_error *error) {
    gt_model *copy = NULL;
    gt_teacher *teacher = NULL;
    GT_TRY(gt_model_clone(model, &copy, error));
    copy->mode = gt_model_mode(model, mode);
    gt_status status = gt_model_adapt(copy, "the model", &env->spaces, env->def.id, error);
    status = status == GT_OK ? gt_model_as_teacher(copy, "the model", &teacher, error) : status;
    gt_model_free(copy);
    GT_TRY(status);
    status = gt_demonstrate(&(gt_demonstration){env, teacher, NULL, monitor}, first_seed, episodes,
                            samples, &(gt_score){0}, error);
    gt_teacher_close(teacher);
    return status;
}
