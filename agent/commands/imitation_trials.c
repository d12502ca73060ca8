#include "commands/imitation_trials.h"

#include "commands/choose_memory.h"
#include "commands/imitation_steps.h"
#include "policy/model_teacher.h"
#include "train/imitation/held_out.h"

/* A trial of a memory is a brief imitation by a soft tree. */
static const char TRIAL_SETTINGS[] = "harden=none dagger=0 restarts=2 epochs=1 min-updates=3000";

typedef struct {
    const gt_job *job;
    const gt_teacher *teacher; /* narrow; NULL for the job's table */
    const gt_spaces *spaces;   /* that order the table's columns; NULL if their names do */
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
static gt_status imitate_and_validate(gt_job *job, const gt_spaces *spaces, gt_dataset *dataset,
                                      gt_moments *score, gt_error *error) {
    GT_TRY(gt_imitation_read_demos(job, spaces, dataset, error));
    GT_TRY(gt_imitation_build(job, dataset, error));
    GT_TRY(gt_imitate(job, dataset, error));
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
        status = imitate_and_validate(&job, trial->spaces, &dataset, score, error);
    }
    *steps = dataset.steps;
    gt_job_free(&job);
    gt_dataset_free(&dataset);
    gt_options_free(options);
    return status;
}

gt_status gt_choose_memory_by_imitation(gt_job *job, const gt_teacher *teacher,
                                        const gt_demos *demos, const gt_memory **memory,
                                        gt_error *error) {
    imitation_trial context = {.job = job, .teacher = teacher};
    if (job->settings.table.demos && !demos->table_order) {
        context.spaces = &demos->spaces;
    }
    const gt_memory_trial trial = {.run = run_trial, .context = &context, .teacher = teacher};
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
    const gt_status status =
        gt_choose_memory_by_imitation(job, teacher ? teacher : itself, demos, &memory, error);
    gt_teacher_close(itself);
    GT_TRY(status);
    return gt_job_set_recurrent_aside(job, memory, error);
}
