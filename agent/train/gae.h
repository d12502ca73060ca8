/* Generalised advantage estimation (Schulman et al. 2016). */
#ifndef GT_TRAIN_GAE_H
#define GT_TRAIN_GAE_H

#include <stdint.h>

typedef struct {
    int steps, slots;
    double *rewards;     /* [steps][slots] */
    uint8_t *ends;       /* [steps][slots] */
    float *values;       /* [steps + 1][slots], of the observation before each step */
    float *final_values; /* [steps][slots], of the final observation where only truncated */
} gt_trace;

/* No credit passes the end of an episode. A terminated episode has no future, while one that was
 * only truncated has its final value.   advantages: [steps][slots] */
void gt_gae(const gt_trace *trace, double reward_scale, double gamma, double lambda,
            float *advantages);

#endif
