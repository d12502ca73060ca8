/* A rollout as sequences, for a policy with memory. Each slot's steps are cut into pieces, and each
 * lane of a minibatch holds one piece, which starts from the memory that the actor had there. */
#ifndef GT_TRAIN_PPO_ROLLOUT_SEQUENCES_H
#define GT_TRAIN_PPO_ROLLOUT_SEQUENCES_H

#include "policy/unroller.h"
#include "train/ppo/rollout_buffer.h"

typedef struct {
    const gt_rollout_buffer *buffer;
    int piece_steps; /* in every piece but a slot's last */
    gt_unroller unroller;
    gt_row *first_memory;    /* [memory] */
    gt_sequence_batch batch; /* A step's targets are the columns of its record. */
} gt_rollout_sequences;

gt_status gt_rollout_sequences_init(gt_rollout_sequences *sequences,
                                    const gt_rollout_buffer *buffer, const gt_policy *policy,
                                    const gt_kernel *kernel, int piece_steps, gt_arena *arena,
                                    gt_error *error);

/* The number of pieces in what the buffer has collected. */
int gt_rollout_piece_count(const gt_rollout_sequences *sequences);

/* Fills sequences->batch with up to GT_TILE pieces, and returns how many steps they have in all.
 * pieces: [count] */
int gt_rollout_sequences_gather(gt_rollout_sequences *sequences, const int32_t *pieces, int count);

#endif
