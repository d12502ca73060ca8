/* For a task that steps its block in vectors of doubles. Such a task has one number as its action.
 * A vector holds the lanes from `first` to `first + DOUBLE_LANES - 1`. */
#ifndef GT_ENVS_TASK_SIMD_H
#define GT_ENVS_TASK_SIMD_H

#include "base/simd_double.h"
#include "envs/task.h"

#include <string.h>

static inline bool gt_any_lane_runs(const gt_task_block *block, int first) {
    uint64_t running = 0;
    memcpy(&running, &block->running[first], DOUBLE_LANES * sizeof(bool));
    return running != 0;
}

/* The whole `step` of such a task. It skips each vector in which no lane is running. */
static inline void gt_step_vectors(gt_task_block *block,
                                   void (*step_vector)(gt_task_block *block, int first)) {
    for (int first = 0; first < block->lane_count; first += DOUBLE_LANES) {
        if (gt_any_lane_runs(block, first)) {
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

enum { GT_MAX_VECTOR_OBSERVATIONS = 16 };

/* What one step gives in each lane of a vector. */
typedef struct {
    const doubles *observation; /* [observation_count] */
    int observation_count;      /* a constant, so that the compiler unrolls the copying */
    doubles reward;
    double_bits terminated; /* a mask */
} gt_vector_outputs;

/* Writes the outputs of the lanes that are running. */
static inline void gt_write_outputs(gt_task_block *block, int first, gt_vector_outputs outputs) {
    const int count = outputs.observation_count;
    float *observations = &block->observations[first * count];
    double *rewards = &block->rewards[first];
    narrow_floats rounded[GT_MAX_VECTOR_OBSERVATIONS];
    for (int i = 0; i < count; i++) {
        rounded[i] = doubles_to_floats(outputs.observation[i]);
    }
#pragma GCC unroll 8
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        if (block->running[first + lane]) {
            for (int i = 0; i < count; i++) {
                observations[lane * count + i] = rounded[i][lane];
            }
            rewards[lane] = outputs.reward[lane];
        }
    }
    memset(&block->terminated[first], 0, DOUBLE_LANES * sizeof(bool));
    for (unsigned set = doubles_mask_to_set(outputs.terminated); set; set &= set - 1) {
        block->terminated[first + __builtin_ctz(set)] = true;
    }
}

#endif
