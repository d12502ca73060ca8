/* Learning a policy and scoring it. Wherever a call takes `options`, NULL means the defaults. */
#ifndef GLASSTREE_TRAIN_H
#define GLASSTREE_TRAIN_H

#include <glasstree/env.h>
#include <glasstree/model.h>
#include <glasstree/result.h>
#include <glasstree/teacher.h>

/* Trains a policy by PPO, and scores it on episodes that it was neither trained nor chosen on.
 * Takes the options of "train". With the option out it keeps a run folder, which holds the last
 * good model even after a failure or an interrupt. `model` and `result` may be NULL. They are set
 * on GT_OK only, and the caller frees them. Sets OpenBLAS to one thread for the whole process. */
GT_API gt_status gt_train(gt_env *env, const gt_options *options, gt_model **model,
                          gt_result **result, gt_error *error);

/* Learns a policy that acts like `teacher` in `env`, or like the table that the option demos names.
 * With a table, `teacher` is NULL and `env` may be. Takes the options of "distill", and is
 * otherwise as gt_train(). */
GT_API gt_status gt_distill(gt_env *env, gt_teacher *teacher, const gt_options *options,
                            gt_model **model, gt_result **result, gt_error *error);

/* Turns a model into rules. They imitate `teacher` or the table that the option demos names, or
 * else the model itself. `env` may be NULL with a table. A model that gt_fit() made needs the
 * option data instead. Takes the options of "harden", and is otherwise as gt_train(). */
GT_API gt_status gt_harden(const gt_model *soft, gt_env *env, gt_teacher *teacher,
                           const gt_options *options, gt_model **model, gt_result **result,
                           gt_error *error);

/* Writes a teacher's episodes as a table. Takes the options of "record". */
GT_API gt_status gt_record(gt_env *env, gt_teacher *teacher, const gt_options *options,
                           gt_result **result, gt_error *error);

/* Scores a model. Episode i is seeded seed + i and runs to its end. Takes the options of "eval". */
GT_API gt_status gt_evaluate(const gt_model *model, gt_env *env, const gt_options *options,
                             gt_result **result, gt_error *error);

#endif
