#include "rules/passes/rewrite_patterns.h"

#include "rules/passes/tidy.h"

#include <math.h>

static const gt_statement *lone_test(const gt_rules *rules, int list) {
    if (!gt_list_is_elif(rules, list)) {
        return NULL;
    }
    const gt_statement *test = &rules->statements[list];
    const gt_comparison comparison = gt_statement_condition(rules, test, 0)->comparison;
    return test->condition_count == 1 && gt_comparison_is_order(comparison) ? test : NULL;
}

bool gt_tests_lead_alike(const gt_rules *rules, const gt_statement *a, const gt_statement *b,
                         bool *is_swapped) {
    *is_swapped = !gt_lists_equal(rules, a->then, b->then);
    return gt_lists_equal(rules, a->then, *is_swapped ? b->otherwise : b->then) &&
           gt_lists_equal(rules, a->otherwise, *is_swapped ? b->then : b->otherwise);
}

bool gt_lists_can_merge(const gt_rules *rules, int first, int second) {
    const gt_statement *first_test = lone_test(rules, first);
    const gt_statement *second_test = lone_test(rules, second);
    if (first_test && second_test) {
        bool is_swapped = false;
        return gt_tests_lead_alike(rules, first_test, second_test, &is_swapped);
    }
    if (first == GT_NONE || second == GT_NONE) {
        return first == second;
    }
    const gt_statement *a = &rules->statements[first];
    const gt_statement *b = &rules->statements[second];
    if (a->kind == GT_RETURN && b->kind == GT_RETURN) {
        return rules->leaf_kind == GT_RETURNS_EXPRESSIONS;
    }
    return a->kind == GT_ASSIGN && b->kind == GT_ASSIGN && a->target == b->target &&
           gt_lists_can_merge(rules, a->next, b->next);
}

bool gt_find_test_pair(const gt_rules *rules, const gt_statement *outer, gt_test_pair *pair) {
    if (outer->condition_count > 1 ||
        !gt_comparison_is_order(gt_statement_condition(rules, outer, 0)->comparison)) {
        return false;
    }
    const bool is_in_else = lone_test(rules, outer->otherwise) != NULL;
    const gt_statement *inner = lone_test(rules, is_in_else ? outer->otherwise : outer->then);
    if (!inner) {
        return false;
    }
    const int shared = is_in_else ? outer->then : outer->otherwise;
    const bool is_first = gt_lists_equal(rules, shared, inner->then);
    *pair = (gt_test_pair){.inner = inner,
                           .shared = shared,
                           .other = is_first ? inner->otherwise : inner->then,
                           .outer_sign = is_in_else ? 1 : -1,
                           .inner_sign = is_first ? 1 : -1};
    return is_first || gt_lists_equal(rules, shared, inner->otherwise);
}

gt_threshold_test gt_read_threshold(const gt_rules *rules, const gt_statement *test) {
    const gt_condition *condition = gt_statement_condition(rules, test, 0);
    const bool is_less = gt_comparison_is_less(condition->comparison);
    return (gt_threshold_test){.threshold = gt_sum_constant(rules, condition->right)->weight,
                               .below = is_less ? test->then : test->otherwise,
                               .above = is_less ? test->otherwise : test->then};
}

bool gt_find_band(const gt_rules *rules, const gt_statement *outer, gt_band *band) {
    const gt_condition *condition = gt_statement_condition(rules, outer, 0);
    if (outer->condition_count > 1 || !gt_comparison_is_order(condition->comparison) ||
        !gt_sum_is_name(rules, condition->left)) {
        return false;
    }
    const gt_threshold_test first = gt_read_threshold(rules, outer);
    const bool is_upper = first.threshold > 0;
    const gt_statement *inner = lone_test(rules, is_upper ? first.below : first.above);
    if (!inner ||
        !gt_sums_equal(rules, condition->left, gt_statement_condition(rules, inner, 0)->left)) {
        return false;
    }
    const gt_threshold_test second = gt_read_threshold(rules, inner);
    *band = (gt_band){.variable = gt_sum_only_variable(rules, condition->left)->variable,
                      .half_width = fabs(first.threshold - second.threshold) / 2,
                      .below = is_upper ? second.below : first.below,
                      .within = is_upper ? second.above : second.below,
                      .above = is_upper ? first.above : second.above};
    return first.threshold * second.threshold < 0;
}
