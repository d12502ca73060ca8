/* Each visit's prediction by the model of the fold that held its patient out. */
#ifndef GT_CLINICAL_SCORES_OUT_OF_FOLD_H
#define GT_CLINICAL_SCORES_OUT_OF_FOLD_H

#include "clinical/folds.h"
#include "policy/model.h"

/* It starts with `visits` and `folds` set, and lives in the arena of the visits. */
typedef struct {
    gt_visits *visits;
    const gt_folds *folds;
    double *predictions; /* [visits->count][action_count] */
} gt_out_of_fold;

/* Predicts the visits of the patients that `model` has not seen. `scratch` is for the model's run.
 */
gt_status gt_out_of_fold_add(gt_out_of_fold *table, const gt_model *model, gt_patients held_out,
                             gt_arena *scratch, gt_error *error);

/* Adds a CSV table with a row for each row of the user's. Every fold must have been added. */
void gt_out_of_fold_to_csv(const gt_out_of_fold *table, gt_text *text);

#endif
