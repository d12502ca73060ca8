#include "train/sequence_trainer.h"

#include "base/floats.h"
#include "data/metrics.h"
#include "policy/recurrent/recurrent.h"
#include "train/adam.h"

#include <string.h>

/* Updates between validations: an epoch, within these bounds. */
enum { FEWEST_BETWEEN = 10, MOST_BETWEEN = 100 };
static const double MOST_NORM = 1;

typedef struct {
    gt_sequence_trainer *descender;
    gt_policy *policy;
    gt_arena arena;
    gt_unroller sequence;
    gt_adam adam;
    gt_predictions predictions; /* when choosing by AUROC */
    float *best, *average, *held;
    int32_t *order; /* of the training blocks */
} descent;

static void keep_predictions(const gt_workspace *work, gt_predictions *predictions) {
    const gt_row *extras = gt_step_extras(work);
    for (int lane = 0; lane < GT_TILE; lane++) {
        double p[GT_MAX_NAMED_ACTIONS];
        double action = NAN;
        for (int k = 0; k < predictions->outputs; k++) {
            p[k] = work->output[k].at[lane];
            action = extras[GT_STEP_TARGETS + k].at[lane] > 0 ? k : action;
        }
        gt_predictions_add(predictions, 0, action, p);
    }
}

static double validate(descent *own) {
    const gt_fit_data *data = own->descender->data;
    const gt_sequences *blocks = &data->validation;
    gt_workspace *work = &own->sequence.work;
    gt_sequence_loss_terms terms = {1.0F / (float)blocks->scored, data->continuous};
    const unsigned denormals = gt_denormals_flush();
    double loss = 0;
    own->predictions.count = 0;
    own->policy->kind->prepare(work);
    for (const gt_sequence_batch *block = blocks->blocks; block < blocks->blocks + blocks->count;
         block++) {
        for (int step = 0; step < block->steps; step++) {
            gt_unroller_step(&own->sequence, block, step);
            loss += gt_action_loss(&terms, work);
            if (own->predictions.outputs > 0) {
                keep_predictions(work, &own->predictions);
            }
        }
    }
    gt_denormals_restore(denormals);
    if (own->predictions.outputs == 0) {
        return loss;
    }
    double metrics[GT_METRICS];
    gt_predictions_rank(&own->predictions);
    gt_metrics_measure(&own->predictions, NULL, metrics);
    return isnan(metrics[GT_AUROC]) ? loss : 1 - metrics[GT_AUROC];
}

/* What is judged is a running average of the parameters, which is free of the last steps' noise. */
static bool improves(descent *own) {
    const size_t bytes = (size_t)own->policy->parameter_count * sizeof(float);
    memcpy(own->held, own->policy->parameters, bytes);
    memcpy(own->policy->parameters, own->average, bytes);
    const double score = validate(own);
    memcpy(own->policy->parameters, own->held, bytes);
    if (!(score < own->descender->score)) {
        return false;
    }
    own->descender->score = score;
    memcpy(own->best, own->average, bytes);
    return true;
}

static void update(descent *own, const gt_sequence_batch *block, const bool *thawed) {
    const gt_settings *settings = own->descender->settings;
    const gt_sequences *blocks = &own->descender->data->training;
    gt_policy *policy = own->policy;
    gt_sequence_loss_terms terms = {(float)blocks->count / (float)blocks->scored,
                                    own->descender->data->continuous, settings->fit.action_loss,
                                    (float)settings->policy.evolution,
                                    (float)settings->policy.consistency};
    const gt_objective objective = {policy->kind == &gt_recurrent_class ? gt_recurrent_loss
                                                                        : gt_action_loss,
                                    &terms, settings->policy.split_penalty, settings->policy.l1};
    gt_unroller_gradient(&own->sequence, block, &objective, own->adam.gradient);
    const float decay = (float)(settings->fit.weight_decay / blocks->scored);
    for (int i = 0; i < policy->parameter_count; i++) {
        own->adam.gradient[i] += policy->is_weight[i] ? decay * policy->parameters[i] : 0;
        own->adam.gradient[i] = !thawed || thawed[i] ? own->adam.gradient[i] : 0;
    }
    gt_adam_step(&own->adam, settings->fit.learning_rate, MOST_NORM);
    const float share =
        (float)(1 - fmin(settings->fit.averaging, 1 - 1 / (double)GT_MAX(1, own->adam.steps)));
    for (int i = 0; i < policy->parameter_count; i++) {
        own->average[i] += share * (policy->parameters[i] - own->average[i]);
    }
}

static gt_status open_descent(descent *own, gt_error *error) {
    const gt_fit_data *data = own->descender->data;
    const int count = own->policy->parameter_count;
    own->best = GT_NEW(&own->arena, float, count);
    own->average = GT_NEW(&own->arena, float, count);
    own->held = GT_NEW(&own->arena, float, count);
    own->order = GT_NEW(&own->arena, int32_t, data->training.count);
    GT_TRY(gt_unroller_init(&own->sequence, own->policy, data->kernel, data->training.width,
                            GT_MAX(data->training.longest, data->validation.longest), &own->arena,
                            error));
    GT_TRY(gt_adam_init(&own->adam, own->policy, &own->arena, error));
    memcpy(own->average, own->policy->parameters, (size_t)count * sizeof(float));
    memcpy(own->best, own->policy->parameters, (size_t)count * sizeof(float));
    return own->descender->settings->fit.choose_by == GT_CHOOSE_AUROC && !data->continuous
               ? gt_predictions_init(&own->predictions, data->validation.scored,
                                     own->policy->outputs, &own->arena, error)
               : GT_OK;
}

static gt_status descend(descent *own, int updates, const bool *thawed, gt_error *error) {
    gt_sequence_trainer *descender = own->descender;
    const gt_sequences *blocks = &descender->data->training;
    const int between = (int)gt_clamp(blocks->count, FEWEST_BETWEEN, MOST_BETWEEN);
    GT_TRY(open_descent(own, error));
    descender->score = INFINITY;
    improves(own);
    for (int done = 0, best_at = 0; done < updates; descender->updates++) {
        if (done % blocks->count == 0) {
            gt_random_permutation(&descender->random, own->order, blocks->count);
        }
        update(own, &blocks->blocks[own->order[done % blocks->count]], thawed);
        GT_TRY(gt_monitor_advance(descender->data->monitor, 1, error));
        if (++done % between == 0 || done == updates) {
            best_at = improves(own) ? done : best_at;
            updates = done - best_at >= descender->settings->fit.patience ? done : updates;
        }
    }
    memcpy(own->policy->parameters, own->best,
           (size_t)own->policy->parameter_count * sizeof(float));
    return GT_OK;
}

gt_status gt_sequence_trainer_fit(gt_sequence_trainer *descender, gt_policy *policy, int updates,
                                  const bool *thawed, gt_error *error) {
    descent own = {descender, policy};
    const gt_status status = descend(&own, updates, thawed, error);
    gt_arena_free(&own.arena);
    return status;
}
