/* Which parts of a model to believe: importance, studies across seeds, and reports. */
#ifndef GLASSTREE_EXPLAIN_H
#define GLASSTREE_EXPLAIN_H

#include <glasstree/model.h>
#include <glasstree/teacher.h>

/* The importance of each input of `model`, or of `teacher` if that is NULL, on episodes of `env` or
 * on the table of the option data. `env` may then be NULL. Takes the options of "explain". */
GT_API gt_status gt_explain(const gt_model *model, gt_env *env, gt_teacher *teacher,
                            const gt_options *options, gt_result **result, gt_error *error);

/* Runs a grid of runs in the folder of the option out, and gives its statistics. Takes the options
 * of "study train", "study distill" or "study fit". `subject` is the task's id, the table of a fit,
 * or NULL with the option demos. It is GT_OK unless every run fails: see the result's "failed". */
GT_API gt_status gt_study(const char *subject, const gt_options *options, gt_result **result,
                          gt_error *error);

/* Writes report.html in the folder of a run or a study. Python draws it, and gets its figures from
 * the glasstree command at `program`. Takes the options of "report". */
GT_API gt_status gt_report(const char *folder, const char *program, const gt_options *options,
                           gt_result **result, gt_error *error);

#endif
