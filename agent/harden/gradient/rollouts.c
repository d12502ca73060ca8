#include "harden/gradient/rollouts.h"

#include "base/floats.h"
#include "policy/batch.h"
#include "policy/spec.h"
#include "rules/tape.h"
#include "train/journaled_task.h"
#include "train/ppo/ppo_loss.h"

static const gt_ppo_settings SETTINGS = {
    .envs = 32,
    .rollout = 128,
    .gamma = 0.99,
    .gae_lambda = 0.95,
    .normalize_advantages = true,
    .critic = "64x64",
    .critic_rate = 0.002,
    .epochs = 4,
    .minibatch = 256,
    .max_grad_norm = 0.5,
};

/* An action beyond its bound gets no gradient from the return, so it is drawn back by this share
 * of the noise for each unit of its excess. */
static const double BOUND_PULL = 0.03;

static gt_status open_critic(gt_noisy_rollouts *rollouts, gt_error *error) {
    gt_arena *arena = &rollouts->arena;
    const gt_kernel *kernel = NULL;
    gt_policy *critic = NULL;
    GT_TRY(gt_kernel_choose(&kernel, error));
    GT_TRY(
        gt_critic_create(SETTINGS.critic, GT_TANH, rollouts->buffer.inputs, arena, &critic, error));
    critic->kind->randomize(critic, &rollouts->random);
    GT_TRY(gt_adam_init(&rollouts->critic, critic, arena, error));
    return gt_workspace_init(&rollouts->work, critic, kernel, rollouts->buffer.width, arena, error);
}

static double action_scale(const gt_evaluator *evaluator, int dimension) {
    const gt_spaces *spaces = evaluator->spaces;
    if (isfinite(spaces->high[dimension] - spaces->low[dimension])) {
        return gt_action_half_range(spaces, dimension);
    }
    const gt_samples *samples = evaluator->training;
    gt_moments actions = {0};
    for (int index = 0; index < samples->count; index++) {
        gt_moments_add(
            &actions, gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_SCORES + dimension]);
    }
    return gt_moments_scale(&actions);
}

gt_status gt_noisy_rollouts_open(gt_noisy_rollouts *rollouts, gt_evaluator *evaluator,
                                 gt_random random, gt_error *error) {
    const gt_spaces *spaces = evaluator->spaces;
    gt_ppo_settings shape = SETTINGS;
    shape.envs = gt_env_play_slots(evaluator->env, SETTINGS.envs);
    shape.rollout = SETTINGS.envs * SETTINGS.rollout / shape.envs;
    const int slots = shape.envs;
    *rollouts = (gt_noisy_rollouts){.evaluator = evaluator,
                                    .random = random,
                                    .steps = shape.rollout,
                                    .changes = gt_samples_empty_for(spaces, true)};
    gt_arena *arena = &rollouts->arena;
    rollouts->slots = GT_NEW(arena, int, slots);
    rollouts->episode_steps = GT_NEW(arena, int, slots);
    rollouts->shown = GT_NEW(arena, float, (slots * spaces->observation_count));
    rollouts->scores = GT_NEW(arena, float, (slots * spaces->action_count));
    rollouts->inputs = GT_NEW(arena, gt_moments, spaces->observation_count);
    rollouts->discounted_returns = GT_NEW(arena, double, slots);
    rollouts->order = GT_NEW(arena, int32_t, (slots * shape.rollout));
    rollouts->critic_inputs = GT_NEW(arena, float, (slots * spaces->observation_count));
    GT_TRY(gt_rollout_buffer_init(&rollouts->buffer, &shape, spaces, 0, arena, error));
    GT_TRY(open_critic(rollouts, error));
    gt_samples_add_to_moments(evaluator->training, rollouts->inputs);
    for (int k = 0; k < spaces->action_count; k++) {
        rollouts->scales[k] = action_scale(evaluator, k);
    }

    gt_vector *vector = &rollouts->vector;
    const gt_env *env =
        gt_env_with_journal(evaluator->env, evaluator->journal, evaluator->monitor, arena);
    GT_TRY(gt_vector_open(vector, env, slots, arena, error));
    for (int slot = 0; slot < slots; slot++) {
        rollouts->slots[slot] = slot;
        vector->seeds[slot] = gt_random_episode_seed(&rollouts->random);
    }
    GT_TRY(gt_vector_reset(vector, error));
    for (int slot = 0; slot < slots; slot++) {
        vector->seeds[slot] = gt_random_episode_seed(&rollouts->random);
    }
    return GT_OK;
}

void gt_noisy_rollouts_close(gt_noisy_rollouts *rollouts) {
    gt_vector_close(&rollouts->vector);
    gt_samples_free(&rollouts->changes);
    gt_arena_free(&rollouts->arena);
}

/* observations: [slots][inputs]   records: [slots][width] */
static void normalize(const gt_noisy_rollouts *rollouts, const float *observations, float *records,
                      int width) {
    const int inputs = rollouts->buffer.inputs;
    for (int i = 0; i < inputs; i++) {
        const double mean = rollouts->inputs[i].mean;
        const double scale = gt_moments_scale(&rollouts->inputs[i]);
        for (int slot = 0; slot < rollouts->vector.slots; slot++) {
            records[slot * width + i] = (float)((observations[slot * inputs + i] - mean) / scale);
        }
    }
}

/* observations: [slots][inputs]   values: [slots] */
static void predict_values(gt_noisy_rollouts *rollouts, const float *observations, float *values) {
    const gt_batch batch = {.records = rollouts->critic_inputs,
                            .width = rollouts->buffer.inputs,
                            .count = rollouts->vector.slots};
    normalize(rollouts, observations, rollouts->critic_inputs, batch.width);
    gt_batch_predict_values(&rollouts->work, &batch, values);
}

static gt_status add_state(gt_samples *samples, const float *observation, float **sample,
                           gt_error *error) {
    GT_TRY(gt_samples_add(samples, sample, error));
    memset(*sample, 0, (size_t)samples->width * sizeof **sample);
    memcpy(*sample, observation, (size_t)samples->inputs * sizeof **sample);
    return GT_OK;
}

/* It leaves the teacher's actions in the vector's. */
static gt_status ask_teacher(gt_noisy_rollouts *rollouts, const gt_rollout_plan *plan,
                             gt_error *error) {
    const gt_vector *vector = &rollouts->vector;
    const gt_spaces *spaces = rollouts->evaluator->spaces;
    const int inputs = spaces->observation_count;
    memcpy(rollouts->shown, vector->step.observations,
           (size_t)(vector->slots * inputs) * sizeof(float));
    for (int slot = 0; vector->env->reveal && plan->teacher->sees_hidden && slot < vector->slots;
         slot++) {
        vector->env->reveal(vector->handle, slot, &rollouts->shown[slot * inputs]);
    }
    const gt_query query = {.count = vector->slots,
                            .observations = rollouts->shown,
                            .slots = rollouts->slots,
                            .episode_steps = rollouts->episode_steps};
    GT_TRY(gt_teacher_ask(plan->teacher, spaces, &query, vector->actions, rollouts->scores, error));
    for (int slot = 0; slot < vector->slots; slot++) {
        float *sample = NULL;
        GT_TRY(
            add_state(plan->labelled, &vector->step.observations[slot * inputs], &sample, error));
        gt_sample_set_action(spaces, sample, &vector->actions[slot * spaces->action_count]);
    }
    return GT_OK;
}

/* A record keeps the noise in place of the action. The state's label starts as the bounds' pull. */
static gt_status choose_action(gt_noisy_rollouts *rollouts, gt_tape *tape, double std, int slot,
                               gt_error *error) {
    const gt_spaces *spaces = rollouts->evaluator->spaces;
    const gt_vector *vector = &rollouts->vector;
    const float *observation = &vector->step.observations[slot * spaces->observation_count];
    float *noise = &gt_rollout_buffer_columns(&rollouts->buffer,
                                              rollouts->changes.count)[GT_RECORD_CONTINUOUS_ACTION];
    float *sample = NULL;
    GT_TRY(add_state(&rollouts->changes, observation, &sample, error));
    gt_tape_run(tape, observation, GT_NONE);
    for (int k = 0; k < spaces->action_count; k++) {
        const gt_expression *bounds = gt_leaf_expression(tape->rules, tape->leaf, k);
        const double mean = tape->actions[k];
        noise[k] = (float)(std * rollouts->scales[k] * gt_random_normal(&rollouts->random));
        vector->actions[slot * spaces->action_count + k] = (float)gt_clamp(
            gt_clamp(mean + noise[k], bounds->low, bounds->high), spaces->low[k], spaces->high[k]);
        sample[spaces->observation_count + GT_SAMPLE_SCORES + k] =
            (float)(BOUND_PULL * std * (gt_clamp(mean, bounds->low, bounds->high) - mean));
    }
    return GT_OK;
}

static void record_step(gt_noisy_rollouts *rollouts) {
    gt_vector *vector = &rollouts->vector;
    gt_transitions *transitions = &rollouts->buffer.transitions;
    const int first = gt_rollout_buffer_count(&rollouts->buffer);
    bool any_truncated = false;
    for (int slot = 0; slot < vector->slots; slot++) {
        double *discounted = &rollouts->discounted_returns[slot];
        transitions->rewards[first + slot] = vector->step.rewards[slot];
        transitions->ends[first + slot] = vector->step.ends[slot];
        *discounted = SETTINGS.gamma * *discounted + vector->step.rewards[slot];
        gt_moments_add(&rollouts->return_moments, *discounted);
        rollouts->episode_steps[slot]++;
        if (vector->step.ends[slot]) {
            any_truncated = any_truncated || vector->step.ends[slot] == GT_TRUNCATED;
            *discounted = 0;
            rollouts->episode_steps[slot] = 0;
            vector->seeds[slot] = gt_random_episode_seed(&rollouts->random);
        }
    }
    if (any_truncated) {
        predict_values(rollouts, vector->step.final_observations,
                       &transitions->final_values[first]);
    }
    transitions->steps++;
}

static gt_status play(gt_noisy_rollouts *rollouts, const gt_rollout_plan *plan, gt_arena *scratch,
                      gt_error *error) {
    gt_vector *vector = &rollouts->vector;
    gt_rollout_buffer *buffer = &rollouts->buffer;
    gt_tape tape;
    GT_TRY(gt_tape_open(&tape, plan->rules, scratch, error));
    gt_samples_truncate(&rollouts->changes, 0);
    rollouts->critic.policy->kind->prepare(&rollouts->work);
    for (buffer->transitions.steps = 0; buffer->transitions.steps < rollouts->steps;) {
        const int first = gt_rollout_buffer_count(buffer);
        normalize(rollouts, vector->step.observations, &buffer->records[first * buffer->width],
                  buffer->width);
        if (plan->teacher) {
            GT_TRY(ask_teacher(rollouts, plan, error));
        }
        for (int slot = 0; slot < vector->slots; slot++) {
            GT_TRY(choose_action(rollouts, &tape, plan->std, slot, error));
        }
        GT_TRY(gt_vector_begin_step(vector, error));
        GT_TRY(gt_vector_finish_step(vector, error));
        record_step(rollouts);
        rollouts->evaluator->steps += vector->slots;
        GT_TRY(gt_monitor_advance(rollouts->evaluator->monitor, vector->slots, error));
    }
    return GT_OK;
}

static void label_changes(gt_noisy_rollouts *rollouts) {
    gt_rollout_buffer *buffer = &rollouts->buffer;
    const gt_batch all = {
        .records = buffer->records, .width = buffer->width, .count = rollouts->changes.count};
    gt_batch_predict_values(&rollouts->work, &all, buffer->transitions.values);
    predict_values(rollouts, rollouts->vector.step.observations,
                   &buffer->transitions.values[all.count]);
    gt_compute_returns_and_advantages(buffer, &SETTINGS,
                                      1 / gt_moments_scale(&rollouts->return_moments));
    for (int index = 0; index < all.count; index++) {
        const float *columns = gt_rollout_buffer_columns(buffer, index);
        float *change = &gt_sample_at(&rollouts->changes, index)[buffer->inputs + GT_SAMPLE_SCORES];
        for (int k = 0; k < rollouts->evaluator->spaces->action_count; k++) {
            change[k] += columns[GT_RECORD_ADVANTAGE] * columns[GT_RECORD_CONTINUOUS_ACTION + k];
        }
    }
}

static void train_critic(gt_noisy_rollouts *rollouts) {
    const gt_rollout_buffer *buffer = &rollouts->buffer;
    const int count = gt_rollout_buffer_count(buffer);
    gt_ppo_loss terms = {.sample_weight = 1 / (float)SETTINGS.minibatch};
    const gt_objective objective = {.loss = gt_ppo_value_loss, .context = &terms};
    for (int epoch = 0; epoch < SETTINGS.epochs; epoch++) {
        gt_random_permutation(&rollouts->random, rollouts->order, count);
        for (int first = 0; first + SETTINGS.minibatch <= count; first += SETTINGS.minibatch) {
            const gt_batch minibatch = {.records = buffer->records,
                                        .width = buffer->width,
                                        .order = &rollouts->order[first],
                                        .count = SETTINGS.minibatch};
            gt_batch_gradient(&rollouts->work, &minibatch, &objective, rollouts->critic.gradient);
            gt_adam_step(&rollouts->critic, SETTINGS.critic_rate, SETTINGS.max_grad_norm);
        }
    }
}

gt_status gt_noisy_rollouts_collect(gt_noisy_rollouts *rollouts, const gt_rollout_plan *plan,
                                    gt_error *error) {
    gt_arena scratch = {0};
    const gt_status status = play(rollouts, plan, &scratch, error);
    gt_arena_free(&scratch);
    GT_TRY(status);
    label_changes(rollouts);
    train_critic(rollouts);
    return GT_OK;
}
