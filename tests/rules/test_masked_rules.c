/* Rules with action masks: their text, their choices, and what passes and softening keep. */
#include "policy/actor.h"
#include "policy/cascade/soften.h"
#include "policy/cascade/to_rules.h"
#include "policy/rules_file.h"
#include "rules/builder.h"
#include "rules/evaluate.h"
#include "rules/masks.h"
#include "rules/parser/parse.h"
#include "rules/passes/discrete_thresholds.h"
#include "rules/passes/edits.h"
#include "rules/passes/tidy.h"
#include "rules/print.h"
#include "rules/size.h"
#include "support/check.h"
#include "support/random_rules.h"

enum { START = -1, ACTIONS = 4, MASKS = 1 << ACTIONS, VALUES = 6, PROGRAMS = 200 };

static gt_arena arena;

static const char *masked_text(const char *body, const char *actions) {
    return gt_arena_format(&arena, "def policy(a, allowed=None):\n%s\n\n%s%s%s", body,
                           GT_MASK_FUNCTION_START, actions, GT_MASK_FUNCTION_END);
}

static gt_rules *parse_text(const char *text) {
    gt_rules *rules = NULL;
    assert_ok(gt_rules_parse(text, "r.py", &arena, &rules, &trouble));
    return rules;
}

static gt_rules *parse_masked(const char *body) {
    return parse_text(masked_text(body, "range(-1, 3)"));
}

static const char *text_of(const gt_rules *rules) {
    gt_text text = {0};
    gt_rules_print(rules, NULL, &text);
    const char *copy = gt_arena_copy(&arena, text.data);
    gt_text_free(&text);
    return copy;
}

static void assert_body(const gt_rules *rules, const char *body) {
    assert_string_equal(text_of(rules), masked_text(body, "range(-1, 3)"));
}

/* Bit i of `mask` allows the action START + i. */
static const uint8_t *allowed_by(int mask) {
    static uint8_t allowed[ACTIONS];
    for (int i = 0; i < ACTIONS; i++) {
        allowed[i] = (uint8_t)(mask >> i & 1);
    }
    return allowed;
}

static int act(const gt_rules *rules, int value, int mask, gt_profile *profile) {
    float action = 0;
    gt_rules_act(rules, &(float){(float)value}, allowed_by(mask), profile, &action);
    return (int)action;
}

/* A chain of thresholds. The scores often tie, so that neighbours share some of their order. */
static gt_rules *random_chain(uint64_t seed) {
    gt_random random = {seed};
    gt_rules_builder builder = gt_builder_start(&arena);
    gt_builder_use_masks(&builder, START, ACTIONS);
    const int input = gt_builder_argument(&builder, "a");
    double scores[ACTIONS] = {0};
    for (int value = 0; value < VALUES; value++) {
        scores[gt_random_below(&random, ACTIONS)] = gt_random_below(&random, 3);
        if (value + 1 == VALUES) {
            gt_builder_return_best(&builder, scores, START, ACTIONS);
            break;
        }
        gt_builder_threshold(&builder, input, GT_BELOW, value + 0.5);
        const int test = gt_builder_if(&builder);
        gt_builder_return_best(&builder, scores, START, ACTIONS);
        gt_builder_else(&builder, test);
    }
    gt_rules *rules = NULL;
    assert_ok(gt_builder_finish(&builder, &rules, &trouble));
    return rules;
}

static void assert_acts_alike(const gt_rules *rules, const gt_rules *expected) {
    for (int value = 0; value < VALUES; value++) {
        for (int mask = 1; mask < MASKS; mask++) {
            FAIL_UNLESS(act(rules, value, mask, NULL) == act(expected, value, mask, NULL),
                        "a = %d, mask %d in\n%sfrom\n%s", value, mask, text_of(rules),
                        text_of(expected));
        }
    }
}

TEST(a_leaf_returns_its_first_allowed_preference_and_else_the_lowest_allowed_action) {
    const gt_rules *rules = parse_masked(" return first_allowed(allowed, 2, 1)\n");
    assert_int_equal(act(rules, 0, 0xf, NULL), 2);
    assert_int_equal(act(rules, 0, 0x7, NULL), 1);
    assert_int_equal(act(rules, 0, 0x3, NULL), -1);
    assert_int_equal(act(rules, 0, 0x2, NULL), 0);
}

TEST(rules_without_masks_ignore_them) {
    float action = 0;
    gt_rules_act(parse_body(" return 1\n", &arena), (float[]){0, 0}, allowed_by(0), NULL, &action);
    assert_true(action == 1);
}

TEST(a_leaf_lists_actions_by_score_and_leaves_out_what_goes_without_saying) {
    gt_rules_builder builder = gt_builder_start(&arena);
    gt_builder_use_masks(&builder, START, ACTIONS);
    gt_builder_argument(&builder, "a");
    gt_builder_return_best(&builder, (double[]){1, 1, 3, 2}, START, ACTIONS);
    gt_rules *rules = NULL;
    assert_ok(gt_builder_finish(&builder, &rules, &trouble));
    assert_body(rules, "    return first_allowed(allowed, 1, 2)\n");
}

TEST(an_observation_called_allowed_is_renamed) {
    gt_rules_builder builder = gt_builder_start(&arena);
    gt_builder_use_masks(&builder, START, ACTIONS);
    gt_builder_argument(&builder, "allowed");
    gt_builder_return_preferences(&builder, (int[]){0}, 1);
    gt_rules *rules = NULL;
    assert_ok(gt_builder_finish(&builder, &rules, &trouble));
    assert_int_equal(parse_text(text_of(rules))->inputs, 1);
}

TEST(text_that_python_would_run_otherwise_is_refused) {
    const char *good = masked_text(" return first_allowed(allowed, 2, 1)\n", "range(3)");
    const char *const cases[][3] = {
        {"first_allowed(allowed, 2, 1)", "2", "would ignore the mask"},
        {"2, 1)", "2, 3)", "none of the actions"},
        {"2, 1)", "2, 2)", "listed twice"},
        {"(a, ", "(first_allowed, ", "rename the variable"},
        {" return first", " allowed = a\n return first", "rename the variable"},
        {", allowed=None", "", "add allowed=None"},
        {"=None", "=0", "None"},
        {"def first_allowed", "first_allowed", "copy it from"},
        {"is None or", "is None and", "restore it"},
        {"\n    raise", "\n        raise", "restore it"},
        {"def first_allowed", " def first_allowed", "restore it"},
        {"range(3)", "range(3, 3)", "1 to 1024 actions"},
        {"range(3)", "((0, 1), (0, 1))", "listed twice"},
        {"is allowed\")\n", "is allowed\")\nfirst_allowed = max\n", "nothing after"},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        const char *found = strstr(good, cases[i][0]);
        const char *text = gt_arena_format(&arena, "%.*s%s%s", (int)(found - good), good,
                                           cases[i][1], found + strlen(cases[i][0]));
        gt_rules *rules = NULL;
        assert_refused(gt_rules_parse(text, "r.py", &arena, &rules, &trouble), cases[i][2]);
    }
}

TEST(printing_tidying_and_discrete_thresholds_change_no_action_under_any_mask) {
    int merged = 0;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        const gt_rules *original = random_chain(seed);
        gt_rules *rules = gt_rules_clone(original, &arena);
        gt_rules_tidy(rules);
        assert_acts_alike(parse_text(text_of(rules)), original);
        const gt_env env = {.levels = (const int[]){0, VALUES}};
        assert_ok(gt_rules_discretize_thresholds(&rules, &env, &arena, &trouble));
        assert_acts_alike(parse_text(text_of(rules)), original);
        merged += gt_rules_size(rules).conditions < gt_rules_size(original).conditions;
    }
    assert_true(merged > PROGRAMS / 10);
}

TEST(softened_rules_choose_alike_and_come_back_alike) {
    const gt_spaces spaces = {.observation_count = 1,
                              .action_count = ACTIONS,
                              .action_start = START,
                              .has_action_masks = true};
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        const gt_rules *rules = random_chain(seed);
        gt_model *models[2] = {0};
        assert_ok(
            gt_soften(rules, &(gt_model){.spaces = spaces}, "r", false, &models[0], &trouble));
        assert_ok(gt_rules_to_model(rules, models[0], &models[1], &trouble));
        gt_rules *back = NULL;
        assert_ok(gt_cascade_to_rules(models[0], &arena, &back, &trouble));
        assert_acts_alike(back, rules);
        for (int i = 0; i < GT_COUNT(models); i++) {
            gt_model *clone = NULL;
            assert_ok(gt_model_clone(models[i], &clone, &trouble));
            gt_actor actor;
            assert_ok(gt_actor_open(&actor, clone, GT_MODE_HARD, 1, &arena, &trouble));
            for (int mask = 1; mask < MASKS; mask++) {
                const int value = mask % VALUES;
                const int index = gt_actor_act(&actor, 0, &(float){(float)value}, allowed_by(mask));
                assert_int_equal(START + index, act(rules, value, mask, NULL));
            }
            gt_model_free(clone);
            gt_model_free(models[i]);
        }
    }
}

TEST(the_library_predicts_under_each_rows_mask_and_refuses_an_empty_one) {
    const gt_rules *rules = parse_masked(" if a <= 0.1: return first_allowed(allowed, 2, 1)\n"
                                         " return first_allowed(allowed, 0)\n");
    const gt_model like = {
        .spaces = {.observation_count = 1, .action_count = ACTIONS, .action_start = START}};
    gt_model *model = NULL;
    assert_ok(gt_rules_to_model(rules, &like, &model, &trouble));
    assert_true(gt_model_has_action_masks(model));
    const float observations[] = {0.1F, 0.2F, 0};
    const uint8_t allowed[] = {1, 1, 1, 0, 1, 0, 1, 1, 0, 0, 0, 0};
    float actions[3];
    assert_ok(
        gt_model_predict_masked(model, NULL, observations, allowed, 2, actions, NULL, &trouble));
    assert_true(actions[0] == 1 && actions[1] == -1);
    assert_refused(
        gt_model_predict_masked(model, NULL, observations, allowed, 3, actions, NULL, &trouble),
        "observation 2 allows no action");
    gt_model_free(model);
}

TEST(preferences_that_were_never_returned_are_dropped) {
    gt_rules *rules = parse_masked(" if a < 1: return first_allowed(allowed, 2, 0, 1)\n"
                                   " elif a < 2: return first_allowed(allowed, 0, 2, 1)\n"
                                   " else: return first_allowed(allowed, 1, 2)\n");
    gt_profile profile;
    assert_ok(gt_profile_init(&profile, rules, &arena, &trouble));
    act(rules, 0, 0xf, &profile);
    act(rules, 0, 0x5, &profile);
    act(rules, 1, 0x9, &profile);
    gt_rules_drop_unused_preferences(rules, &profile);
    assert_body(rules, "    if a < 1:\n        return first_allowed(allowed, 2, 1)\n"
                       "    elif a < 2:\n        return first_allowed(allowed, 2)\n"
                       "    else:\n        return first_allowed(allowed, 1)\n");
}

TEST(dropping_a_fallback_lets_leaves_merge) {
    gt_rules *rules = parse_masked(" if a < 1: return first_allowed(allowed, 2, 1)\n"
                                   " else: return first_allowed(allowed, 2)\n");
    assert_int_equal(gt_rules_size(rules).fallbacks, 1);
    gt_edit_apply(rules, &(gt_edit){.kind = GT_DROP_FALLBACK, .statement = 1});
    assert_body(rules, "    return first_allowed(allowed, 2)\n");
}

TEST(literals_are_the_nonzero_numbers_of_the_text_but_for_discrete_actions) {
    const gt_rules *masked = parse_masked(" if a - 0.5 > 0: return first_allowed(allowed, 2, 1)\n"
                                          " return first_allowed(allowed, 1)\n");
    assert_int_equal(gt_rules_size(masked).literals, 1);
    const gt_rules *continuous = parse_body(
        " f = a - b + 1\n if -f > 2 * a: return (min(max(f, 0), 3), 0)\n return (4, 5 * b)\n",
        &arena);
    assert_int_equal(gt_rules_size(continuous).literals, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_leaf_returns_its_first_allowed_preference_and_else_the_lowest_allowed_action),
        CASE(rules_without_masks_ignore_them),
        CASE(a_leaf_lists_actions_by_score_and_leaves_out_what_goes_without_saying),
        CASE(an_observation_called_allowed_is_renamed),
        CASE(text_that_python_would_run_otherwise_is_refused),
        CASE(printing_tidying_and_discrete_thresholds_change_no_action_under_any_mask),
        CASE(softened_rules_choose_alike_and_come_back_alike),
        CASE(the_library_predicts_under_each_rows_mask_and_refuses_an_empty_one),
        CASE(preferences_that_were_never_returned_are_dropped),
        CASE(dropping_a_fallback_lets_leaves_merge),
        CASE(literals_are_the_nonzero_numbers_of_the_text_but_for_discrete_actions),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gt_arena_free(&arena);
    return failed;
}
