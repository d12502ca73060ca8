/* The baseline that knows a patient's earlier actions and the times of the visits, but no
 * measurement. It boosts the baseline of the previous action. What a model gains over it is what
 * the measurements add. */
#ifndef GT_CLINICAL_SCORES_ACTION_HISTORY_H
#define GT_CLINICAL_SCORES_ACTION_HISTORY_H

#include "clinical/folds.h"
#include "data/metrics.h"

/* Fits the baseline to the split, and fills `predictions` for its test patients. */
gt_status gt_action_history_predict(const gt_visits *visits, const gt_split *split,
                                    gt_predictions *predictions, gt_arena *arena, gt_error *error);

#endif
