#include "commands/imitation_steps.h"

#include "policy/cascade/soften.h"
#include "train/imitation/cloning.h"
#include "train/job_unused.h"

enum { STREAM_DATASET, STREAM_CLONING };

gt_status gt_imitation_read_demos(gt_job *job, const gt_spaces *expected, gt_dataset *dataset,
                                  gt_error *error) {
    if (!job->settings.table.demos) {
        return GT_OK;
    }
    GT_TRY(gt_demos_read(&dataset->demos, expected, &job->settings.table, &job->monitor,
                         &dataset->notes, error));
    job->input_order = dataset->demos.table_order;
    return GT_OK;
}

const gt_spaces *gt_imitation_spaces(const gt_job *job, const gt_dataset *dataset) {
    return job->settings.table.demos ? &dataset->demos.spaces : &job->task->spaces;
}

gt_status gt_imitation_build(gt_job *job, gt_dataset *dataset, gt_error *error) {
    GT_TRY(gt_job_build(job, gt_imitation_spaces(job, dataset), error));
    return gt_job_widen_dataset(job, dataset, error);
}

gt_status gt_imitation_gather(gt_job *job, gt_dataset *dataset, gt_error *error) {
    const gt_settings *settings = &job->settings;
    dataset->journal = job->run.journal;
    return gt_dataset_gather(dataset, &settings->dataset, settings->steps,
                             settings->imitation.demo_episodes, gt_job_stream(job, STREAM_DATASET),
                             &job->monitor, error);
}

/* Whoever sets --min-updates too has seen how the two combine. Each round of DAgger adds at most
 * as many samples as there are. */
static void find_unused(gt_job *job, const gt_dataset *dataset) {
    const gt_imitation_settings *settings = &job->settings.imitation;
    gt_settings general;
    gt_settings_read(&general, GT_DISTILL, NULL);
    const double samples = (double)dataset->parts[GT_TRAINING].count * (1 + settings->dagger);
    const double epochs = GT_MAX(settings->epochs, general.imitation.epochs);
    job->unused.few_epochs = !gt_job_was_given(job, "min_updates") &&
                             epochs * samples / settings->minibatch < settings->min_updates;
    /* A lower --min-updates than the default has an effect, so this must pass both. */
    job->unused.many_epochs =
        (double)settings->epochs * dataset->parts[GT_TRAINING].count / settings->minibatch >
        GT_MAX(settings->min_updates, general.imitation.min_updates);
    job->unused.no_probabilities =
        !dataset->teacher || dataset->teacher->def.scores != GT_PROBABILITIES;
}

gt_status gt_imitate(gt_job *job, gt_dataset *dataset, gt_error *error) {
    const gt_settings *settings = &job->settings;
    GT_TRY(gt_imitation_gather(job, dataset, error));
    find_unused(job, dataset);
    if (job->init_rules) {
        GT_TRY(gt_soften_calibrate(job->initial_model, &dataset->subset, error));
    }
    const gt_cloning_plan plan = {
        .settings = &settings->imitation,
        .policy = &settings->policy,
        .dataset = &settings->dataset,
        .threads = settings->threads,
    };
    return gt_clone_behaviour(&plan, job, dataset, gt_job_stream(job, STREAM_CLONING), error);
}
