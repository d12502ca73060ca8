/* What every learning command does before and after its algorithm. In the order of the calls:
 * resolve the options, build the initial model, start the run folder, save models, and report. */
#ifndef GT_TRAIN_JOB_H
#define GT_TRAIN_JOB_H

#include "base/monitor.h"
#include "config/task_traits.h"
#include "config/unused.h"
#include "rollout/play.h"
#include "train/dataset.h"
#include "train/job_inputs.h"
#include "train/run.h"
#include "train/tabular/learner.h"

#include <glasstree/result.h>

typedef struct {
    const gt_env *task; /* may be NULL */
    const gt_env *env;  /* the task as learners see it, which is wide once their inputs differ */
    gt_env *wide_env;   /* the same if it is wide, and else NULL */
    gt_task_traits traits;
    gt_job_inputs inputs;
    const char *subject;    /* what the run is about; by default the task, or the demonstrations */
    const gt_model *source; /* the model that it hardens, or NULL */
    gt_text policy_name;    /* to report; if left empty, that of the initial model */
    gt_options *options;
    gt_settings settings; /* its number of threads is never 0 */
    const gt_kernel *kernel;
    gt_run run;
    gt_monitor monitor;
    double start_time;       /* by gt_seconds() */
    gt_model *initial_model; /* unless `is_initialized`, only its shape counts */
    /* The rules of --init, if it names rules. The initial model is then their soft form, and awaits
     * gt_soften_calibrate(). */
    gt_model *init_rules;
    gt_model *model;          /* the result so far */
    gt_model *recurrent;      /* see gt_job_set_recurrent_aside(); else NULL */
    const int *input_order;   /* in which the result is saved and returned; may be NULL */
    int64_t trial_steps;      /* played to survey the task and to choose a memory */
    gt_text notes;            /* warnings for the user, one a line */
    gt_unused_reasons unused; /* Each route sets those that only it knows of. */
    json_t *values;           /* the contents of result.json, once the run has finished */
    /* Whether the initial model has its parameters and normalisation already, so that they are not
     * to be drawn and measured. */
    bool is_initialized;
    bool is_table; /* whether `model` was learnt as a table */
    /* What that was planned from, if its forecasts hold in real play; else NULL. */
    const gt_tabular_result *planned;
} gt_job;

/* Resolves the options, and loads the model of --init. If the folder holds this run finished, it
 * loads `values` and `model` instead. `job` must be zeros but for its subject, its source and its
 * inputs. Close it even after a failure. */
gt_status gt_job_open(gt_job *job, gt_command command, const gt_options *options, const gt_env *env,
                      gt_error *error);

/* The random generator that branches off the job's seed by that number. */
static inline gt_random gt_job_stream(const gt_job *job, uint64_t stream) {
    return gt_random_branch((gt_random){(uint64_t)job->settings.seed}, stream);
}

/* After gt_job_open(), this says that --resume found nothing left to do. */
static inline bool gt_job_is_finished(const gt_job *job) {
    return job->values != NULL;
}

/* Finds what is hidden, and says whether a memory is still to be chosen for job->inputs. It is not
 * if the policy is recurrent, or if that of --init has a memory. */
gt_status gt_job_needs_memory(gt_job *job, const gt_spaces *spaces, bool *needs_memory,
                              gt_error *error);

/* Creates the initial model for those spaces, or adapts that of --init to them. It and job->env
 * are then wide. */
gt_status gt_job_build(gt_job *job, const gt_spaces *spaces, gt_error *error);

/* Finds the job's inputs, and makes job->env wide, and `*model`, which it starts from. */
gt_status gt_job_widen(gt_job *job, gt_model **model, gt_error *error);

/* After either of those, these make a teacher wide, or a dataset that has not been gathered. */
gt_status gt_job_widen_teacher(gt_job *job, const gt_teacher **teacher, gt_error *error);
gt_status gt_job_widen_dataset(gt_job *job, gt_dataset *dataset, gt_error *error);

/* Rules cannot take over a recurrent policy's memory, and learn from it with that one instead. So
 * job->model, which is narrow, becomes job->recurrent, and a blank wide model takes its place. */
gt_status gt_job_set_recurrent_aside(gt_job *job, const gt_memory *memory, gt_error *error);

/* The model that hardening starts from. */
static inline const gt_model *gt_job_soft_model(const gt_job *job) {
    return job->recurrent ? job->recurrent : job->model;
}

/* Ends the learning: job->model becomes the narrow model that the user gets, to be scored. */
gt_status gt_job_narrow(gt_job *job, gt_error *error);

/* Starts the run's folder. Call it after every check of the input, so that a refused command leaves
 * no files. Further calls do nothing. */
gt_status gt_job_begin(gt_job *job, gt_error *error);

/* Saves a model under that name in the run's folder. */
gt_status gt_job_save(gt_job *job, const char *name, const gt_model *model, gt_error *error);

/* Makes a copy of `model` the result so far, and saves it, as rules.py too if it holds rules. */
gt_status gt_job_keep(gt_job *job, const gt_model *model, gt_error *error);

/* Makes a model obey the action masks of the job's task, if that has any. */
gt_status gt_job_adopt_action_masks(const gt_job *job, gt_model *model, gt_error *error);

/* Plays job->model on the episodes that the run's score is reported on. The job needs a task, and
 * comes after gt_job_narrow(). */
gt_status gt_job_score(gt_job *job, gt_score *score, gt_error *error);

/* Adds a note, which ends with `advice`, if job->model does no better than acting blindly.
 * `teacher_score` may be NULL. Adds the steps that this plays to `steps`. */
gt_status gt_job_check_score(gt_job *job, const gt_score *score, const gt_score *teacher_score,
                             const char *advice, int64_t *steps, gt_error *error);

/* Takes over `values`, adds the notes and the keys that describe job->model and the run, and writes
 * result.json. `earlier_seconds` is the time that the run took before it was resumed. */
gt_status gt_job_report(gt_job *job, json_t *values, double earlier_seconds, gt_error *error);

void gt_job_free(gt_job *job);

/* Frees the job and `summary`. If `status` is GT_OK, it first gives the caller the model and the
 * result, whose text has `summary` for its middle lines. */
gt_status gt_job_close(gt_job *job, gt_status status, gt_text *summary, gt_model **model,
                       gt_result **result, gt_error *error);

#endif
