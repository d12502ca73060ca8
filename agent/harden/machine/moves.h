/* The moves of the local search that add no condition. Each takes a tidy machine with its
 * objective, and returns the objective of the machine that it leaves. */
#ifndef GT_HARDEN_MACHINE_MOVES_H
#define GT_HARDEN_MACHINE_MOVES_H

#include "harden/machine/workspace.h"

/* Gives each leaf its best next state. */
double gt_machine_reassign(gt_machine_workspace *workspace, gt_machine *machine, double objective);

/* Gives each gate the test that best divides its steps between its two subtrees. */
double gt_machine_retest(gt_machine_workspace *workspace, gt_machine *machine, double objective);

/* Lets gates change places with their children, which growth alone would never try. */
double gt_machine_rotate(gt_machine_workspace *workspace, gt_machine *machine, double objective);

/* Drops the conditions that gain less than their penalty, and then the least useful ones while
 * there are more than `max_conditions`. */
double gt_machine_prune(gt_machine_workspace *workspace, gt_machine *machine, double objective,
                        int max_conditions);

/* Moves each threshold to the roundest one nearby that loses little of the objective. The
 * data cannot tell such thresholds apart, so other samples tend to give the same round one. */
void gt_machine_round(gt_machine_workspace *workspace, gt_machine *machine);

#endif
