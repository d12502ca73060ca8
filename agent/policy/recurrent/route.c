#include "policy/recurrent/route.h"

/* The least probability that a soft AND fails, which keeps its logit finite. */
static const float MIN_MISS = 1e-6F;

/* The parameters of a soft AND. Its terms are sigmoid(history map), and for each input i,
 * sigmoid(offsets[i] + weights[i] * input). */
typedef struct {
    gt_affine history;
    float *offsets, *weights; /* [inputs] */
} soft_and;

static soft_and soft_and_of(const gt_recurrent *recurrent, int index, int gate) {
    const gt_tree *tree = &recurrent->trees[index];
    const int units = recurrent->layout.units;
    float *row = &tree->gates[gate * (1 + tree->inputs)];
    return (soft_and){
        .history = {.inputs = units, .outputs = 1, .biased = true, .weights = row},
        .offsets = &recurrent->offsets[index][gate * recurrent->layout.inputs],
        .weights = &row[1 + units],
    };
}

/* Computes the margin whose sigmoid is the AND's probability, since that is what the tree engine
 * routes by. */
static void and_forward(gt_workspace *work, int index, int gate, const gt_row *x,
                        const gt_tree_pass *rows) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_kernel *kernel = work->kernel;
    const int units = recurrent->layout.units;
    const int inputs = recurrent->layout.inputs;
    const soft_and parameters = soft_and_of(recurrent, index, gate);

    gt_row *terms = &rows->terms[gate * (1 + inputs)];
    kernel->affine_forward(&parameters.history, x, terms);
    for (int i = 0; i < inputs; i++) {
        float pair[] = {parameters.offsets[i], parameters.weights[i]};
        const gt_affine threshold = {.inputs = 1, .outputs = 1, .biased = true, .weights = pair};
        kernel->affine_forward(&threshold, &x[units + i], &terms[1 + i]);
    }
    kernel->activate_forward(GT_SIGMOID, terms, 1 + inputs, GT_TILE);

    enum { HOLDS, FAILS, OUTCOMES };
    gt_row outcomes[OUTCOMES] = {[HOLDS] = terms[0]};
    for (int i = 0; i < inputs; i++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            outcomes[HOLDS].at[lane] *= terms[1 + i].at[lane];
        }
    }
    for (int lane = 0; lane < GT_TILE; lane++) {
        outcomes[FAILS].at[lane] = GT_MAX(MIN_MISS, 1 - outcomes[HOLDS].at[lane]);
    }
    rows->misses[gate] = outcomes[FAILS];
    kernel->log(outcomes, outcomes, OUTCOMES);
    for (int lane = 0; lane < GT_TILE; lane++) {
        rows->margins[gate].at[lane] = outcomes[HOLDS].at[lane] - outcomes[FAILS].at[lane];
    }
}

/* The derivative by a term's logit, from that by the logarithm of the product of all terms. */
static void term_backward(const gt_row *term, const gt_row *d_log_product, gt_row *d_logit) {
    for (int lane = 0; lane < GT_TILE; lane++) {
        d_logit->at[lane] = d_log_product->at[lane] * (1 - term->at[lane]);
    }
}

static void and_backward(gt_workspace *work, int index, int gate, const gt_row *x, gt_row *d_x,
                         const gt_tree_pass *rows) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_kernel *kernel = work->kernel;
    const int units = recurrent->layout.units;
    const int inputs = recurrent->layout.inputs;
    const soft_and parameters = soft_and_of(recurrent, index, gate);
    const gt_row *terms = &rows->terms[gate * (1 + inputs)];

    gt_row d_log_product;
    for (int lane = 0; lane < GT_TILE; lane++) {
        d_log_product.at[lane] = rows->d_margins[gate].at[lane] / rows->misses[gate].at[lane];
    }
    gt_row d_logit;
    term_backward(&terms[0], &d_log_product, &d_logit);
    kernel->affine_backward(&parameters.history, x, &d_logit, d_x,
                            gt_recurrent_partial(work, parameters.history.weights));
    for (int i = 0; i < inputs; i++) {
        /* An offset and its weight lie apart among the parameters, so each is a map of its own. */
        const gt_affine offset = {.outputs = 1, .biased = true, .weights = &parameters.offsets[i]};
        const gt_affine weight = {.inputs = 1, .outputs = 1, .weights = &parameters.weights[i]};
        term_backward(&terms[1 + i], &d_log_product, &d_logit);
        kernel->affine_backward(&offset, x, &d_logit, NULL,
                                gt_recurrent_partial(work, offset.weights));
        kernel->affine_backward(&weight, &x[units + i], &d_logit, &d_x[units + i],
                                gt_recurrent_partial(work, weight.weights));
    }
}

void gt_pass_forward(gt_workspace *work, int pass, const gt_row *x) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_tree_pass *rows = &scratch->passes[pass];
    const int index = gt_pass_tree(pass);
    const gt_tree *tree = &recurrent->trees[index];
    work->kernel->copy(work->mask, rows->route.reach, 1);
    if (recurrent->layout.conjunctive) {
        for (int gate = 0; gate < tree->topology.gates; gate++) {
            and_forward(work, index, gate, x, rows);
        }
        work->kernel->route_forward(&recurrent->routers[index], rows->margins, rows->route);
    } else {
        work->kernel->route_forward(tree, x, rows->route);
    }
    work->kernel->copy(NULL, gt_pass_d_leaves(work, pass), tree->topology.leaves);
}

void gt_pass_backward(gt_workspace *work, int pass, const gt_row *x, gt_row *d_x) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_tree_pass *rows = &scratch->passes[pass];
    const int index = gt_pass_tree(pass);
    const bool is_penalised = scratch->has_split_penalty && pass != GT_CONSISTENCY_PASS;
    const float *d_penalty = is_penalised ? scratch->d_penalty[index] : NULL;
    gt_tree tree = recurrent->trees[index];
    if (recurrent->layout.conjunctive) {
        work->kernel->copy(NULL, rows->d_margins, tree.topology.gates);
        work->kernel->route_backward(&recurrent->routers[index], rows->margins, rows->route,
                                     d_penalty, rows->d_reach, rows->d_margins,
                                     scratch->router_partial);
        for (int gate = 0; gate < tree.topology.gates; gate++) {
            and_backward(work, index, gate, x, d_x, rows);
        }
        return;
    }
    /* Real observations need no derivative, but expected ones came from the last step's leaves. */
    tree.observed = recurrent->layout.inputs;
    if (pass == GT_CONSISTENCY_PASS) {
        tree.observed -= recurrent->layout.expected;
    }
    work->kernel->route_backward(&tree, x, rows->route, d_penalty, rows->d_reach, d_x,
                                 gt_recurrent_partial(work, tree.gates));
}
