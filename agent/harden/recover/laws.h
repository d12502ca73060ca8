/* The laws of a teacher with continuous actions: for each dimension, the rows that give the action
 * in some region, before it is clipped to its bounds. A leaf is one law for each dimension. */
#ifndef GT_HARDEN_RECOVER_LAWS_H
#define GT_HARDEN_RECOVER_LAWS_H

#include "harden/recover/pieces.h"

enum { GT_MAX_LAW_DIMENSIONS = 32 };

typedef struct {
    const gt_prober *prober;
    const gt_library *library;
    gt_piece_group *groups; /* [action_count]: their pieces are the laws */
    int leaf_count;
    int leaves[GT_MAX_LEAVES][GT_MAX_LAW_DIMENSIONS];
} gt_laws;

/* Appends up to `count` states for each dimension, in which that lies between its bounds. A steep
 * law does so in few random states. */
gt_status gt_add_unclipped_states(gt_prober *prober, int count, gt_samples *states,
                                  gt_error *error);

/* Finds the laws of the states, with their kinks if `joins`. There are no leaves if they explain
 * too few states. `laws` must be zeros. Free them even after a failure. */
gt_status gt_find_laws(gt_prober *prober, gt_library *library, const gt_samples *states, bool joins,
                       gt_arena *arena, gt_laws *laws, gt_error *error);

gt_classifier gt_laws_classifier(const gt_laws *laws);

void gt_laws_free(gt_laws *laws);

#endif
