/* Assigning patients to cross-validation folds, and to training, validation and test sets. A
 * patient's visits always stay together. */
#ifndef GT_CLINICAL_FOLDS_H
#define GT_CLINICAL_FOLDS_H

#include "base/random.h"
#include "clinical/visits.h"

enum { GT_NO_FOLD = -1 };

/* The sets of patients that are held out in turn. A single test set counts as one fold. */
typedef struct {
    int count;            /* 0 if nobody is held out */
    const char **names;   /* [count] */
    int *fold_of_patient; /* [patient_count]; GT_NO_FOLD for one who is never held out */
    int32_t *shuffled;    /* [patient_count]: the patients in random order */
} gt_folds;

/* Follows --folds, which is a number or a file, or else makes one fold of --test-share. The folds
 * live in the arena of `visits`. `table_settings` is for reading the file. */
gt_status gt_folds_make(gt_folds *folds, gt_visits *visits, const gt_dataset_settings *settings,
                        const gt_table_settings *table_settings, gt_random random, gt_error *error);

typedef struct {
    gt_patients seen; /* validation and training together */
    gt_patients training;
    gt_patients validation;
    gt_patients test;
} gt_split;

/* Holds out `fold`, which may be GT_NO_FOLD, as the test set. With too few patients to spare any
 * for validation, the training patients serve for that too. */
gt_status gt_folds_split(const gt_folds *folds, const gt_visits *visits, int fold,
                         double validation_share, gt_arena *arena, gt_split *split,
                         gt_error *error);

/* Adds a CSV table of each patient's id and fold. */
void gt_folds_to_csv(const gt_folds *folds, const gt_visits *visits, gt_text *text);

#endif
