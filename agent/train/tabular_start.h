/* The initial tree for a task whose only observation is discrete. Such a value is a category, in
 * which a smooth gate finds nothing. So the tree starts as a table: sharp gates halve the values
 * until each has its own leaf. */
#ifndef GT_TRAIN_TABULAR_START_H
#define GT_TRAIN_TABULAR_START_H

#include "env/env.h"
#include "policy/model.h"

/* The depth of that tree, or 0 for any other task. `env` may be NULL. */
int gt_tabular_depth(const gt_env *env);

/* Sets the gates and the normalisation of an SDT that is deep enough. Returns false, and changes
 * nothing, for any other model or task. */
bool gt_tabular_start(gt_model *model, const gt_env *env);

#endif
