/* Learning from a rollout. Once the advantages are fixed, the actor and the critic share nothing,
 * so they learn side by side. */
#include "train/ppo.h"

#include "base/floats.h"
#include "base/threads.h"
#include "policy/head.h"

void gt_ppo_estimate_advantages(gt_ppo *ppo) {
    const gt_settings *settings = ppo->plan->settings;
    const gt_trace *trace = &ppo->trace;
    const int count = trace->steps * trace->slots;
    double reward_scale = settings->ppo.reward_scale > 0 ? settings->ppo.reward_scale
                                                         : 1 / gt_moments_scale(&ppo->discounted);
    gt_gae(trace, reward_scale, settings->ppo.gamma, settings->ppo.gae_lambda, ppo->advantages);

    gt_moments advantages = {0};
    gt_moments returns = {0};
    for (int at = 0; at < count; at++) {
        gt_moments_add(&advantages, ppo->advantages[at]);
        gt_moments_add(&returns, ppo->advantages[at] + trace->values[at]);
    }
    ppo->diagnostics.explained_variance = 1 - advantages.squares / returns.squares;

    bool standardise = settings->ppo.normalize_advantages;
    double mean = standardise ? advantages.mean : 0;
    double factor = standardise ? 1 / gt_moments_scale(&advantages) : 1;
    for (int at = 0; at < count; at++) {
        float *extras = &ppo->records[at * ppo->width + ppo->model->policy->inputs];
        extras[GT_RECORD_ADVANTAGE] = (float)((ppo->advantages[at] - mean) * factor);
        extras[GT_RECORD_RETURN] = ppo->advantages[at] + trace->values[at];
    }
}

/* The clipped surrogate, less the entropy bonus. */
double gt_ppo_policy_loss(void *context, gt_workspace *work) {
    gt_ppo_loss *sums = context;
    const gt_kernel *kernel = work->kernel;
    const gt_row *extras = &work->input[work->policy->inputs];
    const float low = 1 - sums->clip;
    const float high = 1 + sums->clip;

    gt_row log_ratio;
    gt_row ratio;
    if (sums->continuous) {
        gt_gaussian_log_density(work, &extras[GT_RECORD_EXTRAS], &extras[GT_RECORD_ACTION],
                                &log_ratio);
    } else {
        gt_head_log_probability(work, &extras[GT_RECORD_ACTION], &log_ratio);
    }
    for (int lane = 0; lane < GT_TILE; lane++) {
        log_ratio.at[lane] -= extras[GT_RECORD_LOG_PROBABILITY].at[lane];
    }
    kernel->exp(&log_ratio, &ratio, 1);

    gt_row loss;
    gt_row d_log_probability;
    gt_row divergence;
    gt_row clipped;
    for (int lane = 0; lane < GT_TILE; lane++) {
        float share = sums->share * work->mask->at[lane];
        float r = ratio.at[lane];
        float bounded = GT_MIN(high, GT_MAX(low, r));
        float plain = -share * extras[GT_RECORD_ADVANTAGE].at[lane] * r;
        float limited = -share * extras[GT_RECORD_ADVANTAGE].at[lane] * bounded;
        loss.at[lane] = GT_MAX(limited, plain);
        d_log_probability.at[lane] = limited > plain ? 0 : plain;
        divergence.at[lane] = share * (r - 1 - log_ratio.at[lane]);
        clipped.at[lane] = bounded == r ? 0 : share;
    }
    if (sums->continuous) {
        gt_gaussian_log_density_backward(work, &extras[GT_RECORD_EXTRAS], &extras[GT_RECORD_ACTION],
                                         &d_log_probability);
    } else {
        gt_head_log_probability_backward(work, &extras[GT_RECORD_ACTION], &d_log_probability);
    }
    double entropy = sums->share * (sums->continuous ? gt_gaussian_bound_penalty : gt_head_entropy)(
                                       work, -sums->entropy_bonus * sums->share);
    double surrogate = kernel->sum(&loss);

    sums->loss += surrogate;
    sums->entropy += entropy;
    sums->approx_kl += kernel->sum(&divergence);
    sums->clipped += kernel->sum(&clipped);
    return surrogate - sums->entropy_bonus * entropy;
}

/* Half the squared error. Smooth L1 goes on in a straight line past an error of 1. */
double gt_ppo_value_loss(void *context, gt_workspace *work) {
    gt_ppo_loss *sums = context;
    const gt_row *target = &work->input[work->policy->inputs + GT_RECORD_RETURN];
    const float limit = sums->smooth_l1 ? 1 : INFINITY;
    gt_row loss;
    gt_row d_value;
    for (int lane = 0; lane < GT_TILE; lane++) {
        float error = work->output->at[lane] - target->at[lane];
        float slope = GT_MIN(limit, GT_MAX(-limit, error));
        d_value.at[lane] = sums->share * work->mask->at[lane] * slope;
        loss.at[lane] = d_value.at[lane] * (error - slope / 2);
    }
    *work->d_output = d_value;
    double total = work->kernel->sum(&loss);
    sums->loss += total;
    return total;
}

typedef struct {
    gt_ppo *ppo;
    const char *name;
    gt_network *network;
    gt_objective objective;
    double rate;
    gt_ppo_loss sums;
    double norms;
    int minibatches;
} lesson;

static gt_status learn(void *context, int index, gt_error *error) {
    lesson own = ((lesson *)context)[index]; /* a copy, so that threads share no cache line */
    const gt_ppo *ppo = own.ppo;
    const gt_settings *settings = ppo->plan->settings;
    gt_network *network = own.network;
    const int count = ppo->trace.steps * ppo->trace.slots;
    const int size = settings->ppo.minibatch > 0 ? settings->ppo.minibatch : count;
    own.objective.context = &own.sums;
    for (int epoch = 0; epoch < settings->ppo.epochs; epoch++) {
        gt_random_permutation(&network->random, network->order, count);
        for (int first = 0; first < count; first += size) {
            gt_batch batch = {ppo->records, ppo->width, &network->order[first],
                              GT_MIN(size, count - first)};
            own.sums.share = 1 / (float)batch.count;
            double loss =
                gt_batch_gradient(&network->work, &batch, &own.objective, network->adam.gradient);
            double norm = gt_adam_step(&network->adam, own.rate, settings->ppo.max_grad_norm);
            if (!isfinite(loss + norm) ||
                gt_first_not_finite(network->adam.policy->parameters,
                                    network->adam.policy->parameter_count) >= 0) {
                return GT_FAIL(error,
                               "the %s met a non-finite number after %lld steps; lower %s, and "
                               "leave --normalize and --reward-scale at their defaults",
                               own.name, (long long)ppo->steps,
                               index == 0 ? "--learning-rate" : "--critic-rate");
            }
            own.norms += norm;
            own.minibatches++;
        }
        GT_TRY(gt_monitor_advance(ppo->plan->monitor, 0, error));
    }
    ((lesson *)context)[index] = own;
    return GT_OK;
}

gt_status gt_ppo_update(gt_ppo *ppo, double decay, gt_error *error) {
    const gt_settings *settings = ppo->plan->settings;
    lesson lessons[] = {
        {
            .ppo = ppo,
            .name = "policy",
            .network = &ppo->actor,
            .objective = {gt_ppo_policy_loss, NULL, settings->policy.split_penalty,
                          settings->policy.l1},
            .rate = decay * settings->ppo.learning_rate,
            .sums = {.clip = (float)settings->ppo.clip,
                     .entropy_bonus = (float)(decay * settings->ppo.entropy),
                     .continuous = ppo->model->spaces.continuous},
        },
        {
            .ppo = ppo,
            .name = "critic",
            .network = &ppo->critic,
            .objective = {.loss = gt_ppo_value_loss},
            .rate = decay * settings->ppo.critic_rate,
            .sums = {.smooth_l1 = settings->ppo.value_loss == GT_VALUE_LOSS_SMOOTH_L1},
        },
    };
    GT_TRY(gt_parallel(ppo->plan->threads, GT_COUNT(lessons), learn, lessons, ppo->plan->monitor,
                       error));

    const lesson *actor = &lessons[0];
    gt_diagnostics *diagnostics = &ppo->diagnostics;
    diagnostics->policy_loss = actor->sums.loss / actor->minibatches;
    diagnostics->value_loss = lessons[1].sums.loss / actor->minibatches;
    diagnostics->entropy = actor->sums.entropy / actor->minibatches;
    diagnostics->approx_kl = actor->sums.approx_kl / actor->minibatches;
    diagnostics->clip_fraction = actor->sums.clipped / actor->minibatches;
    diagnostics->gradient_norm = actor->norms / actor->minibatches;
    diagnostics->learning_rate = actor->rate;
    return GT_OK;
}
