/* Finding a small state machine that predicts the targets of a dataset of sequences.
 *
 * This is the folder's entry point. The search is an iterated local search with restarts, and
 * maximises the log-likelihood less a penalty for each condition. workspace.h runs a machine over
 * the dataset, splits.h and moves.h change one, and machine.h turns the result into rules. */
#ifndef GT_HARDEN_MACHINE_SEARCH_H
#define GT_HARDEN_MACHINE_SEARCH_H

#include "base/monitor.h"
#include "base/random.h"
#include "config/settings.h"
#include "harden/machine/dataset.h"
#include "harden/machine/machine.h"
#include "train/journal.h"

/* The values of the leaves are the caller's to estimate, with gt_machine_find_leaf(). */
typedef struct {
    gt_machine machine;
    double thresholds[GT_MACHINE_NODES]; /* of the gates that test an input, in its units */
} gt_machine_result;

/* `journal` keeps each restart, under the state of `random`. It may be NULL. */
gt_status gt_machine_search(const gt_sequence_dataset *dataset, const gt_harden_settings *settings,
                            int threads, gt_random random, gt_monitor *monitor, gt_journal *journal,
                            gt_machine_result *result, gt_error *error);

#endif
