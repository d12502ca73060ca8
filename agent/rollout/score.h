/* Measuring and reporting a model's score on a task. */
#ifndef GT_ROLLOUT_SCORE_H
#define GT_ROLLOUT_SCORE_H

#include "rollout/play.h"

/* Checks that the model fits the task, and plays those episodes in that inference mode, as the
 * stage "scoring" of the plan's monitor. */
gt_status gt_score_model(const gt_model *model, gt_mode mode, const gt_env *env,
                         const gt_episode_plan *plan, gt_score *score, gt_error *error);

/* The first half of that. If the model needs a change to act in the task, `adapted` gets a changed
 * copy, which the caller frees even on failure. Otherwise it gets NULL. `name` is for messages. */
gt_status gt_model_prepare_for_task(const gt_model *model, const char *name, const gt_env *env,
                                    gt_model **adapted, gt_error *error);

/* The second half. It counts the episodes in the monitor's present stage. */
gt_status gt_score_prepared_model(const gt_model *model, gt_mode mode, const gt_env *env,
                                  const gt_episode_plan *plan, gt_score *score, gt_error *error);

/* The keys that every score is reported with. `env` may be NULL, and what is unknown is null. */
json_t *gt_score_to_json(const gt_score *score, const gt_env *env);

/* Adds a line if episodes were truncated before the limit in the task's id. `env` may be NULL. */
void gt_score_add_notes(const gt_score *score, const gt_env *env, gt_text *notes);

/* Puts those keys in a line of words, if any episode was played. */
void gt_score_describe(const json_t *values, gt_text *text);

/* Adds lines about the interval of the mean and the worst episodes, of at least one episode. */
void gt_score_describe_spread(const gt_score *score, gt_text *text);

/* Ends a CSV row with the cells of these columns. */
#define GT_OUTCOME_COLUMNS "seed,return,length,terminated"
void gt_episode_outcome_add_cells(gt_text *text, const gt_episode_outcome *outcome);

#endif
