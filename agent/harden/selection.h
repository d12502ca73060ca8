/* Choosing one set of rules among several candidates. The better a candidate ranks, the more search
 * and simplification it gets. */
#ifndef GT_HARDEN_SELECTION_H
#define GT_HARDEN_SELECTION_H

#include "harden/candidates.h"

/* Cuts the candidates to the size limits, and then searches, simplifies and rounds as the
 * evaluator's objective asks. The winner ends up first. */
gt_status gt_select_rules(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                          gt_random random, gt_error *error);

/* Cuts the last `new_count` candidates to the size limits, and drops the idle parts of the better
 * ones. Then it sorts all of them, best first. The evaluator must go by agreement. */
gt_status gt_rank_by_agreement(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                               int new_count, int max_conditions, gt_error *error);

#endif
