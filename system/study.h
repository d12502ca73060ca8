/* The parts of a study that open tasks and teachers by name. */
#ifndef GT_SYSTEM_STUDY_H
#define GT_SYSTEM_STUDY_H

#include "base/monitor.h"
#include "study/grid.h"

#include <glasstree/teacher.h>

/* cluster.c. Runs those members on the Dask cluster of the option scheduler. */
gt_status gt_cluster_run(gt_grid *grid, gt_member *const *members, int count, gt_monitor *monitor,
                         gt_error *error);

/* compare.c. The keys "stability" and "typical_run" of a group. */
gt_status gt_group_compare(const gt_grid *grid, int group, gt_monitor *monitor, json_t **values,
                           gt_error *error);

/* What one run works on. Close it even after a failure. */
typedef struct {
    gt_options *options;
    gt_env *env;
    gt_teacher *teacher;
} gt_bench;

gt_status gt_bench_open(gt_bench *bench, const gt_grid *grid, const gt_member *member,
                        gt_monitor *monitor, gt_error *error);
void gt_bench_close(gt_bench *bench);

#endif
