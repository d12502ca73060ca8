/* The command `distill`: imitation from its options, through hardening, to its report. */
#include "commands/distill.h"

#include <glasstree/train.h>

#include "commands/choose_memory.h"
#include "commands/imitation_report.h"
#include "harden/harden.h"
#include "policy/cascade/soften.h"
#include "policy/model_teacher.h"
#include "train/cloning.h"
#include "train/held_out.h"

enum { STREAM_DATASET, STREAM_CLONING };

/* A trial of a memory is a brief imitation by a soft tree. */
static const char TRIAL_SETTINGS[] = "harden=none dagger=0 restarts=2 epochs=1 min-updates=3000";

static gt_status check_settings(const gt_imitation_settings *settings, const gt_teacher *teacher,
                                gt_error *error) {
    if (settings->dagger > 0 && !teacher) {
        return GT_REFUSE(error, "--dagger needs a task and a --teacher to ask; leave it out");
    }
    const bool has_scores = teacher && teacher->def.scores != GT_NO_SCORES;
    if (settings->weighting == GT_WEIGHTING_VIPER && !has_scores) {
        return GT_REFUSE(error,
                         "--weighting viper needs a --teacher with Q-values or probabilities, "
                         "such as a soft model or an sb3 agent; leave it out");
    }
    return GT_OK;
}

/* The table must fit the task, or else the narrow model of --init. With neither, it defines the
 * spaces. */
static gt_status read_demos(gt_job *job, const gt_model *init, gt_dataset *dataset,
                            gt_error *error) {
    if (!job->settings.table.demos) {
        return GT_OK;
    }
    const gt_spaces *expected = NULL;
    if (job->task) {
        expected = &job->task->spaces;
    } else if (job->settings.policy.init) {
        expected = &init->spaces;
    }
    GT_TRY(gt_demos_read(&dataset->demos, expected, &job->settings.table, &job->monitor,
                         &dataset->notes, error));
    job->input_order = dataset->demos.table_order;
    return GT_OK;
}

static const gt_spaces *spaces_of(const gt_job *job, const gt_dataset *dataset) {
    return job->settings.table.demos ? &dataset->demos.spaces : &job->task->spaces;
}

static gt_status build(gt_job *job, gt_dataset *dataset, gt_error *error) {
    GT_TRY(gt_job_build(job, spaces_of(job, dataset), error));
    return gt_job_widen_dataset(job, dataset, error);
}

static gt_random job_stream(const gt_job *job, uint64_t stream) {
    return gt_random_branch((gt_random){(uint64_t)job->settings.seed}, stream);
}

static gt_status gather(gt_job *job, gt_dataset *dataset, gt_error *error) {
    const gt_settings *settings = &job->settings;
    return gt_dataset_gather(dataset, &settings->dataset, settings->steps,
                             settings->imitation.demo_episodes, job_stream(job, STREAM_DATASET),
                             &job->monitor, error);
}

static gt_status imitate(gt_job *job, gt_dataset *dataset, gt_error *error) {
    const gt_settings *settings = &job->settings;
    GT_TRY(gather(job, dataset, error));
    if (job->init_rules) {
        GT_TRY(gt_soften_calibrate(job->initial_model, &dataset->subset, error));
    }
    const gt_cloning_plan plan = {
        .settings = &settings->imitation,
        .policy = &settings->policy,
        .dataset = &settings->dataset,
        .threads = settings->threads,
    };
    return gt_clone_behaviour(&plan, job, dataset, job_stream(job, STREAM_CLONING), error);
}

/* ---- Choosing a memory ---- */

typedef struct {
    const gt_job *job;
    const gt_teacher *teacher; /* narrow; NULL for the job's table */
} imitation_trial;

/* With the job's seed and shares, a trial holds out the episodes that the job will. */
static gt_status set_trial_options(const gt_job *job, gt_options *options, gt_error *error) {
    const char *const inherited[] = {"steps",      "demo-episodes",   "seed",    "threads",
                                     "ignore",     "define",          "demos",   "id",
                                     "action",     "features",        "decimal", "noise",
                                     "test-share", "validation-share"};
    /* The first two mean something else to `train`. */
    for (int i = job->settings.command == GT_TRAIN ? 2 : 0; i < GT_COUNT(inherited); i++) {
        const char *value = gt_options_get(job->options, inherited[i]);
        if (value) {
            GT_TRY(gt_options_set(options, inherited[i], value, error));
        }
    }
    gt_options_on_progress(options, job->settings.listener.callback, job->settings.listener.user);
    return gt_options_set_defaults(options, TRIAL_SETTINGS, error);
}

/* The model feeds on its own state, so remembering the teacher's last action earns nothing. */
static gt_status imitate_and_validate(gt_job *job, gt_dataset *dataset, gt_moments *score,
                                      gt_error *error) {
    GT_TRY(read_demos(job, NULL, dataset, error));
    GT_TRY(build(job, dataset, error));
    GT_TRY(imitate(job, dataset, error));
    const gt_samples *validation = &dataset->parts[GT_VALIDATION];
    if (validation->count == 0) {
        return GT_REFUSE(error, "choosing a memory needs validation episodes; raise "
                                "--validation-share, or give more episodes");
    }
    GT_TRY(gt_job_narrow(job, error));
    gt_samples own = *validation;
    own.count = dataset->own_in_validation;
    gt_fidelity fidelity;
    GT_TRY(gt_model_fidelity(job->model, GT_MODE_DEFAULT, &own, own.count, &fidelity, error));
    gt_moments_add(score, fidelity.agreement);
    return GT_OK;
}

static gt_status run_trial(void *context, const gt_memory *memory, gt_moments *score,
                           int64_t *steps, gt_error *error) {
    const imitation_trial *trial = context;
    gt_job job = {.inputs = {.memory = memory, .is_ignored = trial->job->inputs.is_ignored}};
    gt_dataset dataset = {.env = trial->job->task, .teacher = trial->teacher};
    gt_options *options = NULL;
    GT_TRY(gt_options_copy(NULL, GT_DISTILL, &options, error));
    gt_status status = set_trial_options(trial->job, options, error);
    if (status == GT_OK) {
        status = gt_job_open(&job, GT_DISTILL, options, trial->job->task, error);
    }
    if (status == GT_OK) {
        status = imitate_and_validate(&job, &dataset, score, error);
    }
    *steps = dataset.steps;
    gt_job_free(&job);
    gt_dataset_free(&dataset);
    gt_options_free(options);
    return status;
}

static gt_status choose_memory(gt_job *job, const gt_teacher *teacher, const gt_demos *demos,
                               const gt_memory **memory, gt_error *error) {
    const gt_memory_trial trial = {.run = run_trial, .context = &(imitation_trial){job, teacher}};
    return gt_choose_memory(job, demos, &trial, memory, error);
}

gt_status gt_prepare_recurrent_hardening(gt_job *job, const gt_teacher *teacher,
                                         const gt_demos *demos, gt_error *error) {
    gt_teacher *itself = NULL;
    GT_TRY(gt_job_narrow(job, error));
    if (!teacher && !job->settings.table.demos) {
        GT_TRY(gt_model_as_teacher(job->model, "the model", &itself, error));
    }
    const gt_memory *memory = NULL;
    const gt_status status = choose_memory(job, teacher ? teacher : itself, demos, &memory, error);
    gt_teacher_close(itself);
    GT_TRY(status);
    return gt_job_set_recurrent_aside(job, memory, error);
}

/* ---- The command ---- */

/* The rules need samples with remembered features, so the dataset is gathered again. */
static gt_status prepare_recurrent(gt_job *job, const gt_teacher *teacher, gt_dataset *dataset,
                                   gt_error *error) {
    job->trial_steps += dataset->steps;
    job->input_order = NULL;
    gt_dataset_free(dataset);
    *dataset = (gt_dataset){.teacher = teacher};
    GT_TRY(gt_job_narrow(job, error));
    GT_TRY(read_demos(job, job->model, dataset, error));
    GT_TRY(gt_prepare_recurrent_hardening(job, teacher, &dataset->demos, error));
    GT_TRY(gt_job_widen_dataset(job, dataset, error));
    return gather(job, dataset, error);
}

/* `values` gathers keys of the result, and is the caller's to free. */
static gt_status run_command(gt_job *job, gt_dataset *dataset, json_t **values, gt_error *error) {
    const gt_settings *settings = &job->settings;
    const gt_teacher *teacher = dataset->teacher;
    GT_TRY(check_settings(&settings->imitation, teacher, error));
    GT_TRY(read_demos(job, job->initial_model, dataset, error));
    bool needs_memory = false;
    GT_TRY(gt_job_needs_memory(job, spaces_of(job, dataset), &needs_memory, error));
    if (needs_memory) {
        GT_TRY(choose_memory(job, teacher, &dataset->demos, &job->inputs.memory, error));
    }
    GT_TRY(build(job, dataset, error));
    GT_TRY(gt_job_begin(job, error));
    GT_TRY(imitate(job, dataset, error));
    if (settings->harden.level != GT_HARDEN_NONE) {
        if (job->model->policy->memory > 0) {
            GT_TRY(prepare_recurrent(job, teacher, dataset, error));
        }
        GT_TRY(gt_harden_job(job, dataset, values, error));
    }

    json_t *accuracy = NULL;
    GT_TRY(gt_job_narrow(job, error));
    GT_TRY(gt_held_out_to_json(job->model, &dataset->parts[GT_TEST], &accuracy, error));
    if (*values) {
        *values = gt_json_merge(*values, accuracy);
    } else {
        *values = accuracy;
    }
    return gt_imitation_report(job, dataset, *values, error);
}

gt_status gt_distill(gt_env *env, gt_teacher *teacher, const gt_options *options, gt_model **model,
                     gt_result **result, gt_error *error) {
    if (!gt_options_get(options, "demos") && !(env && teacher)) {
        return GT_REFUSE(error, "distill needs a task with --teacher, or a table as --demos");
    }
    GT_TRY(gt_dataset_check(env, teacher, options, error));

    env = gt_env_for_learning(env);
    gt_job job = {0};
    gt_dataset dataset = {.env = env, .teacher = teacher};
    gt_status status = gt_job_open(&job, GT_DISTILL, options, env, error);
    if (status == GT_OK && !gt_job_is_finished(&job)) {
        json_t *values = NULL;
        status = run_command(&job, &dataset, &values, error);
        json_decref(values);
        if (status != GT_OK && job.model && job.run.folder && error) {
            gt_error_set(error, "%s\nThe best model so far is in %s, and --resume runs it again.",
                         error->message, job.run.folder);
        }
    }

    gt_text summary = {0};
    gt_harden_describe(job.values, &summary);
    gt_imitation_describe(job.values, &summary);
    /* The job's input order lies in the dataset, so the job is closed first. */
    status = gt_job_close(&job, status, &summary, model, result, error);
    gt_dataset_free(&dataset);
    return status;
}
