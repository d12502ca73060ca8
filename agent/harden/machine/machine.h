/* A state machine in the form of a decision tree, and its conversion to rules with memory. At each
 * step the tree is walked from the root. A gate tests the state or one input, and the leaf gives
 * the prediction and the next state. Every episode starts in state 0. */
#ifndef GT_HARDEN_MACHINE_MACHINE_H
#define GT_HARDEN_MACHINE_MACHINE_H

#include "policy/model.h"

/* The limit on gates lets the index of a node fit in one byte. */
enum { GT_MACHINE_GATES = 127, GT_MACHINE_NODES = 2 * GT_MACHINE_GATES + 1, GT_MACHINE_STATES = 8 };

/* A gate tests one feature. The state is the first, and input i is feature 1 + i. */
enum { GT_STATE_FEATURE = 0, GT_FIRST_INPUT_FEATURE = 1 };

/* A gate's test is `state == bin` or `input <= threshold`. */
typedef struct {
    bool is_gate;
    uint16_t feature;
    uint8_t bin;         /* a state, or the index of the threshold among the input's cuts */
    uint8_t children[2]; /* where the test holds, and where it fails */
    uint8_t next_state;  /* of a leaf */
} gt_machine_node;

typedef struct {
    int count;
    gt_machine_node nodes[GT_MACHINE_NODES]; /* the root first */
} gt_machine;

/* The leaf that one step reaches. thresholds: [count], in the units of the inputs */
int gt_machine_find_leaf(const gt_machine *machine, const double *thresholds, int state,
                         const double *inputs);

/* Makes rules with the actions of `like`, and with those of its inputs that a gate tests. `like`
 * must have a schema.
 * thresholds: [count], in the units of the inputs
 * values: [count][action_count], each leaf's probabilities or continuous action, not yet rounded */
gt_status gt_machine_to_model(const gt_machine *machine, const double *thresholds,
                              const double *values, const gt_model *like, gt_model **model,
                              gt_error *error);

#endif
