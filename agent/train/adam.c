#include "train/adam.h"

#include "base/floats.h"

static const float MEAN_DECAY = 0.9F;
static const float SQUARE_DECAY = 0.999F;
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

static double norm_of(const float *values, int count) {
    double sums[4] = {0}; /* four chains of additions run side by side */
    for (int i = 0; i + 3 < count; i += 4) {
        for (int k = 0; k < 4; k++) {
            sums[k] += (double)values[i + k] * values[i + k];
        }
    }
    for (int i = count & ~3; i < count; i++) {
        sums[0] += (double)values[i] * values[i];
    }
    return sqrt((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

double gt_adam_step(gt_adam *adam, double rate, double max_norm) {
    const int count = adam->policy->parameter_count;
    double norm = norm_of(adam->gradient, count);
    if (!isfinite(norm)) {
        return norm;
    }
    adam->steps++;
    const float cut = max_norm > 0 && norm > max_norm ? (float)(max_norm / norm) : 1;
    const float pace = (float)(rate / (1 - pow(MEAN_DECAY, (double)adam->steps)));
    const float unbias = (float)(1 / (1 - pow(SQUARE_DECAY, (double)adam->steps)));
    float *restrict parameters = adam->policy->parameters;
    float *restrict mean = adam->mean;
    float *restrict square = adam->square;
    unsigned denormals = gt_denormals_flush();
    for (int i = 0; i < count; i++) {
        float gradient = cut * adam->gradient[i];
        mean[i] = MEAN_DECAY * mean[i] + (1 - MEAN_DECAY) * gradient;
        square[i] = SQUARE_DECAY * square[i] + (1 - SQUARE_DECAY) * gradient * gradient;
        parameters[i] -= pace * mean[i] / (sqrtf(unbias * square[i]) + EPSILON);
    }
    gt_denormals_restore(denormals);
    return norm;
}
