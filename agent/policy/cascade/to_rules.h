/* A cascade as the rules that its hard inference mode follows, in the task's own units. */
#ifndef GT_POLICY_CASCADE_TO_RULES_H
#define GT_POLICY_CASCADE_TO_RULES_H

#include "policy/model.h"
#include "rules/rules.h"

/* The identifiers of a cascade's inputs, then of its features. NULL if the arena fails. */
const char *const *gt_cascade_variables(const gt_model *model, gt_arena *arena);

/* Each gate becomes an `if` with one condition, whose left side has the variables and whose right
 * side is a number. The heaviest input gets a coefficient of 1. */
gt_status gt_cascade_to_rules(const gt_model *model, gt_arena *arena, gt_rules **rules,
                              gt_error *error);

/* The same. It also sets scales: [gates] to what the distance between the two sides of each
 * condition is multiplied by to give its gate's logit. */
gt_status gt_cascade_to_scaled_rules(const gt_model *model, gt_arena *arena, gt_rules **rules,
                                     double *scales, gt_error *error);

/* A sum within the bounds of one dimension of a continuous action. */
gt_expression gt_clipped_to_action(const gt_spaces *spaces, int dimension, gt_sum sum);

#endif
