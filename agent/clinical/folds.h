/* Dealing patients into folds, and into those to learn from, choose on and score on. */
#ifndef GT_CLINICAL_FOLDS_H
#define GT_CLINICAL_FOLDS_H

#include "base/random.h"
#include "clinical/visits.h"

typedef struct {
    int count;          /* of the sets of patients that are held out in turn; may be 0 */
    const char **names; /* [count] */
    int *of;            /* [patient_count]: each one's fold, or -1 */
    int32_t *order;     /* [patient_count], shuffled */
} gt_folds;

/* By the option folds, or else one fold by the option test-share. */
gt_status gt_folds_make(gt_folds *folds, gt_visits *visits, const gt_settings *settings,
                        gt_random random, gt_error *error);

typedef struct {
    gt_patients seen; /* validation and training together */
    gt_patients training, validation, test;
} gt_split;

/* Holds out that fold, or none if it is -1. With too few patients to spare, validation is training.
 */
gt_status gt_folds_split(const gt_folds *folds, const gt_visits *visits, int fold,
                         double validation_share, gt_arena *arena, gt_split *split,
                         gt_error *error);

#endif
