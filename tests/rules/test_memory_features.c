/* Remembered features: what is offered, and writing a memory into rules and taking it out again. */
#include "policy/actor.h"
#include "policy/rules_file.h"
#include "policy/rules_policy.h"
#include "policy/wide_model.h"
#include "rules/memory/offer.h"
#include "support/check.h"

enum { INPUTS = 3, STEPS = 60, EPISODE_STEPS = 20 };
static const char *const NAMES[INPUTS] = {"a", "b", "c"};

static gt_arena arena;

static gt_model *model_of(const char *text, const gt_spaces *spaces) {
    gt_model *like = NULL;
    gt_model *model = NULL;
    gt_text source = {0};
    gt_text_add(&source, "%s", text);
    assert_ok(gt_model_create(NULL, spaces, &like, &trouble));
    assert_ok(gt_rules_text_to_model(&source, like, &model, &trouble));
    gt_text_free(&source);
    gt_model_free(like);
    return model;
}

static gt_spaces spaces_with(int actions) {
    static const float low[] = {-4, -4};
    static const float high[] = {4, 4};
    static const char *const action_names[] = {"go left", "stay", "go right", "jump", "duck"};
    return (gt_spaces){.observation_count = INPUTS,
                       .observation_names = NAMES,
                       .action_count = abs(actions),
                       .action_names = action_names,
                       .continuous = actions < 0,
                       .low = low,
                       .high = high};
}

/* `model` must act as `inner` does on the features that learners get, over several episodes. */
static void assert_acts_on_features(const gt_model *model, const gt_model *inner,
                                    const gt_memory *memory) {
    const gt_spaces *spaces = &model->spaces;
    gt_actor whole;
    gt_actor on_features;
    gt_memory_slots slots;
    assert_ok(gt_actor_open(&whole, model, GT_MODE_DEFAULT, 1, &arena, &trouble));
    assert_ok(gt_actor_open(&on_features, inner, GT_MODE_DEFAULT, 1, &arena, &trouble));
    gt_memory_slots_open(&slots, memory, spaces, 1, &arena);
    gt_random random = {7};
    for (int step = 0; step < STEPS; step++) {
        if (step % EPISODE_STEPS == 0) {
            gt_actor_reset(&whole, 0);
            gt_memory_slots_reset(&slots, 0);
        }
        float row[GT_MAX_OBSERVATIONS];
        for (int i = 0; i < INPUTS; i++) {
            row[i] = (float)gt_random_below(&random, 5) / 2 - 1;
        }
        gt_actor_act(&whole, 0, row, NULL);
        gt_memory_slots_observe(&slots, 0, 1, row);
        gt_actor_act(&on_features, 0, row, NULL);
        for (int k = 0; k < spaces->action_count; k++) {
            assert_near(whole.outputs[k], on_features.outputs[k],
                        1e-4 * (1 + fabs(whole.outputs[k])));
        }
        float action[GT_MAX_ACTIONS];
        gt_action_choose(spaces, on_features.outputs, action);
        gt_memory_slots_advance(&slots, 0, action);
    }
}

static gt_memory *offer(int kinds, const gt_spaces *spaces, bool has_angle) {
    const gt_input_behaviour inputs[INPUTS] = {
        {.is_smooth = true, .partner = has_angle ? 1 : GT_NONE, .is_cosine = has_angle, .first = 2},
        {.is_smooth = true, .partner = has_angle ? 0 : GT_NONE},
        {.is_cue = true, .usual = 0},
    };
    gt_memory *memory = NULL;
    assert_ok(gt_memory_offer(kinds, spaces, NAMES, inputs, &arena, &memory, &trouble));
    return memory;
}

TEST(each_feature_has_the_value_that_its_name_says) {
    const gt_spaces spaces = spaces_with(3);
    const gt_memory *memory = offer(GT_REMEMBER_EVERYTHING, &spaces, false);
    gt_memory_slots slots;
    gt_memory_slots_open(&slots, memory, &spaces, 1, &arena);
    gt_memory_slots_reset(&slots, 0);
    float row[GT_MAX_OBSERVATIONS] = {3, 0, 5};
    gt_memory_slots_observe(&slots, 0, 1, row);
    gt_memory_slots_advance(&slots, 0, (float[]){2});
    row[0] = -1;
    row[2] = 0;
    gt_memory_slots_observe(&slots, 0, 1, row);

    const struct {
        const char *name;
        double value;
    } expected[] = {{"a_change", -4},   {"a_average", 1.79},   {"a_fast_average", 1.31},
                    {"a_sum", 2},       {"highest_a", 3},      {"lowest_a", -1},
                    {"last_action", 2}, {"last_nonzero_c", 5}, {"step_count", 2}};
    const gt_spaces wide = gt_memory_widen_spaces(memory, &spaces, &arena);
    for (int i = 0; i < GT_COUNT(expected); i++) {
        int input = INPUTS;
        while (strcmp(wide.observation_names[input], expected[i].name) != 0) {
            input++;
            assert_true(input < wide.observation_count);
        }
        assert_near(row[input], expected[i].value, 1e-6);
    }
}

TEST(an_angle_changes_by_0_at_first_and_does_not_wrap_around) {
    const gt_spaces spaces = spaces_with(2);
    const gt_memory *memory = offer(GT_REMEMBER_CHANGES, &spaces, true);
    gt_memory_slots slots;
    gt_memory_slots_open(&slots, memory, &spaces, 1, &arena);
    gt_memory_slots_reset(&slots, 0);
    assert_int_equal(memory->feature_count, 1);
    for (int step = 0; step < 3; step++) {
        const float angle = 3 + 0.1F * (float)step;
        float row[] = {cosf(angle), sinf(angle), 0, NAN};
        gt_memory_slots_observe(&slots, 0, 1, row);
        gt_memory_slots_advance(&slots, 0, (float[]){0});
        assert_near(row[INPUTS], step == 0 ? 0 : 0.1, 1e-3);
    }
}

TEST(a_soft_tree_and_its_rules_keep_their_actions_with_any_memory_joined) {
    const int action_counts[] = {2, 5, -2};
    for (int seed = 0; seed < 12; seed++) {
        const gt_spaces spaces = spaces_with(action_counts[seed % 3]);
        const gt_memory *memory = offer(GT_REMEMBER_EVERYTHING, &spaces, seed % 2 == 1);
        gt_model *inner = random_model("policy=cdt:1+2", INPUTS + memory->feature_count,
                                       action_counts[seed % 3], (uint64_t)seed);
        gt_model *joined = NULL;
        assert_ok(gt_model_join_memory(inner, memory, &joined, &trouble));
        assert_acts_on_features(joined, inner, memory);

        gt_rules *rules = NULL;
        gt_model *hard = NULL;
        assert_ok(joined->policy->kind->to_rules(joined, &arena, &rules, &trouble));
        assert_ok(gt_rules_to_model(rules, joined, &hard, &trouble));
        gt_model *inner_hard = NULL;
        assert_ok(inner->policy->kind->to_rules(inner, &arena, &rules, &trouble));
        assert_ok(gt_rules_to_model(rules, inner, &inner_hard, &trouble));
        assert_acts_on_features(hard, inner_hard, memory);
        gt_model_free(inner_hard);
        gt_model_free(hard);
        gt_model_free(joined);
        gt_model_free(inner);
    }
}

TEST(joined_rules_keep_only_the_memory_that_they_read) {
    const gt_spaces spaces = spaces_with(2);
    const gt_memory *memory = offer(GT_REMEMBER_CHANGES | GT_REMEMBER_CUES, &spaces, false);
    const gt_spaces wide = gt_memory_widen_spaces(memory, &spaces, &arena);
    const char *const cases[][2] = {
        {"a > d", "START = 2\n\n\ndef policy(state, a, b, c):\n    last_a = state\n"
                  "    a_change = a - last_a\n    if a > a_change:\n        return 1, a"},
        {"a > b", "START = 0\n\n\ndef policy(state, a, b, c):\n    if a > b:\n        return 1, 0"},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        gt_model *inner = model_of(
            gt_arena_format(&arena, "def policy(a, b, c, d, e, f):\n if %s: return 1\n return 0\n",
                            cases[i][0]),
            &wide);
        gt_model *joined = NULL;
        char *text = NULL;
        assert_ok(gt_model_join_memory(inner, memory, &joined, &trouble));
        assert_acts_on_features(joined, inner, memory);
        assert_ok(gt_model_rules(joined, &text, &trouble));
        FAIL_UNLESS(strstr(text, cases[i][1]), "the rules are:\n%s", text);
        free(text);
        gt_model_free(joined);
        gt_model_free(inner);
    }
}

TEST(handwritten_rules_act_alike_once_split_and_once_joined_again) {
    const struct {
        int actions;
        const char *text;
    } cases[] = {
        {2, "START = 0\ndef policy(state, a, b, c):\n if a > 0.7: return 1, 1\n"
            " elif a < -0.7: return 0, 0\n elif state == 1: return 1, 1\n return 0, 0\n"},
        {3, "START = 0.5\ndef policy(state, a, b, c):\n if a - state > b: return 2, a\n"
            " return 0, a\n"},
        {3, "START = 1\ndef policy(state, a, b, c):\n a = a + b\n if a > 0:\n"
            "  if c > 0: return 1, state + a\n  state = 0\n if state > 1: return 2, state - 1\n"
            " return 0, state + c\n"},
        {-1, "START = (0, 1)\ndef policy(state, a, b, c):\n last_a, total = state\n"
             " total = total + a\n if b > 0: return (a - last_a,), (a, total)\n"
             " return (0.25 * total,), (a, total)\n"},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        const gt_spaces spaces = spaces_with(cases[i].actions);
        gt_model *model = model_of(cases[i].text, &spaces);
        const gt_memory *memory = NULL;
        gt_model *inner = NULL;
        gt_model *joined = NULL;
        assert_ok(gt_model_split_memory(model, &arena, &memory, &inner, &trouble));
        assert_int_equal(inner->policy->memory, 0);
        assert_acts_on_features(model, inner, memory);
        assert_ok(gt_model_join_memory(inner, memory, &joined, &trouble));
        assert_acts_on_features(joined, inner, memory);
        gt_model_free(joined);
        gt_model_free(inner);
        gt_model_free(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_feature_has_the_value_that_its_name_says),
        CASE(an_angle_changes_by_0_at_first_and_does_not_wrap_around),
        CASE(a_soft_tree_and_its_rules_keep_their_actions_with_any_memory_joined),
        CASE(joined_rules_keep_only_the_memory_that_they_read),
        CASE(handwritten_rules_act_alike_once_split_and_once_joined_again),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gt_arena_free(&arena);
    return failures;
}
