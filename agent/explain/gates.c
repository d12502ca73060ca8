#include "explain/gates.h"

#include "policy/cascade/cascade.h"
#include "policy/cascade/to_rules.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rules/evaluate.h"
#include "rules/pieces.h"

#include <string.h>

/* One call of gt_trace_path() or gt_trace_all(). */
typedef struct {
    gt_tracer *tracer;
    gt_meet_gate meet;
    void *context;
    int met_count;
    const gt_condition *condition; /* the one whose pieces are being met */
} gate_trace;

gt_status gt_tracer_open(gt_tracer *tracer, const gt_model *model, gt_arena *arena,
                         gt_error *error) {
    const gt_policy *policy = model->policy;
    *tracer = (gt_tracer){.model = model, .form = GT_NEW(arena, double, 1 + policy->inputs)};
    gt_rules *rules = gt_as_rules(policy);
    if (gt_as_cascade(policy)) {
        tracer->scales = GT_NEW(arena, double, gt_policy_conditions(policy));
        GT_TRY(gt_cascade_to_scaled_rules(model, arena, &rules, tracer->scales, error));
    }
    if (rules) {
        tracer->rules = rules;
        GT_TRY(gt_walker_open(&tracer->walker, rules, rules->memory, rules->inputs, arena, error));
    }
    return gt_arena_check(arena, error);
}

bool gt_tracer_has_gates(const gt_tracer *tracer) {
    return tracer->rules || gt_as_recurrent(tracer->model->policy);
}

/* The probability of the branch that a gate with this logit takes. */
static double branch_probability(const gt_tracer *tracer, double logit) {
    return gt_tracer_is_hard(tracer) ? 1 : 1 / (1 + exp(-fabs(logit)));
}

static double condition_scale(const gt_tracer *tracer, const gt_condition *condition) {
    return tracer->scales ? tracer->scales[condition - tracer->rules->conditions] : 1;
}

static gt_gate gate_of_condition(gt_tracer *tracer, const gt_condition *condition) {
    const double sign = gt_comparison_is_less(condition->comparison) ? -1 : 1;
    gt_walker_difference(&tracer->walker, condition, sign * condition_scale(tracer, condition),
                         tracer->form);
    return (gt_gate){.form = tracer->form, .condition = condition};
}

bool gt_gate_is_tangent(const gt_tracer *tracer, const gt_gate *gate) {
    return gate->condition && gt_walker_is_curved(&tracer->walker, gate->condition);
}

static gt_status follow_fork(void *context, const gt_fork *fork) {
    const gate_trace *trace = context;
    gt_tracer *tracer = trace->tracer;
    const gt_statement *test = fork->statement;
    bool held = true;
    for (int i = 0; i < test->condition_count; i = gt_test_next(tracer->rules, test, i, held)) {
        const gt_condition *condition = gt_statement_condition(tracer->rules, test, i);
        const double left = gt_sum_value(tracer->rules, condition->left, tracer->walker.values);
        const double right = gt_sum_value(tracer->rules, condition->right, tracer->walker.values);
        held = gt_compare(left, condition->comparison, right);

        gt_gate gate = gate_of_condition(tracer, condition);
        gate.held = held;
        gate.decides = gt_test_next(tracer->rules, test, i, held) == test->condition_count;
        gate.chance =
            branch_probability(tracer, (left - right) * condition_scale(tracer, condition));
        trace->meet(trace->context, &gate);
    }
    return gt_walk_branch(&tracer->walker, fork, held);
}

static bool meet_piece(void *context, int kink) {
    gate_trace *trace = context;
    const gt_gate gate = gate_of_condition(trace->tracer, trace->condition);
    if (kink != GT_NONE) {
        gt_walker_kink_margin(&trace->tracer->walker, kink, trace->tracer->form);
    }
    trace->meet(trace->context, &gate);
    return ++trace->met_count < GT_MAX_TRACED;
}

static gt_status explore_fork(void *context, const gt_fork *fork) {
    gate_trace *trace = context;
    gt_tracer *tracer = trace->tracer;
    const gt_statement *test = fork->statement;
    if (trace->met_count + test->condition_count > GT_MAX_TRACED) {
        return GT_OK;
    }
    for (int i = 0; i < test->condition_count && trace->met_count < GT_MAX_TRACED; i++) {
        trace->condition = gt_statement_condition(tracer->rules, test, i);
        gt_walker_visit_pieces(&tracer->walker, trace->condition, meet_piece, trace);
    }
    GT_TRY(gt_walk_branch(&tracer->walker, fork, true));
    return gt_walk_branch(&tracer->walker, fork, false);
}

/* `memory` is the value of the state argument, if the rules have one. */
static void walk_rules(gt_tracer *tracer, double memory, gt_path_visitor visitor) {
    if (tracer->rules->memory > 0) {
        tracer->walker.initial[0][0] = memory;
        tracer->walker.values[0] = memory;
    }
    gt_walk(&tracer->walker, tracer->rules->first, GT_NONE, visitor);
}

/* Sets tracer->form to a gate of the action tree, with the history of `state` in its constant, and
 * returns its logit there. Of a soft AND it gives the weakest term. Without a state, the history
 * and the logit are left out. */
static double recurrent_gate(gt_tracer *tracer, const gt_recurrent *tree, int gate,
                             const double *state) {
    const gt_model *model = tracer->model;
    const int units = tree->layout.units;
    const int inputs = tree->layout.inputs;
    const float *row = &tree->trees[GT_ACTION_TREE].gates[gate * (1 + units + inputs)];
    double *form = tracer->form;
    const size_t form_bytes = (size_t)(1 + inputs) * sizeof *form;
    memset(form, 0, form_bytes);
    form[0] = row[0];
    if (state) {
        const double *history = &state[tree->layout.expected];
        for (int unit = 0; unit < units; unit++) {
            form[0] += row[1 + unit] * history[unit];
        }
    }
    double logit = form[0];
    for (int i = 0; i < inputs; i++) {
        const double weight = row[1 + units + i] / model->scale[i];
        const double term = state ? weight * (state[tree->policy.memory + i] - model->mean[i]) : 0;
        if (tree->layout.conjunctive && state) {
            const double offset = tree->offsets[GT_ACTION_TREE][gate * inputs + i];
            if (offset + term >= logit) {
                continue;
            }
            memset(form, 0, form_bytes);
            form[0] = offset;
            logit = offset;
        }
        form[0] -= weight * model->mean[i];
        form[1 + i] = weight;
        logit += term;
    }
    return logit;
}

void gt_trace_path(gt_tracer *tracer, const double *state, gt_meet_gate meet, void *context) {
    const gt_recurrent *tree = gt_as_recurrent(tracer->model->policy);
    if (tracer->rules) {
        gate_trace trace = {.tracer = tracer, .meet = meet, .context = context};
        memcpy(tracer->walker.values, state,
               (size_t)gt_rules_argument_count(tracer->rules) * sizeof *state);
        walk_rules(tracer, state[0], (gt_path_visitor){.context = &trace, .fork = follow_fork});
    } else if (tree) {
        const gt_topology *topology = &tree->trees[GT_ACTION_TREE].topology;
        for (int node = 0; node < topology->gates;) {
            const double logit = recurrent_gate(tracer, tree, node, state);
            const gt_gate gate = {.form = tracer->form,
                                  .held = logit > 0,
                                  .decides = true,
                                  .chance = branch_probability(tracer, logit)};
            meet(context, &gate);
            node = gate.held ? topology->children[node].first : topology->children[node].second;
        }
    }
}

void gt_trace_all(gt_tracer *tracer, const double *centre, gt_meet_gate meet, void *context) {
    const gt_recurrent *tree = gt_as_recurrent(tracer->model->policy);
    if (tracer->rules) {
        gate_trace trace = {.tracer = tracer, .meet = meet, .context = context};
        memcpy(&tracer->walker.values[tracer->rules->memory], centre,
               (size_t)tracer->rules->inputs * sizeof *centre);
        walk_rules(tracer, 0, (gt_path_visitor){.context = &trace, .fork = explore_fork});
    } else if (tree) {
        for (int gate = 0; gate < tree->trees[GT_ACTION_TREE].topology.gates; gate++) {
            recurrent_gate(tracer, tree, gate, NULL);
            meet(context, &(gt_gate){.form = tracer->form});
        }
    }
}
