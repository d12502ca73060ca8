/* Why this action here: the path, and the smallest change of one input that alters the action. */
#include "explain/importance.h"
#include "rules/evaluate.h"
#include "rules/print.h"

#include <string.h>

/* Changes are tried outwards on a geometric scale, in spreads. The first that alters is narrowed.
 */
enum { TRIES = 20 * GT_ASKED_PER_INPUT, HALVINGS = 30 };
static const double NEAREST = 1e-5;
static const double FARTHEST = 20;

typedef struct {
    gt_importance *importance;
    const double *state;
    json_t *path;
    gt_text *summary;
} inquiry;

static void meet(void *context, const gt_gate *gate) {
    inquiry *own = context;
    const gt_subject *subject = own->importance->subject;
    const gt_states *states = own->importance->states;
    const gt_rules *rules = subject->tracer.rules;
    gt_text test = {0};
    double value = gate->form[0];
    if (gt_tracer_is_hard(&subject->tracer)) {
        gt_print_condition(&(gt_printer){rules, NULL, rules->names, false, &test}, gate->condition);
        value = gt_sum_value(rules, gate->condition->left, subject->tracer.values);
    } else {
        gt_text_add(&test, "%.3g", value);
        for (int i = 0; i < states->inputs; i++) {
            const double weight = gate->form[1 + i];
            if (weight != 0) {
                gt_text_add(&test, " %c %.3g * %s", weight < 0 ? '-' : '+', fabs(weight),
                            subject->spaces->observation_names[i]);
            }
            value += weight * own->state[states->memory + i];
        }
        gt_text_add(&test, " > 0");
    }
    gt_text_add(own->summary, "  %-3s  %s  (it is %.4g)\n", gate->held ? "yes" : "no",
                test.data ? test.data : "", value);
    own->path =
        gt_json_append(own->path, json_pack("{so sb so so}", "test", gt_json_text(test.data),
                                            "held", gate->held, "value", gt_json_number(value),
                                            "chance", gt_json_number(gate->chance)));
    gt_text_free(&test);
}

/* Returns through `first` the first of `values` for the input that alters the action, or -1. */
static gt_status find_altering(const inquiry *own, int input, const double *values, int count,
                               int *first, gt_error *error) {
    gt_importance *importance = own->importance;
    const gt_spaces *spaces = importance->subject->spaces;
    const int width = importance->states->memory + importance->states->inputs;
    for (int row = 0; row < count; row++) {
        memcpy(&importance->asked[row * width], own->state, (size_t)width * sizeof(double));
        importance->asked[row * width + importance->states->memory + input] = values[row];
    }
    GT_TRY(gt_subject_ask(importance->subject, importance->asked, count, false, importance->answers,
                          error));
    *first = -1;
    for (int row = count - 1; row >= 0; row--) {
        *first =
            gt_answers_differ(spaces, importance->answer,
                              &importance->answers[row * spaces->action_count], importance->gap)
                ? row
                : *first;
    }
    return GT_OK;
}

/* Sets `found` to the nearest value in that direction that alters the action, or to NaN. */
static gt_status search_side(const inquiry *own, int input, double direction, double *found,
                             gt_error *error) {
    const gt_states *states = own->importance->states;
    const double start = own->state[states->memory + input];
    double values[1 + GT_ASKED_PER_INPUT] = {[GT_ASKED_PER_INPUT] = start};
    int first = -1;
    for (int done = 0; first < 0 && done < TRIES; done += GT_ASKED_PER_INPUT) {
        values[0] = values[GT_ASKED_PER_INPUT];
        for (int i = 1; i <= GT_ASKED_PER_INPUT; i++) {
            values[i] = start + direction * states->stds[input] * NEAREST *
                                    pow(FARTHEST / NEAREST, (double)(done + i) / TRIES);
        }
        GT_TRY(find_altering(own, input, values + 1, GT_ASKED_PER_INPUT, &first, error));
    }
    *found = first < 0 ? NAN : values[1 + first];
    double kept = values[GT_MAX(0, first)];
    for (int halving = 0; !isnan(*found) && halving < HALVINGS; halving++) {
        const double middle = (kept + *found) / 2;
        GT_TRY(find_altering(own, input, &middle, 1, &first, error));
        *(first < 0 ? &kept : found) = middle;
    }
    return GT_OK;
}

/* The same on both sides. An input of a few whole numbers, such as a category, takes only those. */
static gt_status search(const inquiry *own, int input, double *found, gt_error *error) {
    const gt_states *states = own->importance->states;
    const double start = own->state[states->memory + input];
    const gt_range range = states->integer_ranges[input];
    double other = NAN;
    if (range.low == range.high) {
        GT_TRY(search_side(own, input, 1, found, error));
        GT_TRY(search_side(own, input, -1, &other, error));
        *found = isnan(*found) || start - other < *found - start ? other : *found;
        return GT_OK;
    }
    *found = NAN;
    for (int step = 0; step <= (int)(range.high - range.low); step++) {
        int first = 0;
        other = (double)range.low + step;
        GT_TRY(find_altering(own, input, &other, 1, &first, error));
        *found = first < 0 || fabs(*found - start) <= fabs(other - start) ? *found : other;
    }
    return GT_OK;
}

/* A category's name follows its code. */
static void add_value(const inquiry *own, int input, const char *lead, double value) {
    const gt_model *model = own->importance->subject->model;
    const gt_input *read = model && model->schema ? &model->schema->inputs[input] : NULL;
    gt_text_add(own->summary, "%s %.4g", lead, value);
    if (read && read->kind == GT_INPUT_VALUE && read->level == GT_NUMERIC && read->column >= 0) {
        const gt_column *column = &model->schema->columns[read->column];
        if (value >= 0 && value < column->level_count) {
            gt_text_add(own->summary, " (%s)", column->levels[(int)value]);
        }
    }
}

static json_t *name_answer(const gt_spaces *spaces, const double *answer, gt_text *text) {
    const char *name = spaces->action_names[gt_argmax(answer, spaces->action_count)];
    if (!spaces->continuous) {
        gt_text_add(text, "%s", name);
        return gt_json_text(name);
    }
    json_t *amounts = json_array();
    for (int k = 0; k < spaces->action_count; k++) {
        gt_text_add(text, "%s%.4g", k ? ", " : "", answer[k]);
        amounts = gt_json_append(amounts, gt_json_number(answer[k]));
    }
    return amounts;
}

/* targets: [inputs], NaN where no change alters the action */
static gt_status list_changes(const inquiry *own, double *targets, json_t **changes,
                              gt_error *error) {
    const gt_states *states = own->importance->states;
    const gt_spaces *spaces = own->importance->subject->spaces;
    const double *x = &own->state[states->memory];
    for (;;) {
        int best = -1;
        double least = INFINITY;
        for (int i = 0; i < states->inputs; i++) {
            const double distance = fabs(targets[i] - x[i]) / states->stds[i];
            best = distance < least ? i : best;
            least = fmin(least, distance);
        }
        if (best < 0) {
            return GT_OK;
        }
        int first = 0;
        GT_TRY(find_altering(own, best, &targets[best], 1, &first, error));
        gt_text_add(own->summary, "  %s", spaces->observation_names[best]);
        add_value(own, best, " from", x[best]);
        add_value(own, best, " to", targets[best]);
        gt_text_add(own->summary, " (%.2g spreads) gives ", least);
        *changes = gt_json_append(
            *changes,
            json_pack("{so sf sf sf so}", "input", gt_json_text(spaces->observation_names[best]),
                      "from", x[best], "to", targets[best], "spreads", least, "action",
                      name_answer(spaces, own->importance->answers, own->summary)));
        gt_text_add(own->summary, "\n");
        targets[best] = NAN;
    }
}

gt_status gt_explain_why(gt_importance *importance, const double *state, json_t **values,
                         gt_text *summary, gt_error *error) {
    const gt_states *states = importance->states;
    inquiry own = {importance, state, .summary = summary};
    double targets[GT_MAX_OBSERVATIONS] = {0};
    for (int i = 0; i < states->inputs; i++) {
        GT_TRY(search(&own, i, &targets[i], error));
    }
    gt_text_add(summary, "The action is ");
    json_t *action = name_answer(importance->subject->spaces, importance->answer, summary);
    gt_text_add(summary, "\n");
    own.path = json_array();
    if (importance->measured[GT_PATH_MEAN]) {
        gt_trace_path(&importance->subject->tracer, state, meet, &own);
    }
    gt_text_add(summary, "The smallest changes of one input that alter it:\n");
    json_t *changes = json_array();
    const gt_status status = list_changes(&own, targets, &changes, error);
    gt_text_add(summary, "%s\n", json_array_size(changes) > 0 ? "" : "  none\n");
    *values = json_pack("{so so so}", "action", action, "path", own.path, "changes", changes);
    return status;
}
