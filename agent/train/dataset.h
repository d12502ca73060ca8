/* What a student learns from and is judged on, from a teacher or from a table, split by episode. */
#ifndef GT_TRAIN_DATASET_H
#define GT_TRAIN_DATASET_H

#include "data/demos.h"
#include "rollout/demonstrate.h"
#include "train/job.h"

enum { GT_SUBSET_STEPS = 200000 };

typedef struct {
    const gt_env *env;         /* may be NULL */
    const gt_teacher *teacher; /* NULL with a table */
    gt_demos demos;
    gt_samples parts[GT_PARTS];
    gt_samples subset;     /* a copy of some of the training part, for after that is used up */
    double teacher_return; /* over its own episodes, if it played any */
    int64_t steps;         /* played for it */
    gt_text notes;
} gt_dataset;

/* Refuses options that need a task, a teacher or a table that is not there. */
gt_status gt_dataset_check(const gt_env *env, const gt_teacher *teacher, const gt_options *options,
                           gt_error *error);

/* Plays `episodes` of the teacher, or `steps` if that is 0, and splits them. With a table that has
 * been read, splits that. Reads the options validation_share, test_share and noise. */
gt_status gt_dataset_gather(gt_dataset *material, const gt_dataset_settings *settings,
                            int64_t steps, int episodes, gt_random random, gt_monitor *monitor,
                            gt_error *error);

/* Adds the states that `driver` visits, or with NULL the teacher under the option noise, to
 * training and validation. They get the teacher's actions. */
gt_status gt_dataset_extend(gt_dataset *material, const gt_dataset_settings *settings,
                            const gt_model *driver, int64_t steps, gt_random random,
                            gt_monitor *monitor, gt_error *error);

/* The keys "accuracy" and "confusion" of a model on the test part, and their kin. */
gt_status gt_dataset_test(const gt_dataset *material, const gt_model *model, json_t **values,
                          gt_error *error);

/* Scores job->model and the teacher on the same episodes, adds that and the notes to `*values`, and
 * hands those over to gt_job_report(). */
gt_status gt_dataset_report(gt_dataset *material, gt_job *job, json_t **values, gt_error *error);
void gt_dataset_describe(const json_t *values, gt_text *text);

void gt_dataset_free(gt_dataset *material);

#endif
