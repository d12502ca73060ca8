/* Comparisons, and the `and` and `or` that join the conditions of a test. */
#include "rules/rules.h"

gt_comparison gt_comparison_mirror(gt_comparison comparison) {
    static const gt_comparison MIRRORED[] = {
        [GT_BELOW] = GT_ABOVE,      [GT_AT_MOST] = GT_AT_LEAST, [GT_ABOVE] = GT_BELOW,
        [GT_AT_LEAST] = GT_AT_MOST, [GT_EQUAL] = GT_EQUAL,      [GT_UNEQUAL] = GT_UNEQUAL};
    return MIRRORED[comparison];
}

gt_comparison gt_comparison_negate(gt_comparison comparison) {
    static const gt_comparison NEGATED[] = {
        [GT_BELOW] = GT_AT_LEAST, [GT_AT_MOST] = GT_ABOVE, [GT_ABOVE] = GT_AT_MOST,
        [GT_AT_LEAST] = GT_BELOW, [GT_EQUAL] = GT_UNEQUAL, [GT_UNEQUAL] = GT_EQUAL};
    return NEGATED[comparison];
}

int gt_conditions_top_level(const gt_condition *conditions, int count) {
    int top = 0;
    for (int i = 1; i < count; i++) {
        top = GT_MAX(top, conditions[i].level);
    }
    return top;
}

void gt_conditions_join(gt_condition *conditions, int middle, int count, bool by_or) {
    const int top = GT_MAX(gt_conditions_top_level(conditions, middle),
                           gt_conditions_top_level(&conditions[middle], count - middle));
    conditions[middle].level = gt_level_is_or(top) == by_or ? top : top + 1;
}

void gt_conditions_negate(gt_condition *conditions, int count) {
    for (int i = 0; i < count; i++) {
        conditions[i].comparison = gt_comparison_negate(conditions[i].comparison);
        /* By De Morgan's laws, every `and` and `or` turns into the other. */
        if (i > 0) {
            conditions[i].level++;
        }
    }
}

bool gt_test_is_joined_by(const gt_rules *rules, const gt_statement *test, bool by_or) {
    for (int i = 1; i < test->condition_count; i++) {
        if (gt_level_is_or(gt_statement_condition(rules, test, i)->level) != by_or) {
            return false;
        }
    }
    return true;
}

bool gt_condition_continues_chain(const gt_rules *rules, const gt_statement *test, int index) {
    if (index == 0) {
        return false;
    }
    const gt_condition *before = gt_statement_condition(rules, test, index - 1);
    const gt_condition *condition = before + 1;
    const bool binds_first =
        !gt_level_is_or(condition->level) && (index == 1 || before->level >= condition->level) &&
        (index + 1 == test->condition_count || condition[1].level >= condition->level);
    return binds_first && gt_comparison_is_order(before->comparison) &&
           gt_comparison_is_order(condition->comparison) &&
           gt_comparison_is_less(before->comparison) ==
               gt_comparison_is_less(condition->comparison) &&
           !gt_sum_is_number(rules, condition->left) &&
           gt_sums_equal(rules, before->right, condition->left);
}
