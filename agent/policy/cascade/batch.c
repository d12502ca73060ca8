/* Soft inference of a cascade over a tile, and its gradient.
 *
 * A tree is run once for each path through the trees before it. The leaf that ends such a path
 * gives the tree its inputs, and gives its own probability to the tree's root. Paths are numbered
 * so that leaf `l` extends path `p` to path `p * leaves + l` of the next stage. */
#include "policy/cascade/class.h"
#include "tree/split.h"

#include <string.h>

typedef struct {
    gt_row *reach;      /* [paths][nodes]: the probability of each node */
    gt_row *miss;       /* [paths][gates]: see gt_route */
    gt_row *features;   /* [paths][leaves][joined + outputs] */
    gt_row *d_reach;    /* [nodes], of the current path */
    gt_row *d_features; /* [joined + outputs], of the current leaf */
    double *traffic;    /* [nodes]: `reach`, summed over the paths and the counted samples */
    float *d_penalty;   /* [nodes]: the split penalty's derivative by each node's probability */
} stage_scratch;

typedef struct {
    stage_scratch stages[GT_MAX_TREES];
    bool has_split_penalty;
    /* Leaves of logits do not depend on the path. So their probabilities are summed over all paths
     * first, and one linear map then mixes their distributions. */
    gt_row *leaf_mass;    /* [leaves] of the last tree */
    gt_affine mixture;    /* [actions][leaves] */
    float *d_mixture;     /* [actions][leaves] */
    double *distribution; /* [actions], of one leaf */
    /* The gradient so far. It is laid out as the parameters, with the mixture in the logits' place.
     */
    gt_partial *partial;
} cascade_scratch;

static const gt_cascade *cascade_of(const gt_workspace *work) {
    return (const gt_cascade *)work->policy;
}

static stage_scratch *stage_scratch_of(const gt_workspace *work, int index) {
    cascade_scratch *scratch = work->scratch;
    return &scratch->stages[index];
}

static int feature_count(const gt_stage *stage) {
    return stage->joined + stage->outputs;
}

static gt_route route_of(const gt_stage *stage, const stage_scratch *rows, int path) {
    const gt_topology *shape = &stage->tree.topology;
    return (gt_route){
        .reach = &rows->reach[path * shape->nodes],
        .miss = &rows->miss[path * shape->gates],
    };
}

/* Where the gradient of that parameter accumulates. */
static gt_partial *partial_of(const gt_workspace *work, const float *parameter) {
    const cascade_scratch *scratch = work->scratch;
    return &scratch->partial[parameter - work->policy->parameters];
}

static stage_scratch allocate_stage(const gt_stage *stage, gt_arena *arena) {
    const gt_topology *shape = &stage->tree.topology;
    const int features = stage->mapped ? feature_count(stage) : 0;
    return (stage_scratch){
        .reach = GT_NEW(arena, gt_row, stage->paths * shape->nodes),
        .miss = GT_NEW(arena, gt_row, stage->paths * shape->gates),
        .features = GT_NEW(arena, gt_row, stage->paths * shape->leaves * features),
        .d_reach = GT_NEW(arena, gt_row, shape->nodes),
        .d_features = GT_NEW(arena, gt_row, features),
        .traffic = GT_NEW(arena, double, shape->nodes),
        .d_penalty = GT_NEW(arena, float, shape->nodes),
    };
}

void *gt_cascade_allocate(const gt_policy *policy, gt_arena *arena) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    cascade_scratch *scratch = GT_NEW(arena, cascade_scratch, 1);
    if (!scratch) {
        return NULL;
    }
    for (int index = 0; index < cascade->stage_count; index++) {
        scratch->stages[index] = allocate_stage(&cascade->stages[index], arena);
    }
    const int leaves = gt_cascade_decision(cascade)->tree.topology.leaves;
    scratch->leaf_mass = GT_NEW(arena, gt_row, leaves);
    scratch->mixture = (gt_affine){.inputs = leaves, .outputs = policy->outputs};
    scratch->mixture.weights = GT_NEW(arena, float, gt_affine_size(scratch->mixture));
    scratch->d_mixture = GT_NEW(arena, float, gt_affine_size(scratch->mixture));
    scratch->distribution = GT_NEW(arena, double, policy->outputs);
    scratch->partial = GT_NEW(arena, gt_partial, policy->parameter_count);
    return scratch;
}

void gt_cascade_prepare(gt_workspace *work) {
    const gt_stage *decision = gt_cascade_decision(cascade_of(work));
    cascade_scratch *scratch = work->scratch;
    scratch->has_split_penalty = false;
    if (decision->mapped) {
        return;
    }
    const int leaves = decision->tree.topology.leaves;
    for (int leaf = 0; leaf < leaves; leaf++) {
        gt_stage_distribution(decision, leaf, scratch->distribution);
        for (int action = 0; action < decision->outputs; action++) {
            scratch->mixture.weights[action * leaves + leaf] = (float)scratch->distribution[action];
        }
    }
}

/* Runs stage `index` on one path, and the stages after it on every path that extends this one.
 * x:                 what the tree reads
 * previous_features: those of the leaf that ends the path
 * probability:       [1], of the path */
static void stage_forward(gt_workspace *work, int index, int path, const gt_row *x,
                          const gt_row *previous_features, const gt_row *probability) {
    const gt_cascade *cascade = cascade_of(work);
    const gt_kernel *kernel = work->kernel;
    const gt_stage *stage = &cascade->stages[index];
    const gt_topology *shape = &stage->tree.topology;
    const cascade_scratch *scratch = work->scratch;
    const stage_scratch *rows = &scratch->stages[index];
    const gt_route route = route_of(stage, rows, path);
    const gt_row *leaf_reach = &route.reach[shape->gates];

    kernel->copy(probability, route.reach, 1);
    kernel->route_forward(&stage->tree, x, route);
    if (!stage->mapped) {
        kernel->add(leaf_reach, scratch->leaf_mass, shape->leaves);
        return;
    }
    for (int leaf = 0; leaf < shape->leaves; leaf++) {
        const int next_path = path * shape->leaves + leaf;
        const gt_affine map = gt_stage_map(stage, leaf);
        gt_row *features = &rows->features[next_path * feature_count(stage)];
        if (stage->beside) {
            kernel->copy(previous_features, features, stage->joined);
        }
        kernel->affine_forward(&map, x, &features[stage->joined]);
        if (index + 1 < cascade->stage_count) {
            const gt_row *next_x = cascade->stages[index + 1].beside ? x : features;
            stage_forward(work, index + 1, next_path, next_x, features, &leaf_reach[leaf]);
        } else {
            /* The last tree's features are the leaf's continuous action. */
            for (int k = 0; k < stage->outputs; k++) {
                kernel->add_product(&leaf_reach[leaf], &features[k], &work->output[k], 1);
            }
        }
    }
}

void gt_cascade_forward(gt_workspace *work) {
    const cascade_scratch *scratch = work->scratch;
    if (gt_cascade_decision(cascade_of(work))->mapped) {
        work->kernel->copy(NULL, work->output, work->policy->outputs);
        stage_forward(work, 0, 0, work->input, work->input, work->mask);
    } else {
        work->kernel->copy(NULL, scratch->leaf_mass, scratch->mixture.inputs);
        stage_forward(work, 0, 0, work->input, work->input, work->mask);
        work->kernel->affine_forward(&scratch->mixture, scratch->leaf_mass, work->output);
    }
}

static void stage_backward(gt_workspace *work, int index, int path, const gt_row *x, gt_row *d_x);

/* Goes back through a leaf that is a linear map, and through all that follows it. It sets the
 * leaf's row of d_reach, and adds to d_x. */
static void leaf_backward(gt_workspace *work, int index, int path, int leaf, const gt_row *x,
                          gt_row *d_x) {
    const gt_cascade *cascade = cascade_of(work);
    const gt_kernel *kernel = work->kernel;
    const gt_stage *stage = &cascade->stages[index];
    const gt_topology *shape = &stage->tree.topology;
    const stage_scratch *rows = stage_scratch_of(work, index);
    const int next_path = path * shape->leaves + leaf;
    const gt_row *features = &rows->features[next_path * feature_count(stage)];
    gt_row *d_reach = &rows->d_reach[shape->gates + leaf];

    kernel->copy(NULL, rows->d_features, feature_count(stage));
    if (index + 1 < cascade->stage_count) {
        if (cascade->stages[index + 1].beside) {
            stage_backward(work, index + 1, next_path, x, d_x);
        } else {
            stage_backward(work, index + 1, next_path, features, rows->d_features);
        }
        /* This leaf's probability was that of the next tree's root. */
        kernel->copy(stage_scratch_of(work, index + 1)->d_reach, d_reach, 1);
    } else {
        const gt_row *reach = &route_of(stage, rows, path).reach[shape->gates + leaf];
        kernel->copy(NULL, d_reach, 1);
        for (int k = 0; k < stage->outputs; k++) {
            kernel->add_product(&work->d_output[k], reach, &rows->d_features[k], 1);
            kernel->add_product(&work->d_output[k], &features[k], d_reach, 1);
        }
    }

    const gt_affine map = gt_stage_map(stage, leaf);
    kernel->affine_backward(&map, x, &rows->d_features[stage->joined], d_x,
                            partial_of(work, map.weights));
    if (stage->beside) {
        kernel->add(rows->d_features, stage_scratch_of(work, index - 1)->d_features, stage->joined);
    }
}

/* The twin of stage_forward(). It adds to d_x, which may be NULL, and leaves the derivative by the
 * path's probability in the stage's d_reach[0]. */
static void stage_backward(gt_workspace *work, int index, int path, const gt_row *x, gt_row *d_x) {
    const gt_stage *stage = &cascade_of(work)->stages[index];
    const cascade_scratch *scratch = work->scratch;
    const stage_scratch *rows = &scratch->stages[index];
    if (stage->mapped) {
        for (int leaf = 0; leaf < stage->tree.topology.leaves; leaf++) {
            leaf_backward(work, index, path, leaf, x, d_x);
        }
    }
    const float *d_penalty = scratch->has_split_penalty ? rows->d_penalty : NULL;
    work->kernel->route_backward(&stage->tree, x, route_of(stage, rows, path), d_penalty,
                                 rows->d_reach, d_x, partial_of(work, stage->tree.gates));
}

void gt_cascade_backward(gt_workspace *work) {
    const gt_cascade *cascade = cascade_of(work);
    const gt_stage *decision = gt_cascade_decision(cascade);
    const cascade_scratch *scratch = work->scratch;
    if (!decision->mapped) {
        /* The derivative by the last tree's leaves is the same on every path, so it is set once. */
        const stage_scratch *rows = &scratch->stages[cascade->stage_count - 1];
        gt_row *d_leaf_mass = &rows->d_reach[decision->tree.topology.gates];
        work->kernel->copy(NULL, d_leaf_mass, scratch->mixture.inputs);
        work->kernel->affine_backward(&scratch->mixture, scratch->leaf_mass, work->d_output,
                                      d_leaf_mass, partial_of(work, decision->leaves));
    }
    stage_backward(work, 0, 0, work->input, NULL);
}

/* Takes the mixture's gradient back through each leaf's softmax. d_logits: [leaves][actions] */
static void logits_backward(const cascade_scratch *scratch, float *d_logits) {
    const int leaves = scratch->mixture.inputs;
    const int actions = scratch->mixture.outputs;
    for (int leaf = 0; leaf < leaves; leaf++) {
        /* A leaf is a column of the mixture. */
        const float *p = &scratch->mixture.weights[leaf];
        const float *d_p = &scratch->d_mixture[leaf];
        float mean = 0;
        for (int action = 0; action < actions; action++) {
            mean += p[action * leaves] * d_p[action * leaves];
        }
        for (int action = 0; action < actions; action++) {
            d_logits[leaf * actions + action] = p[action * leaves] * (d_p[action * leaves] - mean);
        }
    }
}

void gt_cascade_collect(gt_workspace *work, float *gradient) {
    const gt_stage *decision = gt_cascade_decision(cascade_of(work));
    const cascade_scratch *scratch = work->scratch;
    if (decision->mapped) {
        work->kernel->collect(scratch->partial, gradient, work->policy->parameter_count);
        return;
    }
    const int first_logit = (int)(decision->leaves - work->policy->parameters);
    work->kernel->collect(scratch->partial, gradient, first_logit);
    work->kernel->collect(&scratch->partial[first_logit], scratch->d_mixture,
                          gt_affine_size(scratch->mixture));
    logits_backward(scratch, &gradient[first_logit]);
}

void gt_cascade_count_traffic(gt_workspace *work) {
    const gt_cascade *cascade = cascade_of(work);
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        const stage_scratch *rows = stage_scratch_of(work, index);
        for (int path = 0; path < stage->paths; path++) {
            const gt_row *reach = route_of(stage, rows, path).reach;
            for (int node = 0; node < stage->tree.topology.nodes; node++) {
                rows->traffic[node] += work->kernel->sum(&reach[node]);
            }
        }
    }
}

double gt_cascade_split_penalty(gt_workspace *work, double strength) {
    const gt_cascade *cascade = cascade_of(work);
    cascade_scratch *scratch = work->scratch;
    double penalty = 0;
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_topology *shape = &cascade->stages[index].tree.topology;
        const stage_scratch *rows = &scratch->stages[index];
        penalty += gt_split_penalty(shape, strength, rows->traffic, rows->d_penalty);
        memset(rows->traffic, 0, (size_t)shape->nodes * sizeof *rows->traffic);
    }
    scratch->has_split_penalty = true;
    return penalty;
}
