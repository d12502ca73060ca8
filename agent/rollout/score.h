/* A model's reported score on a task. */
#ifndef GT_ROLLOUT_SCORE_H
#define GT_ROLLOUT_SCORE_H

#include "rollout/play.h"

/* Plays those episodes in that inference mode, as the stage "scoring" of the plan's monitor. */
gt_status gt_score_model(const gt_model *model, gt_mode mode, const gt_env *env,
                         const gt_episode_plan *plan, gt_score *score, gt_error *error);

/* The keys and the words that every score is reported with. Without `env`, they are null. */
json_t *gt_score_to_json(const gt_score *score, const gt_env *env);
void gt_score_describe(const json_t *values, gt_text *text);

#endif
