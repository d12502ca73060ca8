/* Carries progress to the user's callback and its wish to stop back to every thread. */
#ifndef GT_BASE_MONITOR_H
#define GT_BASE_MONITOR_H

#include "config/settings.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    gt_progress_callback callback;
    void *user;
    pthread_t owner; /* the only thread that calls back */
    double called_at;
    gt_progress progress;
    _Atomic int64_t done;
    _Atomic double score;
    atomic_bool stopped;
} gt_monitor;

void gt_monitor_init(gt_monitor *monitor, const gt_settings *settings);

/* Starts a stage, of which `done` units lie behind already. No other thread may be working. */
void gt_monitor_begin(gt_monitor *monitor, const char *stage, const char *unit, int64_t done,
                      int64_t total);

/* Counts more units as done. Returns GT_INTERRUPTED once the callback has asked to stop. */
gt_status gt_monitor_advance(gt_monitor *monitor, int64_t units, gt_error *error);

/* Seconds on a clock that never goes back. */
double gt_seconds(void);

#endif
