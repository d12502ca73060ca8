#include "train/imitation/cloning.h"

#include "base/floats.h"
#include "base/threads.h"
#include "policy/cascade/cascade.h"
#include "train/imitation/action_scale.h"
#include "train/imitation/held_out.h"
#include "train/imitation/imitation.h"

/* Round i has stream STREAM_FIRST_ROUND + i, and shuffles with its branch STREAM_SHUFFLE. */
enum { STREAM_RESTARTS = 0, STREAM_FIRST_ROUND = 2 };
enum { STREAM_SHUFFLE = 1 };

/* A round is cut into equal intervals, each of which ends with a validation. */
enum { INTERVALS = 10, MAX_VALIDATION_SAMPLES = 50000 };

/* This keeps the count within an int. */
static const double MAX_INTERVAL_UPDATES = 1e9;

#define LOG_COLUMNS "restart,round,updates,loss,learning_rate,validation_accuracy"
static const char DISCRETE_LOG_HEADER[] = LOG_COLUMNS "\n";
static const char CONTINUOUS_LOG_HEADER[] = LOG_COLUMNS ",validation_r2\n";

typedef struct {
    gt_student student;
    gt_model *best_model; /* of this round */
    /* That model's validation agreement, or minus its loss if there is no validation part. It is
     * -INFINITY while there is no such model. */
    double best_score;
    gt_text log; /* rows of progress.csv that are not written yet */
} cloning_restart;

typedef struct {
    const gt_cloning_plan *plan;
    gt_job *job;
    gt_dataset *dataset;
    gt_arena arena;
    gt_tiled_dataset tiles; /* the training samples of all rounds so far */
    gt_journal_key key;     /* a digest of those */
    cloning_restart *restarts;
    int restart_count; /* that have been opened */
    int round;
    int interval_updates;
    int64_t log_bytes; /* the length of progress.csv */
} cloning_trainer;

static bool is_continuous(const cloning_trainer *trainer) {
    return trainer->job->initial_model->spaces.continuous;
}

/* With annealing, the learning rate falls linearly to zero over each round. */
static gt_schedule interval_schedule(const cloning_trainer *trainer, int interval) {
    const gt_imitation_settings *settings = trainer->plan->settings;
    const double rate_drop = settings->anneal ? settings->learning_rate / INTERVALS : 0;
    return (gt_schedule){
        .updates = trainer->interval_updates,
        .tiles = (settings->minibatch + GT_TILE - 1) / GT_TILE,
        .first_rate = settings->learning_rate - interval * rate_drop,
        .last_rate = fmax(0, settings->learning_rate - (interval + 1) * rate_drop),
        .split_penalty = trainer->plan->policy->split_penalty,
        .l1 = trainer->plan->policy->l1,
    };
}

static gt_status validate(const cloning_trainer *trainer, const gt_model *model,
                          gt_fidelity *fidelity, gt_error *error) {
    return gt_journaled_fidelity(trainer->job->run.journal, model,
                                 &trainer->dataset->parts[GT_VALIDATION], MAX_VALIDATION_SAMPLES,
                                 fidelity, error);
}

/* Trains one restart for one round. It is a gt_parallel_body, whose context is the trainer. */
static gt_status train_restart(void *context, int index, gt_error *error) {
    const cloning_trainer *trainer = context;
    cloning_restart *restart = &trainer->restarts[index];
    gt_student *student = &restart->student;
    gt_monitor *monitor = &trainer->job->monitor;
    const bool has_validation = trainer->dataset->parts[GT_VALIDATION].count > 0;

    restart->best_score = -INFINITY;
    /* A given policy is validated as it is, so that training cannot hand back a worse one. */
    if (trainer->plan->policy->init && trainer->round == 0 && has_validation) {
        gt_fidelity given;
        GT_TRY(validate(trainer, restart->best_model, &given, error));
        restart->best_score = given.agreement;
    }
    for (int interval = 0; interval < INTERVALS; interval++) {
        const gt_schedule schedule = interval_schedule(trainer, interval);
        double loss = 0;
        gt_fidelity fidelity;
        const int place[] = {trainer->round, index, interval};
        gt_journal_key key = trainer->key;
        gt_journal_key_add(&key, place, sizeof place);
        GT_TRY(gt_student_learn_once(trainer->job->run.journal, key, student, &trainer->tiles,
                                     &schedule, monitor, &loss, error));
        GT_TRY(validate(trainer, student->model, &fidelity, error));
        if (!has_validation || fidelity.agreement >= restart->best_score) {
            restart->best_score = has_validation ? fidelity.agreement : -loss;
            gt_model_assign(restart->best_model, student->model);
        }

        monitor->score = fidelity.agreement;
        const double cells[] = {loss, schedule.last_rate, fidelity.accuracy, fidelity.r2};
        gt_text_add(&restart->log, "%d,%d,%lld", index, trainer->round,
                    (long long)student->adam.steps);
        gt_text_add_cells(&restart->log, cells, GT_COUNT(cells) - (is_continuous(trainer) ? 0 : 1));
    }
    return GT_OK;
}

/* Fits the initial model's normalisation to the training samples. */
static gt_status fit_normalization(cloning_trainer *trainer, gt_error *error) {
    gt_model *model = trainer->job->initial_model;
    gt_moments *moments = GT_NEW(&trainer->arena, gt_moments, model->policy->inputs);
    GT_TRY(gt_arena_check(&trainer->arena, error));
    gt_samples_add_to_moments(&trainer->dataset->parts[GT_TRAINING], moments);
    gt_model_fit_normalization(model, moments);
    return GT_OK;
}

static gt_status open_restarts(cloning_trainer *trainer, gt_random random, gt_error *error) {
    const gt_job *job = trainer->job;
    const int count = trainer->plan->settings->restarts;
    trainer->restarts = GT_NEW(&trainer->arena, cloning_restart, count);
    GT_TRY(gt_arena_check(&trainer->arena, error));
    for (int i = 0; i < count; i++) {
        cloning_restart *restart = &trainer->restarts[i];
        gt_student *student = &restart->student;
        trainer->restart_count++;
        restart->best_score = -INFINITY;
        GT_TRY(gt_student_open(student, job->initial_model, job->kernel,
                               gt_random_branch(random, (uint64_t)i), error));
        if (!job->is_initialized) {
            gt_policy_randomize_for_task(student->model->policy, &student->random);
        }
        GT_TRY(gt_model_clone(student->model, &restart->best_model, error));
    }
    return GT_OK;
}

/* Writes the logs, and makes the best restart's model the job's. A tie goes to the first. */
static gt_status save_round(cloning_trainer *trainer, gt_error *error) {
    const char *header = is_continuous(trainer) ? CONTINUOUS_LOG_HEADER : DISCRETE_LOG_HEADER;
    const cloning_restart *best = &trainer->restarts[0];
    for (int i = 0; i < trainer->restart_count; i++) {
        cloning_restart *restart = &trainer->restarts[i];
        GT_TRY(gt_run_log(&trainer->job->run, header, &trainer->log_bytes, &restart->log, error));
        gt_text_free(&restart->log);
        if (restart->best_score > best->best_score) {
            best = restart;
        }
    }
    if (best->best_score > -INFINITY) {
        GT_TRY(gt_job_keep(trainer->job, best->best_model, error));
    }
    return GT_OK;
}

/* Moves the samples that the training part has gained into the tiles. */
static gt_status add_training_samples(cloning_trainer *trainer, gt_random random, gt_error *error) {
    const gt_imitation_settings *settings = trainer->plan->settings;
    const gt_teacher *teacher = trainer->dataset->teacher;
    const gt_scores scores = teacher ? teacher->def.scores : GT_NO_SCORES;
    const gt_targets targets = {
        .scores = scores,
        .soft = scores == GT_PROBABILITIES && settings->labels == GT_LABELS_AUTO,
        .viper = settings->weighting == GT_WEIGHTING_VIPER,
    };
    gt_journal_key_add_samples(&trainer->key, &trainer->dataset->parts[GT_TRAINING],
                               GT_KEY_SAMPLES);
    return gt_tiled_dataset_add(&trainer->tiles, &trainer->dataset->parts[GT_TRAINING],
                                trainer->job->initial_model, targets, &random, error);
}

static gt_status train_round(cloning_trainer *trainer, gt_error *error) {
    const gt_imitation_settings *settings = trainer->plan->settings;
    const double updates_for_epochs =
        (double)settings->epochs * trainer->tiles.count * GT_TILE / settings->minibatch;
    const double updates = fmax(updates_for_epochs, settings->min_updates);
    trainer->interval_updates = (int)gt_clamp(ceil(updates / INTERVALS), 1, MAX_INTERVAL_UPDATES);

    gt_monitor *monitor = &trainer->job->monitor;
    gt_monitor_begin(monitor, "imitating", "updates", 0,
                     (int64_t)trainer->interval_updates * INTERVALS * trainer->restart_count);
    monitor->progress.score_name = is_continuous(trainer) ? "r2" : "accuracy";
    const gt_status status = gt_parallel(trainer->plan->threads, trainer->restart_count,
                                         train_restart, trainer, monitor, error);
    if (status != GT_OK) {
        /* What was learnt is still saved, but the first failure is the one to report. */
        save_round(trainer, NULL);
        return status;
    }
    return save_round(trainer, error);
}

static gt_status train_all_rounds(cloning_trainer *trainer, gt_random random, gt_error *error) {
    const gt_cloning_plan *plan = trainer->plan;
    gt_job *job = trainer->job;
    if (plan->policy->normalize == GT_NORMALIZE_ON && !job->is_initialized) {
        GT_TRY(fit_normalization(trainer, error));
    }
    if (!job->is_initialized || gt_as_cascade(job->initial_model->policy)) {
        gt_action_scale_fit(job->initial_model, &trainer->dataset->parts[GT_TRAINING]);
    }
    GT_TRY(open_restarts(trainer, gt_random_branch(random, STREAM_RESTARTS), error));

    /* Each round of DAgger adds half as many steps as the demonstrations had. */
    const int64_t dagger_steps = trainer->dataset->steps / 2;
    for (int round = 0; round <= plan->settings->dagger; round++) {
        const gt_random stream = gt_random_branch(random, STREAM_FIRST_ROUND + (uint64_t)round);
        trainer->round = round;
        if (round > 0) {
            GT_TRY(gt_dataset_extend(trainer->dataset, plan->dataset, job->model, dagger_steps,
                                     stream, &job->monitor, error));
        }
        GT_TRY(add_training_samples(trainer, gt_random_branch(stream, STREAM_SHUFFLE), error));
        GT_TRY(train_round(trainer, error));
    }
    return GT_OK;
}

gt_status gt_clone_behaviour(const gt_cloning_plan *plan, gt_job *job, gt_dataset *dataset,
                             gt_random random, gt_error *error) {
    cloning_trainer trainer = {
        .plan = plan, .job = job, .dataset = dataset, .key = gt_journal_key_for("cloning")};
    const gt_status status = train_all_rounds(&trainer, random, error);
    for (int i = 0; i < trainer.restart_count; i++) {
        gt_student_close(&trainer.restarts[i].student);
        gt_model_free(trainer.restarts[i].best_model);
        gt_text_free(&trainer.restarts[i].log);
    }
    gt_tiled_dataset_free(&trainer.tiles);
    gt_arena_free(&trainer.arena);
    return status;
}
