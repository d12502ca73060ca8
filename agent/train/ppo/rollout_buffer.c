#include "train/ppo/rollout_buffer.h"

#include "base/moments.h"

/* This many floats take 1 GiB. */
enum { MAX_RECORD_NUMBERS = 1 << 28 };

gt_status gt_rollout_buffer_init(gt_rollout_buffer *buffer, const gt_ppo_settings *settings,
                                 const gt_spaces *spaces, int memory, gt_arena *arena,
                                 gt_error *error) {
    const int inputs = memory + spaces->observation_count;
    int width = inputs + GT_RECORD_COLUMNS;
    if (spaces->continuous || spaces->has_action_masks) {
        width += spaces->action_count;
    }
    if ((int64_t)settings->rollout * settings->envs * width > MAX_RECORD_NUMBERS) {
        return GT_REFUSE(error,
                         "a rollout of %d steps in %d environments needs over 1 GiB; lower "
                         "--rollout or --envs",
                         settings->rollout, settings->envs);
    }
    const int capacity = settings->rollout * settings->envs;
    const gt_transitions transitions = {
        .slots = settings->envs,
        .rewards = GT_NEW(arena, double, capacity),
        .ends = GT_NEW(arena, uint8_t, capacity),
        .values = GT_NEW(arena, float, capacity + settings->envs),
        .final_values = GT_NEW(arena, float, capacity),
    };
    *buffer = (gt_rollout_buffer){
        .transitions = transitions,
        .inputs = inputs,
        .width = width,
        .records = GT_NEW(arena, float, (capacity * width)),
        .advantages = GT_NEW(arena, float, capacity),
    };
    if (spaces->has_action_masks) {
        buffer->action_mask_offset = inputs + GT_RECORD_ACTION_MASK;
    }
    return gt_arena_check(arena, error);
}

double gt_compute_returns_and_advantages(gt_rollout_buffer *buffer, const gt_ppo_settings *settings,
                                         double reward_scale) {
    const int count = gt_rollout_buffer_count(buffer);
    const float *values = buffer->transitions.values;
    float *advantages = buffer->advantages;
    gt_gae(&buffer->transitions, reward_scale, settings->gamma, settings->gae_lambda, advantages);

    gt_moments advantage_moments = {0};
    gt_moments return_moments = {0};
    for (int i = 0; i < count; i++) {
        gt_moments_add(&advantage_moments, advantages[i]);
        gt_moments_add(&return_moments, advantages[i] + values[i]);
    }

    /* Advantages are normalised over the whole rollout, and not over each minibatch. */
    double mean = 0;
    double inverse_std = 1;
    if (settings->normalize_advantages) {
        mean = advantage_moments.mean;
        inverse_std = 1 / gt_moments_scale(&advantage_moments);
    }
    for (int i = 0; i < count; i++) {
        float *columns = gt_rollout_buffer_columns(buffer, i);
        columns[GT_RECORD_ADVANTAGE] = (float)((advantages[i] - mean) * inverse_std);
        columns[GT_RECORD_RETURN] = advantages[i] + values[i];
    }
    return 1 - advantage_moments.squares / return_moments.squares;
}
