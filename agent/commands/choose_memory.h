/* Choosing what --memory remembers. A soft policy is trained with each of a few memories, from none
 * to the richest, and a richer one is taken only if it does clearly better in validation. */
#ifndef GT_COMMANDS_CHOOSE_MEMORY_H
#define GT_COMMANDS_CHOOSE_MEMORY_H

#include "train/job.h"

typedef struct {
    /* Trains a policy with that memory, in a job of its own. It adds to `score` the return of each
     * validation episode, or else the one figure of agreement, and sets `steps` to those played. */
    gt_status (*run)(void *context, const gt_memory *memory, gt_moments *score, int64_t *steps,
                     gt_error *error);
    void *context;
    const gt_teacher *teacher; /* the one that it asks, or NULL */
    bool by_return;
} gt_memory_trial;

/* The memory lives as long as the job, and the steps that were played are added to the job's.
 * `demos` show how the inputs behave if the job has no task. */
gt_status gt_choose_memory(gt_job *job, const gt_demos *demos, const gt_memory_trial *trial,
                           const gt_memory **memory, gt_error *error);

#endif
