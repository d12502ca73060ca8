/* A trained policy with all that it needs to run. Any number of threads may read one model. */
#ifndef GLASSTREE_MODEL_H
#define GLASSTREE_MODEL_H

#include <glasstree/env.h>
#include <glasstree/result.h>
#include <stddef.h>
#include <stdio.h>

typedef struct gt_model gt_model;

/* Reads a model file, a rules file or the model of a run folder. Runs no code. */
GT_API gt_status gt_model_load(const char *path, gt_model **model, gt_error *error);

/* Writes a model file. A file at `path` is replaced whole or not at all. */
GT_API gt_status gt_model_save(const gt_model *model, const char *path, gt_error *error);

/* Frees a model. NULL is allowed. */
GT_API void gt_model_free(gt_model *model);

/* The id of the task that it was made for, or NULL. Opening that id may import a module. */
GT_API const char *gt_model_env(const gt_model *model);

/* The id to open for a model from any source: that of the option env, or else the model's own. It
 * refuses one with a module or a wrapper that the options env and wrapper do not name. `*id` lives
 * as long as both arguments. */
GT_API gt_status gt_model_task(const gt_model *model, const gt_options *options, const char **id,
                               gt_error *error);

/* The numbers in one observation. */
GT_API int gt_model_observation_count(const gt_model *model);

/* The actions that it chooses among, or the amounts in a continuous one. */
GT_API int gt_model_action_count(const gt_model *model);

/* Chooses the most probable action for each of `count` observations. Reads the option mode.
 * observations: [count][observation_count], in the task's own units
 * actions: [count], one number each for discrete actions, as the task numbers them, or
 *   [count][action_count] amounts
 * probabilities: [count][action_count], or the amounts again
 * A recurrent model takes the observations as one patient's inputs, visit after visit.
 * `options` and `probabilities` may be NULL. */
GT_API gt_status gt_model_predict(const gt_model *model, const gt_options *options,
                                  const float *observations, size_t count, float *actions,
                                  double *probabilities, gt_error *error);

/* Writes CSV to `output`: the action and the probabilities for each row of the table at `path`, or
 * nothing if a row cannot be read. Takes the options of "predict". The result, which may be NULL,
 * has notes on how the table was read. */
GT_API gt_status gt_model_predict_table(const gt_model *model, const char *path,
                                        const gt_options *options, FILE *output, gt_result **result,
                                        gt_error *error);

/* The rules text of a hard model, or of a soft tree's hard reading. The caller frees `*text` with
 * free(). */
GT_API gt_status gt_model_rules(const gt_model *model, char **text, gt_error *error);

/* Writes the model as source code that chooses the same actions, or as a picture. Takes the options
 * of "export". A picture counts its branches on episodes of `env`, which may be NULL. The caller
 * frees `*text` with free(). With the option out, it is also written to that file. ONNX
 * needs that option and Python, and sets `*text` to NULL. */
GT_API gt_status gt_model_export(const gt_model *model, gt_env *env, const gt_options *options,
                                 char **text, gt_error *error);

#endif
