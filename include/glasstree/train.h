/* Training and evaluating policies. In every call, `options` may be NULL to use the defaults. */
#ifndef GLASSTREE_TRAIN_H
#define GLASSTREE_TRAIN_H

#include <glasstree/env.h>
#include <glasstree/model.h>
#include <glasstree/result.h>
#include <glasstree/teacher.h>

/* Trains a policy with PPO, and evaluates it on episodes that were used neither for training nor
 * for model selection. Takes the options of "train". If the option "out" is set, it writes a run
 * folder, which holds the last good model even after a failure or an interrupt. `model` and
 * `result` may be NULL. They are set only on GT_OK, and the caller frees them. */
GT_API gt_status gt_train(gt_env *env, const gt_options *options, gt_model **model,
                          gt_result **result, gt_error *error);

/* Trains a policy to imitate `teacher` in `env`, or the demonstrations in the table that the option
 * "demos" names. With a table, `teacher` must be NULL and `env` may be NULL. Takes the options of
 * "distill". The outputs behave as in gt_train(). */
GT_API gt_status gt_distill(gt_env *env, gt_teacher *teacher, const gt_options *options,
                            gt_model **model, gt_result **result, gt_error *error);

/* Hardens a model into rules. The rules imitate `teacher`, or the table that the option "demos"
 * names, or else the model itself. With a table, `env` may be NULL. A model from gt_fit() needs the
 * option "data" instead. Takes the options of "harden". The outputs behave as in gt_train(). */
GT_API gt_status gt_harden(const gt_model *soft, gt_env *env, gt_teacher *teacher,
                           const gt_options *options, gt_model **model, gt_result **result,
                           gt_error *error);

/* A run has no config.json until its task is open and its inputs are checked, which takes time. */
typedef struct gt_reservation gt_reservation;

/* Records the options of a run or a study in its folder at once, so that "resume" finds them even
 * if the process is killed early. With "resume", it sets the options of a run that was so killed.
 * Call it before anything else reads the options. `subject` is the task, the table or the model as
 * the user named it, or NULL. End the reservation even after a failure. */
GT_API gt_status gt_reserve_folder(const char *subject, gt_options *options,
                                   gt_reservation **reservation, gt_error *error);

/* Returns a warning that there was nothing to resume, or NULL. */
GT_API const char *gt_reservation_note(const gt_reservation *reservation);

/* Frees it. If the run never began, and was not interrupted, the folder becomes what it was. NULL
 * is allowed. */
GT_API void gt_reservation_end(gt_reservation *reservation, bool was_interrupted);

/* Records a teacher's episodes as a table. Takes the options of "record". */
GT_API gt_status gt_record(gt_env *env, gt_teacher *teacher, const gt_options *options,
                           gt_result **result, gt_error *error);

/* Evaluates a model. Episode i is reset with seed + i and runs to its end. Takes the options of
 * "eval". If the option "out" is set, it writes a CSV file with a row for each episode. */
GT_API gt_status gt_evaluate(const gt_model *model, gt_env *env, const gt_options *options,
                             gt_result **result, gt_error *error);

/* Evaluates a teacher on the episodes that gt_evaluate() would play. */
GT_API gt_status gt_evaluate_teacher(gt_env *env, gt_teacher *teacher, const gt_options *options,
                                     gt_result **result, gt_error *error);

/* One policy of a comparison. Set `name`, and one of the other three. */
typedef struct gt_compared_policy {
    const char *name;   /* the name shown in results */
    const char *source; /* the path of a model, or a name that gt_teacher_open() takes */
    const gt_model *model;
    gt_teacher *teacher;
} gt_compared_policy;

enum { GT_MAX_COMPARED = 64 };

/* Plays each policy on the episodes that gt_evaluate() would play, and compares it with the first.
 * Takes the options of "compare". If `env` is NULL, it opens the task of the option "env", or of
 * the first model that names one. With the option "sweep", each setting is opened by gt_env_open()
 * from the task's full id. With the option "out", it writes a folder, and starts Python for the
 * chart. policies: [count] */
GT_API gt_status gt_compare_policies(gt_env *env, const gt_compared_policy *policies, int count,
                                     const gt_options *options, gt_result **result,
                                     gt_error *error);

#endif
