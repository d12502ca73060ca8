/* Hardening a model of recorded decisions into a state machine with axis-aligned conditions. */
#ifndef GT_HARDEN_MACHINE_SEARCH_H
#define GT_HARDEN_MACHINE_SEARCH_H

#include "clinical/follow.h"

/* The machine learns from the model's predictions for `patients`, blended with their recorded
 * actions. Its leaves then count those actions afresh. */
gt_status gt_harden_to_machine(const gt_model *soft, const gt_visits *visits, gt_patients patients,
                               const gt_settings *settings, gt_random random, gt_monitor *monitor,
                               gt_model **hard, gt_error *error);

#endif
