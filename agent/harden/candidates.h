/* Sets of rules that compete, and the steps that every way of choosing among them takes. */
#ifndef GT_HARDEN_CANDIDATES_H
#define GT_HARDEN_CANDIDATES_H

#include "harden/evaluator.h"
#include "harden/search.h"

typedef struct {
    gt_arena arena; /* holds the rules and the search */
    gt_rules *rules;
    gt_evaluation evaluation;
    bool is_formula;   /* whether it began as one, and not as a tree */
    gt_search *search; /* NULL until it is a finalist */
} gt_candidate;

/* Best first, and equals keep their order. Formulas pay for their complexity. */
void gt_candidates_sort(const gt_evaluator *evaluator, gt_candidate *candidates, int count);

/* Moves one candidate to an earlier place, and those from there on back by one. */
void gt_candidates_move_forward(gt_candidate *candidates, int from, int to);

/* Evaluates them on that many episodes, and sorts them. `stage` names their rows in tradeoff.csv.
 * With NULL they get none. */
gt_status gt_candidates_evaluate(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                 int episodes, const char *stage, gt_error *error);

gt_status gt_candidates_start_searches(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                       double radius, gt_random *random, gt_error *error);

/* Their searches go on, and share that part of --search-steps equally. Then it sorts them. */
gt_status gt_candidates_search(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                               double budget_share, gt_error *error);

/* Rounds its numbers, as far as that costs no more than a simpler version may. */
gt_status gt_candidate_round(gt_evaluator *evaluator, gt_candidate *candidate, gt_error *error);

#endif
