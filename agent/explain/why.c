#include "explain/why.h"

#include "base/floats.h"
#include "explain/counterfactual.h"
#include "rules/evaluate.h"
#include "rules/print.h"

/* Bisection ends just past a boundary at 0. Below this share of its start, a value prints as 0. */
static const double ZERO_SHARE = 1e-9;

typedef struct {
    gt_importance *importance;
    const double *state;
    const double *inputs; /* the part of the state after its memory */
    gt_text *summary;
    json_t *path, *changes;
} why_report;

/* Prints a hard gate as its rule does, and returns the value of its left side. */
static double print_hard_gate(const gt_tracer *tracer, const gt_gate *gate, gt_text *text) {
    const gt_printer printer = {
        .rules = tracer->rules, .names = tracer->rules->names, .text = text};
    gt_print_condition(&printer, gate->condition);
    return gt_sum_value(tracer->rules, gate->condition->left, tracer->walker.values);
}

/* Prints a soft gate as a sum over the inputs, and returns its logit. */
static double print_soft_gate(const why_report *report, const gt_gate *gate, gt_text *text) {
    const char *const *names = report->importance->subject->spaces->observation_names;
    double logit = gate->form[0];
    gt_text_add(text, "%.3g", gate->form[0]);
    for (int i = 0; i < report->importance->states->inputs; i++) {
        const double weight = gate->form[1 + i];
        if (weight != 0) {
            gt_text_add(text, " %c %.3g * %s", weight < 0 ? '-' : '+', fabs(weight), names[i]);
        }
        logit += weight * report->inputs[i];
    }
    gt_text_add(text, " > 0");
    return logit;
}

/* Adds the value of each side of a hard gate that is not a plain number. */
static void report_sides(const gt_tracer *tracer, const gt_condition *condition, gt_text *summary) {
    const double left = gt_sum_value(tracer->rules, condition->left, tracer->walker.values);
    const double right = gt_sum_value(tracer->rules, condition->right, tracer->walker.values);
    if (gt_sum_is_number(tracer->rules, condition->right)) {
        gt_text_add(summary, "(it is %.4g)\n", left);
    } else if (gt_sum_is_number(tracer->rules, condition->left)) {
        gt_text_add(summary, "(it is %.4g)\n", right);
    } else {
        gt_text_add(summary, "(the sides are %.4g and %.4g)\n", left, right);
    }
}

/* Says in words what a condition on a category's code asks. */
static void report_category(const why_report *report, const gt_condition *condition) {
    const gt_subject *subject = report->importance->subject;
    if (!subject->model) {
        return;
    }
    const gt_printer printer = {.rules = subject->tracer.rules,
                                .spaces = &subject->model->spaces,
                                .schema = subject->model->schema,
                                .names = subject->tracer.rules->names,
                                .text = report->summary};
    if (gt_print_category(&printer, condition)) {
        gt_text_add(report->summary, "  ");
    }
}

static void report_gate(void *context, const gt_gate *gate) {
    why_report *report = context;
    const gt_tracer *tracer = &report->importance->subject->tracer;
    gt_text test = {0};
    double value = 0;
    if (gt_tracer_is_hard(tracer)) {
        value = print_hard_gate(tracer, gate, &test);
    } else {
        value = print_soft_gate(report, gate, &test);
    }
    gt_text_add(report->summary, "  %-3s  %s  ", gate->held ? "yes" : "no",
                test.data ? test.data : "");
    if (gt_tracer_is_hard(tracer)) {
        report_category(report, gate->condition);
        report_sides(tracer, gate->condition, report->summary);
    } else {
        gt_text_add(report->summary, "(it is %.4g)\n", value);
    }
    json_t *entry =
        json_pack("{so sb so so}", "test", gt_json_text(test.data), "held", gate->held, "value",
                  gt_json_number(value), "chance", gt_json_number(gate->chance));
    report->path = gt_json_append(report->path, entry);
    gt_text_free(&test);
}

/* Returns the category that this value of the input is the code of, or NULL. */
static const char *category_name(const gt_model *model, int input_index, double value) {
    if (!model || !model->schema) {
        return NULL;
    }
    const gt_input *input = &model->schema->inputs[input_index];
    if (input->kind != GT_INPUT_VALUE || input->level != GT_NUMERIC || input->column < 0) {
        return NULL;
    }
    const gt_column *column = &model->schema->columns[input->column];
    if (value >= 0 && value < column->level_count) {
        return column->levels[(int)value];
    }
    return NULL;
}

static void report_value(const why_report *report, const char *prefix, int input, double value) {
    gt_text_add(report->summary, "%s %.4g", prefix, value);
    const char *category = category_name(report->importance->subject->model, input, value);
    if (category) {
        gt_text_add(report->summary, " (%s)", category);
    }
}

/* Adds the action that a prediction chooses to the summary, and returns it as JSON. */
static json_t *report_action(const why_report *report, const double *prediction) {
    const gt_spaces *spaces = report->importance->subject->spaces;
    if (!spaces->continuous) {
        const char *name = spaces->action_names[gt_argmax(prediction, spaces->action_count)];
        gt_text_add(report->summary, "%s", name);
        return gt_json_text(name);
    }
    for (int k = 0; k < spaces->action_count; k++) {
        gt_text_add(report->summary, "%s%.4g", k > 0 ? ", " : "", prediction[k]);
    }
    return gt_json_doubles(prediction, spaces->action_count);
}

/* `distance` is the size of the change, in standard deviations. */
static gt_status report_change(why_report *report, int input, double target, double distance,
                               gt_error *error) {
    gt_importance *importance = report->importance;
    gt_importance_set_query(importance, 0, report->state, input, target);
    GT_TRY(gt_subject_predict(importance->subject, importance->queries, 1,
                              importance->query_predictions, error));

    const char *name = importance->subject->spaces->observation_names[input];
    gt_text_add(report->summary, "  %s", name);
    report_value(report, " from", input, report->inputs[input]);
    const bool is_zero = fabs(target) < ZERO_SHARE * fabs(report->inputs[input]);
    report_value(report, " to", input, is_zero ? 0 : target);
    gt_text_add(report->summary, " (%.2g standard deviations) gives ", distance);
    json_t *action = report_action(report, importance->query_predictions);
    gt_text_add(report->summary, "\n");

    json_t *entry =
        json_pack("{so sf sf sf so}", "input", gt_json_text(name), "from", report->inputs[input],
                  "to", target, "spreads", distance, "action", action);
    report->changes = gt_json_append(report->changes, entry);
    return GT_OK;
}

/* Reports the counterfactuals from the smallest up, and sets each to NaN once it is reported.
 * targets: [inputs], NaN where no change alters the action */
static gt_status report_changes(why_report *report, double *targets, gt_error *error) {
    const gt_states *states = report->importance->states;
    while (true) {
        int nearest = -1;
        double min_distance = INFINITY;
        for (int i = 0; i < states->inputs; i++) {
            const double distance = fabs(targets[i] - report->inputs[i]) / states->stds[i];
            if (distance < min_distance) {
                nearest = i;
                min_distance = distance;
            }
        }
        if (nearest < 0) {
            return GT_OK;
        }
        GT_TRY(report_change(report, nearest, targets[nearest], min_distance, error));
        targets[nearest] = NAN;
    }
}

gt_status gt_explain_why(gt_importance *importance, const double *state, json_t **values,
                         gt_text *summary, gt_error *error) {
    double targets[GT_MAX_OBSERVATIONS] = {0};
    for (int i = 0; i < importance->states->inputs; i++) {
        GT_TRY(gt_counterfactual_find(importance, state, i, &targets[i], error));
    }
    why_report report = {
        .importance = importance,
        .state = state,
        .inputs = &state[importance->states->memory],
        .summary = summary,
        .path = json_array(),
        .changes = json_array(),
    };

    gt_text_add(summary, "The action is ");
    json_t *action = report_action(&report, importance->prediction);
    gt_text_add(summary, "\n");
    if (importance->has_measure[GT_PATH_MEAN]) {
        gt_trace_path(&importance->subject->tracer, state, report_gate, &report);
    }

    gt_text_add(summary, "The smallest changes of one input that alter it:\n");
    const gt_status status = report_changes(&report, targets, error);
    if (json_array_size(report.changes) == 0) {
        gt_text_add(summary, "  none\n");
    }
    gt_text_add(summary, "\n");

    *values =
        json_pack("{so so so}", "action", action, "path", report.path, "changes", report.changes);
    return status;
}
