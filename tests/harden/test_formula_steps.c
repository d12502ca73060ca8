/* Shortening, growing and rounding a formula. */
#include "harden/candidates.h"
#include "harden/formula/fit.h"
#include "harden/formula/new_terms.h"
#include "harden/formula/steps.h"
#include "harden/saliency.h"
#include "harden/simplify.h"
#include "rules/builder.h"
#include "rules/parser/parse.h"
#include "support/check.h"
#include "support/random_rules.h"
#include "support/toy.h"

enum { SAMPLES = 1000, WIDE = 100 };

static gt_arena arena;

/* Normal inputs, each with the rules' one continuous action. */
static gt_samples samples_of(const gt_rules *rules, const gt_spaces *spaces) {
    gt_samples samples = gt_samples_empty_for(spaces, false);
    gt_random random = {1};
    for (int index = 0; index < SAMPLES; index++) {
        float *sample = NULL;
        assert_ok(gt_samples_add(&samples, &sample, &trouble));
        for (int i = 0; i < rules->inputs; i++) {
            sample[i] = (float)gt_random_normal(&random);
        }
        float action = 0;
        gt_rules_act(rules, sample, NULL, NULL, &action);
        gt_sample_set_action(spaces, sample, &action);
    }
    return samples;
}

static gt_spaces spaces_of(const gt_rules *rules) {
    static float low[] = {-100};
    static float high[] = {100};
    return (gt_spaces){.observation_count = rules->inputs,
                       .action_count = 1,
                       .continuous = true,
                       .low = low,
                       .high = high};
}

TEST(the_normal_form_of_a_winner_keeps_to_the_size_limit) {
    gt_candidate winner = {
        .rules = parse_body(" f1 = 2 * a + 1\n return (abs(f1) + max(f1, b) + f1 * b,)\n", &arena)};
    const gt_harden_settings settings = {.level = GT_HARDEN_FORMULA,
                                         .tolerance = 1,
                                         .max_numbers = gt_rules_size(winner.rules).numbers};
    const gt_spaces spaces = spaces_of(winner.rules);
    gt_samples samples = samples_of(winner.rules, &spaces);
    gt_monitor monitor = {0};
    gt_evaluator evaluator = gt_evaluator_create(&settings, &spaces, &samples, &monitor);
    assert_ok(gt_evaluator_evaluate(&evaluator, winner.rules, 0, &winner.evaluation, &trouble));

    assert_ok(gt_candidate_round(&evaluator, &winner, &trouble));
    assert_in_range(gt_rules_size(winner.rules).numbers, 1, settings.max_numbers);
    gt_arena_free(&winner.arena);
    gt_evaluator_close(&evaluator);
    gt_samples_free(&samples);
}

/* A sum of WIDE inputs, of which the first `strong` matter. */
static gt_rules *wide_sum(int strong) {
    gt_rules_builder builder = gt_builder_start(&arena);
    for (int i = 0; i < WIDE; i++) {
        const int input = gt_builder_argument(&builder, gt_arena_format(&arena, "x%d", i));
        gt_builder_term(&builder, input, i < strong ? 2 : 0.001);
    }
    gt_builder_expression(
        &builder,
        (gt_expression){.sum = gt_builder_end_sum(&builder), .low = -INFINITY, .high = INFINITY});
    gt_builder_return_values(&builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
    gt_rules *rules = NULL;
    assert_ok(gt_builder_finish(&builder, &rules, &trouble));
    return rules;
}

static int numbers_after_one_step(const gt_rules *rules) {
    const gt_harden_settings settings = {
        .level = GT_HARDEN_FORMULA, .tolerance = 1, .max_numbers = WIDE};
    const gt_spaces spaces = spaces_of(rules);
    gt_samples samples = samples_of(rules, &spaces);
    gt_monitor monitor = {0};
    gt_evaluator evaluator = gt_evaluator_create(&settings, &spaces, &samples, &monitor);
    evaluator.training = &samples;
    gt_formula_stepper stepper = {.evaluator = &evaluator, .arena = &arena};
    gt_formula formula;
    assert_ok(gt_formula_set(&stepper, &formula, rules, &trouble));
    const double penalty = gt_evaluator_penalty(&evaluator, &formula.evaluation);
    assert_ok(gt_formula_shrink(&stepper, &formula, penalty, &trouble));
    gt_evaluator_close(&evaluator);
    gt_samples_free(&samples);
    return formula.evaluation.size.numbers;
}

TEST(a_long_formula_loses_many_idle_terms_at_once_and_no_others) {
    assert_int_equal(numbers_after_one_step(wide_sum(4)), 30);
    assert_int_equal(numbers_after_one_step(wide_sum(90)), 90);
}

/* Rules with the inputs x0 to x449. */
static gt_rules *very_wide_rules(const char *action) {
    const char *arguments = "x0";
    for (int i = 1; i < 450; i++) {
        arguments = gt_arena_format(&arena, "%s, x%d", arguments, i);
    }
    const char *text =
        gt_arena_format(&arena, "def policy(%s):\n return (%s,)\n", arguments, action);
    gt_rules *rules = NULL;
    assert_ok(gt_rules_parse(text, "wide", &arena, &rules, &trouble));
    return rules;
}

static double agreement_after_growing(const char *action, const char *teacher_action) {
    const gt_harden_settings settings = {
        .level = GT_HARDEN_FORMULA, .max_conditions = 1, .max_numbers = WIDE};
    const gt_rules *teacher = very_wide_rules(teacher_action);
    const gt_spaces spaces = spaces_of(teacher);
    gt_samples samples = samples_of(teacher, &spaces);
    gt_monitor monitor = {0};
    gt_evaluator evaluator = gt_evaluator_create(&settings, &spaces, &samples, &monitor);
    evaluator.training = &samples;
    gt_formula_stepper stepper = {.evaluator = &evaluator, .arena = &arena};
    gt_formula formula;
    assert_ok(gt_formula_set(&stepper, &formula, very_wide_rules(action), &trouble));
    assert_ok(gt_formula_grow(&stepper, &formula, 0, 0, &trouble));
    gt_evaluator_close(&evaluator);
    gt_samples_free(&samples);
    return formula.evaluation.agreement;
}

TEST(among_many_inputs_a_formula_can_gain_the_last_one_or_a_product) {
    assert_true(agreement_after_growing("x0 + x1", "x0 + x1 + x449") > 0.99);
    assert_true(agreement_after_growing("x0 + x1", "x0 + x1 + x0 * x1") > 0.99);
}

TEST(products_are_tried_among_the_inputs_that_weigh_most) {
    const char *sum = "x448 + x449";
    for (int i = 0; i < 20; i++) {
        sum = gt_arena_format(&arena, "%s + 0.1 * x%d", sum, i);
    }
    const char *with_product = gt_arena_format(&arena, "%s + x448 * x449", sum);
    assert_true(agreement_after_growing(sum, with_product) > 0.99);
}

TEST(a_sum_of_450_inputs_is_fitted) {
    const char *sum = "x0";
    const char *teacher_sum = "x0";
    for (int i = 1; i < 450; i++) {
        sum = gt_arena_format(&arena, "%s + 0.01 * x%d", sum, i);
        teacher_sum = gt_arena_format(&arena, "%s + %g * x%d", teacher_sum, cos(i), i);
    }
    const gt_rules *teacher = very_wide_rules(teacher_sum);
    const gt_spaces spaces = spaces_of(teacher);
    gt_samples samples = samples_of(teacher, &spaces);
    gt_rules *rules = very_wide_rules(sum);
    const gt_fit_plan plan = {
        .spaces = &spaces, .samples = &samples, .max_samples = SAMPLES, .steps = 2};
    assert_ok(gt_fit_numbers(&plan, rules, &trouble));
    for (int i = 0; i < 450; i++) {
        assert_true(fabs(rules->terms[i].weight - teacher->terms[i].weight) < 0.001);
    }
    gt_samples_free(&samples);
}

/* Compares the estimate for each term that is an input with the loss of dropping it. */
static void check_estimated_harms(const char *body, double tolerance) {
    const gt_rules *rules = parse_body(body, &arena);
    const gt_harden_settings settings = {0};
    const gt_spaces spaces = spaces_of(rules);
    gt_samples samples = samples_of(rules, &spaces);
    const gt_evaluator evaluator = gt_evaluator_create(&settings, &spaces, &samples, NULL);
    gt_profile profile;
    assert_ok(gt_evaluator_profile(rules, &samples, &profile, &arena, &trouble));
    gt_edit *edits = GT_NEW(&arena, gt_edit, gt_edits_capacity(rules));
    const int count = gt_edits_list(rules, &profile, edits);
    int checked = 0;
    for (gt_edit *edit = edits; edit < edits + count; edit++) {
        if (edit->sum_inputs == 0 || fabs(rules->terms[edit->term].weight) == 1) {
            continue;
        }
        assert_ok(gt_estimate_harms(&evaluator, rules, &samples, edit, 1, &trouble));
        gt_rules *edited = gt_rules_clone(rules, &arena);
        gt_edit_apply(edited, edit);
        const double harm = 1 - gt_evaluator_agreement(&evaluator, edited, &samples, SAMPLES);
        assert_true(fabs(edit->cost - harm) < tolerance * harm);
        checked++;
    }
    assert_true(checked > 0);
    gt_samples_free(&samples);
}

TEST(the_harm_of_dropping_a_term_is_estimated_in_one_pass) {
    check_estimated_harms(" f1 = 2 * a - 0.3 * b + 1\n return (3 * f1 + 0.5 * b,)\n", 1e-4);
    check_estimated_harms(" if a + 0.3 * b > 0.2:\n  return (1,)\n return (-1,)\n", 0.3);
}

TEST(a_tree_loses_the_idle_terms_of_a_long_sum_and_no_others) {
    const gt_harden_settings settings = {.level = GT_HARDEN_AXIS};
    gt_rules *rules = wide_sum(12);
    const gt_spaces spaces = spaces_of(rules);
    gt_samples samples = samples_of(rules, &spaces);
    gt_monitor monitor = {0};
    gt_evaluator evaluator = gt_evaluator_create(&settings, &spaces, &samples, &monitor);
    gt_evaluation evaluation = {.agreement = 1};
    assert_ok(gt_simplify(&evaluator, rules, &evaluation, 0.997, 0, &trouble));
    assert_int_equal(evaluation.size.numbers, 12);

    rules = wide_sum(12);
    assert_ok(gt_shrink_to(&evaluator, rules, 0, 12, &trouble));
    assert_true(gt_evaluator_agreement(&evaluator, rules, &samples, SAMPLES) > 0.999);
    gt_evaluator_close(&evaluator);
    gt_samples_free(&samples);
}

TEST(among_many_inputs_a_linear_leaf_is_split_where_its_slope_changes) {
    assert_true(agreement_after_growing("x0 + 0.01 * x7", "x0 + 2 * abs(x300)") > 0.99);
}

TEST(on_short_episodes_a_new_term_plays_no_more_of_them_than_an_evaluation) {
    enum { LENGTH = 4, EPISODES = 16, ROUNDS = 3, SIGNS = 2 };
    toy_settings toy = {.length = LENGTH, .end = GT_TERMINATED, .bonus = 1};
    gt_env *env = toy_open(&toy);
    gt_rules *rules = parse_body(" if a > 2.01:\n  return 6\n else:\n  return 5\n", &arena);
    rules->action_start = TOY_PLAIN_ACTION;
    rules->outputs = TOY_ACTIONS;
    const gt_harden_settings settings = {
        .goal = GT_GOAL_RETURN, .search_steps = 1000000, .max_conditions = 1, .max_numbers = 10};
    gt_monitor monitor = {0};
    gt_evaluator evaluator = gt_evaluator_create(&settings, &env->spaces, NULL, &monitor);
    gt_evaluator_set_task(&evaluator, env, 1, LENGTH, NAN, 0);
    evaluator.episodes = EPISODES;
    gt_formula_workspace workspace;
    assert_ok(gt_formula_workspace_open(&workspace, &evaluator, rules, &trouble));

    evaluator.steps = 0;
    gt_rewrite rewrites[4];
    int count = GT_COUNT(rewrites);
    assert_ok(gt_find_new_terms(&workspace, &(gt_evaluation){0}, 1, &(gt_random){1}, rewrites,
                                &count, &trouble));
    assert_int_equal(count, 1);
    assert_int_equal(evaluator.steps, ROUNDS * SIGNS * EPISODES * LENGTH);
    gt_formula_workspace_close(&workspace);
    gt_evaluator_close(&evaluator);
    gt_env_close(env);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_normal_form_of_a_winner_keeps_to_the_size_limit),
        CASE(a_long_formula_loses_many_idle_terms_at_once_and_no_others),
        CASE(among_many_inputs_a_formula_can_gain_the_last_one_or_a_product),
        CASE(products_are_tried_among_the_inputs_that_weigh_most),
        CASE(a_sum_of_450_inputs_is_fitted),
        CASE(the_harm_of_dropping_a_term_is_estimated_in_one_pass),
        CASE(a_tree_loses_the_idle_terms_of_a_long_sum_and_no_others),
        CASE(among_many_inputs_a_linear_leaf_is_split_where_its_slope_changes),
        CASE(on_short_episodes_a_new_term_plays_no_more_of_them_than_an_evaluation),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gt_arena_free(&arena);
    return failures;
}
