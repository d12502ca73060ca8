/* The demonstrations that a student learns from and is tested on. They come from a teacher or from
 * a table, and are split by episode into training, validation and test parts. */
#ifndef GT_TRAIN_DATASET_H
#define GT_TRAIN_DATASET_H

#include "data/demos.h"
#include "rollout/demonstrate.h"
#include "train/journal.h"

/* The most samples that the subset holds. */
enum { GT_SUBSET_STEPS = 200000 };

typedef struct {
    const gt_env *env;         /* may be NULL */
    const gt_teacher *teacher; /* NULL with a table */
    bool is_self_taught;       /* whether that is the very model that is being hardened */
    gt_journal *journal;       /* of what is played for it; may be NULL */
    gt_demos demos;            /* its samples are those that are not split yet */
    gt_samples parts[GT_PARTS];
    gt_samples subset; /* a copy of some of the training part, for after that is used up */
    /* The first so many samples of each are from the teacher's own episodes, without noise. */
    int own_in_subset, own_in_validation;
    double teacher_return; /* the mean over the teacher's own episodes, if it played any */
    int64_t steps;         /* of the environment, played for this dataset */
    gt_text notes;         /* for the user, one a line */
} gt_dataset;

/* Refuses options that need a task, a teacher or a table that is not there. */
gt_status gt_dataset_check(const gt_env *env, const gt_teacher *teacher, const gt_options *options,
                           gt_error *error);

/* Plays `episodes` of the teacher, or about `steps` if that is 0, and splits them. Without a
 * teacher, it splits the table that has been read into dataset->demos. */
gt_status gt_dataset_gather(gt_dataset *dataset, const gt_dataset_settings *settings, int64_t steps,
                            int episodes, gt_random random, gt_monitor *monitor, gt_error *error);

/* Adds about `steps` states, labelled by the teacher, to the training and validation parts. They
 * are those that `student` visits, or with NULL those that the teacher visits under --noise. */
gt_status gt_dataset_extend(gt_dataset *dataset, const gt_dataset_settings *settings,
                            const gt_model *student, int64_t steps, gt_random random,
                            gt_monitor *monitor, gt_error *error);

/* Copies up to `limit` samples, most of them from the first `own`. The reported agreement is on the
 * teacher's own episodes, but a few other states still show a student how to recover. */
gt_status gt_samples_favouring_own(const gt_samples *samples, int own, int limit, gt_samples *copy,
                                   gt_error *error);

void gt_dataset_free(gt_dataset *dataset);

#endif
