/* Acting with a model, in double precision, for one or more slots. A slot is one environment of a
 * vector, or one patient, and has its own memory. An actor serves one thread, and lasts until the
 * model's parameters change. */
#ifndef GT_POLICY_ACTOR_H
#define GT_POLICY_ACTOR_H

#include "policy/model.h"
#include "rules/evaluate.h"
#include "rules/lanes.h"

typedef struct {
    const gt_model *model;
    gt_mode mode;
    int slots;
    double *memories; /* [slots][memory]: what each slot carries to its next step */

    /* These two are of the last decision, in whichever slot. */
    double *x; /* [input count], normalised; the memory that it used lies just before */
    /* [action_count + memory]: the probabilities or the continuous action, then the next memory */
    double *outputs;
    void *scratch;

    /* The first definition that was not finite in any decision, or GT_NONE, and the inputs there.
     */
    int undefined;
    double *undefined_inputs;

    gt_rule_lanes lanes; /* It has a kernel only for rules that act in many slots at once. */

    double *checked_values; /* [variable_count] of rules that can raise an exception; else NULL */
    gt_rules_fault fault;   /* the first, in any decision so far */
    int fault_slot;         /* where the fault that gt_actor_check() reports was met */
} gt_actor;

/* Every slot starts with the policy's first memory. */
gt_status gt_actor_open(gt_actor *actor, const gt_model *model, gt_mode mode, int slots,
                        gt_arena *arena, gt_error *error);

static inline double *gt_actor_memory(const gt_actor *actor, int slot) {
    return &actor->memories[slot * actor->model->policy->memory];
}

/* Gives a slot the first memory again, as for a new episode or a new patient. */
void gt_actor_reset(gt_actor *actor, int slot);

/* Takes one step in one slot, and returns the index of the most probable action. A model that
 * has action masks chooses among the allowed ones. Rules read each float as rules/ties.h
 * says. allowed: [action_count], or NULL to allow all */
int gt_actor_act(gt_actor *actor, int slot, const float *observation, const uint8_t *allowed);

/* The same, for doubles. Rules keep them, because 0.1 must equal a printed 0.1, as it does in
 * Python. A soft model of a task rounds them to floats, which is what it learnt on. */
int gt_actor_act_double(gt_actor *actor, int slot, const double *observation,
                        const uint8_t *allowed);

/* The same, for an observation that the caller has put in actor->x, in the task's own units. */
int gt_actor_decide(gt_actor *actor, int slot, const uint8_t *allowed);

/* Whether, in any decision so far, rules were undefined or a definition was not finite. Such a
 * decision is made all the same, with NaN in rules, and with a definition's mean in its place. */
static inline bool gt_actor_has_fault(const gt_actor *actor) {
    return actor->fault.operation || actor->undefined != GT_NONE;
}

static inline void gt_actor_forget_fault(gt_actor *actor) {
    actor->fault.operation = NULL;
    actor->undefined = GT_NONE;
}

/* Refuses if it has a fault. */
gt_status gt_actor_check(const gt_actor *actor, gt_error *error);

/* Refuses an actor that has a fault, and says where in which episode it met it. `steps` are those
 * that the episode had had. observation: [observation_count] */
gt_status gt_actor_refuse_step(const gt_actor *actor, int64_t seed, int steps,
                               const float *observation, gt_error *error);

/* In place of an episode's step count: the slot plays nothing. */
enum { GT_SLOT_RESTS = -1 };

/* Takes one step in each of the first `count` slots. A slot's memory is reset where its episode
 * starts, and a resting slot's action is left as it is.
 * observations:  [count][observation_count]
 * allowed:       [count][action_count], or NULL
 * episode_steps: [count], the steps that each slot's episode has had so far, or GT_SLOT_RESTS
 * actions:       [count][action width], as the task takes them */
void gt_actor_act_batch(gt_actor *actor, int count, const float *observations,
                        const uint8_t *allowed, const int *episode_steps, float *actions);

#endif
