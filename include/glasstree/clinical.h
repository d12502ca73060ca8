/* Models of the decisions in a table of patients' visits. They describe practice, and recommend
 * nothing. Wherever a call takes `options`, NULL means the defaults. */
#ifndef GLASSTREE_CLINICAL_H
#define GLASSTREE_CLINICAL_H

#include <glasstree/model.h>

/* Learns a recurrent tree from the table at `path`, hardens it, and scores it on held-out patients.
 * Takes the options of "fit", and is otherwise as gt_train(). */
GT_API gt_status gt_fit(const char *path, const gt_options *options, gt_model **model,
                        gt_result **result, gt_error *error);

/* Scores any model against a table's recorded actions. Takes the options of "eval". */
GT_API gt_status gt_evaluate_table(const gt_model *model, const char *path,
                                   const gt_options *options, gt_result **result, gt_error *error);

/* Finds where the recorded actions are unsure, anomalous, late or of low value. Takes the options
 * of "audit". With the option out, it writes a table of the visits. */
GT_API gt_status gt_audit(const gt_model *model, const char *path, const gt_options *options,
                          gt_result **result, gt_error *error);

/* The axis-aligned tree of one patient at one visit, from a soft recurrent tree. Reads the options
 * data, patient, visit, thresholds and prune of "show". The caller frees `*rules`. */
GT_API gt_status gt_model_at_visit(const gt_model *model, const gt_options *options,
                                   gt_model **rules, gt_error *error);

/* Writes the simulated cohort to the file of the option out. Takes the options of "synth". */
GT_API gt_status gt_synth(const gt_options *options, gt_result **result, gt_error *error);

#endif
