#include "policy/network/lstm.h"

#include "base/floats.h"
#include "policy/json.h"
#include "policy/network/dense.h"
#include "policy/spec_syntax.h"

#include <string.h>

/* The blocks of rows in lstm->gates. The three gates are sigmoids, and the candidate is a tanh. */
enum { INPUT_GATE, FORGET_GATE, OUTPUT_GATE, CANDIDATE, BLOCKS };
enum { SIGMOID_BLOCKS = CANDIDATE };

/* ---- Building, naming and storing ---- */

static gt_status create(int units, const gt_spaces *spaces, gt_arena *arena, gt_policy **policy,
                        gt_error *error) {
    const int inputs = spaces->observation_count;
    const int outputs = spaces->action_count;
    gt_lstm *lstm = GT_NEW(arena, gt_lstm, 1);
    GT_TRY(gt_arena_check(arena, error));
    *lstm = (gt_lstm){
        .policy = {.kind = &gt_lstm_class,
                   .inputs = inputs,
                   .outputs = outputs,
                   .memory = 2 * units},
        .units = units,
        .softmax = !spaces->continuous,
        .gates = {.inputs = units + inputs, .outputs = BLOCKS * units, .biased = true},
        .head = {.inputs = units, .outputs = outputs, .biased = true},
    };
    GT_TRY(gt_policy_allocate(
        &lstm->policy, gt_affine_size(lstm->gates) + gt_affine_size(lstm->head), arena, error));
    lstm->gates.weights = lstm->policy.parameters;
    lstm->head.weights = lstm->policy.parameters + gt_affine_size(lstm->gates);
    gt_policy_mark_weights(&lstm->policy, lstm->gates);
    gt_policy_mark_weights(&lstm->policy, lstm->head);
    *policy = &lstm->policy;
    return GT_OK;
}

static const char *family(const gt_policy *policy) {
    (void)policy;
    return "lstm";
}

static void print_shape(const gt_policy *policy, gt_text *text) {
    const gt_lstm *lstm = (const gt_lstm *)policy;
    gt_text_add(text, ":%d", lstm->units);
}

static gt_status from_spec(const gt_policy_request *request, gt_arena *arena, gt_policy **policy,
                           gt_error *error) {
    int units = 0;
    if (gt_spec_matches(request->settings->spec, "lstm:", 1, GT_MAX_LSTM_UNITS, &units)) {
        return create(units, request->spaces, arena, policy, error);
    }
    return GT_OK;
}

/* Every parameter is uniform within 1 / sqrt(units) of zero. */
static void randomize(gt_policy *policy, gt_random *random) {
    const gt_lstm *lstm = (const gt_lstm *)policy;
    const float bound = 1 / sqrtf((float)lstm->units);
    for (int i = 0; i < policy->parameter_count; i++) {
        policy->parameters[i] = bound * (2 * gt_random_uniform(random) - 1);
    }
}

static json_t *to_json(const gt_policy *policy) {
    const gt_lstm *lstm = (const gt_lstm *)policy;
    json_t *gates =
        gt_matrix_to_json(lstm->gates.weights, lstm->gates.outputs, 1 + lstm->gates.inputs);
    json_t *head = gt_matrix_to_json(lstm->head.weights, lstm->head.outputs, 1 + lstm->units);
    return json_pack("{ss si so so}", "kind", policy->kind->name, "units", lstm->units, "gates",
                     gates, "head", head);
}

static gt_status from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                           gt_policy **policy, gt_error *error) {
    int units = 0;
    GT_TRY(gt_json_read_int(object, "units", 1, GT_MAX_LSTM_UNITS, &units, error));
    GT_TRY(create(units, spaces, arena, policy, error));
    const gt_lstm *lstm = (const gt_lstm *)*policy;
    GT_TRY(gt_matrix_from_json(object, "gates", lstm->gates.weights, lstm->gates.outputs,
                               1 + lstm->gates.inputs, error));
    return gt_matrix_from_json(object, "head", lstm->head.weights, lstm->head.outputs, 1 + units,
                               error);
}

static void reorder(gt_policy *policy, const int *order) {
    const gt_lstm *lstm = (const gt_lstm *)policy;
    gt_affine_reorder_last(lstm->gates, policy->inputs, order);
}

static gt_status add_inputs(const gt_policy *policy, int inputs, gt_arena *arena, gt_policy **wider,
                            gt_error *error) {
    const gt_lstm *lstm = (const gt_lstm *)policy;
    const gt_spaces spaces = {
        .observation_count = inputs, .action_count = policy->outputs, .continuous = !lstm->softmax};
    GT_TRY(create(lstm->units, &spaces, arena, wider, error));
    const gt_lstm *copy = (const gt_lstm *)*wider;
    gt_affine_copy_rows(copy->gates, lstm->gates);
    gt_affine_copy_rows(copy->head, lstm->head);
    return GT_OK;
}

/* ---- Acting ---- */

/* The scratch memory holds the gates. */
static void *allocate_inference(const gt_policy *policy, gt_arena *arena) {
    const gt_lstm *lstm = (const gt_lstm *)policy;
    return GT_NEW(arena, double, lstm->gates.outputs);
}

static void infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                  double *output) {
    (void)mode; /* A network has no tree's gates, so the inference modes are all the same. */
    const gt_lstm *lstm = (const gt_lstm *)policy;
    const int units = lstm->units;
    const double *last_cell = x;
    const double *hidden_and_inputs = &x[units];
    double *gates = scratch;
    double *cell = &output[policy->outputs];
    double *hidden = &cell[units];
    for (int i = 0; i < BLOCKS * units; i++) {
        const double sum = gt_affine_at(lstm->gates, i, hidden_and_inputs);
        gates[i] = i < SIGMOID_BLOCKS * units ? 1 / (1 + exp(-sum)) : tanh(sum);
    }
    for (int i = 0; i < units; i++) {
        cell[i] = gates[FORGET_GATE * units + i] * last_cell[i] +
                  gates[INPUT_GATE * units + i] * gates[CANDIDATE * units + i];
        hidden[i] = gates[OUTPUT_GATE * units + i] * tanh(cell[i]);
    }
    for (int k = 0; k < policy->outputs; k++) {
        output[k] = gt_affine_at(lstm->head, k, hidden);
    }
    if (lstm->softmax) {
        gt_softmax(output, policy->outputs);
    }
}

/* ---- Learning ---- */

typedef struct {
    gt_row *gates;       /* [BLOCKS][units] */
    gt_row *d_gates;     /* [BLOCKS][units] */
    gt_row *tanh_cell;   /* [units], of the new cell state */
    gt_row *d_tanh_cell; /* [units] */
    gt_dense_gradient gates_gradient;
    gt_partial *head_gradient; /* laid out as the head's weights */
} lstm_scratch;

static void *allocate(const gt_policy *policy, gt_arena *arena) {
    const gt_lstm *lstm = (const gt_lstm *)policy;
    lstm_scratch *scratch = GT_NEW(arena, lstm_scratch, 1);
    if (!scratch) {
        return NULL;
    }
    *scratch = (lstm_scratch){
        .gates = GT_NEW(arena, gt_row, lstm->gates.outputs),
        .d_gates = GT_NEW(arena, gt_row, lstm->gates.outputs),
        .tanh_cell = GT_NEW(arena, gt_row, lstm->units),
        .d_tanh_cell = GT_NEW(arena, gt_row, lstm->units),
        .gates_gradient = gt_dense_allocate(&lstm->gates, arena),
        .head_gradient = GT_NEW(arena, gt_partial, gt_affine_size(lstm->head)),
    };
    return scratch;
}

static void prepare(gt_workspace *work) {
    (void)work; /* The layers read the parameters directly. */
}

static void forward(gt_workspace *work) {
    const gt_lstm *lstm = (const gt_lstm *)work->policy;
    const lstm_scratch *scratch = work->scratch;
    const gt_kernel *kernel = work->kernel;
    const int units = lstm->units;
    const gt_row *last_cell = work->input;
    gt_row *gates = scratch->gates;
    gt_row *cell = &work->output[work->policy->outputs];
    gt_row *hidden = &cell[units];

    gt_dense_forward(kernel, &lstm->gates, &work->input[units], gates, GT_TILE);
    kernel->activate_forward(GT_SIGMOID, gates, SIGMOID_BLOCKS * units, GT_TILE);
    kernel->activate_forward(GT_TANH, &gates[CANDIDATE * units], units, GT_TILE);

    /* cell = forget * last cell + input * candidate, and hidden = output * tanh(cell). */
    memset(cell, 0, (size_t)work->policy->memory * sizeof(gt_row));
    kernel->add_product(&gates[FORGET_GATE * units], last_cell, cell, units);
    kernel->add_product(&gates[INPUT_GATE * units], &gates[CANDIDATE * units], cell, units);
    memcpy(scratch->tanh_cell, cell, (size_t)units * sizeof(gt_row));
    kernel->activate_forward(GT_TANH, scratch->tanh_cell, units, GT_TILE);
    kernel->add_product(&gates[OUTPUT_GATE * units], scratch->tanh_cell, hidden, units);

    kernel->affine_forward(&lstm->head, hidden, work->output);
    if (lstm->softmax) {
        kernel->softmax_forward(work->output, work->policy->outputs);
    }
}

static void backward(gt_workspace *work) {
    const gt_lstm *lstm = (const gt_lstm *)work->policy;
    const lstm_scratch *scratch = work->scratch;
    const gt_kernel *kernel = work->kernel;
    const int units = lstm->units;
    const int outputs = work->policy->outputs;
    const gt_row *last_cell = work->input;
    const gt_row *gates = scratch->gates;
    const gt_row *hidden = &work->output[outputs + units];
    gt_row *d_gates = scratch->d_gates;
    gt_row *d_cell = &work->d_output[outputs];
    gt_row *d_hidden = &d_cell[units];
    gt_row *d_last_cell = work->d_input;
    gt_row *d_last_hidden = &d_last_cell[units];

    if (lstm->softmax) {
        kernel->softmax_backward(work->output, work->d_output, outputs);
    }
    kernel->affine_backward(&lstm->head, hidden, work->d_output, d_hidden, scratch->head_gradient);

    /* These go back through hidden = output * tanh(cell). */
    memset(d_gates, 0, BLOCKS * (size_t)units * sizeof(gt_row));
    memset(scratch->d_tanh_cell, 0, (size_t)units * sizeof(gt_row));
    kernel->add_product(d_hidden, scratch->tanh_cell, &d_gates[OUTPUT_GATE * units], units);
    kernel->add_product(d_hidden, &gates[OUTPUT_GATE * units], scratch->d_tanh_cell, units);
    kernel->activate_backward(GT_TANH, scratch->tanh_cell, scratch->d_tanh_cell, units);
    kernel->add(scratch->d_tanh_cell, d_cell, units);

    /* These go back through cell = forget * last cell + input * candidate. */
    kernel->add_product(d_cell, last_cell, &d_gates[FORGET_GATE * units], units);
    kernel->add_product(d_cell, &gates[FORGET_GATE * units], d_last_cell, units);
    kernel->add_product(d_cell, &gates[CANDIDATE * units], &d_gates[INPUT_GATE * units], units);
    kernel->add_product(d_cell, &gates[INPUT_GATE * units], &d_gates[CANDIDATE * units], units);

    kernel->activate_backward(GT_SIGMOID, gates, d_gates, SIGMOID_BLOCKS * units);
    kernel->activate_backward(GT_TANH, &gates[CANDIDATE * units], &d_gates[CANDIDATE * units],
                              units);
    gt_dense_backward_weights(kernel, &lstm->gates, &work->input[units], d_gates,
                              &scratch->gates_gradient);
    gt_dense_backward_inputs(kernel, &lstm->gates, d_gates, d_last_hidden, units);
}

static void collect(gt_workspace *work, float *gradient) {
    const gt_lstm *lstm = (const gt_lstm *)work->policy;
    const lstm_scratch *scratch = work->scratch;
    gt_dense_collect(&lstm->gates, &scratch->gates_gradient, gradient);
    work->kernel->collect(scratch->head_gradient, &gradient[gt_affine_size(lstm->gates)],
                          gt_affine_size(lstm->head));
}

/* The kind is small enough for one file, so its class stands here with its hooks. */
const gt_policy_class gt_lstm_class = {
    .name = "lstm",
    .table_use = GT_TABLE_OPTIONAL,
    .family = family,
    .print_shape = print_shape,
    .from_spec = from_spec,
    .randomize = randomize,
    .to_json = to_json,
    .from_json = from_json,
    .reorder = reorder,
    .add_inputs = add_inputs,
    .allocate_inference = allocate_inference,
    .infer = infer,
    .allocate = allocate,
    .prepare = prepare,
    .forward = forward,
    .backward = backward,
    .collect = collect,
};
