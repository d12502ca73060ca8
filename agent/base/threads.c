#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 256 };

typedef struct {
    gt_parallel_body job;
    void *context;
    int count;
    pthread_mutex_t lock; /* guards the fields below */
    int next;
    int failed; /* the lowest index that failed, or `count` */
    gt_status status;
    gt_error *error;
} queue;

static void *work(void *argument) {
    queue *jobs = argument;
    pthread_mutex_lock(&jobs->lock);
    while (jobs->next < jobs->count && jobs->status == GT_OK) {
        int index = jobs->next++;
        pthread_mutex_unlock(&jobs->lock);
        gt_error error;
        gt_status status = jobs->job(jobs->context, index, &error);
        pthread_mutex_lock(&jobs->lock);
        if (status != GT_OK && index < jobs->failed) {
            jobs->failed = index;
            jobs->status = status;
            gt_error_set(jobs->error, "%s", error.message);
        }
    }
    pthread_mutex_unlock(&jobs->lock);
    return NULL;
}

static void await(pthread_t helper, gt_monitor *monitor) {
    const long second = 1000000000;
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_nsec += second / 20;
        deadline.tv_sec += deadline.tv_nsec / second;
        deadline.tv_nsec %= second;
        if (pthread_timedjoin_np(helper, NULL, &deadline) == 0) {
            return;
        }
        if (monitor) {
            gt_monitor_advance(monitor, 0, NULL);
        }
    }
}

gt_status gt_parallel(int threads, int count, gt_parallel_body job, void *context,
                      gt_monitor *monitor, gt_error *error) {
    queue jobs = {job, context, count, PTHREAD_MUTEX_INITIALIZER, 0, count, GT_OK, error};
    pthread_t helpers[MAX_THREADS];
    int wanted = GT_MIN(threads, count) - 1;
    int started = 0;
    /* A thread that cannot start only makes the work slower. */
    while (started < wanted && started < MAX_THREADS &&
           pthread_create(&helpers[started], NULL, work, &jobs) == 0) {
        started++;
    }
    work(&jobs);
    while (started > 0) {
        await(helpers[--started], monitor);
    }
    pthread_mutex_destroy(&jobs.lock);
    return jobs.status;
}

int gt_core_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}
