/* Every pass takes any legal rules, and leaves rules whose text parses. */
#include "rules/evaluate.h"
#include "rules/parser/parse.h"
#include "rules/passes/discrete_thresholds.h"
#include "rules/passes/edits.h"
#include "rules/passes/rescale.h"
#include "rules/passes/tidy.h"
#include "rules/print.h"
#include "rules/size.h"
#include "support/check.h"
#include "support/random_rules.h"

enum { PROGRAMS = 1500, LOWEST = -2, VALUES = 6, GRID = VALUES * VALUES };

static gt_arena arena;

typedef struct {
    double output;
    int next_state;
} decision;

/* At one point of a grid of integers, many of which lie on thresholds. */
static decision decide(const gt_rules *rules, int point, gt_profile *profile) {
    const int row = point / VALUES;
    double values[GT_MAX_VARIABLES];
    values[0] = LOWEST + row;
    values[1] = LOWEST + point % VALUES;
    const gt_leaf *leaf = gt_rules_run(rules, values, profile);
    if (rules->leaf_kind == GT_RETURNS_ACTION) {
        return (decision){.output = leaf->action, .next_state = leaf->next_state};
    }
    const double output = gt_expression_value(rules, gt_leaf_expression(rules, leaf, 0), values);
    return (decision){.output = output, .next_state = leaf->next_state};
}

static gt_profile profile_of(const gt_rules *rules) {
    gt_profile profile;
    assert_ok(gt_profile_init(&profile, rules, &arena, &trouble));
    for (int point = 0; point < GRID; point++) {
        decide(rules, point, &profile);
    }
    return profile;
}

static const char *text_of(const gt_rules *rules) {
    gt_text text = {0};
    gt_rules_print(rules, NULL, &text);
    const char *copy = gt_arena_copy(&arena, text.data);
    gt_text_free(&text);
    return copy;
}

/* The text of `changed` must parse, and decide as `expected` does. */
static void assert_text_acts_as(const gt_rules *changed, const gt_rules *expected,
                                const gt_rules *original) {
    gt_rules *parsed = NULL;
    const char *text = text_of(changed);
    FAIL_UNLESS(gt_rules_parse(text, "result", &arena, &parsed, &trouble) == GT_OK,
                "%s\n%sfrom\n%s", trouble.message, text, text_of(original));
    for (int point = 0; point < GRID; point++) {
        const decision got = decide(parsed, point, NULL);
        const decision wanted = decide(expected, point, NULL);
        FAIL_UNLESS(got.output == wanted.output && got.next_state == wanted.next_state,
                    "point %d differs in\n%sfrom\n%s", point, text, text_of(original));
    }
}

static void rescale(gt_rules **rules) {
    const gt_profile profile = profile_of(*rules);
    gt_rules_rescale(*rules, &profile);
}

static void tidy(gt_rules **rules) {
    gt_rules_tidy(*rules);
}

static void tidy_and_order(gt_rules **rules) {
    gt_rules_tidy(*rules);
    gt_rules_order_branches(*rules);
}

static void discretize(gt_rules **rules) {
    const int levels[] = {LOWEST, VALUES, LOWEST, VALUES};
    const gt_env env = {.levels = levels};
    assert_ok(gt_rules_discretize_thresholds(rules, &env, &arena, &trouble));
}

static void assert_keeps_every_action(void (*pass)(gt_rules **rules)) {
    int changed_count = 0;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        const gt_rules *original = random_rules(seed, &arena);
        gt_rules *rules = gt_rules_clone(original, &arena);
        pass(&rules);
        assert_text_acts_as(rules, original, original);
        if (strcmp(text_of(rules), text_of(original)) != 0) {
            changed_count++;
        }
        gt_arena_free(&arena);
    }
    /* A pass that did nothing would keep every action too. */
    assert_true(changed_count > PROGRAMS / 20);
}

TEST(tidying_changes_no_action) {
    assert_keeps_every_action(tidy);
}

TEST(ordering_branches_changes_no_action) {
    assert_keeps_every_action(tidy_and_order);
}

TEST(rescaling_changes_no_action) {
    assert_keeps_every_action(rescale);
}

TEST(discrete_thresholds_change_no_action) {
    assert_keeps_every_action(discretize);
}

TEST(every_edit_leaves_rules_that_are_no_larger_and_act_as_their_text) {
    for (uint64_t seed = 0; seed < PROGRAMS / 10; seed++) {
        const gt_rules *original = random_rules(seed, &arena);
        const gt_profile profile = profile_of(original);
        gt_edit *edits = GT_NEW(&arena, gt_edit, gt_edits_capacity(original));
        const int count = gt_edits_list(original, &profile, edits);
        for (int i = 0; i < count; i++) {
            gt_rules *rules = gt_rules_clone(original, &arena);
            gt_edit_apply(rules, &edits[i]);
            assert_text_acts_as(rules, rules, original);
            assert_true(gt_rules_size(rules).conditions <= gt_rules_size(original).conditions);
        }
        gt_arena_free(&arena);
    }
}

TEST(tidying_drops_the_contradictory_the_equal_and_the_unread) {
    gt_rules *rules =
        parse_body(" if b > 0:\n  f = 2 * a\n  g = a\n else:\n  f = 2 * a\n  g = b\n"
                   " if f > 1:\n  if f < 1: return 2\n  elif f >= 0: return 1\n  else: return 3\n"
                   " elif g > 0: return 0\n else: return 0\n",
                   &arena);
    gt_rules_tidy(rules);
    assert_prints(rules,
                  "    f = 2 * a\n    if f > 1:\n        return 1\n    else:\n        return 0\n");
    rescale(&rules);
    assert_prints(rules, "    if a > 0.5:\n        return 1\n    else:\n        return 0\n");
}

TEST(tidying_knows_what_an_equality_and_a_conjunction_imply) {
    gt_rules *rules = parse_body(
        " if a == 1 and b > 0:\n  if a < 2 and b >= 0: return 1\n  return 2\n return 0\n", &arena);
    gt_rules_tidy(rules);
    assert_prints(rules, "    if a == 1 and b > 0:\n        return 1\n    return 0\n");
}

TEST(a_feature_can_be_hoisted_out_of_its_tree) {
    gt_rules *rules = parse_body(" if b > 0:\n  f = a\n  g = a\n else:\n  f = 2 * a\n  g = b\n"
                                 " if f + g > 1: return 1\n else: return 0\n",
                                 &arena);
    gt_edit_apply(rules, &(gt_edit){.kind = GT_HOIST, .statement = 3});
    assert_prints(rules, "    f = 2 * a\n    if b > 0:\n        g = a\n    else:\n        g = b\n"
                         "    if f + g > 1:\n        return 1\n    else:\n        return 0\n");
}

static gt_rules *without_term(const char *body, int term) {
    gt_rules *rules = parse_body(body, &arena);
    const gt_profile profile = profile_of(rules);
    gt_edit *edit = GT_NEW(&arena, gt_edit, gt_edits_capacity(rules));
    gt_edits_list(rules, &profile, edit);
    while (edit->kind != GT_ZERO || edit->term != term) {
        edit++;
    }
    gt_edit_apply(rules, edit);
    return rules;
}

/* On the grid, both arguments have a mean of 0.5. */
TEST(a_dropped_term_leaves_its_mean_in_the_threshold_from_either_side) {
    const char body[] = " if a > b + 1: return 1\n return 0\n";
    gt_rules *rules = without_term(body, 2);
    assert_true(fabs(gt_sum_value(rules, rules->conditions[0].right, NULL) - 1.5) < 1e-12);
    rules = without_term(body, 0);
    assert_true(fabs(gt_sum_constant(rules, rules->conditions[0].right)->weight - 0.5) < 1e-12);
}

TEST(reordering_the_arguments_moves_assignments_to_them_too) {
    gt_rules *rules = parse_body(" a = a + b\n if a > 0: return 1\n return 0\n", &arena);
    gt_rules_reorder(rules, (const int[]){1, 0});
    assert_string_equal(text_of(rules), "def policy(b, a):\n    a = a + b\n    if a > 0:\n"
                                        "        return 1\n    return 0\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(tidying_changes_no_action),
        CASE(ordering_branches_changes_no_action),
        CASE(rescaling_changes_no_action),
        CASE(discrete_thresholds_change_no_action),
        CASE(every_edit_leaves_rules_that_are_no_larger_and_act_as_their_text),
        CASE(tidying_drops_the_contradictory_the_equal_and_the_unread),
        CASE(tidying_knows_what_an_equality_and_a_conjunction_imply),
        CASE(a_feature_can_be_hoisted_out_of_its_tree),
        CASE(a_dropped_term_leaves_its_mean_in_the_threshold_from_either_side),
        CASE(reordering_the_arguments_moves_assignments_to_them_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
