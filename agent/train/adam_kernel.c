/* Adam's step. This file is compiled once for each instruction set. */
#include "base/floats.h"
#include "base/instruction_set.h"
#include "train/adam.h"

static const float BETA1 = 0.9F;
static const float BETA2 = 0.999F;
static const float EPSILON = 1e-8F;

/* Partial sums let the additions run side by side, in an order that is still fixed. */
static double l2_norm(const float *values, int count) {
    enum { SUMS = 16 };
    double sums[SUMS] = {0};
    int i = 0;
    for (; i + SUMS <= count; i += SUMS) {
        for (int k = 0; k < SUMS; k++) {
            sums[k] += (double)values[i + k] * values[i + k];
        }
    }
    double total = 0;
    for (; i < count; i++) {
        total += (double)values[i] * values[i];
    }
    for (int k = 0; k < SUMS; k++) {
        total += sums[k];
    }
    return sqrt(total);
}

static double step(gt_adam *adam, double learning_rate, double max_norm) {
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

const gt_adam_kernel GT_THIS_BUILD(gt_adam_kernel) = {.step = step};
