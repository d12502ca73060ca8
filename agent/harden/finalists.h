/* Choosing among rules in the real task, after they were made on an approximation of it. */
#ifndef GT_HARDEN_FINALISTS_H
#define GT_HARDEN_FINALISTS_H

#include "harden/selection.h"

/* Follows gt_select_rules(), and does nothing unless the evaluator's task is an approximation. The
 * best few candidates play in the real task, and one that clearly beats the first takes its place.
 */
gt_status gt_choose_in_real_task(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                 gt_error *error);

#endif
