/* The size limits --max-conditions and --max-numbers: cutting rules to them, and saying when that
 * made the result worse. */
#ifndef GT_HARDEN_LIMITS_H
#define GT_HARDEN_LIMITS_H

#include "harden/evaluator.h"

static inline bool gt_is_within_limits(const gt_harden_settings *settings, gt_size size) {
    return size.conditions <= settings->max_conditions && size.numbers <= settings->max_numbers;
}

/* Cuts rules to `max_conditions`, which is at most the settings' limit, and to the limit on
 * numbers. The evaluator keeps a copy of the best rules that were over the settings' limits. */
gt_status gt_cut_to_limits(gt_evaluator *evaluator, gt_rules *rules, int max_conditions,
                           gt_error *error);

/* Adds a note that names a limit, if larger rules did clearly better than `result`, or if the soft
 * model did and `result` fills the limit. `soft` may be NULL, and its size is not read. */
gt_status gt_note_binding_limits(gt_evaluator *evaluator, const gt_evaluation *result,
                                 const gt_evaluation *soft, gt_text *notes, gt_error *error);

#endif
