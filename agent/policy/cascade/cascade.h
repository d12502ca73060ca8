/* A cascade: a chain of soft decision trees, each of which is a stage. The leaves of the last tree
 * hold action logits, or linear maps to a continuous action. The leaves of the others hold linear
 * maps to features, which the next tree reads. One tree is an SDT, two are a CDT, and more are a
 * hierarchical CDT. */
#ifndef GT_POLICY_CASCADE_CASCADE_H
#define GT_POLICY_CASCADE_CASCADE_H

#include "policy/policy.h"

/* A path is one choice of leaf in every tree. Soft inference follows them all. */
enum { GT_MAX_TREES = 8, GT_MAX_PATHS = 1 << GT_MAX_DEPTH };

/* What gt_cascade_create() needs to know about one tree. */
typedef struct {
    int gates;
    const gt_children *children; /* NULL for breadth-first order */
    int features;                /* how many each leaf computes; unused in the last tree */
    /* Whether it reads what the tree before it reads, and appends its features to that tree's. */
    bool beside;
    bool biased;        /* whether its features have biases; unused in the last tree */
    bool linear_leaves; /* whether the last tree's leaves are maps to a continuous action */
} gt_stage_layout;

typedef struct {
    gt_tree tree;
    bool beside, biased; /* as in its layout */
    bool mapped;         /* whether its leaves are linear maps, and not logits */
    int joined;          /* how many features come before its own, from the trees beside it */
    int outputs;         /* the number of its own features, or of the actions */
    int paths;           /* the number of paths through the trees before it */
    float *leaves;       /* [leaves][outputs][biased + inputs] maps, or [leaves][outputs] logits */
} gt_stage;

/* The parameters lie stage by stage: gates, then leaves. */
typedef struct {
    gt_policy policy;
    int stage_count;
    gt_stage stages[GT_MAX_TREES];
} gt_cascade;

extern const gt_policy_class gt_cascade_class;

/* The policy as a cascade, or NULL if it is of another kind. */
static inline gt_cascade *gt_as_cascade(const gt_policy *policy) {
    return policy->kind == &gt_cascade_class ? (gt_cascade *)policy : NULL;
}

/* Builds a cascade with zeros for parameters. layout: [stage_count] */
gt_status gt_cascade_create(const gt_stage_layout *layout, int stage_count, int inputs, int actions,
                            float temperature, gt_arena *arena, gt_policy **policy,
                            gt_error *error);

/* The last stage, which decides the action. */
static inline const gt_stage *gt_cascade_decision(const gt_cascade *cascade) {
    return &cascade->stages[cascade->stage_count - 1];
}

/* The map from a stage's inputs to the margins of its gates. */
static inline gt_affine gt_stage_gates(const gt_stage *stage) {
    return (gt_affine){
        .inputs = stage->tree.inputs,
        .outputs = stage->tree.topology.gates,
        .biased = true,
        .weights = stage->tree.gates,
    };
}

/* The map of one leaf, from a stage's inputs to its outputs. */
static inline gt_affine gt_stage_map(const gt_stage *stage, int leaf) {
    gt_affine map = {
        .inputs = stage->tree.inputs, .outputs = stage->outputs, .biased = stage->biased};
    map.weights = &stage->leaves[leaf * gt_affine_size(map)];
    return map;
}

/* The maps of all of a stage's leaves, one below the other. It has no rows if they hold logits. */
static inline gt_affine gt_cascade_maps(const gt_cascade *cascade, int index) {
    const gt_stage *stage = &cascade->stages[index];
    gt_affine maps = gt_stage_map(stage, 0);
    maps.outputs = stage->mapped ? stage->tree.topology.leaves * stage->outputs : 0;
    return maps;
}

/* The condition of a loop over the stages that read the policy's input, which come first. */
static inline bool gt_cascade_reads_input(const gt_cascade *cascade, int index) {
    return index < cascade->stage_count && (index == 0 || cascade->stages[index].beside);
}

/* The softmax of a leaf of the last tree. probabilities: [outputs] */
void gt_stage_distribution(const gt_stage *stage, int leaf, double *probabilities);

/* How much probability has reached each leaf of a stage, summed over all that an actor has
 * inferred. `scratch` is that actor's. */
const double *gt_cascade_traffic(const void *scratch, int index);

#endif
