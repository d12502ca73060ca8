/* Small tasks with discrete observations, whose best returns are known. Observations count from
 * GRID_FIRST_LEVEL and actions from GRID_FIRST_ACTION, so that code which assumes 0 fails. */
#ifndef TESTS_GRIDS_H
#define TESTS_GRIDS_H

#include <glasstree/env.h>

enum { GRID_FIRST_LEVEL = -3, GRID_FIRST_ACTION = 2, GRID_ACTIONS = 4 };

typedef enum {
    /* In each of `size` rooms, one action leads on and the others lead back to the first. Only
     * leaving the last pays, with 1. */
    GRID_LOCK,
    /* The same, with a continuous observation beside the room, which is noise. */
    GRID_NOISY_LOCK,
    /* A square, whose one observation is the cell. Each step from one corner to the other costs 1.
     * Moves into a wall are masked. */
    GRID_CELLS,
    /* The same without masks, from anywhere to anywhere. It observes both places as x and y. */
    GRID_CHASE,
    /* It observes a constant, and pays 1 for an action that differs from the last. */
    GRID_FORGETFUL
} grid_kind;

typedef struct {
    grid_kind kind;
    int size;
    int time_limit;
    float slip; /* the probability that a random action is taken in place of the given one */
    float jam;  /* in GRID_CELLS, the probability that a step's mask forbids moving right */
    bool terminates_at_limit;
} grid_settings;

/* `settings` must outlive the environment. */
gt_env *grid_open(grid_settings *settings);

#endif
