/* Finds the conditions that recur across seeds, by clustering the models' gates. Two gates are the
 * same condition if, over standardised inputs, their directions and thresholds are close. */
#ifndef GT_STUDY_RECURRING_H
#define GT_STUDY_RECURRING_H

#include "study/model_group.h"

/* Returns the "conditions" that several models have, the commonest first, and the "recurring_share"
 * of all conditions that nearly every model has. It is NULL if memory runs out. */
json_t *gt_recurring_to_json(gt_model_group *group);

#endif
