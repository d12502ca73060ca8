#include "train/ppo/ppo_update.h"

#include "base/floats.h"
#include "base/threads.h"
#include "policy/batch.h"
#include "train/ppo/ppo_loss.h"
#include "train/ppo/ppo_rollout.h"

enum { ACTOR, CRITIC, NETWORKS };

/* The update of one network. */
typedef struct {
    const gt_ppo *ppo;
    gt_ppo_network *network;
    gt_batch rollout;                /* all its records */
    gt_rollout_sequences *sequences; /* NULL unless the network has memory */
    const char *name;                /* for the message of a failure */
    const char *rate_flag;           /* likewise */
    double learning_rate;
    gt_objective objective;
    gt_ppo_loss terms; /* the objective's context */
    double gradient_norm_sum;
    int minibatches;
} network_update;

/* Follows the gradient that a minibatch with that loss has left for Adam. */
static gt_status take_step(network_update *update, double loss, gt_error *error) {
    gt_ppo_network *network = update->network;
    const gt_policy *policy = network->adam.policy;
    const double gradient_norm = gt_adam_step(&network->adam, update->learning_rate,
                                              update->ppo->plan->settings->max_grad_norm);
    if (!isfinite(loss + gradient_norm) ||
        gt_first_not_finite(policy->parameters, policy->parameter_count) >= 0) {
        return GT_FAIL(error,
                       "the %s met a non-finite number after %lld steps; lower %s, and "
                       "leave --normalize and --reward-scale at their defaults",
                       update->name, (long long)update->ppo->steps, update->rate_flag);
    }
    update->gradient_norm_sum += gradient_norm;
    update->minibatches++;
    return GT_OK;
}

static gt_status learn_from_records(network_update *update, bool is_actor, gt_error *error) {
    const gt_ppo_settings *settings = update->ppo->plan->settings;
    const gt_rollout_buffer *buffer = &update->ppo->buffer;
    gt_ppo_network *network = update->network;
    const int batch_size = gt_rollout_buffer_count(buffer);
    const int minibatch_size = settings->minibatch > 0 ? settings->minibatch : batch_size;
    gt_random_permutation(&network->random, network->order, batch_size);
    for (int first = 0; first < batch_size; first += minibatch_size) {
        const gt_batch minibatch = {
            .records = update->rollout.records,
            .width = update->rollout.width,
            .order = &network->order[first],
            .count = GT_MIN(minibatch_size, batch_size - first),
            .action_mask_offset = is_actor ? buffer->action_mask_offset : 0,
        };
        update->terms.sample_weight = 1 / (float)minibatch.count;
        const double loss = gt_batch_gradient(&network->work, &minibatch, &update->objective,
                                              network->adam.gradient);
        GT_TRY(take_step(update, loss, error));
    }
    return GT_OK;
}

static gt_status learn_from_sequences(network_update *update, gt_error *error) {
    gt_rollout_sequences *sequences = update->sequences;
    gt_ppo_network *network = update->network;
    const int pieces = gt_rollout_piece_count(sequences);
    gt_random_permutation(&network->random, network->order, pieces);
    for (int first = 0; first < pieces; first += GT_TILE) {
        const int steps = gt_rollout_sequences_gather(sequences, &network->order[first],
                                                      GT_MIN(GT_TILE, pieces - first));
        update->terms.sample_weight = 1 / (float)steps;
        const double loss = gt_unroller_gradient(&sequences->unroller, &sequences->batch,
                                                 &update->objective, network->adam.gradient);
        GT_TRY(take_step(update, loss, error));
    }
    return GT_OK;
}

/* A gt_parallel_body, whose context is an array of network_update. */
static gt_status learn_epochs(void *context, int index, gt_error *error) {
    network_update *updates = context;
    /* Each thread works on a copy, so that the two write to no cache line in common. */
    network_update update = updates[index];
    update.objective.context = &update.terms;

    const gt_ppo_plan *plan = update.ppo->plan;
    for (int epoch = 0; epoch < plan->settings->epochs; epoch++) {
        if (update.sequences) {
            GT_TRY(learn_from_sequences(&update, error));
        } else {
            GT_TRY(learn_from_records(&update, index == ACTOR, error));
        }
        GT_TRY(gt_monitor_advance(plan->monitor, 0, error));
    }
    updates[index] = update;
    return GT_OK;
}

static void set_metrics(gt_ppo_metrics *metrics, const network_update *actor,
                        const network_update *critic) {
    metrics->policy_loss = actor->terms.loss / actor->minibatches;
    metrics->value_loss = critic->terms.loss / critic->minibatches;
    metrics->entropy = actor->terms.entropy / actor->minibatches;
    metrics->approx_kl = actor->terms.approx_kl / actor->minibatches;
    metrics->clip_fraction = actor->terms.clip_fraction / actor->minibatches;
    metrics->gradient_norm = actor->gradient_norm_sum / actor->minibatches;
    metrics->learning_rate = actor->learning_rate;
}

gt_status gt_ppo_update(gt_ppo *ppo, double annealing, gt_error *error) {
    const gt_ppo_plan *plan = ppo->plan;
    const gt_ppo_settings *settings = plan->settings;
    gt_output_bounds bounds;
    if (ppo->model->spaces.continuous) {
        gt_output_bounds_init(&bounds, ppo->model);
    }
    const gt_batch rollout = {.records = ppo->buffer.records,
                              .width = ppo->buffer.width,
                              .count = gt_rollout_buffer_count(&ppo->buffer)};
    network_update updates[NETWORKS];
    updates[ACTOR] = (network_update){
        .ppo = ppo,
        .network = &ppo->actor,
        .rollout = rollout,
        .sequences = ppo->model->policy->memory > 0 ? &ppo->sequences : NULL,
        .name = "policy",
        .rate_flag = "--learning-rate",
        .learning_rate = annealing * settings->learning_rate,
        .objective = {.loss = gt_ppo_policy_loss,
                      .split_penalty = plan->policy->split_penalty,
                      .l1 = plan->policy->l1},
        .terms = {.clip_range = (float)settings->clip,
                  .entropy_coefficient = (float)(annealing * settings->entropy),
                  .continuous = ppo->model->spaces.continuous,
                  .bounds = &bounds,
                  .std = ppo->exploration.std},
    };
    updates[CRITIC] = (network_update){
        .ppo = ppo,
        .network = &ppo->critic,
        .rollout = gt_ppo_critic_batch(ppo, &rollout),
        .name = "critic",
        .rate_flag = "--critic-rate",
        .learning_rate = annealing * settings->critic_rate,
        .objective = {.loss = gt_ppo_value_loss},
        .terms = {.smooth_l1 = settings->value_loss == GT_VALUE_LOSS_SMOOTH_L1},
    };
    GT_TRY(gt_parallel(plan->threads, NETWORKS, learn_epochs, updates, plan->monitor, error));
    gt_exploration_learn(&ppo->exploration, updates[ACTOR].terms.d_log_std,
                         annealing / updates[ACTOR].minibatches);
    set_metrics(&ppo->metrics, &updates[ACTOR], &updates[CRITIC]);
    return GT_OK;
}
