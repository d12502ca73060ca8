/* The data of one restart of PPO, which ppo.c, ppo_rollout.c and ppo_update.c all work on. */
#ifndef GT_TRAIN_PPO_PPO_STATE_H
#define GT_TRAIN_PPO_PPO_STATE_H

#include "base/monitor.h"
#include "config/task_traits.h"
#include "env/env.h"
#include "policy/model.h"
#include "train/adam.h"
#include "train/ppo/categories.h"
#include "train/ppo/exploration.h"
#include "train/ppo/rollout_sequences.h"

/* What all the restarts of a run share. */
typedef struct {
    const gt_ppo_settings *settings;
    const gt_policy_settings *policy; /* for its penalties, and the critic's activation */
    int64_t seed;
    const gt_env *env;
    const gt_task_traits *traits; /* read only with --patience */
    const gt_kernel *kernel;
    gt_monitor *monitor;
    /* It gives the policy's shape, the inference mode and the first normalisation. */
    const gt_model *initial_model;
    bool keeps_parameters;    /* those of the initial model serve in place of random ones */
    bool keeps_normalization; /* that of the initial model stays, in place of running statistics */
    int64_t total_steps;      /* for each restart */
    int threads;              /* for each restart */
} gt_ppo_plan;

/* The actor or the critic, with what it needs to learn. */
typedef struct {
    gt_adam adam; /* it points to the policy */
    gt_workspace work;
    int32_t *order;   /* [rollout * slots]: the records in the order of this epoch */
    gt_random random; /* for that order */
} gt_ppo_network;

/* The return and the length of one episode, or their means. A length of 0 stands for none. */
typedef struct {
    double total_reward, length;
} gt_ppo_outcome;

/* One environment of the vector, and its episode so far. */
typedef struct {
    gt_random random;
    float noise; /* uniform in [0, 1); it decides which action is sampled */
    double episode_return;
    double discounted_return;
    int episode_length;
    int64_t row; /* of the log: that of the rollout in which the episode began; -1 in warm-up */
    gt_ppo_outcome latest; /* of its last finished episode in this round */
} gt_ppo_slot;

/* What one iteration measured. */
typedef struct {
    gt_moments episode_returns; /* of the episodes that ended in the rollout */

    /* These are means over the minibatches. */
    double policy_loss;
    double value_loss;
    double entropy;
    double approx_kl;
    double clip_fraction;
    double gradient_norm;

    double explained_variance;
    double learning_rate;
    double validation_return; /* NaN unless the iteration ends a round */
} gt_ppo_metrics;

/* A row of progress.csv. */
typedef struct {
    int64_t steps, episodes;
    gt_ppo_metrics metrics;

    /* These are of the episodes that began in the rollout. */
    gt_moments returns, lengths;
    int unfinished;
} gt_ppo_row;

/* The rows that wait for their episodes to end. The last is that of the present iteration. */
typedef struct {
    gt_ppo_row *rows; /* [capacity] */
    int count, capacity;
    int64_t printed; /* how many rows came before them */
} gt_ppo_waiting_rows;

typedef struct {
    const gt_ppo_plan *plan;
    int restart; /* from 0 */
    gt_arena arena;

    /* A checkpoint holds these. */
    gt_model *model;
    gt_model *best_model; /* by validation; before the first one, the last finite model */
    double best_return;   /* NaN before the first validation */
    gt_ppo_network actor;
    gt_ppo_network critic;
    gt_exploration exploration;
    gt_categories categories;
    gt_moments *observation_moments; /* [observation_count] */
    gt_moments return_moments;       /* of the discounted return, by which rewards are scaled */
    int64_t steps;                   /* that it has learnt from */
    int64_t other_steps;             /* of warm-up and validation */
    int64_t episodes;
    int64_t rounds;
    int64_t stalled_rounds; /* in a row, without a better return in validation or in training */
    double best_training_return; /* the mean of a round's episodes; NaN before the first */
    gt_ppo_outcome last_logged;  /* of the last row of progress.csv that has a return */

    /* These carry nothing from one round to the next. */
    gt_vector vector;
    gt_ppo_slot *slots; /* [slots] */
    gt_rollout_buffer buffer;
    float *memories; /* [slots][memory]: what the actor carries to each slot's next step */
    gt_rollout_sequences sequences; /* only for an actor with memory */
    float *critic_inputs;           /* [slots][buffer.inputs] */
    /* [rollout * slots][critic's inputs + GT_RECORD_COLUMNS]: records with one-hot inputs after the
     * observation. It is NULL if there are none. */
    float *critic_records;
    double *novelties; /* [rollout * slots], of where each step led; NULL without categories */
    gt_ppo_metrics metrics;
    gt_ppo_waiting_rows waiting;
    gt_text log; /* rows of progress.csv that are not written yet */
} gt_ppo;

static inline int gt_ppo_critic_width(const gt_ppo *ppo) {
    return ppo->buffer.inputs + ppo->categories.width + GT_RECORD_COLUMNS;
}

/* The share of the run that is done, by steps or by episodes, whichever is further. */
static inline double gt_ppo_progress(const gt_ppo *ppo) {
    const int max_episodes = ppo->plan->settings->max_episodes;
    const double by_steps = (double)ppo->steps / (double)ppo->plan->total_steps;
    const double by_episodes = max_episodes > 0 ? (double)ppo->episodes / max_episodes : 0;
    return fmax(by_steps, by_episodes);
}

#endif
