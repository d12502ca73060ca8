#include "harden/evaluator.h"
#include "harden/growth.h"
#include "harden/refit.h"
#include "policy/actor.h"
#include "policy/cascade/soften.h"
#include "policy/cascade/to_rules.h"
#include "policy/rules_file.h"
#include "policy/spec.h"
#include "rules/evaluate.h"
#include "rules/parse.h"
#include "rules/passes/edits.h"
#include "rules/print.h"
#include "rules/size.h"
#include "support/check.h"

static int act(const gt_rules *rules, const float *observation) {
    float action = 0;
    gt_rules_act(rules, observation, NULL, &action);
    return (int)action;
}

static gt_arena arena;

static gt_rules *parse(const char *body) {
    gt_rules *rules = NULL;
    assert_ok(gt_rules_parse(gt_arena_format(&arena, "def policy(a, b):\n%s", body), "r.py", &arena,
                             &rules, &trouble));
    return rules;
}

static void assert_prints(const gt_rules *rules, const char *body) {
    gt_text text = {0};
    gt_rules_print(rules, NULL, &text);
    assert_string_equal(strchr(text.data, '\n') + 1, body);
    gt_text_free(&text);
}

/* The first `inputs` numbers of each are drawn, far from 0 for the second. */
static gt_samples random_states(int inputs, bool whole) {
    gt_samples states = gt_samples_empty(inputs, 0);
    gt_random random = {5};
    for (int index = 0; index < 500; index++) {
        float *state = NULL;
        assert_ok(gt_samples_add(&states, &state, &trouble));
        for (int i = 0; i < states.width; i++) {
            float value = i >= inputs ? 0 : 2 * gt_random_normal(&random) + (i == 1 ? 3.0F : 0);
            state[i] = whole ? roundf(value) : value;
        }
    }
    return states;
}

static int disagreements(const gt_model *model, const gt_rules *rules, const gt_samples *states) {
    gt_actor reader;
    int count = 0;
    assert_ok(gt_actor_open(&reader, model, GT_MODE_HARD, 1, &arena, &trouble));
    for (int index = 0; index < states->count; index++) {
        const float *state = gt_sample_at(states, index);
        count += gt_actor_act(&reader, 0, state) + model->spaces.action_start != act(rules, state);
    }
    return count;
}

TEST(text_outside_the_subset_is_refused_with_line_and_column) {
    const char *const cases[][2] = {
        {" if a > 0 or b > 0:\n  return 1\n return 0\n",
         "r.py:2:11: expected \":\", but found \"or\""},
        {" if a * b > 0: return 1\n return 0\n",
         "r.py:2:9: expected a number, since rules are linear"},
        {" if abs(a) > 0: return 1\n return 0\n", "r.py:2:5: rules call no function"},
        {" if 0 < a < 1: return 1\n return 0\n", "r.py:2:11: a condition is one comparison"},
        {" if c > 0: return 1\n return 0\n", "r.py:2:5: c is neither an argument nor assigned"},
        {" if a > 0: f = b\n if f > 0: return 1\n return 0\n",
         "r.py:3:5: f is not assigned on every way"},
        {" f = a / 2\n return 0\n", "r.py:2:8: expected the end of the line, but found \"/\""},
        {" f = 2 * (a + b)\n return 0\n", "r.py:2:10"},
        {" f = (a + b) * 2\n return 0\n", "r.py:2:14"},
        {" f = 1e999\n return 0\n", "r.py:2:6: expected a finite"},
        {" f = 007\n return 0\n", "r.py:2:6"},
        {" f = \xe2\x88\x92"
         "a\n return 0\n",
         "r.py:2:6"},
        {" return 1.0\n", "r.py:2:9: expected an action's number"},
        {" if a > 0:\n  return 1\n", "without an action"},
        {" if a > 0:\n return 1\n", "r.py:3:2: expected an indented line"},
        {"  f = a\n return 0\n", "r.py:3:2: this line is indented unlike"},
        {" f = a\n  \\\n return 0\n", "r.py:3:3"},
        {" while a > 0: return 0\n", "r.py:2:2: expected if, return or an assignment"},
        {" return 0\nprint(1)\n", "r.py:3:1: expected nothing after the function"},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        gt_rules *rules = NULL;
        const char *text = gt_arena_format(&arena, "def policy(a, b):\n%s", cases[i][0]);
        assert_refused(gt_rules_parse(text, "r.py", &arena, &rules, &trouble), cases[i][1]);
    }
}

static const char WIDE[] = "\t'''Doc.'''\r\n"
                           "\tg = b*2 - -a  # note\n"
                           "\tif a == 1:\n\t\tg = 0.5\n"
                           "\tif (g >= 4\n   and (3 > b)):\n\t\treturn -1\n"
                           "\telif a + 1 <= b - g: return 2\n"
                           "\treturn 0";

TEST(any_spelling_prints_as_the_plain_one) {
    gt_rules *rules = parse(WIDE);
    const char plain[] = "    g = 2 * b + a\n    if a == 1:\n        g = 0.5\n"
                         "    if g >= 4 and 3 > b:\n        return -1\n"
                         "    elif a + 1 <= b - g:\n        return 2\n    return 0\n";
    assert_prints(rules, plain);
    assert_prints(parse(plain), plain);
    gt_size size = gt_rules_size(rules);
    assert_true(size.conditions == 4 && size.oblique == 1 && size.numbers == 10);
    assert_int_equal(act(rules, (float[]){0, 2}), -1);
    assert_int_equal(act(rules, (float[]){1, 2.5F}), 2);
    assert_int_equal(act(rules, (float[]){1, 2}), 0);
}

TEST(a_constant_law_keeps_its_number_apart_from_its_bounds) {
    const gt_rules *rules = parse(" return (min(max(-0.8, -1), 1),)\n");
    assert_true(gt_sum_constant(rules, rules->expressions->sum)->weight == -0.8);
    assert_true(rules->expressions->low == -1 && rules->expressions->high == 1);
}

TEST(a_text_that_is_cut_short_is_refused) {
    int refused = 0;
    for (int length = 0; length < (int)strlen(WIDE); length++) {
        gt_rules *rules = NULL;
        const char *text = gt_arena_format(&arena, "def policy(a, b):\n%.*s", length, WIDE);
        refused += gt_rules_parse(text, "r.py", &arena, &rules, NULL) == GT_BAD_INPUT;
    }
    assert_int_equal(refused, strlen(WIDE));
}

static gt_model *model_of(const gt_rules *rules) {
    gt_model like = {.spaces = {rules->inputs, NULL, rules->outputs, rules->action_start}};
    gt_model *model = NULL;
    assert_ok(gt_rules_to_model(rules, &like, &model, &trouble));
    return model;
}

TEST(softened_rules_keep_their_hard_reading_on_the_thresholds_too) {
    const char *const bodies[] = {WIDE, " if a <= 1 and b > 2: return 1\n return 0\n",
                                  " f = a\n return 3\n"};
    for (int i = 0; i < GT_COUNT(bodies); i++) {
        gt_rules *rules = parse(bodies[i]);
        gt_model *model = model_of(rules);
        gt_model *soft = NULL;
        gt_samples whole = random_states(2, true);
        assert_ok(gt_soften(gt_as_rules(model->policy), model, "r.py", true, &soft, &trouble));
        assert_int_equal(disagreements(soft, rules, &whole), 0);
        gt_samples_free(&whole);
        gt_model_free(soft);
        gt_model_free(model);
    }
    gt_model *model = model_of(parse(" f = a\n if f == 0.5: return 1\n return 0\n"));
    assert_refused(
        gt_soften(gt_as_rules(model->policy), model, "r.py", true, &(gt_model *){NULL}, &trouble),
        "r.py:3: this line cannot be softened");
    gt_model_free(model);
}

TEST(no_change_of_form_changes_an_action) {
    const char *const policies[] = {"policy=sdt:3", "policy=cdt:2+3:k3", "policy=cdt:1/1+1+2",
                                    "policy=cdt:0+2:k1"};
    gt_samples states = random_states(4, false);
    gt_moments observed[4] = {{0}};
    gt_samples_observe(&states, observed);
    for (int trial = 0; trial < 40; trial++) {
        gt_model *model = random_model(policies[trial % GT_COUNT(policies)], 4, 3, (uint64_t)trial);
        gt_model *shape = NULL;
        gt_model *soft = NULL;
        gt_rules *rules = NULL;
        gt_profile profile;
        gt_model_fit_normalization(model, observed);
        gt_keep_largest_weights(model, trial < 20 ? GT_HARDEN_AXIS : GT_HARDEN_OBLIQUE);
        assert_ok(gt_cascade_to_rules(model, &arena, &rules, &trouble));
        assert_true(trial >= 20 || gt_rules_size(rules).oblique == 0);
        assert_ok(gt_refit_shape(model, observed, &shape, &trouble));
        assert_int_equal(disagreements(shape, rules, &states), 0);

        gt_rules_tidy(rules);
        assert_ok(gt_evaluator_profile(rules, &states, &profile, &arena, &trouble));
        gt_rules_rescale(rules, &profile);
        assert_ok(gt_rules_polish(rules, &arena, &trouble));
        gt_model *hard = model_of(rules);
        assert_int_equal(disagreements(hard, rules, &states), 0);
        assert_int_equal(disagreements(model, rules, &states), 0);

        assert_ok(gt_soften(gt_as_rules(hard->policy), hard, "", trial % 3 == 0, &soft, &trouble));
        assert_ok(gt_soften_calibrate(soft, &states, &trouble));
        assert_int_equal(disagreements(soft, rules, &states), 0);
        gt_model_free(soft);
        gt_model_free(hard);
        gt_model_free(shape);
        gt_model_free(model);
    }
    gt_samples_free(&states);
}

TEST(growth_adds_one_gate_and_at_first_changes_nothing) {
    gt_rules *rules = parse(" if a > 0: f = a + b\n else: f = b - 3\n if f > 1: return 1\n elif f "
                            "> 0: return 2\n return 0\n");
    gt_model *shape = model_of(rules);
    gt_samples states = random_states(2, false);
    for (uint64_t seed = 0; seed < 12; seed++) {
        gt_model *grown = NULL;
        assert_ok(gt_grow(rules, shape, &states, &(gt_random){seed}, &grown, &trouble));
        assert_int_equal(gt_policy_conditions(grown->policy), 4);
        assert_int_equal(disagreements(grown, rules, &states), 0);
        gt_model_free(grown);
    }
    gt_samples_free(&states);
    gt_model_free(shape);
}

TEST(tidying_drops_the_contradictory_the_equal_and_the_unread) {
    gt_rules *rules =
        parse(" if b > 0:\n  f = 2 * a\n  g = a\n else:\n  f = 2 * a\n  g = b\n"
              " if f > 1:\n  if f < 1: return 2\n  elif f >= 0: return 1\n  else: return 3\n"
              " elif g > 0: return 0\n else: return 0\n");
    gt_rules_tidy(rules);
    assert_prints(rules,
                  "    f = 2 * a\n    if f > 1:\n        return 1\n    else:\n        return 0\n");

    gt_profile profile;
    assert_ok(gt_profile_init(&profile, rules, &arena, &trouble));
    gt_rules_rescale(rules, &profile);
    assert_prints(rules, "    if a > 0.5:\n        return 1\n    else:\n        return 0\n");
}

TEST(a_control_character_in_a_comment_is_read_as_the_space_that_is_printed) {
    const gt_path path = gt_path_join(scratch_folder().text, "r.py");
    gt_model *model = NULL;
    write_text(path.text, "# env: \023CartPole-v1\177\ndef policy(a, b, c, d): return 0\n");
    assert_ok(gt_rules_load(path.text, &model, &trouble));
    assert_string_equal(model->env, "CartPole-v1");
    gt_model_free(model);
    write_text(path.text, "# actions: wait\026, treat\001now\ndef policy(a): return 0\n");
    assert_ok(gt_rules_load(path.text, &model, &trouble));
    assert_string_equal(model->spaces.action_names[0], "wait");
    assert_string_equal(model->spaces.action_names[1], "treat now");
    gt_model_free(model);
}

TEST(a_feature_can_be_hoisted_out_of_its_tree) {
    gt_rules *rules = parse(" if b > 0:\n  f = a\n  g = a\n else:\n  f = 2 * a\n  g = b\n"
                            " if f + g > 1: return 1\n else: return 0\n");
    gt_edit_apply(rules, &(gt_edit){GT_HOIST, 3});
    assert_prints(rules, "    f = 2 * a\n    if b > 0:\n        g = a\n    else:\n        g = b\n"
                         "    if f + g > 1:\n        return 1\n    else:\n        return 0\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(text_outside_the_subset_is_refused_with_line_and_column),
        CASE(any_spelling_prints_as_the_plain_one),
        CASE(a_constant_law_keeps_its_number_apart_from_its_bounds),
        CASE(a_text_that_is_cut_short_is_refused),
        CASE(softened_rules_keep_their_hard_reading_on_the_thresholds_too),
        CASE(no_change_of_form_changes_an_action),
        CASE(growth_adds_one_gate_and_at_first_changes_nothing),
        CASE(tidying_drops_the_contradictory_the_equal_and_the_unread),
        CASE(a_control_character_in_a_comment_is_read_as_the_space_that_is_printed),
        CASE(a_feature_can_be_hoisted_out_of_its_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
