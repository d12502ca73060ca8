#include "base/monitor.h"

#include <math.h>
#include <time.h>

static const double SECONDS_BETWEEN_CALLS = 0.05;

void gt_monitor_init(gt_monitor *monitor, gt_progress_listener listener) {
    *monitor = (gt_monitor){
        .listener = listener,
        .owner = pthread_self(),
    };
}

void gt_monitor_begin(gt_monitor *monitor, const char *stage, const char *unit, int64_t done,
                      int64_t total) {
    monitor->progress = (gt_progress){
        .stage = stage,
        .unit = unit,
        .total = (double)total,
        .score_name = "return",
        .score = NAN,
    };
    monitor->called_at = 0;
    monitor->done = done;
    monitor->score = NAN;
}

static void call_listener_if_due(gt_monitor *monitor) {
    const double now = gt_seconds();
    if (now - monitor->called_at < SECONDS_BETWEEN_CALLS) {
        return;
    }
    monitor->called_at = now;
    gt_progress *progress = &monitor->progress;
    progress->done = (double)monitor->done;
    if (progress->total > 0) {
        progress->done = fmin(progress->done, progress->total);
    }
    progress->score = monitor->score;
    /* Before the first stage there is nothing to show, but the callback may still ask to stop. */
    const gt_progress *shown = progress->stage ? progress : NULL;
    monitor->stopped = !monitor->listener.callback(shown, monitor->listener.user);
}

gt_status gt_monitor_advance(gt_monitor *monitor, int64_t units, gt_error *error) {
    if (units > 0) {
        monitor->done += units;
    }
    if (monitor->listener.callback && pthread_equal(monitor->owner, pthread_self()) &&
        !monitor->stopped) {
        call_listener_if_due(monitor);
    }
    if (monitor->stopped) {
        gt_error_set(error, "interrupted");
        return GT_INTERRUPTED;
    }
    return GT_OK;
}

double gt_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
