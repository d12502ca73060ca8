/* A recurrent decision tree (Pace, Chan and van der Schaar 2022). Its gates read [history, inputs],
 * where the history is a hidden state. Each leaf holds an action, the next history and the
 * observation that it expects next. The history may have a tree of its own.
 *
 * The policy's memory is [expected observation, history]. Only the loss reads the first part. */
#ifndef GT_POLICY_RECURRENT_RECURRENT_H
#define GT_POLICY_RECURRENT_RECURRENT_H

#include "policy/policy.h"

/* An expected observation or a continuous action is this times a tanh, so it lies within this many
 * standard deviations of its mean. */
#define GT_TANH_REACH 4.0
enum { GT_MAX_UNITS = 64, GT_MAX_RECURRENT_DEPTH = 7, GT_MAX_RECURRENT_GATES = 127 };
enum { GT_ACTION_TREE, GT_HISTORY_TREE, GT_MAX_RECURRENT_TREES };

typedef struct {
    int inputs, outputs;
    int expected; /* how many of the first inputs have their next values predicted by the leaves */
    /* Whether a leaf predicts the change from the present value, and not the next value itself. */
    bool forecasts_change;
    int units; /* the length of the history */
    gt_recurrence recurrence;
    bool continuous;
    /* Whether each gate is a soft AND: the product of one sigmoid of the history, and one sigmoid
     * of each input alone. Otherwise a gate is one sigmoid of them all. */
    bool conjunctive;
    int tree_count; /* 2 if the history has a tree of its own */
    struct {
        int gates;
        const gt_children *children; /* NULL for breadth-first order */
    } trees[GT_MAX_RECURRENT_TREES];
} gt_recurrent_layout;

/* A row of parameters for each leaf of one tree. gt_leaf_values() turns a row into its values. */
typedef struct {
    int tree, width;
    float bound; /* The values are this times a tanh. If it is 0, they are a softmax. */
    float *raw;  /* [leaves][width] */
} gt_leaf_table;

/* The tables are in the order of the policy's outputs and memory. */
enum { GT_LEAF_ACTIONS, GT_LEAF_EXPECTED, GT_LEAF_HISTORY, GT_LEAF_TABLES };

typedef struct {
    gt_policy policy;
    gt_recurrent_layout layout;
    gt_tree trees[GT_MAX_RECURRENT_TREES];
    /* [gates][inputs]: the bias of each input's sigmoid in a soft AND. */
    float *offsets[GT_MAX_RECURRENT_TREES];
    /* The tree engine knows only linear gates. Under soft ANDs it routes through these copies of
     * the trees, in which gate i reads just input i, the logit of its AND. */
    gt_tree routers[GT_MAX_RECURRENT_TREES];
    gt_leaf_table tables[GT_LEAF_TABLES];
    /* Under most recurrences a leaf's next history is not constant, and its table is empty. It is
     * then tanh(map(x) + diagonal * history), where x is [history, inputs] from `map_start` on. */
    gt_affine map; /* [leaves * units] rows */
    int map_start;
    float *diagonal; /* [leaves][units], or NULL */
    /* [expected], or NULL unless it forecasts changes. An input's expected change is the leaves'
     * value plus this times the input, so a negative slope is a regression to the mean. */
    float *slopes;
} gt_recurrent;

extern const gt_policy_class gt_recurrent_class;

/* The policy as a recurrent tree, or NULL if it is of another kind. */
static inline gt_recurrent *gt_as_recurrent(const gt_policy *policy) {
    return policy->kind == &gt_recurrent_class ? (gt_recurrent *)policy : NULL;
}

/* The layout of complete trees of that depth, for a model of patients' visits. `history` is a
 * GT_HISTORY_... value. If the settings have a loss for it, the leaves predict the measurements. */
gt_recurrent_layout gt_recurrent_layout_for(const gt_policy_settings *settings,
                                            const struct gt_model *model, int history, int depth);

/* Builds a recurrent tree with zeros for parameters. */
gt_status gt_recurrent_create(const gt_recurrent_layout *layout, gt_arena *arena,
                              gt_recurrent **created, gt_error *error);

/* The index of the tree whose leaves give the next history, which may be the action tree. */
static inline int gt_history_tree(const gt_recurrent *tree) {
    return tree->layout.tree_count - 1;
}

/* values: [table->width] */
void gt_leaf_values(const gt_leaf_table *table, int leaf, double *values);

/* A node's parameters lie in several runs of the parameter array. */
typedef struct {
    float *at;
    int count;
} gt_run_of_floats;

/* A leaf has at most a run in each table, one in the map and one in the diagonal. */
enum { GT_NODE_RUNS = GT_LEAF_TABLES + 2 };

/* Lists the runs of a node of tree `index`, and returns how many. runs: [GT_NODE_RUNS] */
int gt_recurrent_node(const gt_recurrent *tree, int index, int node, gt_run_of_floats *runs);

void gt_recurrent_randomize_gate(gt_recurrent *tree, int index, int gate, gt_random *random);

/* edit.c: a copy in which a leaf of tree `index` has become a gate of zeros over two copies of
 * itself. The new gate is that tree's last, and its children are the leaves `leaf` and the last. */
gt_status gt_recurrent_split(const gt_recurrent *tree, int index, int leaf, gt_arena *arena,
                             gt_recurrent **copy, gt_error *error);

/* edit.c: a copy in which a gate of tree `index` is replaced by its child, the node `kept`. */
gt_status gt_recurrent_prune(const gt_recurrent *tree, int index, int gate, int kept,
                             gt_arena *arena, gt_recurrent **copy, gt_error *error);

/* inference.c: each node's probability in the action tree, at an actor's last step. `scratch` is
 * that actor's. */
const double *gt_recurrent_reach(const void *scratch);

/* batch.c: each node's probability in tree `index`, summed over the tiles that were counted since
 * the last split penalty. */
double *gt_recurrent_traffic(gt_workspace *work, int index);

#endif
