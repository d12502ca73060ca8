/* Playing rules in an evaluator's task, through the run's journal. */
#ifndef GT_HARDEN_PLAY_BATCH_H
#define GT_HARDEN_PLAY_BATCH_H

#include "harden/evaluator.h"
#include "rollout/play_rules.h"

/* Plays the batch's plan, or reads its result from the journal. Either way, its steps are added to
 * the evaluator's. */
gt_status gt_play_batch(gt_evaluator *evaluator, const gt_rules_batch *batch, gt_error *error);

#endif
