/* Running a state machine over visits while it is being built. Inputs are binned at their round
 * thresholds, so a test is one byte against another. */
#ifndef GT_HARDEN_MACHINE_WORKSPACE_H
#define GT_HARDEN_MACHINE_WORKSPACE_H

#include "data/cuts.h"
#include "harden/machine/machine.h"

/* The visits to fit, patient after patient. */
typedef struct {
    int count, features, outputs;
    bool continuous;
    bool *first;    /* [count] */
    uint8_t *bins;  /* [count][features], of which the first is room for the state */
    float *targets; /* [count][outputs] */
    gt_cuts *cuts;  /* [features] */
    double *mean;   /* [outputs] */
    double noise;   /* of an amount: the variance that nothing explains */
    double price;   /* of a condition, in log-likelihood */
} gt_binned_dataset;

/* One thread's machine on the evidence. A tally is a count of visits, then their targets' sums. */
typedef struct {
    const gt_binned_dataset *evidence;
    uint8_t *bins;    /* its own copy, with the states of the last run */
    uint8_t *leaves;  /* [count], of the last run */
    double *tallies;  /* [GT_MACHINE_NODES][1 + outputs], of the last run */
    int32_t *members; /* [2][count], scratch */
    double *table;    /* [features][GT_MOST_CUTS + 1][1 + outputs], scratch */
    float *leads;     /* [count], scratch */
} gt_machine_workspace;

gt_status gt_machine_workspace_open(gt_machine_workspace *trial, const gt_binned_dataset *evidence,
                                    gt_arena *arena, gt_error *error);

static inline bool gt_node_holds(const gt_machine_node *node, const uint8_t *bins) {
    return node->feature == 0 ? bins[0] == node->bin : bins[node->feature] <= node->bin;
}

static inline int gt_machine_walk(const gt_machine *machine, int node, const uint8_t *bins) {
    while (machine->nodes[node].is_gate) {
        node = machine->nodes[node].children[!gt_node_holds(&machine->nodes[node], bins)];
    }
    return node;
}

/* Runs the machine with its own states. Returns its log-likelihood, less its conditions' price. */
double gt_machine_workspace_run(gt_machine_workspace *trial, const gt_machine *machine);

/* The log-likelihood of a tally under its own mean. */
double gt_leaf_statistics_fit(const gt_binned_dataset *evidence, const double *tally);

/* The log-likelihood of one visit's targets is a constant plus their product with these.
 * weights: [1 + outputs], the constant first */
void gt_leaf_statistics_weights(const gt_binned_dataset *evidence, const double *tally,
                                double *weights);

static inline int gt_machine_conditions(const gt_machine *machine) {
    return machine->count / 2;
}

/* Renumbers the nodes that the root reaches so that each subtree is one run, and the states without
 * gaps. States that no gate tells apart become one. Returns how many states there are. */
int gt_machine_tidy(gt_machine *machine);

/* One past the last node of a tidy machine's subtree. */
int gt_machine_end(const gt_machine *machine, int node);

/* Turns a leaf into that gate, over two copies of itself. They are the last two nodes. */
void gt_machine_split(gt_machine *machine, int leaf, int feature, int bin);

/* moves.c. Each takes a tidy machine with its merit, and returns the merit of what it leaves. */
/* Adds the best condition, or the two or three that let a leaf see the visit before, if that stays
 * within `limit`. It may lower the merit. banned: [features] */
double gt_machine_grow(gt_machine_workspace *trial, gt_machine *machine, int limit,
                       const bool *banned);
/* Gives each leaf its best next state. */
double gt_machine_reassign(gt_machine_workspace *trial, gt_machine *machine, double merit);
/* Gives each gate the test that best divides its visits between its subtrees. */
double gt_machine_retest(gt_machine_workspace *trial, gt_machine *machine, double merit);
/* Drops conditions that do not pay their price, and the cheapest while there are over `limit`. */
double gt_machine_prune(gt_machine_workspace *trial, gt_machine *machine, double merit, int limit);

#endif
