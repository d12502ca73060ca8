/* The soft reading of a cascade over a tile, and its gradient. Each leaf of a tree visits the next
 * tree with its own features, and with its own probability at that tree's root. */
#include "policy/cascade/class.h"
#include "tree/split.h"

#include <string.h>

typedef struct {
    gt_row *reach;      /* [visits][nodes] */
    gt_row *miss;       /* [visits][gates] */
    gt_row *features;   /* [visits][leaves][joined + outputs] */
    gt_row *d_reach;    /* [nodes], of the visit under way */
    gt_row *d_features; /* [joined + outputs], of the leaf under way */
    double *traffic;    /* [nodes] */
    float *pull;        /* [nodes] */
} stage_scratch;

typedef struct {
    stage_scratch stages[GT_MAX_TREES];
    bool penalised;
    gt_row *mass;         /* [leaves] of the last tree: their probability over all visits */
    gt_affine mixture;    /* from mass to actions: [actions][leaves] */
    float *d_mixture;     /* [actions][leaves] */
    double *distribution; /* [actions] */
    gt_partial *partial;  /* as the parameters, with the mixture in place of the logits */
} cascade_scratch;

void *gt_cascade_allocate(const gt_policy *policy, gt_arena *arena) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    cascade_scratch *scratch = GT_NEW(arena, cascade_scratch, 1);
    if (!scratch) {
        return NULL;
    }
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        const gt_topology *shape = &stage->tree.topology;
        int features = stage->mapped ? stage->joined + stage->outputs : 0;
        scratch->stages[index] = (stage_scratch){
            .reach = GT_NEW(arena, gt_row, stage->paths * shape->nodes),
            .miss = GT_NEW(arena, gt_row, stage->paths * shape->gates),
            .features = GT_NEW(arena, gt_row, stage->paths * shape->leaves * features),
            .d_reach = GT_NEW(arena, gt_row, shape->nodes),
            .d_features = GT_NEW(arena, gt_row, features),
            .traffic = GT_NEW(arena, double, shape->nodes),
            .pull = GT_NEW(arena, float, shape->nodes),
        };
    }
    int leaves = gt_cascade_decision(cascade)->tree.topology.leaves;
    scratch->mass = GT_NEW(arena, gt_row, leaves);
    scratch->mixture =
        (gt_affine){leaves, policy->outputs, false, GT_NEW(arena, float, policy->outputs *leaves)};
    scratch->d_mixture = GT_NEW(arena, float, policy->outputs *leaves);
    scratch->distribution = GT_NEW(arena, double, policy->outputs);
    scratch->partial = GT_NEW(arena, gt_partial, policy->parameter_count);
    return scratch;
}

void gt_cascade_prepare(gt_workspace *work) {
    const gt_stage *decision = gt_cascade_decision((const gt_cascade *)work->policy);
    cascade_scratch *scratch = work->scratch;
    int leaves = scratch->mixture.inputs;
    for (int leaf = 0; !decision->mapped && leaf < leaves; leaf++) {
        gt_stage_distribution(decision, leaf, scratch->distribution);
        for (int action = 0; action < decision->outputs; action++) {
            scratch->mixture.weights[action * leaves + leaf] = (float)scratch->distribution[action];
        }
    }
    scratch->penalised = false;
}

static gt_route route_of(const gt_stage *stage, const stage_scratch *rows, int visit) {
    const gt_topology *shape = &stage->tree.topology;
    return (gt_route){&rows->reach[visit * shape->nodes], &rows->miss[visit * shape->gates]};
}

static gt_partial *partial_of(const gt_workspace *work, const float *parameter) {
    const cascade_scratch *scratch = work->scratch;
    return &scratch->partial[parameter - work->policy->parameters];
}

/* x: what the tree reads. before: the features of the tree before. */
static void visit_forward(gt_workspace *work, int index, int visit, const gt_row *x,
                          const gt_row *before, const gt_row *weight) {
    const gt_cascade *cascade = (const gt_cascade *)work->policy;
    const gt_stage *stage = &cascade->stages[index];
    const gt_topology *shape = &stage->tree.topology;
    cascade_scratch *scratch = work->scratch;
    gt_route route = route_of(stage, &scratch->stages[index], visit);

    work->kernel->copy(weight, route.reach, 1);
    work->kernel->route_forward(&stage->tree, x, route);
    if (!stage->mapped) {
        work->kernel->add(&route.reach[shape->gates], scratch->mass, shape->leaves);
        return;
    }
    for (int leaf = 0; leaf < shape->leaves; leaf++) {
        int next = visit * shape->leaves + leaf;
        gt_row *features =
            &scratch->stages[index].features[next * (stage->joined + stage->outputs)];
        gt_affine map = gt_stage_map(stage, leaf);
        if (stage->beside) {
            work->kernel->copy(before, features, stage->joined);
        }
        work->kernel->affine_forward(&map, x, &features[stage->joined]);
        const gt_row *reach = &route.reach[shape->gates + leaf];
        for (int k = 0; index + 1 == cascade->stage_count && k < stage->outputs; k++) {
            work->kernel->add_product(reach, &features[k], &work->output[k], 1);
        }
        if (index + 1 < cascade->stage_count) {
            visit_forward(work, index + 1, next, stage[1].beside ? x : features, features, reach);
        }
    }
}

/* Leaves the derivative by the visit's weight in its stage's d_reach[0]. */
static void visit_backward(gt_workspace *work, int index, int visit, const gt_row *x, gt_row *d_x) {
    const gt_cascade *cascade = (const gt_cascade *)work->policy;
    const gt_stage *stage = &cascade->stages[index];
    const gt_topology *shape = &stage->tree.topology;
    cascade_scratch *scratch = work->scratch;
    stage_scratch *rows = &scratch->stages[index];

    for (int leaf = 0; stage->mapped && leaf < shape->leaves; leaf++) {
        int next = visit * shape->leaves + leaf;
        int width = stage->joined + stage->outputs;
        gt_row *d_reach = &rows->d_reach[shape->gates + leaf];
        work->kernel->copy(NULL, rows->d_features, width);
        if (index + 1 < cascade->stage_count) {
            bool shared = stage[1].beside;
            visit_backward(work, index + 1, next, shared ? x : &rows->features[next * width],
                           shared ? d_x : rows->d_features);
            work->kernel->copy(rows[1].d_reach, d_reach, 1);
        } else {
            const gt_row *reach = &route_of(stage, rows, visit).reach[shape->gates + leaf];
            work->kernel->copy(NULL, d_reach, 1);
            for (int k = 0; k < width; k++) {
                work->kernel->add_product(&work->d_output[k], reach, &rows->d_features[k], 1);
                work->kernel->add_product(&work->d_output[k], &rows->features[next * width + k],
                                          d_reach, 1);
            }
        }

        gt_affine map = gt_stage_map(stage, leaf);
        work->kernel->affine_backward(&map, x, &rows->d_features[stage->joined], d_x,
                                      partial_of(work, map.weights));
        if (stage->beside) {
            work->kernel->add(rows->d_features, rows[-1].d_features, stage->joined);
        }
    }
    work->kernel->route_backward(&stage->tree, x, route_of(stage, rows, visit),
                                 scratch->penalised ? rows->pull : NULL, rows->d_reach, d_x,
                                 partial_of(work, stage->tree.gates));
}

void gt_cascade_forward(gt_workspace *work) {
    cascade_scratch *scratch = work->scratch;
    const bool laws = gt_cascade_decision((const gt_cascade *)work->policy)->mapped;
    work->kernel->copy(NULL, laws ? work->output : scratch->mass,
                       laws ? work->policy->outputs : scratch->mixture.inputs);
    visit_forward(work, 0, 0, work->input, work->input, work->mask);
    if (!laws) {
        work->kernel->affine_forward(&scratch->mixture, scratch->mass, work->output);
    }
}

void gt_cascade_backward(gt_workspace *work) {
    const gt_cascade *cascade = (const gt_cascade *)work->policy;
    const gt_stage *decision = gt_cascade_decision(cascade);
    cascade_scratch *scratch = work->scratch;
    /* Every visit of the last tree has the same derivative by its leaves. */
    gt_row *d_mass =
        &scratch->stages[cascade->stage_count - 1].d_reach[decision->tree.topology.gates];
    if (!decision->mapped) {
        work->kernel->copy(NULL, d_mass, scratch->mixture.inputs);
        work->kernel->affine_backward(&scratch->mixture, scratch->mass, work->d_output, d_mass,
                                      partial_of(work, decision->leaves));
    }
    visit_backward(work, 0, 0, work->input, NULL);
}

void gt_cascade_collect(gt_workspace *work, float *gradient) {
    const gt_stage *decision = gt_cascade_decision((const gt_cascade *)work->policy);
    cascade_scratch *scratch = work->scratch;
    const int leaves = scratch->mixture.inputs;
    const int actions = decision->outputs;
    const int logits = (int)(decision->leaves - work->policy->parameters);
    if (decision->mapped) {
        work->kernel->collect(scratch->partial, gradient, work->policy->parameter_count);
        return;
    }
    work->kernel->collect(scratch->partial, gradient, logits);
    work->kernel->collect(&scratch->partial[logits], scratch->d_mixture, actions * leaves);

    /* Back through each leaf's softmax. */
    for (int leaf = 0; leaf < leaves; leaf++) {
        const float *p = &scratch->mixture.weights[leaf];
        const float *d_p = &scratch->d_mixture[leaf];
        float mean = 0;
        for (int action = 0; action < actions; action++) {
            mean += p[action * leaves] * d_p[action * leaves];
        }
        for (int action = 0; action < actions; action++) {
            gradient[logits + leaf * actions + action] =
                p[action * leaves] * (d_p[action * leaves] - mean);
        }
    }
}

void gt_cascade_count_traffic(gt_workspace *work) {
    const gt_cascade *cascade = (const gt_cascade *)work->policy;
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        stage_scratch *rows = &((cascade_scratch *)work->scratch)->stages[index];
        int nodes = stage->tree.topology.nodes;
        for (int row = 0; row < stage->paths * nodes; row++) {
            rows->traffic[row % nodes] += work->kernel->sum(&rows->reach[row]);
        }
    }
}

double gt_cascade_split_penalty(gt_workspace *work, double strength) {
    const gt_cascade *cascade = (const gt_cascade *)work->policy;
    cascade_scratch *scratch = work->scratch;
    double penalty = 0;
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_topology *shape = &cascade->stages[index].tree.topology;
        stage_scratch *rows = &scratch->stages[index];
        penalty += gt_split_penalty(shape, strength, rows->traffic, rows->pull);
        memset(rows->traffic, 0, (size_t)shape->nodes * sizeof *rows->traffic);
    }
    scratch->penalised = true;
    return penalty;
}
