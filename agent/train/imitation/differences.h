/* Where a student differs most from its teacher, on held-out samples. */
#ifndef GT_TRAIN_IMITATION_DIFFERENCES_H
#define GT_TRAIN_IMITATION_DIFFERENCES_H

#include "base/json.h"
#include "data/samples.h"
#include "policy/model.h"

/* Finds the threshold on one input that best sets the model's errors apart. An error is a wrong
 * action, or the squared error of a continuous one. `region` gets the value of the JSON key
 * largest_difference, which is null if there are hardly any errors, or if no threshold sets them
 * apart. */
gt_status gt_find_largest_difference(const gt_model *model, const gt_samples *test, json_t **region,
                                     gt_error *error);

/* Adds a sentence about such a value, unless it is null. */
void gt_describe_largest_difference(const json_t *region, gt_text *text);

#endif
