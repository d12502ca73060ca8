/* The gradients of rules, and fitting their numbers to samples. */
#include "harden/formula/fit.h"
#include "rules/evaluate.h"
#include "rules/tape.h"
#include "support/check.h"
#include "support/random_rules.h"

#include "rules/parser/parse.h"

static gt_arena arena;

static const char EVERY_OPERATOR[] =
    "from math import sqrt, sin, cos, atan2\n"
    "def policy(a, b):\n"
    " f = 0.7 * a - 1.3 * abs(0.4 * b + 0.2) + 0.5 * a * (1.1 * b - 0.3)\n"
    " f = 0.9 * f + 0.6 * sin(1.2 * f) - 0.8 * cos(0.3 * b) + 0.2 * (0.5 * a + 2.1) ** 3\n"
    " g = 1.4 * atan2(0.6 * f, 0.9 * b) + 0.3 * sqrt(1.5 * a * a + 0.4) + 1.7 * b / (0.8 * f * f + "
    "2)\n"
    " if 1.6 * max(0.7 * f, 0.2 * g) > 0.4 * min(1.9 * a, 0.3) + 0.1:\n"
    "  return (0.5 * f + 1.2 * g,)\n"
    " return (1.1 * f * g - 0.6,)\n";

/* The margin of the condition, or else the action. */
static double output_of(gt_tape *tape, const float *observation, bool is_margin) {
    gt_tape_run(tape, observation, GT_NONE);
    return is_margin ? tape->conditions[0].margin : tape->actions[0];
}

TEST(the_gradients_match_finite_differences) {
    const double step = 1e-6;
    gt_rules *rules = NULL;
    gt_tape tape;
    assert_ok(gt_rules_parse(EVERY_OPERATOR, "rules", &arena, &rules, &trouble));
    assert_ok(gt_tape_open(&tape, rules, &arena, &trouble));
    gt_random random = {1};
    for (int trial = 0; trial < 40; trial++) {
        const float observation[] = {(float)gt_random_normal(&random),
                                     (float)gt_random_normal(&random)};
        const bool is_margin = trial % 2 == 0;
        double *gradient = GT_NEW(&arena, double, rules->term_count);
        output_of(&tape, observation, is_margin);
        if (is_margin) {
            gt_tape_margin_gradient(&tape, &tape.conditions[0], gradient);
        } else {
            gt_tape_action_gradient(&tape, 0, gradient);
        }
        for (int i = 0; i < rules->term_count; i++) {
            const double weight = rules->terms[i].weight;
            rules->terms[i].weight = weight + step;
            const double above = output_of(&tape, observation, is_margin);
            rules->terms[i].weight = weight - step;
            const double slope = (above - output_of(&tape, observation, is_margin)) / (2 * step);
            rules->terms[i].weight = weight;
            FAIL_UNLESS(fabs(slope - gradient[i]) < 1e-5 * (1 + fabs(slope)),
                        "term %d: %g against %g", i, gradient[i], slope);
        }
    }
}

/* The mean squared error of the student on fresh states, after it is fitted to the teacher. */
static double error_after_fit(const char *teacher_body, const char *student_body, bool continuous) {
    const gt_spaces spaces = {
        .observation_count = 2, .action_count = continuous ? 1 : 3, .continuous = continuous};
    const gt_rules *teacher = parse_body(teacher_body, &arena);
    gt_rules *student = parse_body(student_body, &arena);
    gt_samples samples = gt_samples_empty_for(&spaces, false);
    gt_random random = {2};
    enum { COUNT = 4000 };
    double error = 0;
    for (int index = 0; index < 2 * COUNT; index++) {
        if (index == COUNT) {
            const gt_fit_plan plan = {
                .spaces = &spaces, .samples = &samples, .max_samples = COUNT, .steps = 20};
            assert_ok(gt_fit_numbers(&plan, student, &trouble));
            error = 0;
        }
        float *sample = NULL;
        assert_ok(gt_samples_add(&samples, &sample, &trouble));
        sample[0] = (float)gt_random_normal(&random);
        sample[1] = (float)gt_random_normal(&random);
        float wanted = 0;
        float taken = 0;
        gt_rules_act(teacher, sample, NULL, NULL, &wanted);
        gt_rules_act(student, sample, NULL, NULL, &taken);
        gt_sample_set_action(&spaces, sample, &wanted);
        error += (wanted - taken) * (wanted - taken) / COUNT;
    }
    gt_samples_free(&samples);
    return error;
}

TEST(conditions_that_share_a_feature_are_fitted_together) {
    assert_true(
        error_after_fit(
            " f = a + 0.6 * b\n if abs(f) < 0.5: return 1\n if f > 0: return 2\n return 0\n",
            " f = a + 0.1 * b\n if abs(f) < 0.2: return 1\n if f > 0: return 2\n return 0\n",
            false) < 0.005);
}

TEST(a_threshold_and_its_clipped_leaves_are_fitted_together) {
    assert_true(error_after_fit(" if a > 0.5: f = 3 * a * b\n else: f = -0.5 * b + 0.2\n return "
                                "(min(max(f, -1), 1),)\n",
                                " if a > 0.2: f = 2 * a * b\n else: f = -0.1 * b + 0.1\n return "
                                "(min(max(f, -1), 1),)\n",
                                true) < 0.002);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_gradients_match_finite_differences),
        CASE(conditions_that_share_a_feature_are_fitted_together),
        CASE(a_threshold_and_its_clipped_leaves_are_fitted_together),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gt_arena_free(&arena);
    return failures;
}
