/* The observation space and the action space of a task or a model, with their names. */
#ifndef GT_ENV_SPACES_H
#define GT_ENV_SPACES_H

#include "base/arena.h"
#include "base/random.h"
#include "base/text.h"

enum { GT_MAX_OBSERVATIONS = 1024, GT_MAX_ACTIONS = 1024, GT_MAX_ACTION_START = 1 << 23 };

typedef struct {
    int observation_count;
    const char *const *observation_names;
    /* [observation_count]: where each number lies in a Dict observation, as in "goal/2". It is NULL
     * for other observations, and where they are not known. */
    const char *const *key_paths;
    int action_count; /* It counts discrete actions, or the dimensions of a continuous action. */
    int action_start; /* This is the number of the first action, like Discrete.start. */
    const char *const *action_names;
    bool named_actions; /* Tables hold the names of the actions, and not their numbers. */
    bool continuous;    /* The action space is a Box. */
    /* [action_count]: the bounds of a continuous action. gt_spaces_copy() turns a missing bound
     * into -FLT_MAX or FLT_MAX. */
    const float *low, *high;
    /* If the actions are named like the tuple "(1, 0)", as those of a MultiDiscrete space are, this
     * is the length of the tuples. Otherwise it is 0. gt_spaces_copy() works it out. */
    int tuple_length;
    /* The observations have the task's default names, and not the user's. */
    bool has_default_names;
    /* A task gives action masks, or a model obeys them. A model without this ignores them. */
    bool has_action_masks;
} gt_spaces;

/* Returns the number of floats in one action. A tuple is stored as one, which is its index. */
static inline int gt_action_width(const gt_spaces *spaces) {
    return spaces->continuous ? spaces->action_count : 1;
}

/* These return (high + low) / 2 and (high - low) / 2 for one dimension of a continuous action, or 0
 * and 1 if it lacks a bound. */
float gt_action_centre(const gt_spaces *spaces, int index);
float gt_action_half_range(const gt_spaces *spaces, int index);

/* Samples an action uniformly, among those allowed.
 * allowed: [action_count], or NULL to allow all   action: [action width] */
void gt_action_sample(const gt_spaces *spaces, const uint8_t *allowed, gt_random *random,
                      float *action);

/* allowed: [count] */
bool gt_mask_allows_any(const uint8_t *allowed, int count);

/* Gives the actions that are not allowed a probability of 0, and scales the others to a sum of 1.
 * If they have none, the first allowed action gets it all. Both arrays are [count]. */
void gt_probabilities_mask(double *probabilities, const uint8_t *allowed, int count);

/* Turns a policy's output into its deterministic action: the most probable discrete action, or the
 * continuous action itself. output: [action_count], action: [action width] */
void gt_action_choose(const gt_spaces *spaces, const double *output, float *action);

/* Returns 1 for equal discrete actions, and otherwise 0. For continuous actions it returns
 * 1 - mean(min(1, absolute error / (high - low))). */
double gt_action_agreement(const gt_spaces *spaces, const float *first, const float *second);

/* The spaces with further observations, whose names they share. Check the arena afterwards. */
gt_spaces gt_spaces_add_observations(const gt_spaces *spaces, const char *const *names, int count,
                                     gt_arena *arena);

/* Checks the limits and makes a deep copy. Names that are NULL get defaults, such as x0. */
gt_status gt_spaces_copy(gt_spaces *copy, const gt_spaces *spaces, gt_arena *arena,
                         gt_error *error);

/* Matches a model's inputs to a Dict observation by their key paths, or by their names if the
 * model has no paths. Returns true if they are all there in another order. Input order[i] of the
 * model is then the task's observation i. order: [observation_count], or NULL */
bool gt_spaces_need_reorder(const gt_spaces *spaces, const gt_spaces *task, int *order);

/* Whether each observation is named after its key path, as goal_2 is after goal/2. */
bool gt_spaces_names_show_keys(const gt_spaces *spaces);

/* Refuses unless a model with `spaces` can act in `task`. The names are for the message. */
gt_status gt_spaces_match(const gt_spaces *spaces, const char *name, const gt_spaces *task,
                          const char *task_name, gt_error *error);

/* Prints the names of the actions as a comma-separated list that is safe inside a comment. */
void gt_actions_print(const gt_spaces *spaces, gt_text *text);

/* Replaces the action space with the named actions of such a list. */
gt_status gt_actions_parse(const char *text, gt_spaces *spaces, gt_arena *arena, gt_error *error);

#endif
