#include "train/sequence_trainer.h"

#include "base/floats.h"
#include "data/metrics.h"
#include "train/adam.h"

#include <string.h>

/* Validation follows every epoch, but the updates in between stay within these bounds. */
enum { MIN_VALIDATION_INTERVAL = 10, MAX_VALIDATION_INTERVAL = 100 };
static const double MAX_GRAD_NORM = 1;

/* Between two checkpoints lie this many updates, or that part of those so far if it is more. */
enum { MIN_CHECKPOINT_INTERVAL = 40, CHECKPOINT_DIVISOR = 8 };

/* What one call of gt_sequence_trainer_fit() works with. */
typedef struct {
    gt_sequence_trainer *trainer;
    gt_policy *policy;
    const bool *trainable;
    gt_journal_key key;
    int done;        /* updates */
    int best_update; /* after which `best` was taken */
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

static int64_t next_checkpoint(int64_t done) {
    return done + GT_MAX(MIN_CHECKPOINT_INTERVAL, done / CHECKPOINT_DIVISOR);
}

/* All that the updates change, but for the random order of the batches. */
typedef struct {
    gt_journal_key key;
    gt_journal_part parts[8];
} checkpoint;

static checkpoint checkpoint_at(training_run *run, int64_t done) {
    const int count = run->policy->parameter_count;
    checkpoint state = {
        .key = run->key,
        .parts = {GT_JOURNAL_VALUE(run->best_update),
                  GT_JOURNAL_VALUE(run->trainer->validation_error),
                  GT_JOURNAL_VALUE(run->adam.steps), GT_JOURNAL_ARRAY(run->adam.mean, count),
                  GT_JOURNAL_ARRAY(run->adam.square, count),
                  GT_JOURNAL_ARRAY(run->policy->parameters, count),
                  GT_JOURNAL_ARRAY(run->average, count), GT_JOURNAL_ARRAY(run->best, count)},
    };
    gt_journal_key_add(&state.key, &done, sizeof done);
    return state;
}

/* Goes to the last checkpoint in the journal, or else validates the first parameters. */
static void begin_or_resume(training_run *run, int max_updates) {
    gt_sequence_trainer *trainer = run->trainer;
    for (int64_t done = next_checkpoint(0); done < max_updates; done = next_checkpoint(done)) {
        const checkpoint state = checkpoint_at(run, done);
        if (gt_journal_read(trainer->journal, state.key, state.parts, GT_COUNT(state.parts))) {
            run->done = (int)done;
        }
    }
    if (run->done == 0) {
        trainer->validation_error = INFINITY;
        keep_average_if_best(run);
        return;
    }
    run->best_update = (int)gt_clamp(run->best_update, 0, run->done);
    run->adam.steps = (int64_t)gt_clamp((double)run->adam.steps, 0, run->done);
    const int batches = trainer->dataset->training.count;
    for (int64_t done = 0; done < run->done; done += batches) {
        gt_random_permutation(&trainer->random, run->batch_order, batches);
    }
}

static void update(training_run *run) {
    gt_sequence_trainer *trainer = run->trainer;
    const gt_sequences *training = &trainer->dataset->training;
    const int position = run->done % training->count; /* in the epoch */
    if (position == 0) {
        gt_random_permutation(&trainer->random, run->batch_order, training->count);
    }
    compute_gradient(run, &training->batches[run->batch_order[position]]);
    gt_adam_step(&run->adam, trainer->settings->learning_rate, MAX_GRAD_NORM);
    update_average(run);
    run->done++;
}

static gt_status train(training_run *run, int max_updates, gt_error *error) {
    gt_sequence_trainer *trainer = run->trainer;
    const int validation_interval = (int)gt_clamp(trainer->dataset->training.count,
                                                  MIN_VALIDATION_INTERVAL, MAX_VALIDATION_INTERVAL);
    GT_TRY(open_run(run, error));
    begin_or_resume(run, max_updates);

    int64_t checkpoint_due = next_checkpoint(run->done);
    gt_status status = GT_OK;
    while (run->done < max_updates && status == GT_OK) {
        update(run);
        status = gt_monitor_advance(trainer->monitor, 1, error);
        if (run->done % validation_interval == 0 || run->done == max_updates || status != GT_OK) {
            if (keep_average_if_best(run)) {
                run->best_update = run->done;
            }
            if (run->done - run->best_update >= trainer->settings->patience) {
                break;
            }
        }
        if (trainer->has_checkpoints && run->done == checkpoint_due && status == GT_OK) {
            const checkpoint state = checkpoint_at(run, run->done);
            gt_journal_write(trainer->journal, state.key, state.parts, GT_COUNT(state.parts));
            checkpoint_due = next_checkpoint(run->done);
        }
    }
    copy_parameters(run->policy, run->policy->parameters, run->best);
    return status;
}

gt_status gt_sequence_trainer_fit(gt_sequence_trainer *trainer, gt_policy *policy, int max_updates,
                                  const bool *trainable, gt_error *error) {
    training_run run = {.trainer = trainer,
                        .policy = policy,
                        .trainable = trainable,
                        .key = gt_journal_key_for("sequences")};
    gt_journal_key_add(&run.key, &trainer->random.state, sizeof trainer->random.state);
    gt_journal_key_add(&run.key, policy->parameters,
                       (size_t)policy->parameter_count * sizeof(float));
    const gt_journal_part result[] = {
        GT_JOURNAL_VALUE(run.done), GT_JOURNAL_VALUE(trainer->validation_error),
        GT_JOURNAL_VALUE(trainer->random),
        GT_JOURNAL_ARRAY(policy->parameters, policy->parameter_count)};
    gt_status status = GT_OK;
    if (!gt_journal_read(trainer->journal, run.key, result, GT_COUNT(result))) {
        status = train(&run, max_updates, error);
        if (status == GT_OK) {
            gt_journal_write(trainer->journal, run.key, result, GT_COUNT(result));
        }
    }
    trainer->updates += run.done;
    gt_arena_free(&run.arena);
    return status;
}
