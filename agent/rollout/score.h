/* Measuring and reporting a model's score on a task. */
#ifndef GT_ROLLOUT_SCORE_H
#define GT_ROLLOUT_SCORE_H

#include "rollout/play.h"

/* Checks that the model fits the task, and plays those episodes in that inference mode, as the
 * stage "scoring" of the plan's monitor. */
gt_status gt_score_model(const gt_model *model, gt_mode mode, const gt_env *env,
                         const gt_episode_plan *plan, gt_score *score, gt_error *error);

/* The keys that every score is reported with. `env` may be NULL, and what is unknown is null. */
json_t *gt_score_to_json(const gt_score *score, const gt_env *env);

/* Puts those keys in a line of words, if any episode was played. */
void gt_score_describe(const json_t *values, gt_text *text);

#endif
