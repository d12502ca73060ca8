/* A chain of soft trees. The leaves of the last hold action logits or linear laws, and those of the
 * others hold linear maps to features. One tree is an SDT, two are a CDT, and more are a
 * hierarchical CDT. */
#ifndef GT_POLICY_CASCADE_CASCADE_H
#define GT_POLICY_CASCADE_CASCADE_H

#include "policy/cascade/to_rules.h"
#include "policy/policy.h"

/* A path is one choice of leaf in every tree. The soft reading visits them all. */
enum { GT_MAX_TREES = 8, GT_MAX_FEATURES = 64, GT_MAX_PATHS = 1 << GT_MAX_DEPTH };

typedef struct {
    int gates;
    const gt_children *children; /* NULL for breadth-first order */
    int features;                /* that each leaf makes; unused in the last tree */
    bool beside; /* reads what the tree before it reads, and joins its features to that tree's */
    bool biased; /* its features have constants */
    bool linear_leaves; /* in the last tree: its leaves are linear maps to amounts */
} gt_stage_layout;

typedef struct {
    gt_tree tree;
    bool beside, biased;
    bool mapped;   /* its leaves are maps, and not logits */
    int joined;    /* features that come before its own, from the trees that it is beside */
    int outputs;   /* its own features, or the actions */
    int visits;    /* paths through the trees before it */
    float *leaves; /* [leaves][outputs][biased + inputs] maps, or [leaves][outputs] logits */
} gt_stage;

/* The parameters lie stage by stage: gates, then leaves. */
typedef struct {
    gt_policy policy;
    int stage_count;
    gt_stage stages[GT_MAX_TREES];
} gt_cascade;

extern const gt_policy_class gt_cascade_class;

/* NULL for a policy of another kind. */
static inline gt_cascade *gt_as_cascade(const gt_policy *policy) {
    return policy->kind == &gt_cascade_class ? (gt_cascade *)policy : NULL;
}

gt_status gt_cascade_create(const gt_stage_layout *layout, int stage_count, int inputs, int actions,
                            float temperature, gt_arena *arena, gt_policy **policy,
                            gt_error *error);

static inline const gt_stage *gt_cascade_decision(const gt_cascade *cascade) {
    return &cascade->stages[cascade->stage_count - 1];
}

static inline gt_affine gt_stage_gates(const gt_stage *stage) {
    return (gt_affine){stage->tree.inputs, stage->tree.topology.gates, true, stage->tree.gates};
}

static inline gt_affine gt_stage_map(const gt_stage *stage, int leaf) {
    int inputs = stage->tree.inputs;
    return (gt_affine){inputs, stage->outputs, stage->biased,
                       &stage->leaves[leaf * stage->outputs * (stage->biased + inputs)]};
}

/* The maps of all of a stage's leaves, one below the other. Logits are none. */
static inline gt_affine gt_cascade_maps(const gt_cascade *cascade, int index) {
    gt_affine maps = gt_stage_map(&cascade->stages[index], 0);
    maps.outputs *= cascade->stages[index].mapped ? cascade->stages[index].tree.topology.leaves : 0;
    return maps;
}

/* For a loop over the stages that read the policy's input, which come first. */
static inline bool gt_cascade_reads_input(const gt_cascade *cascade, int index) {
    return index < cascade->stage_count && (index == 0 || cascade->stages[index].beside);
}

/* The action distribution of a leaf of the last tree. */
void gt_stage_distribution(const gt_stage *stage, int leaf, double *probabilities);

/* cascade_file.c */
json_t *gt_cascade_to_json(const gt_policy *policy);
gt_status gt_cascade_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                               gt_policy **policy, gt_error *error);

/* cascade_batch.c */
void *gt_cascade_allocate(const gt_policy *policy, gt_arena *arena);
void gt_cascade_prepare(gt_workspace *work);
void gt_cascade_forward(gt_workspace *work);
void gt_cascade_backward(gt_workspace *work);
void gt_cascade_collect(gt_workspace *work, float *gradient);
void gt_cascade_count_traffic(gt_workspace *work);
double gt_cascade_split_penalty(gt_workspace *work, double strength);

/* cascade_read.c */
void *gt_cascade_allocate_inference(const gt_policy *policy, gt_arena *arena);
/* How much of what was read so far reached each leaf of a stage. */
const double *gt_cascade_traffic(const void *scratch, int index);
void gt_cascade_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                      double *output);

#endif
