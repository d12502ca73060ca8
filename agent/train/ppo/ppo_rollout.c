#include "train/ppo/ppo_rollout.h"

#include "policy/batch.h"
#include "policy/head.h"
#include "train/ppo/ppo_log.h"

#include <string.h>

enum { WARM_UP_STEPS = 1024 };

/* A uniform float has 24 random bits, which this factor turns into an integer. */
static const float NOISE_TO_SEED = 0x1p24F;

static void clear_memory(gt_ppo *ppo, int slot) {
    const int memory = ppo->model->policy->memory;
    for (int i = 0; i < memory; i++) {
        ppo->memories[slot * memory + i] = 0;
    }
}

gt_status gt_ppo_reset_envs(gt_ppo *ppo, gt_random random, gt_error *error) {
    gt_vector *vector = &ppo->vector;
    for (int index = 0; index < vector->slots; index++) {
        gt_ppo_slot *slot = &ppo->slots[index];
        *slot = (gt_ppo_slot){.random = gt_random_branch(random, (uint64_t)index)};
        clear_memory(ppo, index);
        slot->noise = gt_random_uniform(&slot->random);
        vector->seeds[index] = gt_random_episode_seed(&slot->random);
    }
    GT_TRY(gt_vector_reset(vector, error));

    /* A slot resets itself when its episode ends, so it always holds the seed of the next one. */
    for (int index = 0; index < vector->slots; index++) {
        vector->seeds[index] = gt_random_episode_seed(&ppo->slots[index].random);
    }
    return GT_OK;
}

/* Adds the last step's rewards to each slot's episode, and closes the episodes that ended. */
static void update_episode_statistics(gt_ppo *ppo) {
    gt_vector *vector = &ppo->vector;
    const double gamma = ppo->plan->settings->gamma;
    for (int index = 0; index < vector->slots; index++) {
        gt_ppo_slot *slot = &ppo->slots[index];
        const double reward = vector->step.rewards[index];
        if (slot->episode_length == 0) {
            gt_ppo_log_begin_episode(ppo, slot);
        }
        slot->episode_return += reward;
        slot->episode_length++;
        slot->discounted_return = gamma * slot->discounted_return + reward;
        gt_moments_add(&ppo->return_moments, slot->discounted_return);
        if (vector->step.ends[index]) {
            gt_moments_add(&ppo->metrics.episode_returns, slot->episode_return);
            gt_ppo_log_end_episode(ppo, slot);
            *slot =
                (gt_ppo_slot){.random = slot->random, .noise = slot->noise, .latest = slot->latest};
            clear_memory(ppo, index);
            vector->seeds[index] = gt_random_episode_seed(&slot->random);
        }
    }
}

static void update_observation_statistics(gt_ppo *ppo) {
    if (!ppo->plan->keeps_normalization) {
        gt_moments_add_rows(ppo->observation_moments, ppo->vector.step.observations,
                            ppo->vector.slots, ppo->model->spaces.observation_count);
    }
}

gt_status gt_ppo_warm_up(gt_ppo *ppo, gt_error *error) {
    gt_vector *vector = &ppo->vector;
    const gt_spaces *spaces = &ppo->model->spaces;
    for (int steps = 0; steps < WARM_UP_STEPS; steps += vector->slots) {
        for (int index = 0; index < vector->slots; index++) {
            gt_action_sample(spaces, gt_vector_allowed(vector, index), &ppo->slots[index].random,
                             &vector->actions[index * gt_action_width(spaces)]);
        }
        update_observation_statistics(ppo);
        GT_TRY(gt_vector_begin_step(vector, error));
        GT_TRY(gt_vector_finish_step(vector, error));
        update_episode_statistics(ppo);
        ppo->other_steps += vector->slots;
        GT_TRY(gt_monitor_advance(ppo->plan->monitor, 0, error));
    }
    gt_ppo_log_forget_episodes(ppo);
    return GT_OK;
}

/* The slots whose observations the actor has just run on, one in each SIMD lane. */
typedef struct {
    int first_slot;
    int first_record; /* in the buffer */
    int count;
    gt_row noise;
} slot_tile;

/* A slot keeps its noise with probability `persistence`, and so tends to repeat its action. Tasks
 * that reward only a sustained push are not solved otherwise. */
static void draw_noise(gt_ppo *ppo, float persistence, slot_tile *tile) {
    for (int lane = 0; lane < tile->count; lane++) {
        gt_ppo_slot *slot = &ppo->slots[tile->first_slot + lane];
        if (gt_random_uniform(&slot->random) >= persistence) {
            slot->noise = gt_random_uniform(&slot->random);
        }
        tile->noise.at[lane] = slot->noise;
    }
}

static void sample_discrete_actions(gt_ppo *ppo, const slot_tile *tile) {
    gt_row action;
    gt_row log_probability;
    gt_head_sample(&ppo->actor.work, &tile->noise, &action);
    gt_head_log_probability(&ppo->actor.work, &action, &log_probability);
    for (int lane = 0; lane < tile->count; lane++) {
        float *columns = gt_rollout_buffer_columns(&ppo->buffer, tile->first_record + lane);
        columns[GT_RECORD_ACTION] = action.at[lane];
        columns[GT_RECORD_LOG_PROBABILITY] = log_probability.at[lane];
        ppo->vector.actions[tile->first_slot + lane] =
            (float)ppo->model->spaces.action_start + action.at[lane];
    }
}

/* Samples from a Gaussian around the policy's outputs. The log-probability leaves out its
 * constant, which cancels in the ratio. */
static void sample_continuous_actions(gt_ppo *ppo, const slot_tile *tile) {
    const gt_row *means = ppo->actor.work.output;
    const int dimensions = ppo->model->policy->outputs;
    const float *std = ppo->exploration.std;
    float log_stds = 0;
    for (int k = 0; k < dimensions; k++) {
        log_stds += logf(std[k]);
    }
    for (int lane = 0; lane < tile->count; lane++) {
        float *columns = gt_rollout_buffer_columns(&ppo->buffer, tile->first_record + lane);
        float *sampled = &columns[GT_RECORD_CONTINUOUS_ACTION];
        float *action = &ppo->vector.actions[(tile->first_slot + lane) * dimensions];
        /* The noise seeds the draws, so a slot that keeps its noise repeats them. */
        gt_random random = {(uint64_t)(tile->noise.at[lane] * NOISE_TO_SEED)};
        columns[GT_RECORD_LOG_PROBABILITY] = -log_stds;
        for (int k = 0; k < dimensions; k++) {
            const float normal = gt_random_normal(&random);
            sampled[k] = means[k].at[lane] + std[k] * normal;
            columns[GT_RECORD_LOG_PROBABILITY] -= normal * normal / 2;
            action[k] = (float)gt_model_unscale_action(ppo->model, k, sampled[k]);
        }
    }
}

static void record_action_masks(gt_ppo *ppo, int first_record) {
    const gt_vector *vector = &ppo->vector;
    for (int slot = 0; slot < vector->slots; slot++) {
        const uint8_t *allowed = gt_vector_allowed(vector, slot);
        float *columns = gt_rollout_buffer_columns(&ppo->buffer, first_record + slot);
        for (int action = 0; action < vector->env->spaces.action_count; action++) {
            columns[GT_RECORD_ACTION_MASK + action] = allowed[action] ? 1 : 0;
        }
    }
}

/* Writes each slot's memory and normalised observation.
 * observations: [slots][observation_count]   records: [slots][width] */
static void write_inputs(const gt_ppo *ppo, const float *observations, float *records, int width) {
    const int memory = ppo->model->policy->memory;
    for (int slot = 0; memory > 0 && slot < ppo->vector.slots; slot++) {
        memcpy(&records[slot * width], &ppo->memories[slot * memory],
               (size_t)memory * sizeof(float));
    }
    gt_model_normalize(ppo->model, observations, ppo->vector.slots, &records[memory], width);
}

static void keep_next_memories(gt_ppo *ppo, const slot_tile *tile) {
    const gt_policy *policy = ppo->model->policy;
    float *memories = &ppo->memories[tile->first_slot * policy->memory];
    for (int i = 0; i < policy->memory; i++) {
        const gt_row *next = &ppo->actor.work.output[policy->outputs + i];
        for (int lane = 0; lane < tile->count; lane++) {
            memories[lane * policy->memory + i] = next->at[lane];
        }
    }
}

/* Sets the vector's actions, and starts a record for each slot from `first_record` on. */
static void sample_actions(gt_ppo *ppo, int first_record, float persistence) {
    const gt_vector *vector = &ppo->vector;
    const int width = ppo->buffer.width;
    float *records = &ppo->buffer.records[first_record * width];
    write_inputs(ppo, vector->step.observations, records, width);

    if (vector->env->spaces.has_action_masks) {
        record_action_masks(ppo, first_record);
    }

    const gt_batch batch = {
        .records = records,
        .width = width,
        .count = vector->slots,
        .action_mask_offset = ppo->buffer.action_mask_offset,
    };
    for (int first = 0; first < batch.count; first += GT_TILE) {
        slot_tile tile = {.first_slot = first, .first_record = first_record + first};
        tile.count = gt_batch_predict(&ppo->actor.work, &batch, first);
        keep_next_memories(ppo, &tile);
        draw_noise(ppo, persistence, &tile);
        if (ppo->model->spaces.continuous) {
            sample_continuous_actions(ppo, &tile);
        } else {
            sample_discrete_actions(ppo, &tile);
        }
    }
}

gt_batch gt_ppo_critic_batch(const gt_ppo *ppo, const gt_batch *batch) {
    if (!ppo->critic_records) {
        return *batch;
    }
    const int inputs = ppo->buffer.inputs;
    const int width = gt_ppo_critic_width(ppo);
    const int columns = GT_MIN(GT_RECORD_COLUMNS, batch->width - inputs);
    for (ptrdiff_t i = 0; i < batch->count; i++) {
        const float *record = &batch->records[i * batch->width];
        float *encoded = &ppo->critic_records[i * width];
        memcpy(encoded, record, (size_t)inputs * sizeof(float));
        gt_categories_encode(&ppo->categories, ppo->model, &record[ppo->model->policy->memory],
                             &encoded[inputs]);
        memcpy(&encoded[width - GT_RECORD_COLUMNS], &record[inputs],
               (size_t)columns * sizeof(float));
    }
    return (gt_batch){.records = ppo->critic_records, .width = width, .count = batch->count};
}

/* values: [batch->count] */
static void predict_values(gt_ppo *ppo, const gt_batch *batch, float *values) {
    const gt_batch encoded = gt_ppo_critic_batch(ppo, batch);
    gt_batch_predict_values(&ppo->critic.work, &encoded, values);
}

/* Runs the critic on observations that are in no record, with the memory that the last step left.
 * observations: [slots][observation_count]   values: [slots] */
static void predict_slot_values(gt_ppo *ppo, const float *observations, float *values) {
    const gt_batch batch = {
        .records = ppo->critic_inputs,
        .width = ppo->buffer.inputs,
        .count = ppo->vector.slots,
    };
    write_inputs(ppo, observations, ppo->critic_inputs, batch.width);
    predict_values(ppo, &batch, values);
}

static void record_novelties(gt_ppo *ppo, int first_record) {
    const gt_step *step = &ppo->vector.step;
    const int inputs = ppo->model->spaces.observation_count;
    for (int slot = 0; ppo->novelties && slot < ppo->vector.slots; slot++) {
        const float *reached = step->ends[slot] ? step->final_observations : step->observations;
        ppo->novelties[first_record + slot] =
            gt_categories_visit(&ppo->categories, &reached[slot * inputs]);
    }
}

/* Takes one step in every slot, and adds it to the buffer. */
static gt_status collect_step(gt_ppo *ppo, float persistence, gt_error *error) {
    gt_vector *vector = &ppo->vector;
    gt_transitions *transitions = &ppo->buffer.transitions;
    const int first = gt_rollout_buffer_count(&ppo->buffer);
    sample_actions(ppo, first, persistence);

    /* Gymnasium's servers step in other processes, so this work overlaps with theirs. */
    GT_TRY(gt_vector_begin_step(vector, error));
    update_observation_statistics(ppo);
    GT_TRY(gt_vector_finish_step(vector, error));

    bool any_truncated = false;
    for (int slot = 0; slot < vector->slots; slot++) {
        transitions->rewards[first + slot] = vector->step.rewards[slot];
        transitions->ends[first + slot] = vector->step.ends[slot];
        if (vector->step.ends[slot] == GT_TRUNCATED) {
            any_truncated = true;
        }
    }
    if (any_truncated) {
        predict_slot_values(ppo, vector->step.final_observations,
                            &transitions->final_values[first]);
    }
    record_novelties(ppo, first);
    update_episode_statistics(ppo);
    transitions->steps++;
    return gt_monitor_advance(ppo->plan->monitor, 0, error);
}

gt_status gt_ppo_collect_rollout(gt_ppo *ppo, gt_error *error) {
    const gt_ppo_settings *settings = ppo->plan->settings;
    gt_transitions *transitions = &ppo->buffer.transitions;
    const int64_t steps_left = (ppo->plan->total_steps - ppo->steps) / transitions->slots;
    const int64_t steps = GT_MIN(settings->rollout, steps_left);
    /* It falls to zero half-way through the run. */
    const float persistence = (float)(settings->persistence * (1 - 2 * gt_ppo_progress(ppo)));

    ppo->model->policy->kind->prepare(&ppo->actor.work);
    transitions->steps = 0;
    while (transitions->steps < steps) {
        GT_TRY(collect_step(ppo, persistence, error));
        if (settings->update_every == GT_UPDATE_EPISODE && ppo->vector.step.ends[0]) {
            break;
        }
    }

    /* Acting needs no values, so the critic runs on the whole rollout, in full tiles. */
    const gt_batch rollout = {
        .records = ppo->buffer.records,
        .width = ppo->buffer.width,
        .count = gt_rollout_buffer_count(&ppo->buffer),
    };
    predict_values(ppo, &rollout, transitions->values);
    /* Unfinished episodes are bootstrapped from the values of the last observations. */
    predict_slot_values(ppo, ppo->vector.step.observations, &transitions->values[rollout.count]);
    return GT_OK;
}
