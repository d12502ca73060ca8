/* For a task that steps its block in vectors of doubles. Such a task has one number as its action.
 * A vector holds the lanes from `first` to `first + DOUBLE_LANES - 1`. */
#ifndef GT_ENVS_TASK_SIMD_H
#define GT_ENVS_TASK_SIMD_H

#include "base/simd_double.h"
#include "envs/task.h"

#include <string.h>

/* The whole `step` of such a task. It skips each vector in which no lane is running. */
static inline void gt_step_vectors(gt_task_block *block,
                                   void (*step_vector)(gt_task_block *block, int first)) {
    for (int first = 0; first < block->lane_count; first += DOUBLE_LANES) {
        uint64_t running = 0;
        memcpy(&running, &block->running[first], DOUBLE_LANES * sizeof(bool));
        if (running) {
            step_vector(block, first);
        }
    }
}

static inline doubles gt_read_actions(const gt_task_block *block, int first) {
    if (first + DOUBLE_LANES <= block->lane_count) {
        return doubles_from_floats(*(const narrow_floats *)&block->actions[first]);
    }
    doubles actions = {0};
    for (int lane = first; lane < block->lane_count; lane++) {
        actions[lane - first] = block->actions[lane];
    }
    return actions;
}

/* What one step gives in each lane of a vector. */
typedef struct {
    const doubles *observation; /* [observation_count] */
    int observation_count;      /* a constant, so that the compiler unrolls the copying */
    doubles reward;
    double_bits terminated; /* a mask */
} gt_vector_outputs;

/* Writes the outputs of the lanes that are running. */
static inline void gt_write_outputs(gt_task_block *block, int first, gt_vector_outputs outputs) {
    float *observations = &block->observations[first * outputs.observation_count];
    const unsigned terminated = doubles_mask_to_set(outputs.terminated);
#pragma GCC unroll 8
    for (int i = 0; i < DOUBLE_LANES; i++) {
        if (!block->running[first + i]) {
            continue;
        }
        for (int k = 0; k < outputs.observation_count; k++) {
            observations[i * outputs.observation_count + k] =
                doubles_to_floats(outputs.observation[k])[i];
        }
        block->rewards[first + i] = outputs.reward[i];
        block->terminated[first + i] = terminated >> i & 1;
    }
}

#endif
