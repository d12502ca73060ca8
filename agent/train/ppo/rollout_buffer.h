/* The experience of one rollout of PPO, and the advantages and returns that follow from it. */
#ifndef GT_TRAIN_PPO_ROLLOUT_BUFFER_H
#define GT_TRAIN_PPO_ROLLOUT_BUFFER_H

#include "config/settings.h"
#include "env/spaces.h"
#include "train/ppo/gae.h"

/* A record is one step of one slot: any memory that the actor had before it, its normalised
 * observation, and then these columns. */
enum {
    /* The index of a discrete action. */
    GT_RECORD_ACTION,
    /* The action's log-probability under the policy that sampled it. */
    GT_RECORD_LOG_PROBABILITY,
    GT_RECORD_ADVANTAGE,
    GT_RECORD_RETURN,
    /* The number of columns that every record has. */
    GT_RECORD_COLUMNS,
    /* A continuous action follows them, as it was sampled: before unscaling and clipping. */
    GT_RECORD_CONTINUOUS_ACTION = GT_RECORD_COLUMNS,
    /* Any action mask of a discrete action does likewise. */
    GT_RECORD_ACTION_MASK = GT_RECORD_COLUMNS
};

typedef struct {
    gt_transitions transitions; /* its `steps` counts the steps collected so far */
    int inputs; /* the memory and the observation, which the actor and the critic both read */
    int width;  /* the numbers in a record */
    int action_mask_offset; /* as in gt_batch */
    float *records;         /* [steps][slots][width] */
    float *advantages;      /* [steps][slots], before they are normalised */
} gt_rollout_buffer;

/* Allocates settings->rollout steps of settings->envs slots, or refuses if that is too large. */
gt_status gt_rollout_buffer_init(gt_rollout_buffer *buffer, const gt_ppo_settings *settings,
                                 const gt_spaces *spaces, int memory, gt_arena *arena,
                                 gt_error *error);

/* The number of records collected so far. */
static inline int gt_rollout_buffer_count(const gt_rollout_buffer *buffer) {
    return buffer->transitions.steps * buffer->transitions.slots;
}

/* The columns that follow the observation in one record. */
static inline float *gt_rollout_buffer_columns(const gt_rollout_buffer *buffer, int record) {
    return &buffer->records[record * buffer->width + buffer->inputs];
}

/* Fills each record's advantage and return. Returns the explained variance: the share of the
 * returns' variance that the critic's values account for. */
double gt_compute_returns_and_advantages(gt_rollout_buffer *buffer, const gt_ppo_settings *settings,
                                         double reward_scale);

#endif
