/* How many visits and patients each leaf of a state machine rests on, and how sure it is. */
#ifndef GT_CLINICAL_LEAF_SUPPORT_H
#define GT_CLINICAL_LEAF_SUPPORT_H

#include "clinical/follow.h"

/* Sets the `support` of the model's rules, whose leaves must be constants. It counts the visits
 * that have an action. The intervals allow for a patient's visits being alike. */
gt_status gt_measure_leaf_support(gt_model *model, const gt_visits *visits, gt_patients patients,
                                  gt_monitor *monitor, gt_error *error);

#endif
