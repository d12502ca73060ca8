#include "rules/passes/discrete_thresholds.h"
#include "rules/evaluate.h"
#include "rules/parse.h"
#include "rules/print.h"
#include "rules/size.h"

enum { LONGEST_CHAIN = 200, MOST_VALUES = 4096 };

typedef struct {
    double low, high;
} span;

static void make_list_whole(gt_rules *rules, int list, span *spans);

static void make_test_whole(gt_rules *rules, gt_statement *statement, span *spans) {
    gt_condition *condition = &rules->conditions[statement->first_condition];
    const gt_term *term = gt_sum_only_variable(rules, condition->left);
    if (!term || term->variable >= rules->inputs || term->weight != 1 ||
        !(spans[term->variable].low < spans[term->variable].high)) {
        make_list_whole(rules, statement->then, spans);
        make_list_whole(rules, statement->otherwise, spans);
        return;
    }
    span *own = &spans[term->variable];
    const span whole = *own;
    double *threshold = &gt_sum_constant(rules, condition->right)->weight;
    const bool below = condition->comparison <= GT_AT_MOST;
    const bool strict_below =
        condition->comparison == GT_BELOW || condition->comparison == GT_AT_LEAST;
    const double last =
        strict_below ? ceil(*threshold) - 1 : floor(*threshold); /* of the lower side */
    const span lower = {whole.low, fmin(last, whole.high)};
    const span upper = {fmax(last + 1, whole.low), whole.high};
    const span held = below ? lower : upper;
    condition->comparison = held.low == held.high ? GT_EQUAL : below ? GT_AT_MOST : GT_ABOVE;
    *threshold = 0.0 + (held.low == held.high ? held.low : last);
    *own = held;
    make_list_whole(rules, statement->then, spans);
    *own = below ? upper : lower;
    make_list_whole(rules, statement->otherwise, spans);
    *own = whole;
}

static void make_list_whole(gt_rules *rules, int list, span *spans) {
    for (int at = list; at != GT_NONE; at = rules->statements[at].next) {
        if (rules->statements[at].kind == GT_IF) {
            make_test_whole(rules, &rules->statements[at], spans);
        }
    }
}

/* A single value between two runs of one action is an exception, and so the runs are one. */
static int write_chain(const gt_rules *rules, int first, int count, gt_text *text) {
    float actions[MOST_VALUES + 1] = {0};
    int conditions = 0;
    for (int i = 0; i < count; i++) {
        gt_rules_act(rules, &(float){(float)(first + i)}, NULL, &actions[i]);
    }
    gt_print_def(text, rules->names, 1);
    for (int i = 0, start = 0; i + 1 < count; i++) {
        const bool exception =
            i > 0 && actions[i - 1] == actions[i + 1] && actions[i] != actions[i + 1];
        const bool spanned = i + 2 < count && actions[i] == actions[i + 2];
        if (actions[i] != actions[i + 1] && (exception || !spanned)) {
            gt_text_add(text, " %s %s %s %d:\n  return %d\n", conditions++ ? "elif" : "if",
                        rules->names[0], exception || start == i ? "==" : "<=", first + i,
                        (int)actions[i]);
            start = exception ? start : i + 1;
            actions[i] = exception ? actions[i + 1] : actions[i];
        }
    }
    gt_text_add(text, "%s  return %d\n", conditions ? " else:\n" : "", (int)actions[count - 1]);
    return conditions;
}

gt_status gt_rules_discretize_thresholds(gt_rules **rules, const gt_env *env, gt_arena *arena,
                                         gt_error *error) {
    span spans[GT_MAX_OBSERVATIONS] = {{0}};
    for (int i = 0; i < (*rules)->inputs; i++) {
        spans[i] =
            (span){env->levels[2 * i], (double)env->levels[2 * i] + env->levels[2 * i + 1] - 1};
    }
    make_list_whole(*rules, (*rules)->first, spans);
    if ((*rules)->inputs > 1 || (*rules)->leaf_kind != GT_RETURNS_ACTION || env->levels[1] < 2 ||
        env->levels[1] > MOST_VALUES) {
        return GT_OK;
    }
    gt_text text = {0};
    const int conditions = write_chain(*rules, env->levels[0], env->levels[1], &text);
    gt_status status = gt_text_check(&text, error);
    if (status == GT_OK && conditions <= GT_MIN(LONGEST_CHAIN, gt_rules_size(*rules).conditions)) {
        status = gt_rules_parse(text.data, "the chain", arena, rules, error);
    }
    gt_text_free(&text);
    return status;
}
