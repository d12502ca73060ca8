/* Ranking terms and inputs from derivatives, in one pass over the samples. Trying each in turn
 * would take a time that grows with the square of the inputs. */
#ifndef GT_HARDEN_SALIENCY_H
#define GT_HARDEN_SALIENCY_H

#include "harden/evaluator.h"
#include "rules/passes/edits.h"

/* Whether a sum of that many inputs has too many terms to try one by one. By return, most of the
 * time goes to episodes, so longer sums are worth it. */
static inline bool gt_is_long_sum(const gt_evaluator *evaluator, int inputs) {
    return inputs > (evaluator->by_return ? 32 : 8);
}

static inline bool gt_edit_thins_long_sum(const gt_evaluator *evaluator, const gt_edit *edit) {
    return gt_is_long_sum(evaluator, edit->sum_inputs);
}

/* Sets the cost of each edit, which must be a GT_ZERO, to an estimate of the agreement with
 * `states` that it loses. */
gt_status gt_estimate_harms(const gt_evaluator *evaluator, const gt_rules *rules,
                            const gt_samples *states, gt_edit *edits, int count, gt_error *error);

typedef struct {
    gt_sum sum;
    int input;
} gt_missing_input;

/* Finds the inputs that correlate most with the errors of a sum, the best first. `count` says how
 * many are wanted, and then how many there are. inputs: [inputs], their moments   found: [count] */
gt_status gt_find_missing_inputs(const gt_evaluator *evaluator, const gt_rules *rules,
                                 const gt_samples *states, const gt_moments *inputs,
                                 gt_missing_input *found, int *count, gt_error *error);

#endif
