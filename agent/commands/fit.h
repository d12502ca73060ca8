/* The part of fit that harden shares. */
#ifndef GT_COMMANDS_FIT_H
#define GT_COMMANDS_FIT_H

#include <glasstree/clinical.h>

/* Hardens a model of visits on every patient of the table that the option data names. */
gt_status gt_harden_on_table(const gt_model *soft, const gt_options *options, gt_model **model,
                             gt_result **result, gt_error *error);

#endif
