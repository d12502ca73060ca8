#include "explain/gates.h"

#include "policy/cascade/cascade.h"
#include "policy/cascade/to_rules.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rules/evaluate.h"

#include <string.h>

typedef struct {
    gt_tracer *tracer;
    gt_meet_gate meet;
    void *context;
    int width, met;
} walk;

gt_status gt_tracer_open(gt_tracer *tracer, const gt_model *model, gt_arena *arena,
                         gt_error *error) {
    const gt_policy *policy = model->policy;
    gt_rules *rules = gt_as_rules(policy);
    double *sizes = NULL;
    if (policy->kind == &gt_cascade_class) {
        sizes = GT_NEW(arena, double, gt_policy_conditions(policy));
        GT_TRY(gt_cascade_to_scaled_rules(model, arena, &rules, sizes, error));
    }
    const size_t width = 1 + (size_t)policy->inputs;
    const size_t variables = rules ? (size_t)rules->variable_count : 0;
    *tracer =
        (gt_tracer){model,
                    rules,
                    sizes,
                    GT_NEW(arena, double, variables),
                    GT_NEW(arena, double, (variables + 1) * width),
                    GT_NEW(arena, double, (rules ? (size_t)rules->statement_count : 0) * width)};
    return gt_arena_check(arena, error);
}

bool gt_tracer_has_gates(const gt_tracer *tracer) {
    return tracer->rules || tracer->model->policy->kind == &gt_recurrent_class;
}

static double *form_of(const walk *own, int variable) {
    return &own->tracer->forms[(size_t)(1 + variable) * (size_t)own->width];
}

static void add_sum(const walk *own, gt_sum sum, double sign, double *form) {
    const gt_term *terms = own->tracer->rules->terms;
    for (const gt_term *term = &terms[sum.first]; term < &terms[sum.first + sum.count]; term++) {
        form[0] += term->variable == GT_CONSTANT ? sign * term->weight : 0;
        for (int i = 0; term->variable != GT_CONSTANT && i < own->width; i++) {
            form[i] += sign * term->weight * form_of(own, term->variable)[i];
        }
    }
}

static double size_of(const gt_tracer *tracer, const gt_condition *condition) {
    return tracer->sizes ? tracer->sizes[condition - tracer->rules->conditions] : 1;
}

static gt_gate gate_of(const walk *own, const gt_condition *condition) {
    double *form = own->tracer->forms;
    const double sign =
        (condition->comparison <= GT_AT_MOST ? -1 : 1) * size_of(own->tracer, condition);
    memset(form, 0, (size_t)own->width * sizeof *form);
    add_sum(own, condition->left, sign, form);
    add_sum(own, condition->right, -sign, form);
    return (gt_gate){form, condition};
}

static void assign(const walk *own, const gt_statement *statement) {
    double *form = own->tracer->forms;
    memset(form, 0, (size_t)own->width * sizeof *form);
    add_sum(own, statement->value, 1, form);
    memcpy(form_of(own, statement->target), form, (size_t)own->width * sizeof *form);
}

static walk begin(gt_tracer *tracer, double state, gt_meet_gate meet, void *context) {
    const gt_policy *policy = tracer->model->policy;
    const walk own = {tracer, meet, context, 1 + policy->inputs};
    for (int variable = 0; tracer->rules && variable < policy->memory + policy->inputs;
         variable++) {
        double *form = form_of(&own, variable);
        memset(form, 0, (size_t)own.width * sizeof *form);
        form[1 + variable - policy->memory] = variable < policy->memory ? state : 1;
    }
    return own;
}

static double chance_of(const gt_tracer *tracer, double margin) {
    return gt_tracer_is_hard(tracer) ? 1 : 1 / (1 + exp(-fabs(margin)));
}

/* Returns whether the list returns. */
static bool follow_list(const walk *own, int list) {
    const gt_rules *rules = own->tracer->rules;
    double *values = own->tracer->values;
    for (int at = list; at != GT_NONE; at = rules->statements[at].next) {
        const gt_statement *statement = &rules->statements[at];
        if (statement->kind == GT_ASSIGN) {
            assign(own, statement);
            values[statement->target] = gt_sum_value(rules, statement->value, values);
            continue;
        }
        gt_gate gate = {.held = true};
        for (int i = 0; gate.held && i < statement->condition_count; i++) {
            gate = gate_of(own, &rules->conditions[statement->first_condition + i]);
            const double left = gt_sum_value(rules, gate.condition->left, values);
            const double right = gt_sum_value(rules, gate.condition->right, values);
            gate.held = gt_compare(left, gate.condition->comparison, right);
            gate.decides = !gate.held || i + 1 == statement->condition_count;
            gate.chance =
                chance_of(own->tracer, (left - right) * size_of(own->tracer, gate.condition));
            own->meet(own->context, &gate);
        }
        if (statement->kind == GT_RETURN ||
            follow_list(own, gate.held ? statement->then : statement->otherwise)) {
            return true;
        }
    }
    return false;
}

/* A recurrent gate's margin, or that of a soft AND's weakest term. `state` may be NULL. */
static double recurrent_gate(const walk *own, int gate, const double *state) {
    const gt_model *model = own->tracer->model;
    const gt_recurrent *tree = (const gt_recurrent *)model->policy;
    const int units = tree->layout.units;
    const int inputs = tree->layout.inputs;
    const float *row = &tree->trees[0].gates[gate * (1 + units + inputs)];
    double *form = own->tracer->forms;
    form[0] = row[0];
    for (int unit = 0; state && unit < units; unit++) {
        form[0] += row[1 + unit] * state[tree->layout.expected + unit];
    }
    double margin = form[0];
    memset(&form[1], 0, (size_t)inputs * sizeof *form);
    for (int i = 0; i < inputs; i++) {
        const double weight = row[1 + units + i] / model->scale[i];
        const double term = state ? weight * (state[tree->policy.memory + i] - model->mean[i]) : 0;
        if (tree->layout.conjunctive && state) {
            const double offset = tree->offsets[0][gate * inputs + i];
            if (offset + term >= margin) {
                continue;
            }
            memset(form, 0, (size_t)own->width * sizeof *form);
            margin = form[0] = offset;
        }
        form[0] -= weight * model->mean[i];
        form[1 + i] = weight;
        margin += term;
    }
    return margin;
}

void gt_trace_path(gt_tracer *tracer, const double *state, gt_meet_gate meet, void *context) {
    const gt_policy *policy = tracer->model->policy;
    const walk own = begin(tracer, *state, meet, context);
    if (tracer->rules) {
        memcpy(tracer->values, state, (size_t)(policy->memory + policy->inputs) * sizeof *state);
        follow_list(&own, tracer->rules->first);
    } else if (policy->kind == &gt_recurrent_class) {
        const gt_topology *shape = &((const gt_recurrent *)policy)->trees[0].topology;
        for (int node = 0; node < shape->gates;) {
            const double margin = recurrent_gate(&own, node, state);
            meet(context,
                 &(gt_gate){tracer->forms, NULL, margin > 0, true, chance_of(tracer, margin)});
            node = margin > 0 ? shape->children[node].first : shape->children[node].second;
        }
    }
}

static void explore(walk *own, int list, const gt_continuation *after) {
    list = gt_continuation_resume(list, &after);
    const gt_rules *rules = own->tracer->rules;
    const gt_statement *statement = &rules->statements[list];
    const size_t bytes = (size_t)own->width * sizeof(double);
    if (statement->kind == GT_ASSIGN) {
        double *saved = &own->tracer->saved[(size_t)list * (size_t)own->width];
        memcpy(saved, form_of(own, statement->target), bytes);
        assign(own, statement);
        explore(own, statement->next, after);
        memcpy(form_of(own, statement->target), saved, bytes);
    } else if (statement->kind == GT_IF &&
               own->met + statement->condition_count <= GT_MOST_TRACED) {
        for (int i = 0; i < statement->condition_count; i++, own->met++) {
            const gt_gate gate = gate_of(own, &rules->conditions[statement->first_condition + i]);
            own->meet(own->context, &gate);
        }
        explore(own, statement->then, &(gt_continuation){statement->next, after});
        explore(own, statement->otherwise, &(gt_continuation){statement->next, after});
    }
}

void gt_trace_all(gt_tracer *tracer, gt_meet_gate meet, void *context) {
    const gt_policy *policy = tracer->model->policy;
    walk own = begin(tracer, 0, meet, context);
    if (tracer->rules) {
        explore(&own, tracer->rules->first, NULL);
    }
    for (int gate = 0; policy->kind == &gt_recurrent_class &&
                       gate < ((const gt_recurrent *)policy)->trees[0].topology.gates;
         gate++) {
        recurrent_gate(&own, gate, NULL);
        meet(context, &(gt_gate){tracer->forms});
    }
}

void gt_gate_set_add(gt_gate_set *set, const double *form) {
    double norm = 0;
    for (int i = 1; i < set->width; i++) {
        norm += fabs(form[i]);
    }
    for (int i = 0; norm > 0 && i < set->width; i++) {
        set->rows[set->count * set->width + i] = form[i] / (norm + fabs(form[0]));
    }
    set->count += norm > 0;
}

static double mean_nearest(const gt_gate_set *from, const gt_gate_set *to) {
    const int width = from->width;
    double total = 0;
    for (int gate = 0; gate < from->count; gate++) {
        double nearest = NAN;
        for (int other = 0; other < to->count; other++) {
            double distances[2] = {0};
            for (int i = 0; i < width; i++) {
                distances[0] += fabs(from->rows[gate * width + i] - to->rows[other * width + i]);
                distances[1] += fabs(from->rows[gate * width + i] + to->rows[other * width + i]);
            }
            nearest = fmin(nearest, fmin(distances[0], distances[1]));
        }
        total += nearest;
    }
    return total / from->count;
}

double gt_gate_distance(const gt_gate_set *first, const gt_gate_set *second) {
    return (mean_nearest(first, second) + mean_nearest(second, first)) / 2;
}
