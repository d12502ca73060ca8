/* The decision tree for one patient at one visit (see visit_surrogate.h and visit_gates.h), pruned
 * and written as rules. */
#ifndef GT_CLINICAL_VISIT_TREE_VISIT_TREE_H
#define GT_CLINICAL_VISIT_TREE_VISIT_TREE_H

#include "clinical/follow.h"

/* Reduces the soft model at the visit that `chosen` names, in that inference mode. Then
 * it drops each branch that too few of the table's visits would take, unless this visit takes it.
 */
gt_status gt_visit_tree(const gt_model *model, const gt_visits *visits,
                        const gt_visit_settings *chosen, const gt_inference_settings *inference,
                        gt_model **rules, gt_error *error);

#endif
