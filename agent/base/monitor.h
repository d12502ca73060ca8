/* Reports progress to the user's callback, and passes its request to stop on to every thread. */
#ifndef GT_BASE_MONITOR_H
#define GT_BASE_MONITOR_H

#include "base/error.h"

#include <glasstree/options.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

/* The callback that the caller set, which may be NULL, and its argument. */
typedef struct {
    gt_progress_callback callback;
    void *user;
} gt_progress_listener;

typedef struct {
    gt_progress_listener listener;
    pthread_t owner;  /* Only this thread calls the callback. */
    double called_at; /* This is gt_seconds() at the last call. */
    gt_progress progress;
    /* Any thread may use the fields below. */
    _Atomic int64_t done;
    _Atomic double score;
    atomic_bool stopped;
} gt_monitor;

void gt_monitor_init(gt_monitor *monitor, gt_progress_listener listener);

/* Starts a stage, with `done` of its units already finished. No other thread may be working. */
void gt_monitor_begin(gt_monitor *monitor, const char *stage, const char *unit, int64_t done,
                      int64_t total);

/* Counts more units as done. Returns GT_INTERRUPTED once the callback has asked to stop. */
gt_status gt_monitor_advance(gt_monitor *monitor, int64_t units, gt_error *error);

/* Returns the seconds on a monotonic clock. */
double gt_seconds(void);

#endif
