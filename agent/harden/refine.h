/* From several starts to one set of rules. */
#ifndef GT_HARDEN_REFINE_H
#define GT_HARDEN_REFINE_H

#include "harden/judge.h"

typedef struct {
    gt_arena arena;
    gt_rules *rules;
    gt_verdict verdict;
} gt_entrant;

/* Caps, searches, simplifies and rounds as the judge's goal asks. The winner ends up first. */
gt_status gt_refine(gt_judge *judge, gt_entrant *entrants, int count, gt_random random,
                    gt_error *error);

/* Records what ever smaller rules would score. */
gt_status gt_record_smaller(gt_judge *judge, const gt_rules *rules, gt_error *error);

#endif
