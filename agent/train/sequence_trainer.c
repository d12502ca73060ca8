#include "train/sequence_trainer.h"

#include "base/floats.h"
#include "data/metrics.h"
#include "train/adam.h"

#include <string.h>

/* Validation follows every epoch, but the updates in between stay within these bounds. */
enum { MIN_VALIDATION_INTERVAL = 10, MAX_VALIDATION_INTERVAL = 100 };
static const double MAX_GRAD_NORM = 1;

/* What one call of gt_sequence_trainer_fit() works with. */
typedef struct {
    gt_sequence_trainer *trainer;
    gt_policy *policy;
    const bool *trainable;
    gt_arena arena;
    gt_unroller unroller;
    gt_adam adam;
    int32_t *batch_order; /* [training.count], shuffled for each epoch */
    bool uses_auroc;
    gt_predictions predictions; /* on the validation set, if it uses the AUROC */

    /* Each is [parameter_count]. */
    float *average; /* the exponential moving average of the parameters */
    float *best;    /* the average that has done best on validation */
    float *backup;  /* the optimiser's parameters, while the policy holds the average */
} training_run;

static void copy_parameters(const gt_policy *policy, float *to, const float *from) {
    memcpy(to, from, (size_t)policy->parameter_count * sizeof(float));
}

static gt_status open_run(training_run *run, gt_error *error) {
    const gt_sequence_trainer *trainer = run->trainer;
    const gt_sequence_dataset *dataset = trainer->dataset;
    gt_policy *policy = run->policy;
    gt_arena *arena = &run->arena;
    run->best = GT_NEW(arena, float, policy->parameter_count);
    run->average = GT_NEW(arena, float, policy->parameter_count);
    run->backup = GT_NEW(arena, float, policy->parameter_count);
    run->batch_order = GT_NEW(arena, int32_t, dataset->training.count);
    const int longest = GT_MAX(dataset->training.longest, dataset->validation.longest);
    GT_TRY(gt_unroller_init(&run->unroller, policy, trainer->kernel, dataset->training.width,
                            longest, arena, error));
    GT_TRY(gt_adam_init(&run->adam, policy, arena, error));
    copy_parameters(policy, run->average, policy->parameters);
    copy_parameters(policy, run->best, policy->parameters);
    run->uses_auroc = trainer->settings->choose_by == GT_CHOOSE_AUROC && !dataset->continuous;
    if (run->uses_auroc) {
        GT_TRY(gt_predictions_init(&run->predictions, dataset->validation.scored, policy->outputs,
                                   arena, error));
    }
    return GT_OK;
}

/* Adds each lane's action probabilities. A lane without a target has the action NaN, which
 * gt_predictions_add() leaves out. */
static void record_predictions(const gt_workspace *work, gt_predictions *predictions) {
    const gt_row *targets = &gt_step_extras(work)[GT_STEP_TARGETS];
    for (int lane = 0; lane < GT_TILE; lane++) {
        double probabilities[GT_MAX_ACTIONS];
        double action = NAN;
        for (int k = 0; k < predictions->outputs; k++) {
            probabilities[k] = work->output[k].at[lane];
            if (targets[k].at[lane] > 0) {
                action = k;
            }
        }
        gt_predictions_add(predictions, 0, action, probabilities);
    }
}

/* The validation error of the policy's present parameters. No penalty counts in it. */
static double measure_validation_error(training_run *run) {
    const gt_sequence_dataset *dataset = run->trainer->dataset;
    const gt_sequences *validation = &dataset->validation;
    gt_workspace *work = &run->unroller.work;
    gt_sequence_loss_terms terms = {
        .share = 1.0F / (float)validation->scored,
        .continuous = dataset->continuous,
    };
    const unsigned denormals = gt_denormals_flush();
    double loss = 0;
    run->predictions.count = 0;
    run->policy->kind->prepare(work);
    for (int i = 0; i < validation->count; i++) {
        const gt_sequence_batch *batch = &validation->batches[i];
        for (int step = 0; step < batch->steps; step++) {
            gt_unroller_step(&run->unroller, batch, step);
            loss += gt_action_loss(&terms, work);
            if (run->uses_auroc) {
                record_predictions(work, &run->predictions);
            }
        }
    }
    gt_denormals_restore(denormals);
    if (!run->uses_auroc) {
        return loss;
    }
    double metrics[GT_METRICS];
    gt_predictions_rank(&run->predictions);
    gt_metrics_measure(&run->predictions, NULL, metrics);
    /* A validation set with one action only has no AUROC. */
    return isnan(metrics[GT_AUROC]) ? loss : 1 - metrics[GT_AUROC];
}

/* Validates the averaged parameters, which are free of the last updates' noise. If they are the
 * best so far, it keeps them and returns true. */
static bool keep_average_if_best(training_run *run) {
    gt_policy *policy = run->policy;
    copy_parameters(policy, run->backup, policy->parameters);
    copy_parameters(policy, policy->parameters, run->average);
    const double validation_error = measure_validation_error(run);
    copy_parameters(policy, policy->parameters, run->backup);
    if (validation_error < run->trainer->validation_error) {
        run->trainer->validation_error = validation_error;
        copy_parameters(policy, run->best, run->average);
        return true;
    }
    return false;
}

/* Writes the gradient of one batch's loss, with its penalties, for Adam. */
static void compute_gradient(training_run *run, const gt_sequence_batch *batch) {
    const gt_sequence_trainer *trainer = run->trainer;
    const gt_sequences *training = &trainer->dataset->training;
    const gt_policy *policy = run->policy;
    float *gradient = run->adam.gradient;

    /* Every step weighs the same in any batch: one over the mean number of targets in a batch. */
    gt_sequence_loss_terms terms = {
        .share = (float)training->count / (float)training->scored,
        .continuous = trainer->dataset->continuous,
        .action_loss = trainer->settings->action_loss,
        .leaf_loss = (float)trainer->penalties.leaf_loss,
        .evolution = (float)trainer->penalties.evolution,
        .consistency = (float)trainer->penalties.consistency,
    };
    const gt_objective objective = {
        .loss = policy->kind->sequence_loss ? policy->kind->sequence_loss : gt_action_loss,
        .context = &terms,
        .split_penalty = trainer->penalties.split,
        .l1 = trainer->penalties.l1,
    };
    gt_unroller_gradient(&run->unroller, batch, &objective, gradient);

    /* Weight decay acts as a prior, so it counts for less the more data there is. */
    const float decay = (float)(trainer->settings->weight_decay / training->scored);
    for (int i = 0; i < policy->parameter_count; i++) {
        if (policy->is_weight[i]) {
            gradient[i] += decay * policy->parameters[i];
        }
        if (run->trainable && !run->trainable[i]) {
            gradient[i] = 0;
        }
    }
}

/* The average starts as a plain mean, so that the first parameters do not linger in it. */
static void update_average(training_run *run) {
    const gt_policy *policy = run->policy;
    const double plain_mean_decay = 1 - 1 / (double)GT_MAX(1, run->adam.steps);
    const float rate = (float)(1 - fmin(run->trainer->settings->averaging, plain_mean_decay));
    for (int i = 0; i < policy->parameter_count; i++) {
        run->average[i] += rate * (policy->parameters[i] - run->average[i]);
    }
}

static gt_status train(training_run *run, int max_updates, gt_error *error) {
    gt_sequence_trainer *trainer = run->trainer;
    const gt_sequences *training = &trainer->dataset->training;
    const int validation_interval =
        (int)gt_clamp(training->count, MIN_VALIDATION_INTERVAL, MAX_VALIDATION_INTERVAL);
    GT_TRY(open_run(run, error));
    trainer->validation_error = INFINITY;
    keep_average_if_best(run);

    int best_update = 0;
    for (int done = 0; done < max_updates; done++) {
        const int position = done % training->count; /* in the epoch */
        if (position == 0) {
            gt_random_permutation(&trainer->random, run->batch_order, training->count);
        }
        compute_gradient(run, &training->batches[run->batch_order[position]]);
        gt_adam_step(&run->adam, trainer->settings->learning_rate, MAX_GRAD_NORM);
        update_average(run);
        GT_TRY(gt_monitor_advance(trainer->monitor, 1, error));
        trainer->updates++;

        const int update = done + 1;
        if (update % validation_interval == 0 || update == max_updates) {
            if (keep_average_if_best(run)) {
                best_update = update;
            }
            if (update - best_update >= trainer->settings->patience) {
                break;
            }
        }
    }
    copy_parameters(run->policy, run->policy->parameters, run->best);
    return GT_OK;
}

gt_status gt_sequence_trainer_fit(gt_sequence_trainer *trainer, gt_policy *policy, int max_updates,
                                  const bool *trainable, gt_error *error) {
    training_run run = {.trainer = trainer, .policy = policy, .trainable = trainable};
    const gt_status status = train(&run, max_updates, error);
    gt_arena_free(&run.arena);
    return status;
}
