/* A model is a trained policy with everything that it needs to run. It is read-only, so any number
 * of threads may share one. */
#ifndef GLASSTREE_MODEL_H
#define GLASSTREE_MODEL_H

#include <glasstree/env.h>
#include <glasstree/result.h>
#include <stddef.h>
#include <stdio.h>

typedef struct gt_model gt_model;

/* Loads a model file, a rules file or the model of a run folder. Loading runs no code. */
GT_API gt_status gt_model_load(const char *path, gt_model **model, gt_error *error);

/* Saves a model file. An existing file at `path` is replaced atomically. */
GT_API gt_status gt_model_save(const gt_model *model, const char *path, gt_error *error);

/* Frees a model. NULL is allowed. */
GT_API void gt_model_free(gt_model *model);

/* Returns the id of the environment that the model was trained for, or NULL. Opening that id may
 * import a Python module, so use gt_model_task() for a model that you do not trust. */
GT_API const char *gt_model_env(const gt_model *model);

/* Finds an environment id that is safe to open for any model: the option "env" if it is set, or
 * else the model's id. Fails if the id has a module or a wrapper that the options "env" and
 * "wrapper" do not name. `*id` is valid as long as both `model` and `options` are. */
GT_API gt_status gt_model_task(const gt_model *model, const gt_options *options, const char **id,
                               gt_error *error);

/* Returns the size of a flattened observation. */
GT_API int gt_model_observation_count(const gt_model *model);

/* Returns the number of discrete actions, or the dimension of a continuous action. */
GT_API int gt_model_action_count(const gt_model *model);

/* Returns whether the model obeys action masks, as one does that was learnt with them. */
GT_API bool gt_model_has_action_masks(const gt_model *model);

/* Computes the deterministic action for each of `count` observations. Reads the option "mode".
 * observations: [count][observation_count], not normalized
 * actions: [count] discrete actions, numbered as the environment numbers them, or
 *   [count][action_count] continuous actions
 * probabilities: [count][action_count]; for continuous actions, a copy of the actions
 * A model with memory treats the observations as the consecutive steps of one episode, or visits
 * of one patient. gt_model_step() takes one step at a time.
 * Rules read a float that is the nearest to a threshold as that threshold, so 0.1F <= 0.1 holds.
 * An observation with NaN or an infinity is refused. `options` and `probabilities` may be NULL. */
GT_API gt_status gt_model_predict(const gt_model *model, const gt_options *options,
                                  const float *observations, size_t count, float *actions,
                                  double *probabilities, gt_error *error);

/* The same, with an action mask for each observation. The forbidden actions get a probability of 0,
 * and a mask that allows none is refused. A model that has no action masks ignores them.
 * allowed: [count][action_count], not 0 for an allowed action, or NULL to allow all */
GT_API gt_status gt_model_predict_masked(const gt_model *model, const gt_options *options,
                                         const float *observations, const uint8_t *allowed,
                                         size_t count, float *actions, double *probabilities,
                                         gt_error *error);

/* The same, for observations in double precision. Rules read them exactly, as their text does in
 * Python. A value beyond the range of a float is refused. `allowed` may be NULL. */
GT_API gt_status gt_model_predict_double(const gt_model *model, const gt_options *options,
                                         const double *observations, const uint8_t *allowed,
                                         size_t count, float *actions, double *probabilities,
                                         gt_error *error);

/* Returns how many numbers the model carries from one step to the next. Without memory it is 0. */
GT_API int gt_model_state_size(const gt_model *model);

/* Writes the state that an episode starts with. state: [state_size] */
GT_API void gt_model_start_state(const gt_model *model, double *state);

/* Takes one step in each of `count` separate episodes, and is otherwise gt_model_predict_double().
 * states: [count][state_size], which it replaces with the next ones. After a failure, the states
 *   from the refused observation on are unchanged. Without memory it may be NULL. */
GT_API gt_status gt_model_step(const gt_model *model, const gt_options *options, double *states,
                               const double *observations, const uint8_t *allowed, size_t count,
                               float *actions, double *probabilities, gt_error *error);

/* Converts `count` floats to the doubles that gt_model_predict() reads them as. It serves an
 * observation of which only a part is in double precision. */
GT_API void gt_model_widen(const gt_model *model, const float *floats, size_t count,
                           double *doubles);

/* Writes CSV to `output`, with the action and the probabilities for each row of the table at
 * `path`. If any row cannot be read, it writes nothing. Takes the options of "predict". The result
 * has notes on how the table was read. `result` may be NULL. */
GT_API gt_status gt_model_predict_table(const gt_model *model, const char *path,
                                        const gt_options *options, FILE *output, gt_result **result,
                                        gt_error *error);

/* Prints a model as rules. A soft tree is printed as it acts in the inference mode "hard". The
 * caller frees `*text` with free(). */
GT_API gt_status gt_model_rules(const gt_model *model, char **text, gt_error *error);

/* The same rules in plain sentences, one a line. The caller frees `*text` with free(). */
GT_API gt_status gt_model_words(const gt_model *model, char **text, gt_error *error);

/* Exports the model as source code that chooses the same actions, or as a diagram. Takes the
 * options of "export". A diagram shows how often each branch is taken in episodes of `env`, which
 * may be NULL. The caller frees `*text` with free(). If the option "out" is set, the text is also
 * written to that file. ONNX export needs that option and Python, and sets `*text` to NULL. */
GT_API gt_status gt_model_export(const gt_model *model, gt_env *env, const gt_options *options,
                                 char **text, gt_error *error);

/* Gives a result whose notes name the options of "export" or "show" that have no effect on this
 * model. `env` is that of the export, and may be NULL. */
GT_API gt_status gt_model_export_notes(const gt_model *model, const gt_env *env,
                                       const gt_options *options, gt_result **result,
                                       gt_error *error);

#endif
