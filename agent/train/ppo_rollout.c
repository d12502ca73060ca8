/* Collecting PPO's experience. */
#include "train/ppo.h"

#include "policy/head.h"

enum { WARM_UP_STEPS = 1024 };
/* Of the first. */
static const double LAST_SPREAD = 0.25;

gt_status gt_ppo_reset(gt_ppo *ppo, gt_random random, gt_error *error) {
    gt_vector *vector = &ppo->vector;
    for (int index = 0; index < vector->slots; index++) {
        gt_slot *slot = &ppo->slots[index];
        *slot = (gt_slot){.random = gt_random_branch(random, (uint64_t)index)};
        slot->noise = gt_random_uniform(&slot->random);
        vector->seeds[index] = gt_random_episode_seed(&slot->random);
    }
    GT_TRY(gt_vector_reset(vector, error));
    for (int index = 0; index < vector->slots; index++) {
        vector->seeds[index] = gt_random_episode_seed(&ppo->slots[index].random);
    }
    return GT_OK;
}

/* Keeps each slot's accounts after a step. */
static void book(gt_ppo *ppo) {
    gt_vector *vector = &ppo->vector;
    for (int index = 0; index < vector->slots; index++) {
        gt_slot *slot = &ppo->slots[index];
        double reward = vector->step.rewards[index];
        slot->episode_return += reward;
        slot->episode_length++;
        slot->discounted_return = ppo->plan->settings->ppo.gamma * slot->discounted_return + reward;
        gt_moments_add(&ppo->discounted, slot->discounted_return);
        if (vector->step.ends[index]) {
            gt_moments_add(&ppo->diagnostics.returns, slot->episode_return);
            gt_moments_add(&ppo->diagnostics.lengths, slot->episode_length);
            *slot = (gt_slot){.random = slot->random, .noise = slot->noise};
            vector->seeds[index] = gt_random_episode_seed(&slot->random);
        }
    }
}

static void observe(gt_ppo *ppo) {
    if (!ppo->plan->keeps_normalization) {
        gt_moments_add_rows(ppo->observed, ppo->vector.step.observations, ppo->vector.slots,
                            ppo->model->spaces.observation_count);
    }
}

gt_status gt_ppo_warm_up(gt_ppo *ppo, gt_error *error) {
    gt_vector *vector = &ppo->vector;
    const gt_spaces *spaces = &ppo->model->spaces;
    for (int steps = 0; steps < WARM_UP_STEPS; steps += vector->slots) {
        for (int index = 0; index < vector->slots; index++) {
            gt_action_draw(spaces, &ppo->slots[index].random,
                           &vector->actions[index * gt_action_width(spaces)]);
        }
        observe(ppo);
        GT_TRY(gt_vector_begin_step(vector, error));
        GT_TRY(gt_vector_finish_step(vector, error));
        book(ppo);
        ppo->other_steps += vector->slots;
        GT_TRY(gt_monitor_advance(ppo->plan->monitor, 0, error));
    }
    return GT_OK;
}

/* The spread falls on a geometric scale. Equal noise gives equal draws. */
static void draw_amounts(gt_ppo *ppo, float *records, int first, int count, const gt_row *noise) {
    const gt_workspace *work = &ppo->actor.work;
    const int outputs = work->policy->outputs;
    const float spread =
        (float)(ppo->plan->settings->ppo.exploration * pow(LAST_SPREAD, gt_ppo_progress(ppo)));
    for (int lane = 0, slot = first; lane < count; lane++, slot++) {
        float *extras = &records[slot * ppo->width + work->policy->inputs];
        gt_random random = {(uint64_t)(noise->at[lane] * 0x1p24F)};
        extras[GT_RECORD_ACTION] = spread;
        extras[GT_RECORD_LOG_PROBABILITY] = 0;
        for (int k = 0; k < outputs; k++) {
            const float normal = gt_random_normal(&random);
            extras[GT_RECORD_EXTRAS + k] = work->output[k].at[lane] + spread * normal;
            extras[GT_RECORD_LOG_PROBABILITY] -= normal * normal / 2;
            ppo->vector.actions[slot * outputs + k] =
                (float)gt_model_unscale_action(ppo->model, k, extras[GT_RECORD_EXTRAS + k]);
        }
    }
}

/* A slot keeps its noise with probability `persistence`, and so tends to repeat its action. Tasks
 * that reward only a sustained push are not found otherwise. */
static void act(gt_ppo *ppo, float *records, float persistence) {
    gt_workspace *work = &ppo->actor.work;
    gt_batch batch = {records, ppo->width, NULL, ppo->vector.slots};
    for (int first = 0; first < batch.count; first += GT_TILE) {
        int count = gt_batch_forward(work, &batch, first);
        gt_row noise = {0};
        gt_row action;
        gt_row log_probability;
        for (int lane = 0; lane < count; lane++) {
            gt_slot *slot = &ppo->slots[first + lane];
            if (gt_random_uniform(&slot->random) >= persistence) {
                slot->noise = gt_random_uniform(&slot->random);
            }
            noise.at[lane] = slot->noise;
        }
        if (ppo->model->spaces.continuous) {
            draw_amounts(ppo, records, first, count, &noise);
            continue;
        }
        gt_head_sample(work, &noise, &action);
        gt_head_log_probability(work, &action, &log_probability);
        for (int lane = 0; lane < count; lane++) {
            float *extras = &records[(first + lane) * ppo->width + work->policy->inputs];
            extras[GT_RECORD_ACTION] = action.at[lane];
            extras[GT_RECORD_LOG_PROBABILITY] = log_probability.at[lane];
            ppo->vector.actions[first + lane] =
                (float)ppo->model->spaces.action_start + action.at[lane];
        }
    }
}

/* observations: [slots][observation_count]   values: [slots] */
static void appraise(gt_ppo *ppo, const float *observations, float *values) {
    gt_workspace *work = &ppo->critic.work;
    gt_batch batch = {ppo->inputs, work->policy->inputs, NULL, ppo->vector.slots};
    gt_model_normalize(ppo->model, observations, batch.count, ppo->inputs, batch.width);
    for (int first = 0; first < batch.count; first += GT_TILE) {
        int count = gt_batch_forward(work, &batch, first);
        for (int lane = 0; lane < count; lane++) {
            values[first + lane] = work->output->at[lane];
        }
    }
}

static gt_status take_step(gt_ppo *ppo, float persistence, gt_error *error) {
    gt_vector *vector = &ppo->vector;
    gt_trace *trace = &ppo->trace;
    const int at = trace->steps * trace->slots;
    float *records = &ppo->records[at * ppo->width];
    gt_model_normalize(ppo->model, vector->step.observations, vector->slots, records, ppo->width);
    act(ppo, records, persistence);

    /* The critic and the statistics work while the servers step. */
    GT_TRY(gt_vector_begin_step(vector, error));
    appraise(ppo, vector->step.observations, &trace->values[at]);
    observe(ppo);
    GT_TRY(gt_vector_finish_step(vector, error));

    bool truncated = false;
    for (int slot = 0; slot < vector->slots; slot++) {
        trace->rewards[at + slot] = vector->step.rewards[slot];
        trace->ends[at + slot] = vector->step.ends[slot];
        truncated |= vector->step.ends[slot] == GT_TRUNCATED;
    }
    if (truncated) {
        appraise(ppo, vector->step.final_observations, &trace->final_values[at]);
    }
    book(ppo);
    trace->steps++;
    return gt_monitor_advance(ppo->plan->monitor, 0, error);
}

gt_status gt_ppo_collect(gt_ppo *ppo, gt_error *error) {
    const gt_settings *settings = ppo->plan->settings;
    gt_trace *trace = &ppo->trace;
    const int64_t left = (ppo->plan->budget - ppo->steps) / trace->slots;
    const float persistence = (float)(settings->ppo.persistence * (1 - 2 * gt_ppo_progress(ppo)));
    ppo->model->policy->kind->prepare(&ppo->actor.work);
    for (trace->steps = 0; trace->steps < GT_MIN(settings->ppo.rollout, left);) {
        GT_TRY(take_step(ppo, persistence, error));
        if (settings->ppo.update_every == GT_UPDATE_EPISODE && ppo->vector.step.ends[0]) {
            break;
        }
    }
    appraise(ppo, ppo->vector.step.observations, &trace->values[trace->steps * trace->slots]);
    return GT_OK;
}
