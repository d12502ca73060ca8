/* The paper's loss at one visit. The terms on the expected observation fall due at the visit that
 * it was expected for, so all that they need is in this step's memory. */
#include "base/floats.h"
#include "policy/recurrent/scratch.h"
#include "policy/unroller.h"

static const gt_row *leaves_of(const gt_workspace *work) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_recurrent_scratch *scratch = work->scratch;
    return &scratch->passes[GT_ACTION_TREE].route.reach[tree->trees[0].topology.gates];
}

/* How much the leaf counts in each lane: its probability, or 1 if it is the likeliest. */
static gt_row leaf_share(const gt_workspace *work, const gt_sequence_loss_terms *terms, int leaf) {
    const gt_row *leaves = leaves_of(work);
    const int count = ((const gt_recurrent *)work->policy)->trees[0].topology.leaves;
    gt_row share = terms->action_loss == GT_LOSS_LEAVES ? leaves[leaf] : *work->mask;
    for (int other = 0; terms->action_loss == GT_LOSS_LIKELIEST && other < count; other++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float lead = leaves[leaf].at[lane] - leaves[other].at[lane];
            share.at[lane] = lead > 0 || (lead == 0 && leaf <= other) ? share.at[lane] : 0;
        }
    }
    return share;
}

/* The action's loss at each leaf by itself, weighted by that share. */
static double leaf_loss(const gt_sequence_loss_terms *terms, gt_workspace *work) {
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_affine *mixture = &scratch->mixtures[GT_LEAF_ACTIONS];
    const gt_row *scored = &gt_step_extras(work)[GT_STEP_SCORED];
    double total = 0;
    for (int at = 0; at < mixture->inputs * mixture->outputs; at++) {
        const int leaf = at % mixture->inputs;
        const gt_row *target = &gt_step_extras(work)[GT_STEP_TARGETS + at / mixture->inputs];
        const float value = mixture->weights[at];
        const float probability = GT_MAX(GT_LEAST_PROBABILITY, value);
        const float surprise = terms->continuous ? 0 : -logf(probability);
        const gt_row share = leaf_share(work, terms, leaf);
        gt_row cost;
        gt_row slope;
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float miss = scored->at[lane] * (value - target->at[lane]);
            cost.at[lane] =
                terms->share * (terms->continuous ? miss * miss : surprise * target->at[lane]);
            slope.at[lane] =
                terms->share * (terms->continuous ? 2 * miss : -target->at[lane] / probability);
        }
        gt_row sums[2] = {0};
        work->kernel->add_product(&share, &cost, &sums[0], 1);
        work->kernel->add_product(&share, &slope, &sums[1], 1);
        total += work->kernel->sum(&sums[0]);
        scratch->d_actions[at] += work->kernel->sum(&sums[1]);
        if (terms->action_loss == GT_LOSS_LEAVES) {
            work->kernel->add(&cost, &gt_pass_d_leaves(work, GT_ACTION_TREE)[leaf], 1);
        }
    }
    return total;
}

/* KL(p || q), or the squared distance of two amounts. Adds to d_p, and sets d_q. */
static float divergence(const gt_workspace *work, const gt_sequence_loss_terms *terms,
                        const gt_row *weight, const gt_row *q, gt_row *d_q) {
    const gt_kernel *kernel = work->kernel;
    const gt_row *p = work->output;
    if (terms->continuous) {
        gt_row d_p;
        kernel->squared_error(p, q, weight, 1, &d_p);
        kernel->add(&d_p, work->d_output, 1);
        return kernel->squared_error(q, p, weight, 1, d_q);
    }
    return kernel->divergence(p, q, weight, work->policy->outputs, work->d_output, d_q);
}

/* The policy should act on the observation that it expected as it does on the real one. */
static double consistency(const gt_sequence_loss_terms *terms, gt_workspace *work,
                          const gt_row *weight) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_kernel *kernel = work->kernel;
    const gt_affine *mixture = &scratch->mixtures[GT_LEAF_ACTIONS];
    const int units = tree->layout.units;
    const int expected = tree->layout.expected;
    const int width = tree->trees[0].inputs;
    gt_row *x = scratch->imagined;
    gt_row *d_x = scratch->d_imagined;
    work->kernel->copy(&work->input[expected], x, units);
    work->kernel->copy(work->input, &x[units], expected);
    work->kernel->copy(&work->input[units + 2 * expected], &x[units + expected],
                       width - units - expected);
    const gt_row *leaves = gt_pass_forward(work, GT_IMAGINED_PASS, x);
    kernel->affine_forward(mixture, leaves, &x[width]);
    const double loss = divergence(work, terms, weight, &x[width], &d_x[width]);

    work->kernel->copy(NULL, d_x, units + expected);
    kernel->affine_backward(mixture, leaves, &d_x[width], gt_pass_d_leaves(work, GT_IMAGINED_PASS),
                            gt_recurrent_partial(work, tree->tables[GT_LEAF_ACTIONS].raw));
    gt_pass_backward(work, GT_IMAGINED_PASS, x, d_x);
    kernel->add(d_x, &work->d_input[expected], units);
    kernel->add(&d_x[units], work->d_input, expected);
    return loss;
}

double gt_recurrent_loss(void *context, gt_workspace *work) {
    const gt_sequence_loss_terms *terms = context;
    const int expected = ((const gt_recurrent *)work->policy)->layout.expected;
    const gt_row *continues = &gt_step_extras(work)[GT_STEP_CONTINUES];
    double total = 0;
    if (terms->action_loss == GT_LOSS_MIXTURE) {
        total = gt_action_loss(context, work);
    } else {
        work->kernel->copy(NULL, work->d_output, work->policy->outputs);
        total = leaf_loss(terms, work);
    }
    if (expected > 0 && terms->evolution > 0) {
        const gt_row weight = gt_row_times(continues, terms->share * terms->evolution);
        total += work->kernel->squared_error(work->input, &work->input[work->policy->memory],
                                             &weight, expected, work->d_input);
    }
    if (expected > 0 && terms->consistency > 0) {
        const gt_row weight = gt_row_times(continues, terms->share * terms->consistency);
        total += consistency(terms, work, &weight);
    }
    return total;
}
