/* A state machine as a plain tree, for building recurrent rules. A gate tests the state or one
 * input, and a leaf sets the next state. */
#ifndef GT_HARDEN_MACHINE_MACHINE_H
#define GT_HARDEN_MACHINE_MACHINE_H

#include "policy/model.h"

enum { GT_MACHINE_GATES = 127, GT_MACHINE_NODES = 2 * GT_MACHINE_GATES + 1, GT_MACHINE_STATES = 8 };

typedef struct {
    bool is_gate;
    /* Feature 0 is the state, whose test is ==. The inputs follow, and theirs is <=. */
    uint16_t feature;
    uint8_t bin;         /* the state, or the threshold's place among the input's cuts */
    uint8_t children[2]; /* where the test holds, and where not */
    uint8_t next;        /* of a leaf */
} gt_machine_node;

typedef struct {
    int count;
    gt_machine_node nodes[GT_MACHINE_NODES]; /* the root first */
} gt_machine;

/* Rules with the columns, inputs and actions of `like`, less those that they do not read.
 * thresholds: [count], in the inputs' own units
 * values: [count][action_count], each leaf's probabilities or amount, which it rounds */
gt_status gt_machine_to_model(const gt_machine *machine, const double *thresholds,
                              const double *values, const gt_model *like, gt_model **model,
                              gt_error *error);

#endif
