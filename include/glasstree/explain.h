/* Feature importance, proofs, studies across seeds, and HTML reports. */
#ifndef GLASSTREE_EXPLAIN_H
#define GLASSTREE_EXPLAIN_H

#include <glasstree/model.h>
#include <glasstree/teacher.h>

/* Measures the importance of each input of `model`, or of `teacher` if `model` is NULL. The states
 * come from episodes of `env`, or from the table that the option "data" names, in which case `env`
 * may be NULL. Takes the options of "explain". */
GT_API gt_status gt_explain(const gt_model *model, gt_env *env, gt_teacher *teacher,
                            const gt_options *options, gt_result **result, gt_error *error);

/* Proves the option "then" of the rules in `model`, or that they act as those at the path "same_as"
 * do. Takes the options of "verify". The inputs keep to the observation space of `env`, which may
 * be NULL. Every verdict returns GT_OK: the result's "holds" is 1, or 0 with a "counterexample", or
 * NaN if the answer is unknown. It runs Z3 in Python. */
GT_API gt_status gt_verify(const gt_model *model, const gt_env *env, const gt_options *options,
                           gt_result **result, gt_error *error);

/* Runs a grid of settings and seeds in the folder that the option "out" names, and returns its
 * statistics. Takes the options of "study train", "study distill" or "study fit". `subject` is the
 * environment id, the path of the table for "study fit", or NULL if the option "demos" is set.
 * Returns GT_OK unless every run fails. The result's key "failed" counts the failed runs. */
GT_API gt_status gt_study(const char *subject, const gt_options *options, gt_result **result,
                          gt_error *error);

/* Writes report.html in the folder of a run or a study. Python draws the report, and gets its data
 * by running the glasstree command at the path `program`. Takes the options of "report". */
GT_API gt_status gt_report(const char *folder, const char *program, const gt_options *options,
                           gt_result **result, gt_error *error);

#endif
