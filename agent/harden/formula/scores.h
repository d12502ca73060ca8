/* A formula without a tree. For discrete actions, each action has a linear score and the best is
 * taken. Two actions that mirror each other share one feature, with opposite signs. For continuous
 * actions, each dimension is one clipped linear sum. */
#ifndef GT_HARDEN_FORMULA_SCORES_H
#define GT_HARDEN_FORMULA_SCORES_H

#include "data/samples.h"
#include "rules/rules.h"

/* Fits it to the samples. `like` are any rules for the same task, which give the arguments' names.
 * With `is_sparse`, the mirrored feature and the other scores share out the inputs, which is a
 * better start for a search by return. It gives NULL for a task with masks or with many actions. */
gt_status gt_fit_score_formula(const gt_rules *like, const gt_spaces *spaces,
                               const gt_samples *samples, bool is_sparse, gt_arena *arena,
                               gt_rules **formula, gt_error *error);

#endif
