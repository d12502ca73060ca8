/* What the parts of optimize.h share: the budget, and the best formulas so far. */
#ifndef GT_HARDEN_GRADIENT_OPTIMIZER_H
#define GT_HARDEN_GRADIENT_OPTIMIZER_H

#include "harden/formula/steps.h"

typedef struct {
    gt_evaluator *evaluator;
    gt_formula_stepper stepper;
    int64_t first_step;
    double best_return;         /* of the teacher, or of any formula so far */
    gt_formula best, runner_up; /* by their return, less a penalty for their size */
    gt_formula best_short; /* likewise, of those within gt_usual_numbers(); it may have no rules */
} gt_formula_optimizer;

enum { GT_READABLE_NUMBERS = 100 };

/* The size that a result should seldom exceed: that of a linear map, which has a weight for each
 * input, a constant and two bounds in each action, but no more than a person will read. */
static inline int gt_usual_numbers(const gt_spaces *spaces) {
    return GT_MIN(GT_READABLE_NUMBERS, spaces->action_count * (spaces->observation_count + 3));
}

/* The share of --search-steps that has been played. */
double gt_optimizer_share_spent(const gt_formula_optimizer *optimizer);

/* How far the best return is ahead of random actions. Gains and losses are measured by it, since
 * the returns of a good walker hardly vary. */
double gt_optimizer_lead(const gt_formula_optimizer *optimizer);

/* Whether a return is so far below the other formula's that no search is likely to win it back. */
bool gt_optimizer_is_ruined(const gt_formula_optimizer *optimizer, double return_mean,
                            const gt_formula *other);

/* Records a formula under that stage of tradeoff.csv, and returns whether it is the best so far.
 * The first always is, and the others only within the size limits. */
bool gt_optimizer_offer(gt_formula_optimizer *optimizer, const gt_formula *formula,
                        const char *stage);

#endif
