#include "rules/ties.h"

#include "base/floats.h"
#include "rules/evaluate.h"

#include <stdlib.h>

/* Each whole number up to this is a float32. */
static const float LARGEST_EXACT_INTEGER = 1 << FLT_MANT_DIG;

/* In place of an input's index. A curved operation counts as several too. */
enum { SEVERAL_INPUTS = -2 };

/* weight * input + constant */
typedef struct {
    int input; /* an argument, GT_CONSTANT or SEVERAL_INPUTS */
    double weight, constant;
} line;

typedef struct {
    const gt_rules *rules;
    line *variables; /* [variable_count], by the last assignment in the text so far */
    gt_ties *ties;
    int side; /* 0 or 1: which piece of each abs(), min() and max() is followed */
} tie_search;

static void add_sum(const tie_search *search, gt_sum sum, double sign, line *total);

static line line_of(const tie_search *search, const gt_operation *operation) {
    const gt_rules *rules = search->rules;
    line result = {.input = GT_CONSTANT};
    if (gt_is_min_or_max(operation->kind)) {
        add_sum(search, operation->operands[search->side], 1, &result);
    } else if (gt_operators[operation->kind].is_piecewise_linear) {
        const bool is_negated = operation->kind == GT_OP_ABS && search->side == 1;
        add_sum(search, operation->operands[0], is_negated ? -1 : 1, &result);
    } else if (gt_operand_is_scale(rules, operation, 1)) {
        const double scale = gt_sum_value(rules, operation->operands[1], NULL);
        add_sum(search, operation->operands[0], operation->kind == GT_OP_DIVIDE ? 1 / scale : scale,
                &result);
    } else {
        result.input = SEVERAL_INPUTS;
    }
    return result;
}

static void add_sum(const tie_search *search, gt_sum sum, double sign, line *total) {
    for (int i = 0; i < sum.count; i++) {
        const gt_term term = search->rules->terms[sum.first + i];
        line part = {.input = GT_CONSTANT, .constant = 1};
        if (gt_term_operation(search->rules, term)) {
            part = line_of(search, &search->rules->operations[term.operation]);
        } else if (term.variable != GT_CONSTANT && term.weight != 0) {
            part = search->variables[term.variable];
        }
        total->weight += sign * term.weight * part.weight;
        total->constant += sign * term.weight * part.constant;
        if (total->input == GT_CONSTANT) {
            total->input = part.input;
        } else if (part.input != GT_CONSTANT && part.input != total->input) {
            total->input = SEVERAL_INPUTS;
        }
    }
}

/* Where a threshold has more digits than a float32 holds, its float32 may be that of a plainer
 * number, as that of 0.50000001 is 0.5. It then stands for the plainer one. */
static void add_threshold(gt_ties *ties, double threshold) {
    if (isnan(threshold) || fabs(threshold) > FLT_MAX) {
        return;
    }
    const float nearest = (float)threshold;
    const double plain = gt_round_to_digits(nearest, FLT_DIG);
    const double value = (float)plain == nearest ? plain : threshold;
    const bool is_whole = fabsf(nearest) <= LARGEST_EXACT_INTEGER && nearest == floorf(nearest);
    if (value != nearest && !is_whole) {
        ties->values[ties->count++] = value;
    }
}

static void search_statement(void *context, int index) {
    const tie_search *search = context;
    const gt_rules *rules = search->rules;
    const gt_statement *statement = &rules->statements[index];
    if (statement->kind == GT_ASSIGN) {
        line value = {.input = GT_CONSTANT};
        add_sum(search, statement->value, 1, &value);
        search->variables[statement->target] = value;
    }
    for (int i = 0; i < statement->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(rules, statement, i);
        add_threshold(search->ties, gt_sum_constant(rules, condition->left)->weight);
        add_threshold(search->ties, gt_sum_constant(rules, condition->right)->weight);
        line difference = {.input = GT_CONSTANT};
        add_sum(search, condition->left, 1, &difference);
        add_sum(search, condition->right, -1, &difference);
        if (difference.input >= 0 && difference.weight != 0) {
            add_threshold(search->ties, -difference.constant / difference.weight);
        }
    }
}

/* Of the values that share a float32, it keeps the lowest. */
static void sort_and_thin(gt_ties *ties) {
    gt_sort(ties->values, ties->count);
    int kept = 0;
    for (int i = 0; i < ties->count; i++) {
        if (kept == 0 || (float)ties->values[i] != (float)ties->values[kept - 1]) {
            ties->values[kept++] = ties->values[i];
        }
    }
    ties->count = kept;
}

gt_status gt_ties_find(const gt_rules *rules, gt_arena *arena, gt_ties *ties, gt_error *error) {
    enum { SIDES = 2, THRESHOLDS_PER_CONDITION = 3 * SIDES };
    *ties = (gt_ties){.values =
                          GT_NEW(arena, double, THRESHOLDS_PER_CONDITION * rules->condition_count)};
    tie_search search = {
        .rules = rules, .variables = GT_NEW(arena, line, rules->variable_count), .ties = ties};
    GT_TRY(gt_arena_check(arena, error));
    for (; search.side < (rules->operation_count > 0 ? SIDES : 1); search.side++) {
        for (int i = 0; i < gt_rules_argument_count(rules); i++) {
            search.variables[i] = (line){.input = i, .weight = 1};
        }
        gt_rules_visit(rules, rules->first, search_statement, &search);
    }
    sort_and_thin(ties);
    return GT_OK;
}

static int compare_with_tie(const void *key, const void *tie) {
    const float value = *(const float *)key;
    const float nearest = (float)*(const double *)tie;
    if (value == nearest) {
        return 0;
    }
    return value < nearest ? -1 : 1;
}

double gt_ties_widen(const gt_ties *ties, float value) {
    if (ties->count == 0) {
        return value;
    }
    const double *tie =
        bsearch(&value, ties->values, (size_t)ties->count, sizeof *tie, compare_with_tie);
    return tie ? *tie : value;
}
