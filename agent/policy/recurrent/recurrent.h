/* A recurrent tree (Pace, Chan and van der Schaar 2022). It reads [history, inputs], and each leaf
 * holds an action, the next history and the expected next observation. The history may have a tree
 * of its own. Its memory is [expected observation, history]. */
#ifndef GT_POLICY_RECURRENT_RECURRENT_H
#define GT_POLICY_RECURRENT_RECURRENT_H

#include "policy/model.h"

/* An expected observation or amount is this times a tanh, so it reaches this many spreads. */
#define GT_TANH_REACH 4.0
enum { GT_MAX_UNITS = 64, GT_MAX_RECURRENT_DEPTH = 7, GT_MAX_RECURRENT_GATES = 127 };
enum { GT_ACTION_TREE, GT_HISTORY_TREE };

typedef struct {
    int inputs, outputs;
    int expected; /* the first inputs, whose next values the leaves foresee */
    int units;    /* of the history */
    gt_recurrence recurrence;
    bool continuous;
    bool conjunctive; /* a gate is a soft AND: of the history, and of one threshold an input */
    int tree_count;
    struct {
        int gates;
        const gt_children *children; /* NULL for breadth-first order */
    } trees[2];
} gt_recurrent_layout;

/* A row of numbers for each leaf of a tree. Outside the parameters, they pass through a softmax, or
 * else through `reach` times tanh. */
typedef struct {
    int tree, width;
    float reach; /* 0 for a softmax */
    float *raw;  /* [leaves][width] */
} gt_leaf_table;

/* In the order of the policy's outputs. */
enum { GT_LEAF_ACTIONS, GT_LEAF_EXPECTED, GT_LEAF_HISTORY, GT_LEAF_TABLES };

typedef struct {
    gt_policy policy;
    gt_recurrent_layout layout;
    gt_tree trees[2];
    float *offsets[2];  /* [gates][inputs], of a soft AND's thresholds */
    gt_tree routers[2]; /* under soft ANDs: the trees, with each gate reading just its own margin */
    gt_leaf_table tables[GT_LEAF_TABLES];
    /* A history that depends on more than the leaf has no table. It is the tanh of this map, which
     * reads [history, inputs] from `map_start` on, plus `diagonal` times the history. */
    gt_affine map; /* [leaves * units] */
    int map_start;
    float *diagonal; /* [leaves][units], or NULL */
} gt_recurrent;

extern const gt_policy_class gt_recurrent_class;

/* NULL for a policy of another kind. */
static inline gt_recurrent *gt_as_recurrent(const gt_policy *policy) {
    return policy->kind == &gt_recurrent_class ? (gt_recurrent *)policy : NULL;
}

/* Complete trees of that depth, with that GT_HISTORY_..., for a model with a schema. */
gt_recurrent_layout gt_recurrent_layout_for(const gt_policy_settings *settings,
                                            const gt_model *model, int history, int depth);

gt_status gt_recurrent_create(const gt_recurrent_layout *layout, gt_arena *arena,
                              gt_recurrent **made, gt_error *error);

static inline int gt_history_tree(const gt_recurrent *tree) {
    return tree->layout.tree_count - 1;
}

/* values: [table->width] */
void gt_leaf_values(const gt_leaf_table *table, int leaf, double *values);

/* The parameters of one node: runs of one length each. Returns how many. */
typedef struct {
    float *at;
    int count;
} gt_run_of_floats;
enum { GT_NODE_RUNS = GT_LEAF_TABLES + 2 };
int gt_recurrent_node(const gt_recurrent *tree, int index, int node, gt_run_of_floats *runs);

void gt_recurrent_randomize_gate(gt_recurrent *tree, int index, int gate, gt_random *random);

/* recurrent_edit.c */
/* A copy in which a leaf of tree `index` has become a gate of zeros over two copies of itself. The
 * new gate is that tree's last, and its children are the leaves `leaf` and the last. */
gt_status gt_recurrent_split(const gt_recurrent *tree, int index, int leaf, gt_arena *arena,
                             gt_recurrent **made, gt_error *error);
/* A copy in which a gate of tree `index` has given way to its child `kept`. */
gt_status gt_recurrent_prune(const gt_recurrent *tree, int index, int gate, int kept,
                             gt_arena *arena, gt_recurrent **made, gt_error *error);

/* recurrent_batch.c */
void *gt_recurrent_allocate(const gt_policy *policy, gt_arena *arena);
void gt_recurrent_prepare(gt_workspace *work);
void gt_recurrent_forward(gt_workspace *work);
void gt_recurrent_backward(gt_workspace *work);
void gt_recurrent_collect(gt_workspace *work, float *gradient);
void gt_recurrent_count_traffic(gt_workspace *work);
double gt_recurrent_split_penalty(gt_workspace *work, double strength);
/* Each node's probability, summed over what was tallied since the last split penalty. */
double *gt_recurrent_traffic(gt_workspace *work, int index);

/* recurrent_loss.c. The loss whose context is a gt_sequence_loss_terms. */
double gt_recurrent_loss(void *context, gt_workspace *work);

/* recurrent_read.c */
void *gt_recurrent_allocate_inference(const gt_policy *policy, gt_arena *arena);
void gt_recurrent_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                        double *output);
/* Each node's share in the last reading of the action tree. */
const double *gt_recurrent_reach(const void *scratch);

/* recurrent_file.c */
json_t *gt_recurrent_to_json(const gt_policy *policy);
gt_status gt_recurrent_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                                 gt_policy **policy, gt_error *error);

#endif
