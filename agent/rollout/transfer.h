/* Scoring a model in the real task, after it learnt on an approximation of it. */
#ifndef GT_ROLLOUT_TRANSFER_H
#define GT_ROLLOUT_TRANSFER_H

#include "rollout/play.h"

/* Gives the model's score in approximation->real. It plays the same episodes in the approximation
 * too, and adds a note if the two clearly disagree. */
gt_status gt_score_transfer(const gt_model *model, gt_mode mode, const gt_env *approximation,
                            const gt_episode_plan *plan, gt_score *score, gt_text *notes,
                            gt_error *error);

#endif
