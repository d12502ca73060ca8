/* Loads the models of one group of a study, and compares them on states that they share. */
#ifndef GT_SYSTEM_GROUP_STABILITY_H
#define GT_SYSTEM_GROUP_STABILITY_H

#include "base/monitor.h"
#include "study/grid.h"

/* Sets `values` to an object with the keys "typical_run" and "stability". It is left as it is if no
 * run of the group has finished. */
gt_status gt_group_measure_stability(const gt_grid *grid, int group, gt_monitor *monitor,
                                     json_t **values, gt_error *error);

#endif
