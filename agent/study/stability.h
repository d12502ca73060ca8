/* How alike the models of one group are: in their gates, their actions and their importance. */
#ifndef GT_STUDY_STABILITY_H
#define GT_STUDY_STABILITY_H

#include "study/model_group.h"

/* Returns a group's "stability", or NULL if memory runs out. Sets `typical` to the index of the
 * model that is nearest to the others. */
json_t *gt_stability_to_json(gt_model_group *group, int *typical);

#endif
