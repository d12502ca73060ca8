/* The baseline that knows the patient's previous action and nothing else. For discrete actions it
 * is a Markov chain. It repeats a continuous action, and starts from the mean first action. */
#ifndef GT_CLINICAL_SCORES_PREVIOUS_ACTION_H
#define GT_CLINICAL_SCORES_PREVIOUS_ACTION_H

#include "clinical/visits.h"
#include "data/metrics.h"

/* Fits the baseline to the patients `seen`, and fills `predictions` for those of `test`. */
gt_status gt_previous_action_predict(const gt_visits *visits, gt_patients seen, gt_patients test,
                                     gt_predictions *predictions, gt_arena *arena, gt_error *error);

#endif
