/* The loss of a recurrent tree at one step, as in its paper. It has three parts:
 * - The action loss compares the output, or each leaf's action, with the recorded action.
 * - The evolution loss compares the expected observation with the real one.
 * - The consistency loss compares the actions that the policy takes on those two.
 * The last two are charged at the step that the observation was expected for, so all that they
 * need is in this step's memory. */
#include "base/floats.h"
#include "policy/recurrent/class.h"
#include "policy/recurrent/route.h"
#include "policy/unroller.h"

/* How much a leaf's loss counts in each lane: by the leaf's probability, or else fully if it is
 * the likeliest leaf and otherwise not at all. Of equally likely leaves, the first wins. */
static gt_row leaf_weight(const gt_workspace *work, const gt_sequence_loss_terms *terms, int leaf) {
    const gt_row *leaves = gt_pass_leaves(work, GT_ACTION_TREE);
    if (terms->action_loss == GT_LOSS_LEAVES) {
        return leaves[leaf];
    }
    const int leaf_count = gt_recurrent_of(work)->trees[GT_ACTION_TREE].topology.leaves;
    gt_row weight = *work->mask;
    for (int other = 0; other < leaf_count; other++) {
        /* Every lane is written, so that the loop is vectorised. */
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float lead = leaves[leaf].at[lane] - leaves[other].at[lane];
            const bool wins = lead > 0 || (lead == 0 && leaf <= other);
            weight.at[lane] = wins ? weight.at[lane] : 0;
        }
    }
    return weight;
}

/* The loss in each lane of one value of one leaf, and its derivative by that value. */
typedef struct {
    gt_row loss, d_value;
} value_loss;

static void squared_error(float value, const gt_row *target, const gt_row *scored, float scale,
                          value_loss *result) {
    for (int lane = 0; lane < GT_TILE; lane++) {
        const float residual = scored->at[lane] * (value - target->at[lane]);
        result->loss.at[lane] = scale * (residual * residual);
        result->d_value.at[lane] = scale * (2 * residual);
    }
}

static void cross_entropy(float value, const gt_row *target, float scale, value_loss *result) {
    const float probability = GT_MAX(GT_MIN_PROBABILITY, value);
    const float negative_log = -logf(probability);
    for (int lane = 0; lane < GT_TILE; lane++) {
        result->loss.at[lane] = scale * (negative_log * target->at[lane]);
        result->d_value.at[lane] = scale * (-target->at[lane] / probability);
    }
}

static float weighted_sum(const gt_kernel *kernel, const gt_row *weight, const gt_row *values) {
    gt_row product = {0};
    kernel->add_product(weight, values, &product, 1);
    return kernel->sum(&product);
}

/* The action loss of each leaf by itself, weighted by leaf_weight(). It does not go through the
 * output, so its gradient goes straight to the leaves. */
static double leaf_action_loss(const gt_sequence_loss_terms *terms, gt_workspace *work) {
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_affine *mixture = &scratch->mixtures[GT_LEAF_ACTIONS];
    const gt_row *extras = gt_step_extras(work);
    const int leaves = mixture->inputs;
    double total = 0;
    for (int output = 0; output < mixture->outputs; output++) {
        const gt_row *target = &extras[GT_STEP_TARGETS + output];
        for (int leaf = 0; leaf < leaves; leaf++) {
            const int entry = output * leaves + leaf;
            const float value = mixture->weights[entry];
            value_loss lanes;
            if (terms->continuous) {
                squared_error(value, target, &extras[GT_STEP_SCORED], terms->share, &lanes);
            } else {
                cross_entropy(value, target, terms->share, &lanes);
            }
            const gt_row weight = leaf_weight(work, terms, leaf);
            total += weighted_sum(work->kernel, &weight, &lanes.loss);
            scratch->d_actions[entry] += weighted_sum(work->kernel, &weight, &lanes.d_value);
            if (terms->action_loss == GT_LOSS_LEAVES) {
                work->kernel->add(&lanes.loss, &gt_pass_d_leaves(work, GT_ACTION_TREE)[leaf], 1);
            }
        }
    }
    return total;
}

/* The mixture's loss alone drives the leaves to certainty, and leaves all doubt to the gates. */
static double added_leaf_loss(const gt_sequence_loss_terms *terms, gt_workspace *work) {
    if (terms->leaf_loss == 0) {
        return 0;
    }
    gt_sequence_loss_terms leaf_terms = *terms;
    leaf_terms.action_loss = GT_LOSS_LEAVES;
    leaf_terms.share *= terms->leaf_loss;
    return leaf_action_loss(&leaf_terms, work);
}

/* KL(output || q), or the squared distance between two continuous actions. It adds to
 * work->d_output, and sets d_q. */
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

static double consistency_loss(const gt_sequence_loss_terms *terms, gt_workspace *work,
                               const gt_row *weight) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_kernel *kernel = work->kernel;
    const gt_affine *mixture = &scratch->mixtures[GT_LEAF_ACTIONS];
    const int units = recurrent->layout.units;
    const int expected = recurrent->layout.expected;
    const gt_row *leaves = gt_pass_leaves(work, GT_CONSISTENCY_PASS);

    /* The step's input is [expected observation, history, inputs]. The pass reads the history and
     * the inputs, with the expected observation in place of the first inputs. */
    const gt_row *history = &work->input[expected];
    const gt_row *inputs = &history[units];
    gt_row *x = scratch->consistency_x;
    kernel->copy(history, x, units);
    kernel->copy(work->input, &x[units], expected);
    kernel->copy(&inputs[expected], &x[units + expected], recurrent->layout.inputs - expected);
    gt_pass_forward(work, GT_CONSISTENCY_PASS, x);
    kernel->affine_forward(mixture, leaves, scratch->consistency_output);
    const double loss =
        divergence(work, terms, weight, scratch->consistency_output, scratch->d_consistency_output);

    gt_row *d_x = scratch->d_consistency_x;
    kernel->copy(NULL, d_x, units + expected);
    kernel->affine_backward(mixture, leaves, scratch->d_consistency_output,
                            gt_pass_d_leaves(work, GT_CONSISTENCY_PASS),
                            gt_recurrent_partial(work, recurrent->tables[GT_LEAF_ACTIONS].raw));
    gt_pass_backward(work, GT_CONSISTENCY_PASS, x, d_x);
    kernel->add(d_x, &work->d_input[expected], units);
    kernel->add(&d_x[units], work->d_input, expected);
    return loss;
}

double gt_recurrent_loss(void *context, gt_workspace *work) {
    const gt_sequence_loss_terms *terms = context;
    const int expected = gt_recurrent_of(work)->layout.expected;
    /* Nothing was expected of a sequence's first step, where this is 0. */
    const gt_row *continues = &gt_step_extras(work)[GT_STEP_CONTINUES];
    double total = 0;
    if (terms->action_loss == GT_LOSS_MIXTURE) {
        total = gt_action_loss(context, work) + added_leaf_loss(terms, work);
    } else {
        work->kernel->copy(NULL, work->d_output, work->policy->outputs);
        total = leaf_action_loss(terms, work);
    }
    if (expected > 0 && terms->evolution > 0) {
        const gt_row weight = gt_row_times(continues, terms->share * terms->evolution);
        const gt_row *observed = &work->input[work->policy->memory];
        total +=
            work->kernel->squared_error(work->input, observed, &weight, expected, work->d_input);
    }
    if (expected > 0 && terms->consistency > 0) {
        const gt_row weight = gt_row_times(continues, terms->share * terms->consistency);
        total += consistency_loss(terms, work, &weight);
    }
    return total;
}
