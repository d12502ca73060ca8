#include "base/threads.h"

#include <pthread.h>
#include <time.h>

enum { MAX_THREADS = 256 };

typedef struct {
    gt_parallel_body job;
    void *context;
    int count;
    pthread_mutex_t lock; /* It guards the fields below. */
    int next_index;
    int failed_index; /* This is the lowest index that has failed, or `count`. */
    gt_status status;
    gt_error *error;
} job_queue;

static void *run_jobs(void *argument) {
    job_queue *queue = argument;
    pthread_mutex_lock(&queue->lock);
    while (queue->next_index < queue->count && queue->status == GT_OK) {
        const int index = queue->next_index++;
        pthread_mutex_unlock(&queue->lock);
        gt_error error;
        const gt_status status = queue->job(queue->context, index, &error);
        pthread_mutex_lock(&queue->lock);
        if (status != GT_OK && index < queue->failed_index) {
            queue->failed_index = index;
            queue->status = status;
            gt_error_set(queue->error, "%s", error.message);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* Only the calling thread may run the progress callback, so it wakes up regularly to do that. */
static void join_reporting_progress(pthread_t worker, gt_monitor *monitor) {
    enum { NANOSECONDS_PER_SECOND = 1000000000, WAKES_PER_SECOND = 20 };
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_nsec += NANOSECONDS_PER_SECOND / WAKES_PER_SECOND;
        deadline.tv_sec += deadline.tv_nsec / NANOSECONDS_PER_SECOND;
        deadline.tv_nsec %= NANOSECONDS_PER_SECOND;
        if (pthread_timedjoin_np(worker, NULL, &deadline) == 0) {
            return;
        }
        if (monitor) {
            gt_monitor_advance(monitor, 0, NULL);
        }
    }
}

gt_status gt_parallel(int threads, int count, gt_parallel_body job, void *context,
                      gt_monitor *monitor, gt_error *error) {
    job_queue queue = {
        .job = job,
        .context = context,
        .count = count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .failed_index = count,
        .status = GT_OK,
        .error = error,
    };
    pthread_t workers[MAX_THREADS];
    const int other_threads = GT_MIN(threads, count) - 1;
    int started = 0;
    while (started < GT_MIN(other_threads, MAX_THREADS)) {
        if (pthread_create(&workers[started], NULL, run_jobs, &queue) != 0) {
            break; /* A thread that cannot start only makes the work slower. */
        }
        started++;
    }
    run_jobs(&queue);
    for (int i = started - 1; i >= 0; i--) {
        join_reporting_progress(workers[i], monitor);
    }
    pthread_mutex_destroy(&queue.lock);
    return queue.status;
}
