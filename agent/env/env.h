/* An environment from the inside, and a vector of its slots with their buffers. */
#ifndef GT_ENV_ENV_H
#define GT_ENV_ENV_H

#include "env/spaces.h"

#include <glasstree/env.h>

struct gt_env {
    gt_arena arena;
    gt_env_def def;
    gt_spaces spaces;
    const int *levels; /* [observation_count][2], as in gt_env_def; never NULL */
};

typedef struct {
    const gt_env *env;
    void *handle;
    int slots;
    float *actions; /* [slots][action width], the caller's to fill */
    int64_t *seeds; /* [slots], the caller's to fill */
    gt_step step;
} gt_vector;

gt_status gt_vector_open(gt_vector *vector, const gt_env *env, int slots, gt_arena *arena,
                         gt_error *error);
/* Harmless on a vector of zeros, or one that failed to open. */
void gt_vector_close(gt_vector *vector);

/* These do what gt_env_def says, and fail on a number that is not finite. */
gt_status gt_vector_reset(gt_vector *vector, gt_error *error);
gt_status gt_vector_begin_step(gt_vector *vector, gt_error *error);
gt_status gt_vector_finish_step(gt_vector *vector, gt_error *error);

#endif
