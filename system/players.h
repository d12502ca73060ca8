/* Opens the policies of a comparison that are given by name, and the task that they play. */
#ifndef GT_SYSTEM_PLAYERS_H
#define GT_SYSTEM_PLAYERS_H

#include "comparison/comparison.h"

#include <glasstree/train.h>

/* What was opened here, and not by the caller. It starts as zeros. */
typedef struct {
    gt_env *env;
    gt_model *models[GT_MAX_COMPARED];
    gt_teacher *teachers[GT_MAX_COMPARED];
} gt_opened_players;

/* Sets the comparison's players. If `*env` is NULL, it gets the task of the option "env" or of the
 * first model that names one. Close `opened` even after a failure. */
gt_status gt_players_open(gt_policy_comparison *comparison, const gt_compared_policy *policies,
                          int count, const gt_options *options, gt_env **env,
                          gt_opened_players *opened, gt_error *error);
void gt_players_close(gt_opened_players *opened);

#endif
