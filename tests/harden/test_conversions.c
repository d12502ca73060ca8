/* From cascades to rules and back. */
#include "harden/add_gate.h"
#include "harden/evaluator.h"
#include "harden/refit.h"
#include "policy/actor.h"
#include "policy/cascade/soften.h"
#include "policy/cascade/to_rules.h"
#include "policy/rules_file.h"
#include "policy/spec.h"
#include "rules/evaluate.h"
#include "rules/passes/rescale.h"
#include "rules/passes/tidy.h"
#include "rules/size.h"
#include "support/check.h"
#include "support/random_rules.h"

static gt_arena arena;

static int act(const gt_rules *rules, const float *observation) {
    float action = 0;
    gt_rules_act(rules, observation, NULL, NULL, &action);
    return (int)action;
}

/* Normal observations, of which the second is centred away from 0. */
static gt_samples random_states(int inputs, bool integers) {
    gt_samples states = gt_samples_empty(inputs, 0);
    gt_random random = {5};
    for (int index = 0; index < 500; index++) {
        float *state = NULL;
        assert_ok(gt_samples_add(&states, &state, &trouble));
        for (int i = 0; i < states.width; i++) {
            float value = i >= inputs ? 0 : 2 * gt_random_normal(&random) + (i == 1 ? 3.0F : 0);
            state[i] = integers ? roundf(value) : value;
        }
    }
    return states;
}

static int disagreements(const gt_model *model, const gt_rules *rules, const gt_samples *states) {
    gt_actor actor;
    int count = 0;
    assert_ok(gt_actor_open(&actor, model, GT_MODE_HARD, 1, &arena, &trouble));
    for (int index = 0; index < states->count; index++) {
        const float *state = gt_sample_at(states, index);
        count +=
            gt_actor_act(&actor, 0, state, NULL) + model->spaces.action_start != act(rules, state);
    }
    return count;
}

static gt_model *model_of(const gt_rules *rules) {
    gt_model like = {.spaces = {.observation_count = rules->inputs,
                                .action_count = rules->outputs,
                                .action_start = rules->action_start}};
    gt_model *model = NULL;
    assert_ok(gt_rules_to_model(rules, &like, &model, &trouble));
    return model;
}

static const char EVERY_CONSTRUCT[] = " g = 2 * b + a\n if a == 1: g = 0.5\n"
                                      " if g >= 4 and 3 > b: return -1\n"
                                      " elif a + 1 <= b - g: return 2\n return 0\n";

TEST(softened_rules_keep_their_actions_on_the_thresholds_too) {
    const char *const bodies[] = {EVERY_CONSTRUCT, " if a <= 1 and b > 2: return 1\n return 0\n",
                                  " f = a\n return 3\n"};
    for (int i = 0; i < GT_COUNT(bodies); i++) {
        gt_rules *rules = parse_body(bodies[i], &arena);
        gt_model *model = model_of(rules);
        gt_model *soft = NULL;
        gt_samples integers = random_states(2, true);
        assert_ok(gt_soften(gt_as_rules(model->policy), model, "r.py", true, &soft, &trouble));
        assert_int_equal(disagreements(soft, rules, &integers), 0);
        gt_samples_free(&integers);
        gt_model_free(soft);
        gt_model_free(model);
    }
    gt_model *model = model_of(parse_body(" f = a\n if f == 0.5: return 1\n return 0\n", &arena));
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
    gt_samples_add_to_moments(&states, observed);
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
        gt_rules_order_branches(rules);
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
    gt_rules *rules =
        parse_body(" if a > 0: f = a + b\n else: f = b - 3\n if f > 1: return 1\n elif f "
                   "> 0: return 2\n return 0\n",
                   &arena);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(softened_rules_keep_their_actions_on_the_thresholds_too),
        CASE(no_change_of_form_changes_an_action),
        CASE(growth_adds_one_gate_and_at_first_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
