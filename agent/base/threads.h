/* Runs independent jobs in parallel. */
#ifndef GT_BASE_THREADS_H
#define GT_BASE_THREADS_H

#include "base/monitor.h"

typedef gt_status (*gt_parallel_body)(void *context, int index, gt_error *error);

/* Runs jobs 0 to count - 1 on up to `threads` threads, the caller's among them. After a failure no
 * further job starts, and the failure of the lowest index is returned. While the caller waits for
 * the others, it goes on reporting progress through `monitor`, which may be NULL. */
gt_status gt_parallel(int threads, int count, gt_parallel_body job, void *context,
                      gt_monitor *monitor, gt_error *error);

#endif
