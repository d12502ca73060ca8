#include "train/ppo/gae.h"

#include <glasstree/env.h>

void gt_gae(const gt_transitions *transitions, double reward_scale, double gamma, double lambda,
            float *advantages) {
    const int count = transitions->steps * transitions->slots;
    for (int i = count - 1; i >= 0; i--) {
        const int next = i + transitions->slots; /* the same slot, one step later */
        double future = 0;
        if (!transitions->ends[i]) {
            const double next_advantage = next < count ? advantages[next] : 0;
            future = transitions->values[next] + lambda * next_advantage;
        } else if (!(transitions->ends[i] & GT_TERMINATED)) {
            future = transitions->final_values[i];
        }
        const double reward = reward_scale * transitions->rewards[i];
        advantages[i] = (float)(reward + gamma * future - transitions->values[i]);
    }
}
