#include "harden/table/to_rules.h"

#include "rules/builder.h"
#include "rules/masks.h"
#include "rules/passes/discrete_thresholds.h"
#include "rules/passes/tidy.h"

static void build_test(const gt_table_node *node, gt_rules_builder *builder) {
    const gt_table_feature *feature = node->feature;
    gt_comparison comparison = node->tests_equality ? GT_EQUAL : GT_AT_MOST;
    if (feature->minus < 0) {
        gt_builder_threshold(builder, feature->input, comparison, node->value);
        return;
    }
    /* x <= y - 1 is written as x < y. */
    int offset = node->value;
    if (comparison == GT_AT_MOST && offset < 0) {
        comparison = GT_BELOW;
        offset++;
    }
    gt_builder_term(builder, feature->input, 1);
    const gt_sum left = gt_builder_end_sum(builder);
    gt_builder_term(builder, feature->minus, 1);
    gt_builder_condition(builder, left, comparison, gt_builder_constant(builder, offset));
}

static void build_node(const gt_table_tree *tree, int index, const gt_spaces *spaces,
                       gt_rules_builder *builder) {
    const gt_table_node *node = &tree->nodes[index];
    if (!node->feature) {
        const int action = spaces->action_start + node->action;
        if (spaces->has_action_masks) {
            gt_builder_return_preferences(builder, &action, 1);
        } else {
            gt_builder_return_action(builder, action, GT_NONE);
        }
        return;
    }
    build_test(node, builder);
    const int statement = gt_builder_if(builder);
    build_node(tree, node->then, spaces, builder);
    gt_builder_else(builder, statement);
    build_node(tree, node->otherwise, spaces, builder);
    gt_builder_end_if(builder, statement);
}

gt_status gt_table_tree_to_rules(const gt_table_tree *tree, const gt_env *env, gt_arena *arena,
                                 gt_rules **rules, gt_error *error) {
    const gt_spaces *spaces = &env->spaces;
    const int inputs = spaces->observation_count;
    const char *const *names = gt_variable_names(spaces->observation_names, inputs,
                                                 spaces->has_action_masks, false, arena);
    GT_TRY(gt_arena_check(arena, error));
    gt_rules_builder builder = gt_builder_start(arena);
    if (spaces->has_action_masks) {
        gt_builder_use_masks(&builder, spaces->action_start, spaces->action_count);
    }
    for (int i = 0; i < inputs; i++) {
        gt_builder_argument(&builder, names[i]);
    }
    build_node(tree, tree->root, spaces, &builder);
    GT_TRY(gt_builder_finish(&builder, rules, error));
    /* The chain of a lone input reads best with its values in order. */
    if (inputs == 1) {
        return GT_OK;
    }
    gt_rules_order_branches(*rules);
    return gt_rules_discretize_thresholds(rules, env, arena, error);
}
