/* Why the subject takes its action at one state: the gates on its path, and counterfactuals. A
 * counterfactual is the smallest change of one input that alters the action. */
#ifndef GT_EXPLAIN_WHY_H
#define GT_EXPLAIN_WHY_H

#include "explain/importance.h"

/* `state` must be the last one that `importance` measured. Sets `values` to an object with the keys
 * "action", "path" and "changes", and adds the same in words to `summary`. */
gt_status gt_explain_why(gt_importance *importance, const double *state, json_t **values,
                         gt_text *summary, gt_error *error);

#endif
