/* Fits a decision tree to a table of states. It minimises the weighted regret of its actions, plus
 * a penalty for each condition.
 *
 * Along one input, dynamic programming finds the best intervals and exceptions exactly. With
 * several inputs, the tree is split greedily, and a subtree is kept only if it beats every such
 * chain. */
#ifndef GT_HARDEN_TABLE_TREE_H
#define GT_HARDEN_TABLE_TREE_H

#include "train/tabular/state_index.h"

/* What a condition reads: an input, or its difference from another. */
typedef struct {
    int input;
    int minus;   /* the other input, or -1 */
    int count;   /* of the distinct values that it has in the table */
    int *values; /* [count], ascending */
    int *ranks;  /* [states]: the place of each state's value among them */
} gt_table_feature;

typedef struct {
    const gt_table_feature *feature; /* NULL in a leaf */
    int value;
    bool tests_equality; /* or else `feature <= value` */
    int then, otherwise; /* nodes */
    int action;          /* of a leaf, from 0 */
} gt_table_node;

/* One line of a chain: an interval that ends at `value`, or an exception for that value. */
typedef struct {
    int value;
    int action;
    bool is_exception;
} gt_chain_link;

typedef struct {
    const gt_state_index *states;
    int actions;
    gt_table_feature *features;
    int feature_count;

    /* The last fit. */
    gt_table_node *nodes;
    int node_count, root;

    /* The workspace of a fit. A bin is the states of a node that share a feature's value. */
    const double *regrets, *weights;
    double penalty;
    int *members;         /* [states], with those of each node together */
    double *bin_regrets;  /* [bins][actions] */
    int *bin_values;      /* [bins] */
    int *previous;        /* [bins][actions]: the best action of the interval one bin earlier */
    gt_chain_link *links; /* [2 * bins] */
} gt_table_tree;

/* With `compares_inputs`, a condition may compare two inputs that have the same levels. */
gt_status gt_table_tree_init(gt_table_tree *tree, const gt_state_index *states, const gt_env *env,
                             bool compares_inputs, gt_arena *arena, gt_error *error);

/* A state with a weight of 0 gets whatever action is convenient.
 * regrets: [states][actions], none below 0   weights: [states] */
void gt_table_tree_fit(gt_table_tree *tree, const double *regrets, const double *weights,
                       double penalty);

static inline int gt_table_tree_conditions(const gt_table_tree *tree) {
    return tree->node_count / 2;
}

/* The action, from 0, that it takes in each state. policy: [states] */
void gt_table_tree_policy(const gt_table_tree *tree, int *policy);

#endif
