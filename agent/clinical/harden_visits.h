/* Hardening a model of recorded visits into a state machine with axis-aligned conditions. Each
 * patient is one episode for the search of harden/machine/search.h. */
#ifndef GT_CLINICAL_HARDEN_VISITS_H
#define GT_CLINICAL_HARDEN_VISITS_H

#include "clinical/follow.h"
#include "train/journal.h"

/* The machine learns from the model's predictions for `patients`, blended with their recorded
 * actions. The values of its leaves are then estimated from those actions. Free `*hard` even after
 * a failure. `journal` keeps the finished work under the state of `random`, and may be NULL. */
gt_status gt_harden_to_machine(const gt_model *soft, const gt_visits *visits, gt_patients patients,
                               const gt_harden_settings *settings, int threads, gt_random random,
                               gt_monitor *monitor, gt_journal *journal, gt_model **hard,
                               gt_error *error);

#endif
