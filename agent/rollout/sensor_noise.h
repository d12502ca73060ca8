/* Gaussian noise on the observations that a policy sees. */
#ifndef GT_ROLLOUT_SENSOR_NOISE_H
#define GT_ROLLOUT_SENSOR_NOISE_H

#include <stdint.h>

typedef struct {
    int inputs;
    const double *input_stds; /* [inputs]; an input with 0 is left exactly as it is */
    double level;             /* the noise's standard deviation, as a multiple of those */
} gt_sensor_noise;

/* The draws depend only on the episode's seed and on the step, so every policy and every level gets
 * the same ones. observation, seen: [inputs] */
void gt_sensor_noise_apply(const gt_sensor_noise *noise, int64_t seed, int step,
                           const float *observation, float *seen);

#endif
