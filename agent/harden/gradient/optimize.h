/* Finding a formula by return where it has too many numbers for CMA-ES alone, as on a walker.
 *
 * CMA-ES learns one number from each episode, and a policy gradient learns from every step. So a
 * long formula (start.h) imitates the teacher, with rounds of DAgger. Then it is pruned a little at
 * a time, and the natural policy gradient wins back what each pruning cost (stages.h).
 * The gradient looks only some hundred steps ahead, which can mislead it, so a linear map that
 * CMA-ES searches competes with the result. CMA-ES also tunes the winner. */
#ifndef GT_HARDEN_GRADIENT_OPTIMIZE_H
#define GT_HARDEN_GRADIENT_OPTIMIZE_H

#include "env/teacher.h"
#include "harden/candidates.h"

/* Whether the evaluator's task and budget are of that kind. */
bool gt_needs_policy_gradient(const gt_evaluator *evaluator);

/* `candidate` holds the rules that the model already has, which compete, and then the winner.
 * `teacher` may be NULL. */
gt_status gt_optimize_by_policy_gradient(gt_evaluator *evaluator, const gt_teacher *teacher,
                                         gt_candidate *candidate, gt_random random,
                                         gt_error *error);

#endif
