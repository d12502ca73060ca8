#include "policy/network/lstm.h"

#include "base/floats.h"
#include "policy/network/dense.h"
#include "policy/network/mlp.h"
#include "tree/walk.h"

#include <string.h>

enum { INPUT, FORGET, OUTPUT, NEWS, GATES };

typedef struct {
    gt_row *x;        /* [1 + units + inputs]: ones, then what the gates read */
    gt_row *gates;    /* [GATES][units] */
    gt_row *d_gates;  /* likewise */
    gt_row *squashed; /* [units]: tanh of the new cell */
    gt_row *d_squashed;
    float *gradient;     /* of the gates */
    gt_partial *partial; /* of the head */
} lstm_scratch;

gt_status gt_lstm_create(int units, const gt_spaces *spaces, gt_arena *arena, gt_policy **policy,
                         gt_error *error) {
    gt_lstm *lstm = GT_NEW(arena, gt_lstm, 1);
    GT_TRY(gt_arena_check(arena, error));
    *lstm = (gt_lstm){
        {&gt_lstm_class, spaces->observation_count, spaces->action_count, .memory = 2 * units},
        units,
        !spaces->continuous,
        {units + spaces->observation_count, GATES * units, true},
        {units, spaces->action_count, true}};
    GT_TRY(gt_policy_allocate(
        &lstm->policy, gt_affine_size(lstm->gates) + gt_affine_size(lstm->head), arena, error));
    lstm->gates.weights = lstm->policy.parameters;
    lstm->head.weights = lstm->policy.parameters + gt_affine_size(lstm->gates);
    gt_policy_mark_weights(&lstm->policy, lstm->gates);
    gt_policy_mark_weights(&lstm->policy, lstm->head);
    *policy = &lstm->policy;
    return GT_OK;
}

static void randomize(gt_policy *policy, gt_random *random) {
    const float bound = 1 / sqrtf((float)((gt_lstm *)policy)->units);
    for (int i = 0; i < policy->parameter_count; i++) {
        policy->parameters[i] = bound * (2 * gt_random_uniform(random) - 1);
    }
}

static json_t *to_json(const gt_policy *policy) {
    const gt_lstm *lstm = (const gt_lstm *)policy;
    return json_pack(
        "{ss si so so}", "kind", policy->kind->name, "units", lstm->units, "gates",
        gt_matrix_to_json(lstm->gates.weights, lstm->gates.outputs, 1 + lstm->gates.inputs), "head",
        gt_matrix_to_json(lstm->head.weights, lstm->head.outputs, 1 + lstm->units));
}

gt_status gt_lstm_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                            gt_policy **policy, gt_error *error) {
    int units = 0;
    GT_TRY(gt_json_read_int(object, "units", 1, GT_MAX_WIDTH, &units, error));
    GT_TRY(gt_lstm_create(units, spaces, arena, policy, error));
    const gt_lstm *lstm = (const gt_lstm *)*policy;
    GT_TRY(gt_matrix_from_json(object, "gates", lstm->gates.weights, lstm->gates.outputs,
                               1 + lstm->gates.inputs, error));
    return gt_matrix_from_json(object, "head", lstm->head.weights, lstm->head.outputs, 1 + units,
                               error);
}

static void *allocate(const gt_policy *policy, gt_arena *arena) {
    const gt_lstm *lstm = (const gt_lstm *)policy;
    lstm_scratch *scratch = GT_NEW(arena, lstm_scratch, 1);
    if (scratch) {
        *scratch = (lstm_scratch){
            .x = gt_dense_input(lstm->gates.inputs, arena),
            .gates = GT_NEW(arena, gt_row, lstm->gates.outputs),
            .d_gates = GT_NEW(arena, gt_row, lstm->gates.outputs),
            .squashed = GT_NEW(arena, gt_row, lstm->units),
            .d_squashed = GT_NEW(arena, gt_row, lstm->units),
            .gradient = GT_NEW(arena, float, gt_affine_size(lstm->gates)),
            .partial = GT_NEW(arena, gt_partial, gt_affine_size(lstm->head)),
        };
    }
    return scratch;
}

static void forward(gt_workspace *work) {
    const gt_lstm *lstm = (const gt_lstm *)work->policy;
    const lstm_scratch *scratch = work->scratch;
    const gt_kernel *kernel = work->kernel;
    const int n = lstm->units;
    gt_row *gates = scratch->gates;
    gt_row *cell = &work->output[work->policy->outputs];
    gt_row *hidden = &cell[n];
    memcpy(&scratch->x[1], &work->input[n], (size_t)lstm->gates.inputs * sizeof(gt_row));
    gt_dense_forward(&lstm->gates, scratch->x, gates);
    kernel->activate_forward(GT_SIGMOID, gates, NEWS * n);
    kernel->activate_forward(GT_TANH, &gates[NEWS * n], n);
    memset(cell, 0, 2 * (size_t)n * sizeof *cell);
    kernel->add_product(&gates[FORGET * n], work->input, cell, n);
    kernel->add_product(&gates[INPUT * n], &gates[NEWS * n], cell, n);
    memcpy(scratch->squashed, cell, (size_t)n * sizeof *cell);
    kernel->activate_forward(GT_TANH, scratch->squashed, n);
    kernel->add_product(&gates[OUTPUT * n], scratch->squashed, hidden, n);
    kernel->affine_forward(&lstm->head, hidden, work->output);
    if (lstm->softmax) {
        kernel->softmax_forward(work->output, work->policy->outputs);
    }
}

static void backward(gt_workspace *work) {
    const gt_lstm *lstm = (const gt_lstm *)work->policy;
    const lstm_scratch *scratch = work->scratch;
    const gt_kernel *kernel = work->kernel;
    const int n = lstm->units;
    const int outputs = work->policy->outputs;
    const gt_row *gates = scratch->gates;
    gt_row *d_gates = scratch->d_gates;
    gt_row *d_cell = &work->d_output[outputs];
    gt_row *d_hidden = &d_cell[n];
    if (lstm->softmax) {
        kernel->softmax_backward(work->output, work->d_output, outputs);
    }
    kernel->affine_backward(&lstm->head, &work->output[outputs + n], work->d_output, d_hidden,
                            scratch->partial);
    memset(d_gates, 0, GATES * (size_t)n * sizeof *d_gates);
    memset(scratch->d_squashed, 0, (size_t)n * sizeof *d_gates);
    kernel->add_product(d_hidden, scratch->squashed, &d_gates[OUTPUT * n], n);
    kernel->add_product(d_hidden, &gates[OUTPUT * n], scratch->d_squashed, n);
    kernel->activate_backward(GT_TANH, scratch->squashed, scratch->d_squashed, n);
    kernel->add(scratch->d_squashed, d_cell, n);
    kernel->add_product(d_cell, work->input, &d_gates[FORGET * n], n);
    kernel->add_product(d_cell, &gates[FORGET * n], work->d_input, n);
    kernel->add_product(d_cell, &gates[NEWS * n], &d_gates[INPUT * n], n);
    kernel->add_product(d_cell, &gates[INPUT * n], &d_gates[NEWS * n], n);
    kernel->activate_backward(GT_SIGMOID, gates, d_gates, NEWS * n);
    kernel->activate_backward(GT_TANH, &gates[NEWS * n], &d_gates[NEWS * n], n);
    gt_dense_backward(&lstm->gates, scratch->x, d_gates, &work->d_input[n], n, scratch->gradient);
}

static void collect(gt_workspace *work, float *gradient) {
    const gt_lstm *lstm = (const gt_lstm *)work->policy;
    const lstm_scratch *scratch = work->scratch;
    gt_dense_collect(&lstm->gates, scratch->gradient, gradient);
    work->kernel->collect(scratch->partial, &gradient[gt_affine_size(lstm->gates)],
                          gt_affine_size(lstm->head));
}

static void *allocate_inference(const gt_policy *policy, gt_arena *arena) {
    return GT_NEW(arena, double, ((const gt_lstm *)policy)->gates.outputs);
}

static void read_lstm(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                      double *output) {
    (void)mode;
    const gt_lstm *lstm = (const gt_lstm *)policy;
    const int n = lstm->units;
    double *gates = scratch;
    double *cell = &output[policy->outputs];
    for (int i = 0; i < GATES * n; i++) {
        const double sum = gt_affine_at(lstm->gates, i, &x[n]);
        gates[i] = i < NEWS * n ? 1 / (1 + exp(-sum)) : tanh(sum);
    }
    for (int i = 0; i < n; i++) {
        cell[i] = gates[FORGET * n + i] * x[i] + gates[INPUT * n + i] * gates[NEWS * n + i];
        cell[n + i] = gates[OUTPUT * n + i] * tanh(cell[i]);
    }
    for (int k = 0; k < policy->outputs; k++) {
        output[k] = gt_affine_at(lstm->head, k, &cell[n]);
    }
    if (lstm->softmax) {
        gt_softmax(output, policy->outputs);
    }
}

const gt_policy_class gt_lstm_class = {
    .name = "lstm",
    .randomize = randomize,
    .to_json = to_json,
    .allocate = allocate,
    .prepare = gt_mlp_prepare,
    .forward = forward,
    .backward = backward,
    .collect = collect,
    .allocate_inference = allocate_inference,
    .infer = read_lstm,
};
