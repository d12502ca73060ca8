/* Playing rules for continuous actions with Gaussian noise, and learning a critic that tells which
 * noise did well. Episodes go on from one rollout to the next. */
#ifndef GT_HARDEN_GRADIENT_ROLLOUTS_H
#define GT_HARDEN_GRADIENT_ROLLOUTS_H

#include "env/teacher.h"
#include "harden/evaluator.h"
#include "train/adam.h"
#include "train/ppo/rollout_buffer.h"

typedef struct {
    gt_evaluator *evaluator; /* for its task, and its count of steps */
    gt_arena arena;
    gt_random random;
    gt_vector vector;
    int steps; /* of each slot in a rollout */
    /* Half of each action's range, or where it has none, the teacher's standard deviation. */
    double scales[GT_MAX_ACTIONS];

    /* For asking a teacher. */
    int *slots;         /* [slots]: 0, 1, 2 and so on */
    int *episode_steps; /* [slots] */
    float *shown;       /* [slots][inputs] */
    float *scores;      /* [slots][action_count], unread */

    /* For the critic. */
    gt_moments *inputs;         /* [inputs], by which they are normalised */
    double *discounted_returns; /* [slots] */
    gt_moments return_moments;  /* of those, by which rewards are scaled */
    gt_rollout_buffer buffer;
    gt_adam critic;
    gt_workspace work;
    int32_t *order;       /* [records] */
    float *critic_inputs; /* [slots][inputs] */

    /* The states of the last rollout. Each is labelled with the change of its action that
     * gt_fisher_step() should make. */
    gt_samples changes;
} gt_noisy_rollouts;

/* Close them even after a failure. */
gt_status gt_noisy_rollouts_open(gt_noisy_rollouts *rollouts, gt_evaluator *evaluator,
                                 gt_random random, gt_error *error);
void gt_noisy_rollouts_close(gt_noisy_rollouts *rollouts);

typedef struct {
    const gt_rules *rules;
    double std; /* as a share of each action's scale */
    /* If there is a teacher, each state is added to `labelled` with its action. It must then be
     * there in every rollout since the first. */
    const gt_teacher *teacher;
    gt_samples *labelled;
} gt_rollout_plan;

gt_status gt_noisy_rollouts_collect(gt_noisy_rollouts *rollouts, const gt_rollout_plan *plan,
                                    gt_error *error);

#endif
