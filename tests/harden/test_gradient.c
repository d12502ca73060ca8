/* The natural gradient and the pruning of formulas, and the search that is built on them. */
#include "harden/gradient/fisher.h"
#include "rules/evaluate.h"
#include "rules/size.h"
#include "support/check.h"
#include "support/random_rules.h"

#include <glasstree/train.h>

static gt_arena arena;
static const gt_spaces SPACES = {.observation_count = 2,
                                 .action_count = 1,
                                 .continuous = true,
                                 .low = (const float[]){-1},
                                 .high = (const float[]){1}};

static const double SCALES[] = {1};

/* The second input is `likeness` times the first, plus a little of its own. Each label is 0.2 times
 * the first. */
static gt_samples draw_states(double likeness) {
    gt_samples states = gt_samples_empty_for(&SPACES, false);
    gt_random random = {1};
    for (int index = 0; index < 2000; index++) {
        float *state = NULL;
        assert_ok(gt_samples_add(&states, &state, &trouble));
        state[0] = gt_random_normal(&random);
        state[1] = (float)(likeness * state[0] + 0.1 * gt_random_normal(&random));
        gt_sample_set_action(&SPACES, state, &(float){0.2F * state[0]});
    }
    return states;
}

static double action_at(const gt_rules *rules, float a, float b) {
    float action = 0;
    gt_rules_act(rules, (float[]){a, b}, NULL, NULL, &action);
    return action;
}

TEST(a_step_changes_the_actions_as_asked_within_its_distance) {
    gt_samples changes = draw_states(0);
    const char *body = " return (0.5 * a + 2 * b,)\n";
    gt_rules *rules = parse_body(body, &arena);
    assert_ok(gt_fisher_step(rules, SCALES, &changes, 0.5, INFINITY, &trouble));
    assert_near(action_at(rules, 1, 0), 0.6, 1e-3);
    assert_near(action_at(rules, 0, 1), 2, 1e-3);

    rules = parse_body(body, &arena);
    assert_ok(gt_fisher_step(rules, SCALES, &changes, 0.5, 0.03, &trouble));
    assert_near(action_at(rules, 1, 0), 0.53, 2e-3);
    gt_samples_free(&changes);
}

TEST(the_other_numbers_make_up_for_a_pruned_one) {
    gt_samples states = draw_states(2);
    /* The constant is the smallest number, but nothing else can stand in for it. */
    gt_rules *rules = parse_body(" return (0.5 * a + 2 * b + 0.2,)\n", &arena);
    assert_ok(gt_fisher_prune(rules, SCALES, &states, 1, &trouble));
    assert_int_equal(gt_rules_size(rules).numbers, 2);
    assert_near(action_at(rules, 1, 0), 0.2, 0.01);
    assert_near(action_at(rules, 1, 2), 4.7, 0.02);
    gt_samples_free(&states);
}

TEST(a_hinge_is_not_pruned_for_having_a_free_scale) {
    gt_samples states = draw_states(0);
    gt_rules *rules = parse_body(" return (3 * max(0.5 * a + 0.4, 0) + 0.5 * b,)\n", &arena);
    assert_ok(gt_fisher_prune(rules, SCALES, &states, 1, &trouble));
    assert_near(action_at(rules, 1, 1), 2.7, 0.01);
    gt_samples_free(&states);
}

/* Hardens a short run on the continuous lander, with too few steps for CMA-ES alone. */
static gt_result *train_lander(const char *settings) {
    gt_options *options = options_of(GT_TRAIN, settings);
    gt_env *env = NULL;
    gt_result *result = NULL;
    assert_ok(gt_env_open("LunarLanderContinuous-v3", options, &env, &trouble));
    assert_ok(gt_train(env, options, NULL, &result, &trouble));
    gt_env_close(env);
    gt_options_free(options);
    return result;
}

TEST(a_small_budget_beats_the_teacher_within_the_limit) {
    gt_result *result =
        train_lander("backend=native steps=60000 search-steps=500000 max-numbers=16 episodes=50");
    assert_true(gt_result_number(result, "numbers") <= 16);
    assert_true(gt_result_number(result, "return_mean") >
                gt_result_number(result, "return_before") + 30);
    gt_result_free(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_step_changes_the_actions_as_asked_within_its_distance),
        CASE(the_other_numbers_make_up_for_a_pruned_one),
        CASE(a_hinge_is_not_pruned_for_having_a_free_scale),
        CASE(a_small_budget_beats_the_teacher_within_the_limit),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gt_arena_free(&arena);
    return failures;
}
