/* Packing episodes into the SIMD lanes, for training through time. A lane holds whole episodes one
 * after another, so that few lanes idle although the episodes differ in length. */
#ifndef GT_DATA_SEQUENCES_H
#define GT_DATA_SEQUENCES_H

#include "base/arena.h"
#include "base/tile.h"

#include <stdint.h>

/* A longer episode is cut into pieces of this many steps, each of which starts with empty memory.
 * This bounds what backpropagation through time has to store. */
enum { GT_LONGEST_PIECE = 4096 };

/* The rows of a step that follow its inputs. All are 0 in an idle lane. */
enum {
    GT_STEP_PRESENT,   /* 1 if the lane holds a step */
    GT_STEP_CONTINUES, /* 1 if it takes over the memory of the lane's step before */
    GT_STEP_SCORED,    /* 1 if it has targets, and so counts in the loss */
    GT_STEP_TARGETS    /* the first of the targets, such as a one-hot or a continuous action */
};

/* A minibatch: GT_TILE lanes of episodes, which advance together. */
typedef struct {
    int steps;    /* in the fullest lane */
    gt_row *rows; /* [steps][width] */
    /* [memory]: what a lane takes over if it continues at step 0. It may be NULL if none does. */
    const gt_row *first_memory;
    /* Where any action mask lies among the rows that follow the inputs. It is 0 without masks. */
    int action_mask_offset;
} gt_sequence_batch;

/* A set of episodes, packed into batches. */
typedef struct {
    int width;                  /* rows per step: inputs + GT_STEP_TARGETS + targets */
    int count;                  /* of batches */
    int longest;                /* the steps of the longest batch */
    int scored;                 /* the steps that have targets, over all lanes and batches */
    gt_sequence_batch *batches; /* [count] */
} gt_sequences;

/* The episodes to pack, wherever they are stored. */
typedef struct {
    int count;
    const int32_t *order; /* [count] numbers of the episodes, or NULL for 0 to count - 1 */
    const int *lengths;   /* in steps, indexed by an episode's number */
    int input_count;
    int target_count;
    /* Writes a step's inputs. If the step has targets, it writes them too and returns true. They
     * are zeros beforehand. Each episode is read once, from its first step to its last, before the
     * next one, so the context may keep running values.
     * inputs: [input_count]   targets: [target_count] */
    bool (*read_step)(void *context, int episode, int step, float *inputs, float *targets);
    void *context;
} gt_episode_source;

/* Packs the episodes in their order, `batch_size` to a batch. A batch of at least GT_TILE episodes
 * also takes those that follow, for as long as they fit into its idle lanes. */
gt_status gt_sequences_from_episodes(gt_sequences *sequences, const gt_episode_source *source,
                                     int batch_size, gt_arena *arena, gt_error *error);

#endif
