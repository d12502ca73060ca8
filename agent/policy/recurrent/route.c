/* Routing a tile through one tree of a recurrent policy. A soft AND reaches the engine as the
 * margin whose sigmoid is the AND's probability. */
#include "policy/recurrent/scratch.h"

static const float NEVER_SURE = 1e-6F;

static int tree_of(int pass) {
    return pass == GT_IMAGINED_PASS ? GT_ACTION_TREE : pass;
}

static gt_affine history_term(const gt_recurrent *tree, int index, int gate) {
    const gt_tree *own = &tree->trees[index];
    return (gt_affine){tree->layout.units, 1, true, &own->gates[gate * (1 + own->inputs)]};
}

static void and_forward(gt_workspace *work, int index, int gate, const gt_row *x,
                        const gt_tree_pass *pass) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const int inputs = tree->layout.inputs;
    const gt_affine history = history_term(tree, index, gate);
    gt_row *terms = &pass->terms[gate * (1 + inputs)];
    work->kernel->affine_forward(&history, x, terms);
    for (int i = 0; i < inputs; i++) {
        float pair[] = {tree->offsets[index][gate * inputs + i],
                        history.weights[1 + history.inputs + i]};
        work->kernel->affine_forward(&(gt_affine){1, 1, true, pair}, &x[history.inputs + i],
                                     &terms[1 + i]);
    }
    work->kernel->activate_forward(GT_SIGMOID, terms, 1 + inputs);
    gt_row odds[2] = {terms[0]};
    for (int i = 1; i <= inputs; i++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            odds[0].at[lane] *= terms[i].at[lane];
        }
    }
    for (int lane = 0; lane < GT_TILE; lane++) {
        odds[1].at[lane] = GT_MAX(NEVER_SURE, 1 - odds[0].at[lane]);
    }
    pass->misses[gate] = odds[1];
    work->kernel->log(odds, odds, 2);
    for (int lane = 0; lane < GT_TILE; lane++) {
        pass->margins[gate].at[lane] = odds[0].at[lane] - odds[1].at[lane];
    }
}

static void and_backward(gt_workspace *work, int index, int gate, const gt_row *x, gt_row *d_x,
                         const gt_tree_pass *pass) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const int inputs = tree->layout.inputs;
    const gt_affine history = history_term(tree, index, gate);
    gt_row d_log; /* by the logarithm of the product */
    for (int lane = 0; lane < GT_TILE; lane++) {
        d_log.at[lane] = pass->d_margins[gate].at[lane] / pass->misses[gate].at[lane];
    }
    for (int i = -1; i < inputs; i++) {
        const gt_row *term = &pass->terms[gate * (1 + inputs) + 1 + i];
        gt_row d_term;
        for (int lane = 0; lane < GT_TILE; lane++) {
            d_term.at[lane] = d_log.at[lane] * (1 - term->at[lane]);
        }
        const int at = history.inputs + i;
        if (i < 0) {
            work->kernel->affine_backward(&history, x, &d_term, d_x,
                                          gt_recurrent_partial(work, history.weights));
            continue;
        }
        float *offset = &tree->offsets[index][gate * inputs + i];
        float *weight = &history.weights[1 + at];
        work->kernel->affine_backward(&(gt_affine){0, 1, true, offset}, x, &d_term, NULL,
                                      gt_recurrent_partial(work, offset));
        work->kernel->affine_backward(&(gt_affine){1, 1, false, weight}, &x[at], &d_term, &d_x[at],
                                      gt_recurrent_partial(work, weight));
    }
}

gt_row *gt_pass_d_leaves(gt_workspace *work, int pass) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_recurrent_scratch *scratch = work->scratch;
    return &scratch->passes[pass].d_reach[tree->trees[tree_of(pass)].topology.gates];
}

const gt_row *gt_pass_forward(gt_workspace *work, int pass, const gt_row *x) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const int index = tree_of(pass);
    const gt_topology *shape = &tree->trees[index].topology;
    const gt_tree_pass *own = &((const gt_recurrent_scratch *)work->scratch)->passes[pass];
    work->kernel->copy(work->mask, own->route.reach, 1);
    for (int gate = 0; tree->layout.conjunctive && gate < shape->gates; gate++) {
        and_forward(work, index, gate, x, own);
    }
    if (tree->layout.conjunctive) {
        work->kernel->route_forward(&tree->routers[index], own->margins, own->route);
    } else {
        work->kernel->route_forward(&tree->trees[index], x, own->route);
    }
    work->kernel->copy(NULL, gt_pass_d_leaves(work, pass), shape->leaves);
    return &own->route.reach[shape->gates];
}

void gt_pass_backward(gt_workspace *work, int pass, const gt_row *x, gt_row *d_x) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_recurrent_scratch *scratch = work->scratch;
    const int index = tree_of(pass);
    const gt_tree_pass *own = &scratch->passes[pass];
    const float *pull = scratch->penalised && pass == index ? scratch->pull[index] : NULL;
    gt_tree gates = tree->trees[index];
    if (!tree->layout.conjunctive) {
        gates.observed = pass == GT_IMAGINED_PASS ? tree->layout.inputs - tree->layout.expected
                                                  : tree->layout.inputs;
        work->kernel->route_backward(&gates, x, own->route, pull, own->d_reach, d_x,
                                     gt_recurrent_partial(work, gates.gates));
        return;
    }
    work->kernel->copy(NULL, own->d_margins, gates.topology.gates);
    work->kernel->route_backward(&tree->routers[index], own->margins, own->route, pull,
                                 own->d_reach, own->d_margins, scratch->unused);
    for (int gate = 0; gate < gates.topology.gates; gate++) {
        and_backward(work, index, gate, x, d_x, own);
    }
}
