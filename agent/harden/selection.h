/* From several starts to one set of rules. */
#ifndef GT_HARDEN_SELECTION_H
#define GT_HARDEN_SELECTION_H

#include "harden/evaluator.h"

typedef struct {
    gt_arena arena;
    gt_rules *rules;
    gt_evaluation verdict;
} gt_candidate;

/* Caps, searches, simplifies and rounds as the judge's goal asks. The winner ends up first. */
gt_status gt_refine(gt_evaluator *judge, gt_candidate *entrants, int count, gt_random random,
                    gt_error *error);

/* Trims the last `fresh` entrants to the limits and of idle parts, and sorts all, best first. The
 * judge must go by agreement. */
gt_status gt_rank_by_agreement(gt_evaluator *judge, gt_candidate *entrants, int count, int fresh,
                               int conditions, gt_error *error);

/* Records what ever smaller rules would score. */
gt_status gt_record_smaller(gt_evaluator *judge, const gt_rules *rules, gt_error *error);

#endif
