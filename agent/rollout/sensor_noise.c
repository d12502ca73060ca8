#include "rollout/sensor_noise.h"

#include "base/random.h"

void gt_sensor_noise_apply(const gt_sensor_noise *noise, int64_t seed, int step,
                           const float *observation, float *seen) {
    gt_random random = gt_random_branch((gt_random){(uint64_t)seed}, (uint64_t)step);
    for (int i = 0; i < noise->inputs; i++) {
        seen[i] = observation[i];
        if (noise->input_stds[i] > 0) {
            seen[i] += (float)(noise->level * noise->input_stds[i] * gt_random_normal(&random));
        }
    }
}
