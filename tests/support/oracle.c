#include "support/oracle.h"

#include "policy/cascade/cascade.h"
#include "policy/head.h"
#include "policy/network/mlp.h"
#include "support/check.h"

typedef struct {
    const gt_policy *policy;
    const double *parameters;
    double traffic[GT_MAX_TREES][ORACLE_WIDTH];
} oracle;

static double dot(const oracle *state, const float *weights, const double *x, int count) {
    const double *own = &state->parameters[weights - state->policy->parameters];
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += own[i] * x[i];
    }
    return sum;
}

static double value(const oracle *state, const float *parameter) {
    return state->parameters[parameter - state->policy->parameters];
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

static void descend(oracle *state, int index, int node, const double *x, const double *before,
                    double weight, double *output) {
    const gt_cascade *cascade = (const gt_cascade *)state->policy;
    const gt_stage *stage = &cascade->stages[index];
    const gt_tree *tree = &stage->tree;
    state->traffic[index][node] += weight;
    if (node < tree->topology.gates) {
        const float *gate = &tree->gates[node * (1 + tree->inputs)];
        double margin = value(state, gate) + dot(state, gate + 1, x, tree->inputs);
        double p = 1 / (1 + exp(-tree->temperature * margin));
        gt_children children = tree->topology.children[node];
        descend(state, index, children.first, x, before, weight * p, output);
        descend(state, index, children.second, x, before, weight * (1 - p), output);
        return;
    }
    int leaf = node - tree->topology.gates;
    bool last = index + 1 == cascade->stage_count;
    double made[ORACLE_WIDTH] = {0};
    memcpy(made, before, (size_t)stage->joined * sizeof *made);
    for (int k = 0; k < stage->outputs; k++) {
        int row = leaf * stage->outputs + k;
        const float *map = &stage->leaves[row * (stage->mapped ? stage->biased + tree->inputs : 1)];
        made[stage->joined + k] =
            (stage->biased || !stage->mapped ? value(state, map) : 0) +
            (stage->mapped ? dot(state, map + stage->biased, x, tree->inputs) : 0);
    }
    if (last && stage->mapped) {
        for (int k = 0; k < stage->outputs; k++) {
            output[k] += weight * made[k];
        }
    } else if (last) {
        add_softmax(made, stage->outputs, weight, output);
    } else {
        descend(state, index + 1, 0, stage[1].beside ? x : made, made, weight, output);
    }
}

static void run_network(const oracle *state, double *x, double *output) {
    const gt_mlp *mlp = (const gt_mlp *)state->policy;
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        const gt_affine *layer = &mlp->layers[index];
        double y[ORACLE_WIDTH] = {0};
        for (int unit = 0; unit < layer->outputs; unit++) {
            const float *row = &layer->weights[unit * (1 + layer->inputs)];
            y[unit] = value(state, row) + dot(state, row + 1, x, layer->inputs);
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

static void run(oracle *state, const float *record, double *output) {
    double x[ORACLE_WIDTH] = {0};
    for (int i = 0; i < state->policy->inputs; i++) {
        x[i] = record[i];
    }
    memset(output, 0, (size_t)state->policy->outputs * sizeof *output);
    if (state->policy->kind == &gt_cascade_class) {
        descend(state, 0, 0, x, x, 1, output);
    } else {
        run_network(state, x, output);
    }
}

void oracle_forward(const gt_policy *policy, const double *parameters, const float *record,
                    double *output) {
    run(&(oracle){.policy = policy, .parameters = parameters}, record, output);
}

static double penalties(const oracle *state, const gt_objective *objective) {
    const gt_policy *policy = state->policy;
    const gt_cascade *cascade = (const gt_cascade *)policy;
    double total = 0;
    for (int i = 0; i < policy->parameter_count; i++) {
        total += policy->is_weight[i] ? objective->l1 * fabs(state->parameters[i]) : 0;
    }
    for (int index = 0; policy->kind == &gt_cascade_class && index < cascade->stage_count;
         index++) {
        const gt_topology *shape = &cascade->stages[index].tree.topology;
        for (int gate = 0; gate < shape->gates; gate++) {
            double a =
                state->traffic[index][shape->children[gate].first] / state->traffic[index][gate];
            total -=
                objective->split_penalty * pow(2, -shape->depth[gate]) * (log(a) + log(1 - a)) / 2;
        }
    }
    return total;
}

static double objective_at(const gt_policy *policy, const double *parameters, const gt_batch *batch,
                           const gt_objective *objective, oracle_loss loss) {
    oracle state = {.policy = policy, .parameters = parameters};
    double total = 0;
    for (int sample = 0; sample < batch->count; sample++) {
        const float *record =
            &batch->records[(batch->order ? batch->order[sample] : sample) * batch->width];
        double output[ORACLE_WIDTH];
        run(&state, record, output);
        total += loss(output, policy->outputs, &record[policy->inputs]) / batch->count;
    }
    return total + penalties(&state, objective);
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
    double value = objective_at(policy, parameters, batch, objective, loss);
    for (int i = 0; i < count; i++) {
        parameters[i] += nudge;
        double above = objective_at(policy, parameters, batch, objective, loss);
        parameters[i] = policy->parameters[i] - nudge;
        expected[i] =
            (above - objective_at(policy, parameters, batch, objective, loss)) / nudge / 2;
        parameters[i] = policy->parameters[i];
    }
    for (int index = 0; gt_kernel_at(index); index++) {
        gt_workspace work;
        assert_ok(
            gt_workspace_init(&work, policy, gt_kernel_at(index), batch->width, &arena, &trouble));
        /* Twice, since nothing of one batch may linger into the next. */
        gt_batch_gradient(&work, batch, objective, gradient);
        double found = gt_batch_gradient(&work, batch, objective, gradient);
        assert_near(found, value, 2e-5);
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
