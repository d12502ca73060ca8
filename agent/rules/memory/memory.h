/* A memory turns the observations of an episode into remembered features, such as an input's change
 * since the last step. A learner takes them for further inputs, after the observation's, and so
 * needs no memory of its own. offer.h makes a memory, join.h writes it into the rules that were
 * learnt, and split.h takes it out of rules again. */
#ifndef GT_RULES_MEMORY_MEMORY_H
#define GT_RULES_MEMORY_MEMORY_H

#include "base/json.h"
#include "rules/lanes.h"

typedef struct {
    int size;   /* the numbers in its state; with 0 it remembers nothing, and has no `step` */
    int inputs; /* the numbers in an observation */
    int feature_count;
    const double *start; /* [size] */
    /* Its arguments are the state and then the observation, which it never assigns. Its only return
     * is its last statement, and gives the features, each as a lone name, and then the next state.
     */
    gt_rules *step;
    /* [size][action_count]: what the action that was taken adds to the next state. A discrete
     * action adds its own weight, and each dimension of a continuous one is multiplied by its
     * weight. */
    const double *action_weights;
} gt_memory;

/* Value number `index` of those that its step returns. */
gt_sum gt_memory_result(const gt_memory *memory, int index);

/* The step's variable that holds a feature. */
int gt_memory_feature(const gt_memory *memory, int index);

/* What an action, in the form that the task takes, adds to that number of the next state. */
double gt_memory_action_effect(const gt_memory *memory, const gt_spaces *spaces, int index,
                               const float *action);

/* The spaces with the features as their last observations. `memory` may be NULL. Check the arena
 * afterwards. */
gt_spaces gt_memory_widen_spaces(const gt_memory *memory, const gt_spaces *spaces, gt_arena *arena);

json_t *gt_memory_to_json(const gt_memory *memory, const gt_spaces *spaces);
gt_status gt_memory_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_memory **memory, gt_error *error);

/* A memory for each of several slots, in the single precision that learners work in. */
typedef struct {
    const gt_memory *memory;
    const gt_spaces *spaces;
    gt_rule_lanes lanes;
    float *arguments; /* [slots][size + inputs] */
    float *results;   /* [slots][feature_count + size] */
} gt_memory_slots;

/* The memory's size is not 0. Check the arena afterwards. */
void gt_memory_slots_open(gt_memory_slots *slots, const gt_memory *memory, const gt_spaces *spaces,
                          int count, gt_arena *arena);

/* One of these two comes before each observation of a slot: at an episode's start, or after the
 * action that was taken on the last observation. */
void gt_memory_slots_reset(const gt_memory_slots *slots, int slot);
void gt_memory_slots_advance(const gt_memory_slots *slots, int slot, const float *action);

/* Fills in the features after the observations of `count` slots, from `first` on.
 * rows: [count][inputs + feature_count] */
void gt_memory_slots_observe(const gt_memory_slots *slots, int first, int count, float *rows);

#endif
