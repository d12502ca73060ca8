#include "support/oracle.h"

#include "policy/cascade/cascade.h"
#include "policy/head.h"
#include "policy/network/mlp.h"
#include "support/check.h"

typedef struct {
    const gt_policy *policy;
    const double *parameters; /* used in place of the policy's, so that they can be nudged finely */
    double traffic[GT_MAX_TREES][ORACLE_WIDTH]; /* each node's probability, summed over samples */
} oracle_model;

/* The oracle's value for one of the policy's parameters. */
static double value(const oracle_model *oracle, const float *parameter) {
    return oracle->parameters[parameter - oracle->policy->parameters];
}

static double dot(const oracle_model *oracle, const float *weights, const double *x, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += value(oracle, &weights[i]) * x[i];
    }
    return sum;
}

static void add_softmax(const double *logits, int count, double weight, double *output) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += exp(logits[i]);
    }
    for (int i = 0; i < count; i++) {
        output[i] += weight * exp(logits[i]) / sum;
    }
}

/* One logit, feature or dimension of the action, at one leaf. */
static double leaf_output(const oracle_model *oracle, const gt_stage *stage, int leaf, int k,
                          const double *x) {
    const int row = leaf * stage->outputs + k;
    const int inputs = stage->tree.inputs;
    if (!stage->mapped) {
        return value(oracle, &stage->leaves[row]);
    }
    if (!stage->biased) {
        return dot(oracle, &stage->leaves[row * inputs], x, inputs);
    }
    const float *map = &stage->leaves[row * (1 + inputs)];
    return value(oracle, map) + dot(oracle, map + 1, x, inputs);
}

/* Adds to the output all that lies below a node of tree `index`, whose probability is `weight`. */
static void descend(oracle_model *oracle, int index, int node, const double *x,
                    const double *previous_features, double weight, double *output) {
    const gt_cascade *cascade = (const gt_cascade *)oracle->policy;
    const gt_stage *stage = &cascade->stages[index];
    const gt_tree *tree = &stage->tree;
    oracle->traffic[index][node] += weight;
    if (node < tree->topology.gates) {
        const float *gate = &tree->gates[node * (1 + tree->inputs)];
        double margin = value(oracle, gate) + dot(oracle, gate + 1, x, tree->inputs);
        double p = 1 / (1 + exp(-tree->temperature * margin));
        gt_children children = tree->topology.children[node];
        descend(oracle, index, children.first, x, previous_features, weight * p, output);
        descend(oracle, index, children.second, x, previous_features, weight * (1 - p), output);
        return;
    }
    int leaf = node - tree->topology.gates;
    bool last = index + 1 == cascade->stage_count;
    double features[ORACLE_WIDTH] = {0};
    memcpy(features, previous_features, (size_t)stage->joined * sizeof *features);
    for (int k = 0; k < stage->outputs; k++) {
        features[stage->joined + k] = leaf_output(oracle, stage, leaf, k, x);
    }
    if (last && stage->mapped) {
        for (int k = 0; k < stage->outputs; k++) {
            output[k] += weight * features[k];
        }
    } else if (last) {
        add_softmax(features, stage->outputs, weight, output);
    } else {
        const double *next_x = cascade->stages[index + 1].beside ? x : features;
        descend(oracle, index + 1, 0, next_x, features, weight, output);
    }
}

static void run_network(const oracle_model *oracle, double *x, double *output) {
    const gt_mlp *mlp = (const gt_mlp *)oracle->policy;
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        const gt_affine *layer = &mlp->layers[index];
        double y[ORACLE_WIDTH] = {0};
        for (int unit = 0; unit < layer->outputs; unit++) {
            const float *row = &layer->weights[unit * (1 + layer->inputs)];
            y[unit] = value(oracle, row) + dot(oracle, row + 1, x, layer->inputs);
            if (index < mlp->layout.hidden_layers) {
                y[unit] = mlp->layout.activation == GT_RELU ? fmax(0, y[unit]) : tanh(y[unit]);
            }
        }
        memcpy(x, y, sizeof y);
    }
    if (mlp->layout.softmax) {
        add_softmax(x, mlp->policy.outputs, 1, output);
    } else {
        memcpy(output, x, (size_t)mlp->policy.outputs * sizeof *x);
    }
}

static void run(oracle_model *oracle, const float *record, double *output) {
    double x[ORACLE_WIDTH] = {0};
    for (int i = 0; i < oracle->policy->inputs; i++) {
        x[i] = record[i];
    }
    memset(output, 0, (size_t)oracle->policy->outputs * sizeof *output);
    if (gt_as_cascade(oracle->policy)) {
        descend(oracle, 0, 0, x, x, 1, output);
    } else {
        run_network(oracle, x, output);
    }
}

void oracle_forward(const gt_policy *policy, const double *parameters, const float *record,
                    double *output) {
    run(&(oracle_model){.policy = policy, .parameters = parameters}, record, output);
}

static double penalties(const oracle_model *oracle, const gt_objective *objective) {
    const gt_policy *policy = oracle->policy;
    double total = 0;
    for (int i = 0; i < policy->parameter_count; i++) {
        if (policy->is_weight[i]) {
            total += objective->l1 * fabs(oracle->parameters[i]);
        }
    }
    const gt_cascade *cascade = gt_as_cascade(policy);
    if (!cascade) {
        return total;
    }
    /* The split penalty is the cross-entropy from an even split, halved at each level of a tree. */
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_topology *shape = &cascade->stages[index].tree.topology;
        const double *traffic = oracle->traffic[index];
        for (int gate = 0; gate < shape->gates; gate++) {
            const double first = traffic[shape->children[gate].first] / traffic[gate];
            const double strength = objective->split_penalty * pow(2, -shape->depth[gate]);
            total -= strength * (log(first) + log(1 - first)) / 2;
        }
    }
    return total;
}

static double objective_at(const gt_policy *policy, const double *parameters, const gt_batch *batch,
                           const gt_objective *objective, oracle_loss loss) {
    oracle_model oracle = {.policy = policy, .parameters = parameters};
    double total = 0;
    for (int sample = 0; sample < batch->count; sample++) {
        const float *record =
            &batch->records[(batch->order ? batch->order[sample] : sample) * batch->width];
        double output[ORACLE_WIDTH];
        run(&oracle, record, output);
        total += loss(output, policy->outputs, &record[policy->inputs]) / batch->count;
    }
    return total + penalties(&oracle, objective);
}

void assert_gradient(const gt_policy *policy, const gt_batch *batch, const gt_objective *objective,
                     oracle_loss loss) {
    const int count = policy->parameter_count;
    const double nudge = 1e-7;
    gt_arena arena = {0};
    double *parameters = GT_NEW(&arena, double, count);
    double *expected = GT_NEW(&arena, double, count);
    float *gradient = GT_NEW(&arena, float, count);
    for (int i = 0; i < count; i++) {
        parameters[i] = policy->parameters[i];
    }
    const double expected_value = objective_at(policy, parameters, batch, objective, loss);
    for (int i = 0; i < count; i++) {
        parameters[i] += nudge;
        double above = objective_at(policy, parameters, batch, objective, loss);
        parameters[i] = policy->parameters[i] - nudge;
        double below = objective_at(policy, parameters, batch, objective, loss);
        expected[i] = (above - below) / nudge / 2;
        parameters[i] = policy->parameters[i];
    }
    for (int index = 0; gt_kernel_at(index); index++) {
        gt_workspace work;
        assert_ok(
            gt_workspace_init(&work, policy, gt_kernel_at(index), batch->width, &arena, &trouble));
        /* Twice, since nothing of one batch may linger into the next. */
        gt_batch_gradient(&work, batch, objective, gradient);
        double found = gt_batch_gradient(&work, batch, objective, gradient);
        assert_near(found, expected_value, 2e-5);
        for (int i = 0; i < count; i++) {
            assert_near(gradient[i], expected[i], 3e-6 + 1e-4 * fabs(expected[i]));
        }
    }
    gt_arena_free(&arena);
}

double likelihood_loss(void *context, gt_workspace *work) {
    const gt_batch *batch = context;
    const gt_row *action = &work->input[work->policy->inputs];
    gt_row logarithm;
    gt_row d_logarithm;
    double loss = 0;
    gt_head_log_probability(work, action, &logarithm);
    for (int lane = 0; lane < GT_TILE; lane++) {
        d_logarithm.at[lane] = -work->mask->at[lane] / (float)batch->count;
        loss += d_logarithm.at[lane] * logarithm.at[lane];
    }
    gt_head_log_probability_backward(work, action, &d_logarithm);
    return loss;
}
