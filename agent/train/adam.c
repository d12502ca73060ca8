#include "train/adam.h"

#include "base/floats.h"

static const float BETA1 = 0.9F;
static const float BETA2 = 0.999F;
static const float EPSILON = 1e-8F;

gt_status gt_adam_init(gt_adam *adam, gt_policy *policy, gt_arena *arena, gt_error *error) {
    *adam = (gt_adam){
        .policy = policy,
        .gradient = GT_NEW(arena, float, policy->parameter_count),
        .mean = GT_NEW(arena, float, policy->parameter_count),
        .square = GT_NEW(arena, float, policy->parameter_count),
    };
    return gt_arena_check(arena, error);
}

/* Four partial sums let the additions run side by side, in an order that is still fixed. */
static double l2_norm(const float *values, int count) {
    double sums[4] = {0};
    for (int i = 0; i + 3 < count; i += 4) {
        for (int k = 0; k < 4; k++) {
            sums[k] += (double)values[i + k] * values[i + k];
        }
    }
    for (int i = count - count % 4; i < count; i++) {
        sums[0] += (double)values[i] * values[i];
    }
    return sqrt((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

double gt_adam_step(gt_adam *adam, double learning_rate, double max_norm) {
    const int count = adam->policy->parameter_count;
    const double norm = l2_norm(adam->gradient, count);
    if (!isfinite(norm)) {
        return norm;
    }
    float clip_factor = 1;
    if (max_norm > 0 && norm > max_norm) {
        clip_factor = (float)(max_norm / norm);
    }

    /* Both averages start at zero, and these two factors correct that bias. */
    adam->steps++;
    const float step_size = (float)(learning_rate / (1 - pow(BETA1, (double)adam->steps)));
    const float square_correction = (float)(1 / (1 - pow(BETA2, (double)adam->steps)));

    float *restrict parameters = adam->policy->parameters;
    float *restrict mean = adam->mean;
    float *restrict square = adam->square;
    /* Where a gradient stays zero, the averages decay to denormal numbers, which are slow. */
    const unsigned denormals = gt_denormals_flush();
    for (int i = 0; i < count; i++) {
        const float gradient = clip_factor * adam->gradient[i];
        mean[i] = BETA1 * mean[i] + (1 - BETA1) * gradient;
        square[i] = BETA2 * square[i] + (1 - BETA2) * gradient * gradient;
        parameters[i] -= step_size * mean[i] / (sqrtf(square_correction * square[i]) + EPSILON);
    }
    gt_denormals_restore(denormals);
    return norm;
}
