/* Softening the whole rules language, as a job does it, and the definitions that this lifts. */
#include "policy/actor.h"
#include "policy/rules_file.h"
#include "policy/wide_model.h"
#include "support/check.h"
#include "support/random_rules.h"
#include "train/job_inputs.h"

static gt_arena arena;

typedef struct {
    gt_random random;
    bool is_continuous;
    gt_text text;
} program_writer;

static void write_expression(program_writer *writer, int depth);

/* Writes one of the forms, with an expression for each @ in it. */
static void write_form(program_writer *writer, const char *const *forms, int count, int depth) {
    for (const char *c = forms[gt_random_below(&writer->random, (uint32_t)count)]; *c; c++) {
        if (*c == '@') {
            write_expression(writer, depth);
        } else {
            gt_text_add(&writer->text, "%c", *c);
        }
    }
}

static void write_expression(program_writer *writer, int depth) {
    static const char *const LEAVES[] = {"a", "b", "f", "g", "0.7 * a", "(b - 0.3)", "1.5"};
    static const char *const FORMS[] = {
        "@",        "(@ - @)",          "abs(@)",       "min(@, @)", "max(@, @)",  "@ * @",
        "(@) ** 2", "@ / (1 + abs(@))", "sqrt(abs(@))", "sin(@)",    "(@ + @) / 2"};
    if (depth == 0) {
        write_form(writer, LEAVES, GT_COUNT(LEAVES), 0);
    } else {
        write_form(writer, FORMS, GT_COUNT(FORMS), depth - 1);
    }
}

/* Each test has a constant of its own, so that its sides are never equal but for rounding. */
static gt_model *random_program(uint64_t seed) {
    static const char *const STATEMENTS[] = {
        " f = @\n",
        " a = @\n",
        " if @ > 0.13 or b < -1.1:\n  g = @\n",
        " if not (a > 0.21 and @ < 0.57):\n  f = 2\n else:\n  f = @\n",
        " if b > 0.3:\n  g = sqrt(b) + a / b + b ** -1\n",
        " if -0.41 < @ < 0.83 or @ > 1.9:\n  RETURN\n",
    };
    static const char *const ACTIONS[] = {"return 0", "return 1", "return 2"};
    static const char *const VALUES[] = {"return (min(max(@, -0.5), 2),)",
                                         "return (max(-2, min(1, @)),)"};
    program_writer writer = {.random = {seed}, .is_continuous = seed % 2 == 1};
    gt_text_add(&writer.text,
                "from math import sin, sqrt\ndef policy(a, b):\n f = a - b\n g = 2\n");
    for (int i = 0; i <= 4; i++) {
        const int depth = (int)gt_random_below(&writer.random, 3);
        if (i < 4) {
            write_form(&writer, STATEMENTS, GT_COUNT(STATEMENTS), depth);
        } else {
            gt_text_add(&writer.text, " RETURN\n");
        }
        char *marker = strstr(writer.text.data, "RETURN");
        if (marker) {
            writer.text.length = (size_t)(marker - writer.text.data);
            write_form(&writer, writer.is_continuous ? VALUES : ACTIONS,
                       writer.is_continuous ? GT_COUNT(VALUES) : GT_COUNT(ACTIONS), depth);
            gt_text_add(&writer.text, "\n");
        }
    }
    const gt_model like = {.spaces = {.observation_count = 2,
                                      .observation_names = (const char *[]){"a", "b"},
                                      .action_count = writer.is_continuous ? 1 : 3,
                                      .continuous = writer.is_continuous,
                                      .low = (const float[]){-2},
                                      .high = (const float[]){2}}};
    gt_model *model = NULL;
    assert_ok(gt_rules_text_to_model(&writer.text, &like, &model, &trouble));
    gt_text_free(&writer.text);
    return model;
}

static gt_model *model_of(const char *body) {
    const gt_model like = {.spaces = {.observation_count = 2,
                                      .observation_names = (const char *[]){"a", "b"},
                                      .action_count = 3}};
    gt_model *model = NULL;
    assert_ok(gt_rules_to_model(parse_body(body, &arena), &like, &model, &trouble));
    return model;
}

static float act(gt_actor *actor, const float *observation) {
    float action = 0;
    gt_actor_act(actor, 0, observation, NULL);
    gt_action_choose(&actor->model->spaces, actor->outputs, &action);
    return action;
}

static void assert_act_alike(const gt_model *rules, const gt_model *other, bool on_integers) {
    gt_arena scratch = {0};
    gt_actor expected;
    gt_actor found;
    assert_ok(gt_actor_open(&expected, rules, GT_MODE_HARD, 1, &scratch, &trouble));
    assert_ok(gt_actor_open(&found, other, GT_MODE_HARD, 1, &scratch, &trouble));
    gt_random random = {7};
    for (int i = 0; i < 100; i++) {
        float observation[2];
        for (int k = 0; k < GT_COUNT(observation); k++) {
            const float value = gt_random_normal(&random);
            observation[k] = on_integers ? roundf(value) : value;
        }
        assert_true(fabsf(act(&expected, observation) - act(&found, observation)) < 1e-3F);
    }
    assert_ok(gt_actor_check(&found, &trouble));
    gt_arena_free(&scratch);
}

/* Checks the soft form of the rules, and its own rules. Frees them, and counts the definitions. */
static int assert_softens(gt_model *rules, bool on_integers) {
    gt_job_inputs inputs = {0};
    gt_model *soft = NULL;
    gt_model *hard = NULL;
    gt_rules *printed = NULL;
    assert_ok(gt_job_inputs_soften(&inputs, rules, NULL, "r.py", &soft, &trouble));
    assert_act_alike(rules, soft, on_integers);
    assert_ok(soft->policy->kind->to_rules(soft, &inputs.arena, &printed, &trouble));
    assert_ok(gt_rules_to_model(printed, rules, &hard, &trouble));
    assert_act_alike(rules, hard, on_integers);
    gt_model_free(hard);
    gt_model_free(soft);
    gt_model_free(rules);
    gt_arena_free(&inputs.arena);
    return inputs.definitions.count;
}

TEST(a_softened_random_program_acts_as_it_does) {
    int definitions = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        definitions += assert_softens(random_program(seed), false);
    }
    assert_true(definitions > 200);
}

TEST(kinks_and_every_kind_of_test_become_gates) {
    const char *body = " if a != 1 and (b == 0 or not a <= b): return 1\n"
                       " if max(abs(a), b / 2) > 0.75: return 2\n return 0\n";
    assert_int_equal(assert_softens(model_of(body), true), 0);
}

TEST(kinks_that_would_give_too_many_paths_become_definitions) {
    gt_text body = {0};
    gt_text_add(&body, " if 0");
    for (int i = 1; i <= 14; i++) {
        gt_text_add(&body, " + abs(a - %d * b)", i);
    }
    gt_text_add(&body, " > 70: return 1\n return 0\n");
    assert_int_equal(assert_softens(model_of(body.data), false), 14);
    gt_text_free(&body);
}

TEST(a_chain_of_features_that_is_too_long_to_lift_is_refused) {
    gt_text body = {0};
    for (int i = 0; i < 2000; i++) {
        gt_text_add(&body, " a = a + b\n");
    }
    gt_text_add(&body, " if a * b > 1: return 1\n return 0\n");
    gt_model *rules = model_of(body.data);
    gt_job_inputs inputs = {0};
    assert_refused(
        gt_job_inputs_soften(&inputs, rules, NULL, "r.py", &(gt_model *){NULL}, &trouble),
        "cannot be softened");
    gt_arena_free(&inputs.arena);
    gt_model_free(rules);
    gt_text_free(&body);
}

TEST(rules_reuse_a_definition_that_the_user_gave) {
    gt_model *rules = model_of(" if 3 * a * b > 1: return 1\n return 0\n");
    gt_job_inputs inputs = {0};
    gt_model *wide = NULL;
    assert_ok(gt_job_inputs_widen(&inputs, rules, "area = a * b", &wide, &trouble));
    gt_model_free(wide);
    assert_int_equal(inputs.definitions.count, 1);
    gt_arena_free(&inputs.arena);
    gt_model_free(rules);
}

TEST(narrow_rules_assign_the_definitions_that_they_use_and_keep_their_shares) {
    gt_model *model = model_of(" return 0\n");
    gt_job_inputs inputs = {0};
    assert_ok(gt_job_inputs_find(&inputs, &model->spaces,
                                 "size = abs(a)\nunused = a * a\narea = size * b", &trouble));
    const gt_model like = {
        .spaces = gt_definitions_widen_spaces(&inputs.definitions, &model->spaces, &arena)};
    gt_text text = {0};
    gt_text_add(&text, "def policy(a, b, c, d, e):\n size = e - a\n unused = size\n"
                       " if unused > 0: return 1\n else: return 2\n");
    gt_model *wide = NULL;
    gt_model *narrow = NULL;
    assert_ok(gt_rules_text_to_model(&text, &like, &wide, &trouble));
    gt_as_rules(wide->policy)->shares = (const double[]){1, 1, 1, 0.25, 0.75};
    assert_ok(gt_model_to_narrow(wide, &inputs.definitions, &narrow, &trouble));
    assert_prints(gt_as_rules(narrow->policy),
                  "    size = abs(a)\n    area = size * b\n    size_2 = area - a\n"
                  "    unused = size_2\n    if unused > 0:  # 25% of steps\n        return 1\n"
                  "    else:  # 75% of steps\n        return 2\n");
    gt_text_free(&text);
    gt_model_free(narrow);
    gt_model_free(wide);
    gt_model_free(model);
    gt_arena_free(&inputs.arena);
}

TEST(further_inputs_change_no_output_of_a_soft_model) {
    const char *const policies[] = {"policy=sdt:2", "policy=cdt:1/1+1+2", "policy=mlp:4"};
    for (int i = 0; i < GT_COUNT(policies); i++) {
        gt_model *model = random_model(policies[i], 2, 3, 1);
        gt_job_inputs inputs = {0};
        gt_model *wide = NULL;
        gt_model *narrow = NULL;
        assert_ok(gt_job_inputs_widen(&inputs, model, "p = x0 * x1", &wide, &trouble));
        assert_ok(gt_model_to_narrow(wide, &inputs.definitions, &narrow, &trouble));
        const float observation[] = {0.5F, -2};
        float action = 0;
        double before[3];
        double after[3];
        assert_ok(gt_model_predict(model, NULL, observation, 1, &action, before, &trouble));
        assert_ok(gt_model_predict(narrow, NULL, observation, 1, &action, after, &trouble));
        assert_memory_equal(before, after, sizeof before);
        gt_model_free(narrow);
        gt_model_free(wide);
        gt_model_free(model);
        gt_arena_free(&inputs.arena);
    }
}

TEST(lanes_compute_definitions_to_the_bit) {
    int compared = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        gt_model *rules = random_program(seed);
        gt_job_inputs inputs = {0};
        gt_model *wide = NULL;
        assert_ok(gt_job_inputs_widen(&inputs, rules, NULL, &wide, &trouble));
        gt_model_free(wide);
        const int width = 2 + inputs.definitions.count;
        gt_lane_row *rows = GT_NEW(&inputs.arena, gt_lane_row, width);
        for (int lane = 0; lane < GT_RULE_LANES; lane++) {
            rows[0][lane] = 0.3 * (lane - 4);
            rows[1][lane] = 0.7 * (lane % 5 - 2);
        }
        assert_true(gt_definitions_compute_lanes(&inputs.definitions, rows));
        for (int lane = 0; lane < GT_RULE_LANES; lane++) {
            double values[GT_MAX_OBSERVATIONS] = {rows[0][lane], rows[1][lane]};
            assert_int_equal(gt_definitions_compute(&inputs.definitions, values), GT_NONE);
            for (int i = 2; i < width; i++, compared++) {
                assert_memory_equal(&values[i], &rows[i][lane], sizeof(double));
            }
        }
        gt_arena_free(&inputs.arena);
        gt_model_free(rules);
    }
    assert_true(compared > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_softened_random_program_acts_as_it_does),
        CASE(kinks_and_every_kind_of_test_become_gates),
        CASE(kinks_that_would_give_too_many_paths_become_definitions),
        CASE(a_chain_of_features_that_is_too_long_to_lift_is_refused),
        CASE(rules_reuse_a_definition_that_the_user_gave),
        CASE(narrow_rules_assign_the_definitions_that_they_use_and_keep_their_shares),
        CASE(further_inputs_change_no_output_of_a_soft_model),
        CASE(lanes_compute_definitions_to_the_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
