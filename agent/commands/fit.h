/* `glasstree fit`: from a table of visits to a soft model, rules, and their scores on held-out
 * patients. gt_fit() itself is public, and this header adds what `glasstree harden` borrows. */
#ifndef GT_COMMANDS_FIT_H
#define GT_COMMANDS_FIT_H

#include <glasstree/clinical.h>

/* Hardens a model of visits on every patient of the table that --data names. */
gt_status gt_harden_on_table(const gt_model *soft, const gt_options *options, gt_model **model,
                             gt_result **result, gt_error *error);

#endif
