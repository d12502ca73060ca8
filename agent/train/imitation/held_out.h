/* A model beside its teacher, on samples that it did not learn from. */
#ifndef GT_TRAIN_IMITATION_HELD_OUT_H
#define GT_TRAIN_IMITATION_HELD_OUT_H

#include "data/fidelity.h"
#include "data/samples.h"
#include "train/journal.h"

/* Measures the model on up to `limit` evenly spaced samples. One with memory follows the first
 * episodes instead, and feeds on its own state. */
gt_status gt_model_fidelity(const gt_model *model, gt_mode mode, const gt_samples *samples,
                            int limit, gt_fidelity *fidelity, gt_error *error);

/* The same in the model's own mode, through a journal. */
gt_status gt_journaled_fidelity(gt_journal *journal, const gt_model *model,
                                const gt_samples *samples, int limit, gt_fidelity *fidelity,
                                gt_error *error);

/* Sets `values` to the keys of a result that describe the model on all of `test`: its fidelity,
 * its accuracy in each inference mode, and its confusion matrix. */
gt_status gt_held_out_to_json(const gt_model *model, const gt_samples *test, json_t **values,
                              gt_error *error);

#endif
