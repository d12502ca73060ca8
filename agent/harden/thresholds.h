/* Moving thresholds off the data's values. A state that lies on a threshold is decided by < or <=,
 * and by whether it came as a float or a double. A threshold between two values has neither doubt.
 */
#ifndef GT_HARDEN_THRESHOLDS_H
#define GT_HARDEN_THRESHOLDS_H

#include "data/samples.h"
#include "rules/rules.h"

/* Moves each threshold that a sample lies on to a round number in the gap beside it, so that no
 * sample changes its branch. The rules keep within `max_numbers`. */
gt_status gt_move_thresholds_off_samples(gt_rules *rules, const gt_samples *samples,
                                         int max_numbers, gt_error *error);

#endif
