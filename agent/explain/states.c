#include "explain/states.h"

#include "clinical/follow.h"

#include <stdlib.h>
#include <string.h>

static gt_status allocate_states(gt_states *states, int count, int memory, int inputs,
                                 gt_arena *arena, gt_error *error) {
    if (count <= 0) {
        return GT_REFUSE(error, "there are no states to explain; check --data and --episodes");
    }
    const size_t values = (size_t)count * (size_t)(memory + inputs);
    *states = (gt_states){
        .count = count,
        .memory = memory,
        .inputs = inputs,
        .rows = GT_NEW(arena, double, values),
        .means = GT_NEW(arena, double, inputs),
        .stds = GT_NEW(arena, double, inputs),
        .discrete_ranges = GT_NEW(arena, gt_range, inputs),
    };
    return gt_arena_check(arena, error);
}

static void compute_statistics(gt_states *states) {
    for (int input = 0; input < states->inputs; input++) {
        gt_moments moments = {0};
        gt_range range = {.low = INFINITY, .high = -INFINITY};
        bool is_integer = true;
        for (int index = 0; index < states->count; index++) {
            const double value = gt_state_inputs(states, index)[input];
            gt_moments_add(&moments, value);
            is_integer = is_integer && value == floor(value);
            range.low = fminf(range.low, (float)value);
            range.high = fmaxf(range.high, (float)value);
        }
        states->means[input] = moments.mean;
        states->stds[input] = gt_moments_std(&moments);
        if (is_integer && range.high - range.low < GT_MAX_DISCRETE_VALUES) {
            states->discrete_ranges[input] = range;
        }
    }
}

typedef struct {
    int episode;
    int index; /* in the store of samples */
} sample_key;

static int compare_keys(const void *first, const void *second) {
    const sample_key *a = first;
    const sample_key *b = second;
    if (a->episode != b->episode) {
        return a->episode - b->episode;
    }
    return a->index - b->index;
}

/* Episodes that were played side by side are interleaved in the store. keys: [samples->count] */
static void sort_by_episode(const gt_samples *samples, sample_key *keys) {
    for (int index = 0; index < samples->count; index++) {
        const float episode = gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_EPISODE];
        keys[index] = (sample_key){.episode = (int)episode, .index = index};
    }
    qsort(keys, (size_t)samples->count, sizeof *keys, compare_keys);
}

gt_status gt_states_from_samples(gt_states *states, const gt_samples *samples, int limit,
                                 const gt_state_completer *completer, gt_arena *arena,
                                 gt_error *error) {
    GT_TRY(allocate_states(states, GT_MIN(limit, samples->count), completer->memory,
                           completer->inputs, arena, error));
    sample_key *keys = GT_NEW(arena, sample_key, samples->count);
    states->origins = GT_NEW(arena, gt_state_origin, states->count);
    if (samples->mask_offset > 0) {
        states->allowed = GT_NEW(arena, const uint8_t *, states->count);
    }
    GT_TRY(gt_arena_check(arena, error));
    sort_by_episode(samples, keys);

    int kept = 0;
    int episode_start = 0;
    for (int position = 0; kept < states->count; position++) {
        const sample_key key = keys[position];
        if (key.episode != keys[episode_start].episode) {
            episode_start = position;
        }
        /* A step that is not kept borrows the row of the next one that is. */
        const float *observation = gt_sample_at(samples, key.index);
        for (int i = 0; i < samples->inputs; i++) {
            gt_state_inputs(states, kept)[i] = observation[i];
        }
        if (completer->complete) {
            GT_TRY(completer->complete(completer->context, position == episode_start,
                                       gt_sample_allowed(samples, observation),
                                       gt_state_at(states, kept), error));
        }
        if (position != (int64_t)kept * samples->count / states->count) {
            continue;
        }
        states->origins[kept] =
            (gt_state_origin){.episode = key.episode, .step = position - episode_start};
        if (states->allowed) {
            states->allowed[kept] = gt_sample_allowed(samples, observation);
        }
        kept++;
    }
    compute_statistics(states);
    return GT_OK;
}

gt_status gt_states_from_visits(gt_states *states, const gt_model *model, const gt_visits *visits,
                                int limit, gt_arena *arena, gt_error *error) {
    const int memory = model->policy->memory;
    const int inputs = model->policy->inputs;
    GT_TRY(allocate_states(states, GT_MIN(limit, visits->count), memory, inputs, arena, error));
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, model, visits, NULL, arena, error));
    states->visits = visits->visits;
    for (int index = 0; index < states->count; index++) {
        gt_follow(&follower, &visits->visits[index]);
        const double *memory_used = follower.actor.x - memory;
        memcpy(gt_state_at(states, index), memory_used, (size_t)memory * sizeof(double));
        memcpy(gt_state_inputs(states, index), follower.inputs, (size_t)inputs * sizeof(double));
    }
    compute_statistics(states);
    return gt_actor_check(&follower.actor, error);
}
