/* Search on the real return of rules, by an evolution strategy over their numbers. */
#ifndef GT_HARDEN_SEARCH_H
#define GT_HARDEN_SEARCH_H

#include "harden/evaluator.h"

/* Uses about `share` of the search's steps. A step's size goes from `first_step` to `last_step`, as
 * shares of the option search_radius. The rules change only if the judge finds them no worse, and
 * `verdict` is then set. It must be theirs on entry, over all of the judge's episodes. */
gt_status gt_search(gt_evaluator *judge, gt_rules *rules, gt_evaluation *verdict, double share,
                    double first_step, double last_step, gt_random random, gt_error *error);

#endif
