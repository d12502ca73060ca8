/* A lone discrete observation is a category, in which a smooth gate finds nothing. So its tree
 * starts as a lookup table: sharp gates halve the values until each has a leaf. */
#ifndef GT_TRAIN_TABULAR_START_H
#define GT_TRAIN_TABULAR_START_H

#include "env/env.h"
#include "policy/model.h"

/* The depth of that tree, or 0 for any other task. `env` may be NULL. */
int gt_tabular_depth(const gt_env *env);

/* Sets the gates and the normalisation of an SDT that is deep enough. False for any other model. */
bool gt_tabular_start(gt_model *model, const gt_env *env);

#endif
