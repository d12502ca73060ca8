/* Hands a study's runs to a Dask cluster, through the Python module glasstree.cluster. */
#ifndef GT_SYSTEM_CLUSTER_H
#define GT_SYSTEM_CLUSTER_H

#include "base/monitor.h"
#include "study/grid.h"

/* Executes at least one run on the cluster of --scheduler, and returns once all have ended and
 * their folders are filled. runs: [count], as indices into grid->runs */
gt_status gt_cluster_run(const gt_grid *grid, const int *runs, int count, gt_monitor *monitor,
                         gt_error *error);

#endif
