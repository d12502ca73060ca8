/* Editing the tree of a state machine. A machine is tidy when its nodes lie in pre-order, so that
 * each subtree is one run of indices, and its states are numbered without gaps. */
#ifndef GT_HARDEN_MACHINE_EDIT_H
#define GT_HARDEN_MACHINE_EDIT_H

#include "harden/machine/machine.h"

static inline int gt_machine_conditions(const gt_machine *machine) {
    return machine->count / 2;
}

static inline bool gt_node_tests_state(const gt_machine_node *node) {
    return node->is_gate && node->feature == GT_STATE_FEATURE;
}

int gt_machine_state_tests(const gt_machine *machine);

/* Makes the machine tidy. It drops the nodes that the root does not reach, and merges the states
 * that no gate tells apart. Returns the number of states. */
int gt_machine_tidy(gt_machine *machine);

/* One past the last node of a tidy machine's subtree. */
int gt_machine_end(const gt_machine *machine, int node);

/* Turns a leaf into a gate over two copies of the leaf. Returns the index of the copy where the
 * test holds, which the other follows. */
int gt_machine_split(gt_machine *machine, int leaf, int feature, int bin);

#endif
