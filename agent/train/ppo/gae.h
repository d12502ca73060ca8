/* Generalised advantage estimation (Schulman et al. 2016). */
#ifndef GT_TRAIN_PPO_GAE_H
#define GT_TRAIN_PPO_GAE_H

#include <stdint.h>

/* Consecutive steps of a vector of environments. A slot is one environment of the vector. */
typedef struct {
    int steps;
    int slots;
    double *rewards; /* [steps][slots] */
    uint8_t *ends;   /* [steps][slots]: GT_TERMINATED, GT_TRUNCATED, both or 0 */
    float *values;   /* [steps + 1][slots]: the value of the observation before each step */
    /* [steps][slots]: the value of an episode's final observation. It is read only where the
     * episode was truncated and not terminated. */
    float *final_values;
} gt_transitions;

/* No credit passes the end of an episode. A terminated episode has no future, while one that was
 * only truncated is bootstrapped from its final value.
 * advantages: [steps][slots] */
void gt_gae(const gt_transitions *transitions, double reward_scale, double gamma, double lambda,
            float *advantages);

#endif
