#include "support/grids.h"

#include "support/check.h"

enum { LEFT, RIGHT, DOWN, UP };
enum { X, Y, GOAL_X, GOAL_Y, MAX_OBSERVATIONS };

typedef struct {
    gt_random random;
    int at[MAX_OBSERVATIONS];
    int steps;
    int last_action;
    bool rests;
} grid_slot;

typedef struct {
    const grid_settings *settings;
    int count;
    grid_slot slots[];
} grid_vector;

static int count_observations(const grid_settings *settings) {
    if (settings->kind == GRID_CHASE) {
        return MAX_OBSERVATIONS;
    }
    return settings->kind == GRID_NOISY_LOCK ? 2 : 1;
}

static gt_status open_vector(void *context, int slots, void **handle, gt_error *error) {
    grid_vector *vector = calloc(1, sizeof *vector + (size_t)slots * sizeof(grid_slot));
    if (!vector) {
        return GT_NO_MEMORY(error);
    }
    vector->settings = context;
    vector->count = slots;
    *handle = vector;
    return GT_OK;
}

static bool is_at_goal(const grid_slot *slot) {
    return slot->at[X] == slot->at[GOAL_X] && slot->at[Y] == slot->at[GOAL_Y];
}

static void start(const grid_settings *settings, grid_slot *slot, int64_t seed) {
    const int last = settings->size - 1;
    *slot = (grid_slot){.random = {(uint64_t)seed},
                        .at = {0, 0, last, last},
                        .last_action = -1,
                        .rests = seed == GT_REST};
    if (settings->kind != GRID_CHASE) {
        return;
    }
    do {
        for (int i = 0; i < MAX_OBSERVATIONS; i++) {
            slot->at[i] = (int)gt_random_below(&slot->random, (uint32_t)settings->size);
        }
    } while (is_at_goal(slot));
}

static void observe(const grid_settings *settings, grid_slot *slot, float *observation) {
    for (int i = 0; i < count_observations(settings); i++) {
        observation[i] = (float)(GRID_FIRST_LEVEL + slot->at[i]);
    }
    if (settings->kind == GRID_CELLS) {
        observation[0] += (float)(settings->size * slot->at[Y]);
    } else if (settings->kind == GRID_NOISY_LOCK) {
        observation[1] = gt_random_uniform(&slot->random);
    }
}

static bool can_move(const grid_settings *settings, const grid_slot *slot, int action) {
    const int wall = action == LEFT || action == DOWN ? 0 : settings->size - 1;
    return slot->at[action <= RIGHT ? X : Y] != wall;
}

static void show(grid_vector *vector, const gt_step *step, int index) {
    const grid_settings *settings = vector->settings;
    grid_slot *slot = &vector->slots[index];
    observe(settings, slot, &step->observations[index * count_observations(settings)]);
    for (int action = 0; step->allowed && action < GRID_ACTIONS; action++) {
        step->allowed[index * GRID_ACTIONS + action] = can_move(settings, slot, action);
    }
    if (step->allowed && settings->jam > 0 && gt_random_uniform(&slot->random) < settings->jam) {
        step->allowed[index * GRID_ACTIONS + RIGHT] = false;
    }
}

static gt_status reset(void *handle, const gt_step *step, __attribute__((unused)) gt_error *error) {
    grid_vector *vector = handle;
    for (int index = 0; index < vector->count; index++) {
        start(vector->settings, &vector->slots[index], step->seeds[index]);
        show(vector, step, index);
    }
    return GT_OK;
}

/* Returns whether the episode terminates. */
static bool act(const grid_settings *settings, grid_slot *slot, int action, double *reward) {
    if (settings->kind == GRID_FORGETFUL) {
        *reward = action != slot->last_action ? 1 : 0;
        slot->last_action = action;
        return false;
    }
    if (settings->kind == GRID_LOCK || settings->kind == GRID_NOISY_LOCK) {
        gt_random key = {(uint64_t)slot->at[X]};
        const bool leads_on = action == (int)gt_random_below(&key, GRID_ACTIONS);
        const bool leaves = leads_on && slot->at[X] == settings->size - 1;
        slot->at[X] = leads_on && !leaves ? slot->at[X] + 1 : 0;
        *reward = leaves ? 1 : 0;
        return leaves;
    }
    if (can_move(settings, slot, action)) {
        slot->at[action <= RIGHT ? X : Y] += action == LEFT || action == DOWN ? -1 : 1;
    }
    *reward = -1;
    return is_at_goal(slot);
}

static gt_status finish_step(void *handle, const gt_step *step, gt_error *error) {
    grid_vector *vector = handle;
    const grid_settings *settings = vector->settings;
    for (int index = 0; index < vector->count; index++) {
        grid_slot *slot = &vector->slots[index];
        step->rewards[index] = 0;
        step->ends[index] = 0;
        if (slot->rests) {
            continue;
        }
        int action = (int)step->actions[index] - GRID_FIRST_ACTION;
        if (step->allowed && !can_move(settings, slot, action)) {
            return GT_FAIL(error, "an action was taken that is not allowed");
        }
        if (gt_random_uniform(&slot->random) < settings->slip) {
            action = (int)gt_random_below(&slot->random, GRID_ACTIONS);
        }
        if (act(settings, slot, action, &step->rewards[index])) {
            step->ends[index] = GT_TERMINATED;
        }
        if (++slot->steps == settings->time_limit) {
            step->ends[index] |= settings->terminates_at_limit ? GT_TERMINATED : GT_TRUNCATED;
        }
        if (step->ends[index]) {
            observe(settings, slot,
                    &step->final_observations[index * count_observations(settings)]);
            start(settings, slot, step->seeds[index]);
        }
        show(vector, step, index);
    }
    return GT_OK;
}

gt_env *grid_open(grid_settings *settings) {
    static const char *const NAMES[] = {"x", "y", "goal_x", "goal_y"};
    int levels[MAX_OBSERVATIONS][2] = {{0}};
    for (int i = 0; i < (settings->kind == GRID_CHASE ? MAX_OBSERVATIONS : 1); i++) {
        levels[i][0] = GRID_FIRST_LEVEL;
        levels[i][1] = settings->size * (settings->kind == GRID_CELLS ? settings->size : 1);
    }
    const gt_env_def def = {.size = sizeof def,
                            .id = "Grid-v0",
                            .backend = "test",
                            .observation_count = count_observations(settings),
                            .observation_names = NAMES,
                            .observation_levels = levels[0],
                            .action_count = GRID_ACTIONS,
                            .action_start = GRID_FIRST_ACTION,
                            .has_action_masks = settings->kind == GRID_CELLS,
                            .context = settings,
                            .open = open_vector,
                            .reset = reset,
                            .finish_step = finish_step,
                            .close = free};
    gt_env *env = NULL;
    assert_ok(gt_env_create(&def, &env, &trouble));
    return env;
}
