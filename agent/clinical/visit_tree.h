/* The paper's readable tree for one patient at one visit, as rules. */
#ifndef GT_CLINICAL_VISIT_TREE_H
#define GT_CLINICAL_VISIT_TREE_H

#include "clinical/follow.h"

/* Folds the soft model at the visit that the options patient and visit name. Then it drops each
 * branch that takes less than the option prune of the table's visits, unless this visit takes it.
 */
gt_status gt_visit_tree(const gt_model *model, const gt_visits *visits, const gt_settings *settings,
                        gt_model **rules, gt_error *error);

#endif
