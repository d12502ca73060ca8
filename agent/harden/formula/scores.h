/* A formula without a tree. For discrete actions, each action has a linear score and the best is
 * taken. Two actions that mirror each other share one feature, with opposite signs. For continuous
 * actions, each dimension is one clipped linear sum. */
#ifndef GT_HARDEN_FORMULA_SCORES_H
#define GT_HARDEN_FORMULA_SCORES_H

#include "harden/evaluator.h"

enum { GT_SCORE_FORMS = 3 };

/* Fits it to the evaluator's training samples. `like` are any rules for the same task, which give
 * the arguments' names.
 *
 * By return, the mirrored feature and the other scores share out the inputs but for flags, which is
 * a better start for a search by return. There are then two more forms, in which the other
 * actions have priority, and the mirrored feature has a dead band. They differ in the action that
 * is taken there.
 *
 * formulas: [GT_SCORE_FORMS], left NULL where a form does not apply, as with masks or many actions
 */
gt_status gt_fit_score_formulas(const gt_rules *like, const gt_evaluator *evaluator,
                                gt_arena *arena, gt_rules **formulas, gt_error *error);

#endif
