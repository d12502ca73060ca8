/* Preparing a dataset for the search: its candidate thresholds, and the terms of its objective. */
#ifndef GT_HARDEN_MACHINE_BINNING_H
#define GT_HARDEN_MACHINE_BINNING_H

#include "harden/machine/dataset.h"
#include "harden/machine/workspace.h"

/* `tolerance` scales the penalty of every condition. */
gt_status gt_bin_dataset(const gt_sequence_dataset *sequences, double tolerance, gt_arena *arena,
                         gt_binned_dataset *dataset, gt_error *error);

/* targets: [step_count][output_count] */
void gt_binned_dataset_set_targets(gt_binned_dataset *dataset, const double *targets);

#endif
