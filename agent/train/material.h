/* What a student learns from and is judged on, from a teacher or from a table, split by episode. */
#ifndef GT_TRAIN_MATERIAL_H
#define GT_TRAIN_MATERIAL_H

#include "data/demos.h"
#include "play/demonstrate.h"
#include "train/learning.h"

enum { GT_RESERVE_STEPS = 200000 };

typedef struct {
    const gt_env *env;         /* may be NULL */
    const gt_teacher *teacher; /* NULL with a table */
    gt_demos demos;
    gt_samples parts[GT_PARTS];
    gt_samples reserve;    /* a copy of some of the training part, for after that is used up */
    double teacher_return; /* over its own episodes, if it played any */
    int64_t steps;         /* played for it */
    gt_text notes;
} gt_material;

/* Refuses options that need a task, a teacher or a table that is not there. */
gt_status gt_material_check(const gt_env *env, const gt_teacher *teacher, const gt_options *options,
                            gt_error *error);

/* Plays `episodes` of the teacher, or `steps` if that is 0, and splits them. With a table that has
 * been read, splits that. Reads the options validation_share, test_share and noise. */
gt_status gt_material_gather(gt_material *material, const gt_settings *settings, int64_t steps,
                             int episodes, gt_random random, gt_monitor *monitor, gt_error *error);

/* Adds the states that `driver` visits, or with NULL the teacher under the option noise, to
 * training and validation. They get the teacher's actions. */
gt_status gt_material_extend(gt_material *material, const gt_settings *settings,
                             const gt_model *driver, int64_t steps, gt_random random,
                             gt_monitor *monitor, gt_error *error);

/* The keys "accuracy" and "confusion" of a model on the test part, and their kin. */
gt_status gt_material_test(const gt_material *material, const gt_model *model, json_t **values,
                           gt_error *error);

/* Scores job->model and the teacher on the same episodes, adds that and the notes to `*values`, and
 * hands those over to gt_learning_report(). */
gt_status gt_material_report(gt_material *material, gt_learning *job, json_t **values,
                             gt_error *error);
void gt_material_describe(const json_t *values, gt_text *text);

void gt_material_free(gt_material *material);

#endif
