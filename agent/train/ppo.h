/* One start of PPO (Schulman et al. 2017). It learns in rounds. Each round resets every slot and
 * draws its random streams afresh, so a checkpoint between rounds needs no environment state. */
#ifndef GT_TRAIN_PPO_H
#define GT_TRAIN_PPO_H

#include "policy/batch.h"
#include "rollout/play.h"
#include "train/adam.h"
#include "train/gae.h"

/* What all the starts of a run share. */
typedef struct {
    const gt_settings *settings;
    const gt_env *env;
    const gt_kernel *kernel;
    gt_monitor *monitor;
    const gt_model *start; /* the shape, the reading and the first normalisation */
    bool keeps_parameters; /* of `start`, in place of random ones */
    bool keeps_normalization;
    int64_t budget; /* steps of each start */
    int threads;    /* of each start */
} gt_ppo_plan;

/* The actor or the critic. */
typedef struct {
    gt_adam adam;
    gt_workspace work;
    int32_t *order;
    gt_random random;
} gt_network;

/* What follows the observation in a rollout's record. A continuous action's amounts come after
 * these, and its GT_RECORD_ACTION is the spread that they were drawn with. */
enum {
    GT_RECORD_ACTION,
    GT_RECORD_LOG_PROBABILITY,
    GT_RECORD_ADVANTAGE,
    GT_RECORD_RETURN,
    GT_RECORD_EXTRAS
};

typedef struct {
    gt_random random;
    float noise;
    double episode_return, discounted_return;
    int episode_length;
} gt_slot;

/* One row of progress.csv. */
typedef struct {
    gt_moments returns, lengths; /* of the episodes that ended in the rollout */
    double policy_loss, value_loss, entropy, approx_kl, clip_fraction, explained_variance;
    double gradient_norm, learning_rate, validation_return;
} gt_diagnostics;

typedef struct {
    const gt_ppo_plan *plan;
    int index;
    gt_arena arena;

    /* A checkpoint holds these. */
    gt_model *model;
    gt_model *best; /* by validation; before the first one, the last finite model */
    double best_return;
    gt_network actor, critic;
    gt_moments *observed; /* [observation_count] */
    gt_moments discounted;
    int64_t steps, other_steps, episodes, rounds;

    /* These last a round at most. */
    gt_vector vector;
    gt_slot *slots;
    gt_trace trace;
    int width;         /* of a record */
    float *records;    /* [rollout][slots][width] */
    float *advantages; /* [rollout][slots] */
    float *inputs;     /* [slots][observation_count] */
    gt_diagnostics diagnostics;
    gt_text log; /* rows of progress.csv that are not written yet */
} gt_ppo;

extern const char GT_PPO_LOG_HEADER[];

/* `ppo` must be zeros. Close it even after a failure. */
gt_status gt_ppo_open(gt_ppo *ppo, const gt_ppo_plan *plan, int index, gt_error *error);
void gt_ppo_close(gt_ppo *ppo);

bool gt_ppo_finished(const gt_ppo *ppo);
gt_status gt_ppo_round(gt_ppo *ppo, gt_error *error);

/* The share of the budget that is used, by steps or by episodes. */
double gt_ppo_progress(const gt_ppo *ppo);

/* rollout.c */
gt_status gt_ppo_reset(gt_ppo *ppo, gt_random random, gt_error *error);
/* Takes a few random steps, to have statistics before the first rollout. */
gt_status gt_ppo_warm_up(gt_ppo *ppo, gt_error *error);
/* Fills the trace, and each record's observation, action and log-probability. */
gt_status gt_ppo_collect(gt_ppo *ppo, gt_error *error);

/* ppo_update.c */
/* Fills each record's advantage and return. */
void gt_ppo_estimate_advantages(gt_ppo *ppo);
/* `decay` scales the rates and the entropy bonus. */
gt_status gt_ppo_update(gt_ppo *ppo, double decay, gt_error *error);

/* The context of both losses. They add to its sums. */
typedef struct {
    float share; /* of each sample in the minibatch's mean */
    float clip, entropy_bonus;
    bool smooth_l1, continuous;
    double loss, entropy, approx_kl, clipped;
} gt_ppo_loss;

double gt_ppo_policy_loss(void *context, gt_workspace *work);
double gt_ppo_value_loss(void *context, gt_workspace *work);

#endif
