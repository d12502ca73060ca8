/* The passes that make formulas: the normal form, the layout, and the rewrites. */
#include "rules/evaluate.h"
#include "rules/parser/parse.h"
#include "rules/passes/expand.h"
#include "rules/passes/layout.h"
#include "rules/passes/lift.h"
#include "rules/passes/negate.h"
#include "rules/passes/normalize.h"
#include "rules/passes/rewrites.h"
#include "rules/passes/tidy.h"
#include "rules/print.h"
#include "rules/size.h"
#include "support/check.h"
#include "support/random_rules.h"

enum { PROGRAMS = 400, POINTS = 40 };

static gt_arena arena;

/* Both inputs lie about 0, with a standard deviation of 1. */
static const gt_moments INPUTS[] = {{.count = 1, .squares = 1}, {.count = 1, .squares = 1}};

/* No threshold passes through these points, so rounding changes no branch. */
static void point_at(int index, float *observation) {
    gt_random random = {(uint64_t)index};
    observation[0] = 2 * (float)gt_random_normal(&random);
    observation[1] = 2 * (float)gt_random_normal(&random);
}

static const char *text_of(const gt_rules *rules) {
    gt_text text = {0};
    gt_rules_print(rules, NULL, &text);
    const char *copy = gt_arena_copy(&arena, text.data);
    gt_text_free(&text);
    return copy;
}

static gt_rules *reparsed(const gt_rules *rules) {
    gt_rules *parsed = NULL;
    FAIL_UNLESS(gt_rules_parse(text_of(rules), "result", &arena, &parsed, &trouble) == GT_OK,
                "%s\n%s", trouble.message, text_of(rules));
    return parsed;
}

static void assert_acts_as(const gt_rules *changed, const gt_rules *original) {
    const gt_rules *parsed = reparsed(changed);
    for (int index = 0; index < POINTS; index++) {
        float observation[2];
        float got = 0;
        float wanted = 0;
        point_at(index, observation);
        gt_rules_act(parsed, observation, NULL, NULL, &got);
        gt_rules_act(original, observation, NULL, NULL, &wanted);
        FAIL_UNLESS(fabsf(got - wanted) <= 1e-5F * (1 + fabsf(wanted)),
                    "point %d differs in\n%sfrom\n%s", index, text_of(changed), text_of(original));
    }
}

static gt_rules *normal_form(const gt_rules *rules) {
    gt_rules *normal = NULL;
    assert_ok(gt_rules_normalize(rules, &arena, &normal, &trouble));
    return normal;
}

static gt_rules *normal_body(const char *body) {
    return normal_form(parse_body(body, &arena));
}

static gt_rules *laid_out(gt_rules *rules) {
    assert_ok(gt_rules_lay_out(&rules, &arena, &trouble));
    return rules;
}

/* A random program without memory, whose features are numbered, or NULL. */
static gt_rules *random_formula(uint64_t seed) {
    static const char *const NUMBERED[] = {"f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8"};
    gt_rules *rules = random_rules(seed, &arena);
    for (int i = rules->inputs; seed % 3 > 0 && i < rules->variable_count; i++) {
        rules->names[i] = NUMBERED[i - rules->inputs];
    }
    return rules->memory > 0 ? NULL : rules;
}

TEST(normalizing_expanding_negating_and_laying_out_change_no_action) {
    int shortened = 0;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        const gt_rules *original = random_formula(seed);
        if (original) {
            gt_rules *normal = normal_form(original);
            assert_acts_as(normal, original);
            shortened +=
                gt_complexity(gt_rules_size(normal)) < gt_complexity(gt_rules_size(original));

            gt_rules *tree = NULL;
            if (gt_rules_size(original).conditions < 8) {
                assert_ok(gt_rules_expand(original, &arena, &tree, &trouble));
                assert_acts_as(tree, original);
            }
            gt_rules *printed = laid_out(normal);
            assert_true(gt_rules_size(printed).numbers <= gt_rules_size(normal).numbers);
            for (int feature = printed->inputs; feature < printed->variable_count; feature++) {
                gt_rules_negate_feature(printed, feature);
            }
            gt_rules_order_branches(printed);
            assert_acts_as(printed, original);
        }
        gt_arena_free(&arena);
    }
    assert_true(shortened > PROGRAMS / 4);
}

TEST(equal_policies_print_alike) {
    const char *const spellings[] = {
        " if 2 * a + b > 1: return 1\n else: return 0\n",
        " if b + 4 * a + b <= 2: return 0\n else: return 1\n",
        " f1 = -b - 2 * (a - 0.5)\n f2 = 3\n if 0 > f2 * f1: return 1\n else: return 0\n",
        " f1 = a + 0.5 * b\n f2 = a + 0.5 * b\n if f1 + f2 > 1: return 1\n else: return 0\n",
    };
    for (int i = 0; i < GT_COUNT(spellings); i++) {
        gt_rules *rules = normal_body(spellings[i]);
        gt_rules_order_branches(rules);
        assert_prints(rules,
                      "    if a + 0.5 * b > 0.5:\n        return 1\n    else:\n        return 0\n");
    }
}

TEST(scores_that_are_compared_share_one_unit_coefficient) {
    assert_prints(
        laid_out(normal_body(" f1 = 2 * a + 4 * b\n f2 = 6 * a - b\n"
                             " if f2 > max(abs(f1), 3): return 2\n"
                             " elif f1 > 0: return 1\n else: return 0\n")),
        "    f1 = a + 2 * b\n    f2 = 3 * a - 0.5 * b\n    if f2 > max(abs(f1), 1.5):\n"
        "        return 2\n    elif f1 > 0:\n        return 1\n    else:\n        return 0\n");
}

TEST(continuous_leaves_share_one_clip_and_squares_are_powers) {
    assert_prints(laid_out(normal_body(" if a > 0: return (min(max(3 * b * b, -1), 1),)\n"
                                       " else: return (min(max(b * a * 2, -1), 1),)\n")),
                  "    if a > 0:\n        f1 = 3 * b ** 2\n    else:\n        f1 = 2 * a * b\n"
                  "    return (min(max(f1, -1), 1),)\n");
}

TEST(laying_out_keeps_rounded_numbers_as_they_are) {
    for (int tenths = 11; tenths < 40; tenths++) {
        const char *product = gt_arena_format(&arena, "(2.3 * a + %g * b) * b", tenths / 10.0);
        const char *body = gt_arena_format(
            &arena, " if a - abs(b) + %s > 0.7: return 1\n else: return 0\n", product);
        assert_non_null(strstr(text_of(laid_out(parse_body(body, &arena))), product));
    }
}

TEST(only_an_f_with_digits_is_a_numbered_name) {
    assert_prints(normal_body(" f1_score = a + b\n f2 = a - b\n return (f1_score * f2,)\n"),
                  "    f1_score = a + b\n    return ((a - b) * f1_score,)\n");
}

/* Each line of the body computes the next feature from the last, which a $ stands for. */
static gt_rules *chain_of_features(const char *line, int length) {
    gt_text body = {0};
    gt_text_add(&body, " f0 = a + b");
    for (int i = 1; i < length; i++) {
        gt_text_add(&body, "\n f%d = ", i);
        for (const char *letter = line; *letter; letter++) {
            if (*letter == '$') {
                gt_text_add(&body, "f%d", i - 1);
            } else {
                gt_text_add_bytes(&body, letter, 1);
            }
        }
    }
    gt_text_add(&body, "\n return (f%d,)\n", length - 1);
    gt_rules *rules = parse_body(body.data, &arena);
    gt_text_free(&body);
    return rules;
}

TEST(long_chains_of_features_stay_small_and_printable) {
    const gt_rules *deep = chain_of_features("abs($ - 1)", 2 * GT_MAX_OPERATION_NESTING);
    assert_acts_as(normal_form(deep), deep);

    /* Written out, it would have more than 6 to the power of 9 operations. */
    const gt_rules *branching = chain_of_features(
        "abs($ - 1) - abs($ - 2) + abs($ - 3) - abs($ - 4) + min($, a) - max($, b)", 10);
    assert_true(gt_rules_count_expanded_operations(branching) > 1e7);
    assert_acts_as(normal_form(branching), branching);
}

TEST(a_deep_reader_leaves_a_feature_on_its_line) {
    const char *reader = "f1";
    for (int depth = 0; depth < GT_MAX_OPERATION_NESTING; depth++) {
        reader = gt_arena_format(&arena, "abs(%s - 1)", reader);
    }
    const gt_rules *deep =
        parse_body(gt_arena_format(&arena, " f1 = abs(a + b)\n return (%s,)\n", reader), &arena);
    assert_acts_as(normal_form(deep), deep);
}

static const char *tidied_test(const char *test) {
    gt_rules *rules =
        parse_body(gt_arena_format(&arena, " if %s:\n  return 1\n return 0\n", test), &arena);
    gt_rules_tidy(rules);
    return text_of(rules);
}

TEST(a_test_loses_its_comparisons_of_mere_numbers) {
    assert_string_equal(tidied_test("0 > 9 or a > 1 or 0 > 10"), tidied_test("a > 1"));
    assert_string_equal(tidied_test("a > 1 and (0 > 9 or b > 2)"), tidied_test("a > 1 and b > 2"));
    assert_string_equal(tidied_test("(a > 1 or b > 2) and (b < 5 or 1 > 0)"),
                        tidied_test("a > 1 or b > 2"));
    assert_string_equal(tidied_test("a > 1 or (b > 2 and 0 > 9) or b < 0"),
                        tidied_test("a > 1 or b < 0"));
}

TEST(lifted_rules_have_their_own_names) {
    const gt_rules *rules = parse_body(" c = a * b\n return (c + a,)\n", &arena);
    gt_definitions definitions = gt_definitions_start(rules->names, rules->inputs, &arena);
    gt_rules *lifted = NULL;
    assert_ok(gt_rules_lift(rules, false, &definitions, &arena, &lifted, &trouble));
    for (int i = 0; i < lifted->variable_count; i++) {
        for (int j = 0; j < rules->variable_count; j++) {
            assert_ptr_not_equal(lifted->names[i], rules->names[j]);
        }
    }
}

static gt_profile profile_of(const gt_rules *rules) {
    gt_profile profile;
    assert_ok(gt_profile_init(&profile, rules, &arena, &trouble));
    for (int index = 0; index < POINTS; index++) {
        float observation[2];
        float action = 0;
        point_at(index, observation);
        gt_rules_act(rules, observation, NULL, &profile, &action);
    }
    return profile;
}

static gt_rules *rewritten(const gt_rules *rules, gt_rewrite rewrite) {
    gt_rules *result = NULL;
    assert_ok(gt_rewrites_apply(rules, &rewrite, 1, INPUTS, &arena, &result, &trouble));
    return result;
}

static int list_rewrites(const gt_rules *rules, gt_rewrite **rewrites) {
    const gt_profile profile = profile_of(rules);
    int count = 0;
    assert_ok(gt_rewrites_list(rules, &profile, INPUTS, &arena, rewrites, &count, &trouble));
    return count;
}

/* The result of the first listed rewrite of that kind, which must keep every action. */
static gt_rules *exact_rewrite(const char *body, gt_rewrite_kind kind, gt_combination combination) {
    const gt_rules *rules = normal_body(body);
    gt_rewrite *rewrites = NULL;
    const int count = list_rewrites(rules, &rewrites);
    int index = 0;
    while (index < count &&
           (rewrites[index].kind != kind || rewrites[index].combination != combination)) {
        index++;
    }
    assert_true(index < count);
    gt_rules *result = rewritten(rules, rewrites[index]);
    assert_acts_as(result, rules);
    return result;
}

TEST(mirrored_branches_become_an_abs) {
    assert_prints(exact_rewrite(" if a > 0:\n  if a + b > 1: return 1\n  else: return 0\n"
                                " elif b - a > 1: return 1\n else: return 0\n",
                                GT_MERGE_BRANCHES, GT_PLUS_ABS),
                  "    if b + abs(a) > 1:\n        return 1\n    else:\n        return 0\n");
    assert_prints(exact_rewrite(" if a > 2: return 1\n elif a < -2: return 1\n else: return 0\n",
                                GT_MERGE_TESTS, 0),
                  "    if abs(a) > 2:\n        return 1\n    else:\n        return 0\n");
    assert_prints(exact_rewrite(" if a > 2: return 1\n elif a < -2: return 2\n else: return 0\n",
                                GT_CENTRE_BAND, 0),
                  "    if abs(a) < 2:\n        return 0\n    elif a > 0:\n        return 1\n"
                  "    else:\n        return 2\n");
    assert_prints(exact_rewrite(" return (max(a + b, b - a),)\n", GT_EXTREME_TO_ABS, 0),
                  "    return (b + abs(a),)\n");
}

TEST(a_saturating_branch_becomes_a_clip) {
    assert_prints(exact_rewrite(" if a > 1: return (2,)\n else: return (2 * a,)\n",
                                GT_MERGE_BRANCHES, GT_SMALLER),
                  "    return (min(2 * a, 2),)\n");
}

TEST(parallel_sums_share_a_feature) {
    assert_prints(
        exact_rewrite(
            " if a + 2 * b > 1: return 1\n elif -2 * a - 4 * b > 6: return 2\n else: return 0\n",
            GT_SHARE_FEATURE, 0),
        "    f1 = a + 2 * b\n    if f1 > 1:\n        return 1\n    elif f1 < -3:\n"
        "        return 2\n    else:\n        return 0\n");
}

TEST(a_product_and_a_dead_band_can_be_added_together) {
    const gt_rules *rules = normal_body(" if a > 1: return 2\n else: return 0\n");
    const gt_rewrite rewrites[] = {
        {.kind = GT_ADD_BAND, .statement = rules->first, .action = 1, .weight = 0.25},
        {.kind = GT_ADD_TERM,
         .sum = rules->conditions[0].left,
         .added = {.input = 0, .other_input = 1},
         .weight = 3},
    };
    gt_rules *grown = NULL;
    assert_ok(
        gt_rewrites_apply(rules, rewrites, GT_COUNT(rewrites), INPUTS, &arena, &grown, &trouble));
    assert_prints(grown, "    f1 = a + 3 * a * b - 1\n    if abs(f1) < 0.25:\n        return 1\n"
                         "    elif f1 > 0:\n        return 2\n    else:\n        return 0\n");
}

TEST(every_rewrite_leaves_rules_that_act_as_their_text) {
    for (uint64_t seed = 0; seed < PROGRAMS / 4; seed++) {
        const gt_rules *original = random_formula(seed);
        const gt_rules *rules = original ? normal_form(original) : NULL;
        gt_rewrite *rewrites = NULL;
        const int count = rules ? list_rewrites(rules, &rewrites) : 0;
        for (int i = 0; i < count; i++) {
            const gt_rules *result = rewritten(rules, rewrites[i]);
            assert_acts_as(result, result);
        }
        gt_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(normalizing_expanding_negating_and_laying_out_change_no_action),
        CASE(equal_policies_print_alike),
        CASE(scores_that_are_compared_share_one_unit_coefficient),
        CASE(continuous_leaves_share_one_clip_and_squares_are_powers),
        CASE(laying_out_keeps_rounded_numbers_as_they_are),
        CASE(only_an_f_with_digits_is_a_numbered_name),
        CASE(long_chains_of_features_stay_small_and_printable),
        CASE(a_test_loses_its_comparisons_of_mere_numbers),
        CASE(lifted_rules_have_their_own_names),
        CASE(a_deep_reader_leaves_a_feature_on_its_line),
        CASE(mirrored_branches_become_an_abs),
        CASE(a_saturating_branch_becomes_a_clip),
        CASE(parallel_sums_share_a_feature),
        CASE(a_product_and_a_dead_band_can_be_added_together),
        CASE(every_rewrite_leaves_rules_that_act_as_their_text),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gt_arena_free(&arena);
    return failures;
}
