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
    monitor->progress = (gt_progress){stage, unit, 0, (double)total, "return", NAN};
    monitor->called_at = 0;
    monitor->done = done;
    monitor->score = NAN;
}

gt_status gt_monitor_advance(gt_monitor *monitor, int64_t units, gt_error *error) {
    if (units > 0) {
        monitor->done += units;
    }
    if (monitor->listener.callback && pthread_equal(monitor->owner, pthread_self()) &&
        !monitor->stopped) {
        double now = gt_seconds();
        if (now - monitor->called_at >= SECONDS_BETWEEN_CALLS) {
            gt_progress *progress = &monitor->progress;
            monitor->called_at = now;
            progress->done =
                fmin((double)monitor->done, progress->total > 0 ? progress->total : INFINITY);
            progress->score = monitor->score;
            monitor->stopped = !monitor->listener.callback(progress->stage ? progress : NULL,
                                                           monitor->listener.user);
        }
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
