/* Models of the decisions recorded in a table of patient visits. They describe practice and do not
 * recommend treatment. In every call, `options` may be NULL to use the defaults. */
#ifndef GLASSTREE_CLINICAL_H
#define GLASSTREE_CLINICAL_H

#include <glasstree/model.h>

/* Fits a recurrent tree to the table at `path`, hardens it into rules, and evaluates it on held-out
 * patients. Takes the options of "fit". The outputs behave as in gt_train(). */
GT_API gt_status gt_fit(const char *path, const gt_options *options, gt_model **model,
                        gt_result **result, gt_error *error);

/* Evaluates any model against the actions recorded in a table. Takes the options of "eval". */
GT_API gt_status gt_evaluate_table(const gt_model *model, const char *path,
                                   const gt_options *options, gt_result **result, gt_error *error);

/* Flags the visits at which the model is uncertain, or at which the recorded action is anomalous,
 * late or of low value. Takes the options of "audit". If the option "out" is set, it writes a table
 * with one row per visit. */
GT_API gt_status gt_audit(const gt_model *model, const char *path, const gt_options *options,
                          gt_result **result, gt_error *error);

/* Approximates a soft recurrent tree by an axis-aligned tree for one patient at one visit. Reads
 * the options "data", "patient", "visit", "thresholds" and "prune" of "show". The caller frees
 * `*rules` with gt_model_free(). */
GT_API gt_status gt_model_at_visit(const gt_model *model, const gt_options *options,
                                   gt_model **rules, gt_error *error);

/* Writes a simulated cohort to the file that the option "out" names. Takes the options of "synth".
 */
GT_API gt_status gt_synth(const gt_options *options, gt_result **result, gt_error *error);

#endif
