/* Searches for the smallest change of one input that alters the subject's action. */
#ifndef GT_EXPLAIN_COUNTERFACTUAL_H
#define GT_EXPLAIN_COUNTERFACTUAL_H

#include "explain/importance.h"

/* Sets `found` to the nearest value of the input that alters the action, or to NaN if it finds
 * none. `state` must be the last one that `importance` measured. */
gt_status gt_counterfactual_find(gt_importance *importance, const double *state, int input,
                                 double *found, gt_error *error);

#endif
