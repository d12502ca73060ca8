#include "train/gae.h"

#include <glasstree/env.h>

void gt_gae(const gt_trace *trace, double reward_scale, double gamma, double lambda,
            float *advantages) {
    const int count = trace->steps * trace->slots;
    for (int at = count - 1; at >= 0; at--) {
        const int next = at + trace->slots;
        double future = 0;
        if (!trace->ends[at]) {
            future = trace->values[next] + (next < count ? lambda * advantages[next] : 0);
        } else if (!(trace->ends[at] & GT_TERMINATED)) {
            future = trace->final_values[at];
        }
        advantages[at] =
            (float)(reward_scale * trace->rewards[at] + gamma * future - trace->values[at]);
    }
}
