#include "rules/passes/tidy.h"

#include "rules/evaluate.h"
#include "rules/masks.h"

#include <math.h>
#include <string.h>

/* A test that is known to have held, or failed, on the path to a statement. */
typedef struct known_test {
    const gt_statement *statement;
    bool held;
    const struct known_test *earlier;
} known_test;

typedef enum { FAILS, HOLDS, UNDECIDED } outcome;

/* The values that a sum can have, both ends included. */
typedef struct {
    double low, high;
} interval;

typedef struct {
    gt_rules *rules;
    bool is_read[GT_MAX_VARIABLES];
    bool has_changed;
} tidy_pass;

static bool same_test(const gt_rules *rules, const gt_statement *first,
                      const gt_statement *second) {
    if (first->condition_count != second->condition_count) {
        return false;
    }
    for (int i = 0; i < first->condition_count; i++) {
        const gt_condition *a = gt_statement_condition(rules, first, i);
        const gt_condition *b = gt_statement_condition(rules, second, i);
        if (a->comparison != b->comparison || (i > 0 && a->level != b->level) ||
            !gt_sums_equal(rules, a->left, b->left) || !gt_sums_equal(rules, a->right, b->right)) {
            return false;
        }
    }
    return true;
}

static bool same_leaf(const gt_rules *rules, const gt_leaf *first, const gt_leaf *second) {
    if (first->next_state != second->next_state) {
        return false;
    }
    if (rules->leaf_kind == GT_RETURNS_ACTION) {
        return gt_same_preferences(rules, first, second);
    }
    for (int k = 0; k < rules->outputs; k++) {
        const gt_expression *a = gt_leaf_expression(rules, first, k);
        const gt_expression *b = gt_leaf_expression(rules, second, k);
        if (a->low != b->low || a->high != b->high || !gt_sums_equal(rules, a->sum, b->sum)) {
            return false;
        }
    }
    return true;
}

static bool same_statement(const gt_rules *rules, const gt_statement *a, const gt_statement *b) {
    if (a->kind != b->kind) {
        return false;
    }
    if (a->kind == GT_RETURN) {
        return same_leaf(rules, &a->leaf, &b->leaf);
    }
    if (a->kind == GT_ASSIGN) {
        return a->target == b->target && gt_sums_equal(rules, a->value, b->value);
    }
    return same_test(rules, a, b) && gt_lists_equal(rules, a->then, b->then) &&
           gt_lists_equal(rules, a->otherwise, b->otherwise);
}

bool gt_lists_equal(const gt_rules *rules, int first, int second) {
    while (first != GT_NONE && second != GT_NONE) {
        if (!same_statement(rules, &rules->statements[first], &rules->statements[second])) {
            return false;
        }
        first = rules->statements[first].next;
        second = rules->statements[second].next;
    }
    return first == GT_NONE && second == GT_NONE;
}

/* Narrows the interval of a sum that is known to compare so with `bound`. */
static void narrow(interval *range, gt_comparison comparison, double bound) {
    if (comparison == GT_BELOW) {
        range->high = fmin(range->high, nextafter(bound, -INFINITY));
    } else if (comparison == GT_ABOVE) {
        range->low = fmax(range->low, nextafter(bound, INFINITY));
    }
    if (comparison == GT_AT_MOST || comparison == GT_EQUAL) {
        range->high = fmin(range->high, bound);
    }
    if (comparison == GT_AT_LEAST || comparison == GT_EQUAL) {
        range->low = fmax(range->low, bound);
    }
}

/* Narrows the interval by what one earlier test says about `sum`. */
static void apply_known_test(const gt_rules *rules, const known_test *known, gt_sum sum,
                             interval *range) {
    const gt_statement *test = known->statement;
    /* A failed `and` does not say which of its conditions failed, nor a held `or` which held. */
    if (!gt_test_is_joined_by(rules, test, !known->held)) {
        return;
    }
    for (int i = 0; i < test->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(rules, test, i);
        if (!gt_sums_equal(rules, condition->left, sum) ||
            !gt_sum_is_number(rules, condition->right) ||
            gt_list_changes_sum(rules, known->held ? test->then : test->otherwise, sum)) {
            continue;
        }
        const double bound = gt_sum_value(rules, condition->right, NULL);
        if (known->held) {
            narrow(range, condition->comparison, bound);
        } else {
            narrow(range, gt_comparison_negate(condition->comparison), bound);
        }
    }
}

static outcome decide_condition(const gt_rules *rules, const gt_condition *condition,
                                const known_test *known) {
    if (!gt_sum_is_number(rules, condition->right)) {
        return UNDECIDED;
    }
    interval range = {.low = -INFINITY, .high = INFINITY};
    if (gt_sum_is_number(rules, condition->left)) {
        range.low = gt_sum_value(rules, condition->left, NULL);
        range.high = range.low;
    }
    for (; known; known = known->earlier) {
        apply_known_test(rules, known, condition->left, &range);
    }
    const double threshold = gt_sum_value(rules, condition->right, NULL);
    if (!gt_comparison_is_order(condition->comparison) && range.low < threshold &&
        threshold < range.high) {
        return UNDECIDED;
    }
    const bool holds_at_low = gt_compare(range.low, condition->comparison, threshold);
    if (holds_at_low != gt_compare(range.high, condition->comparison, threshold)) {
        return UNDECIDED;
    }
    return holds_at_low ? HOLDS : FAILS;
}

/* conditions: [count], a test or a part of one */
static outcome decide_test(const gt_rules *rules, const gt_condition *conditions, int count,
                           const known_test *known) {
    if (count == 1) {
        return decide_condition(rules, conditions, known);
    }
    const int level = gt_conditions_top_level(conditions, count);
    const outcome settling = gt_level_is_or(level) ? HOLDS : FAILS;
    outcome result = gt_level_is_or(level) ? FAILS : HOLDS;
    int first = 0;
    for (int end = 1; end <= count; end++) {
        if (end < count && conditions[end].level != level) {
            continue;
        }
        const outcome part = decide_test(rules, &conditions[first], end - first, known);
        if (part == settling) {
            return settling;
        }
        if (part == UNDECIDED) {
            result = UNDECIDED;
        }
        first = end;
    }
    return result;
}

/* Takes the parts that compare mere numbers out of an undecided test, or part of one, and returns
 * how many conditions are left. conditions: [count] */
static int drop_constant_parts(const gt_rules *rules, gt_condition *conditions, int count) {
    if (count == 1) {
        return 1;
    }
    const int outer_level = conditions[0].level;
    const int level = gt_conditions_top_level(conditions, count);
    int kept = 0;
    int first = 0;
    for (int end = 1; end <= count; end++) {
        if (end < count && conditions[end].level != level) {
            continue;
        }
        if (decide_test(rules, &conditions[first], end - first, NULL) == UNDECIDED) {
            const int length = drop_constant_parts(rules, &conditions[first], end - first);
            memmove(&conditions[kept], &conditions[first], (size_t)length * sizeof *conditions);
            kept += length;
        }
        first = end;
    }
    conditions[0].level = outer_level;
    return kept;
}

static void tidy_list(tidy_pass *pass, int *link, const known_test *known);

/* Returns whether the statement can give way to the list `*replacement`, which may be empty. */
static bool tidy_statement(tidy_pass *pass, gt_statement *statement, const known_test *known,
                           int *replacement) {
    *replacement = GT_NONE;
    if (statement->kind == GT_RETURN) {
        gt_leaf_trim(pass->rules, &statement->leaf);
    }
    if (statement->kind != GT_IF) {
        return statement->kind == GT_ASSIGN && !pass->is_read[statement->target];
    }
    tidy_list(pass, &statement->then,
              &(known_test){.statement = statement, .held = true, .earlier = known});
    tidy_list(pass, &statement->otherwise,
              &(known_test){.statement = statement, .held = false, .earlier = known});
    outcome result = HOLDS;
    if (!gt_lists_equal(pass->rules, statement->then, statement->otherwise)) {
        result = decide_test(pass->rules, gt_statement_condition(pass->rules, statement, 0),
                             statement->condition_count, known);
    }
    if (result == UNDECIDED) {
        const int count =
            drop_constant_parts(pass->rules, gt_statement_condition(pass->rules, statement, 0),
                                statement->condition_count);
        pass->has_changed = pass->has_changed || count < statement->condition_count;
        statement->condition_count = count;
    }
    *replacement = result == HOLDS ? statement->then : statement->otherwise;
    return result != UNDECIDED;
}

static void tidy_list(tidy_pass *pass, int *link, const known_test *known) {
    gt_rules *rules = pass->rules;
    while (*link != GT_NONE) {
        gt_statement *statement = &rules->statements[*link];
        int replacement = GT_NONE;
        if (tidy_statement(pass, statement, known, &replacement)) {
            gt_rules_splice(rules, link, replacement);
            pass->has_changed = true;
            continue;
        }
        if (statement->next != GT_NONE && gt_statement_always_returns(rules, statement)) {
            statement->next = GT_NONE;
            pass->has_changed = true;
        }
        link = &statement->next;
    }
}

void gt_rules_tidy(gt_rules *rules) {
    tidy_pass pass = {.rules = rules};
    do {
        pass.has_changed = false;
        gt_rules_find_reads(rules, pass.is_read);
        tidy_list(&pass, &rules->first, NULL);
    } while (pass.has_changed);
}

static int count_tests(const gt_rules *rules, int list) {
    int count = 0;
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        if (statement->kind == GT_IF) {
            count +=
                1 + count_tests(rules, statement->then) + count_tests(rules, statement->otherwise);
        }
    }
    return count;
}

static bool should_turn_round(const gt_rules *rules, const gt_statement *test) {
    const gt_comparison comparison = gt_statement_condition(rules, test, 0)->comparison;
    if (test->then == GT_NONE) {
        return true;
    }
    if (test->condition_count > 1 || !gt_comparison_is_order(comparison)) {
        return false;
    }
    const int surplus = count_tests(rules, test->then) - count_tests(rules, test->otherwise);
    return surplus > 0 || (surplus == 0 && gt_comparison_is_less(comparison));
}

static void order_branches(void *context, int index) {
    gt_rules *rules = context;
    gt_statement *statement = &rules->statements[index];
    if (statement->kind != GT_IF || statement->otherwise == GT_NONE ||
        !should_turn_round(rules, statement)) {
        return;
    }
    gt_conditions_negate(gt_statement_condition(rules, statement, 0), statement->condition_count);
    const int then = statement->then;
    statement->then = statement->otherwise;
    statement->otherwise = then;
}

void gt_rules_order_branches(gt_rules *rules) {
    gt_rules_visit(rules, rules->first, order_branches, rules);
}
