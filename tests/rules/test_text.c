/* Parsing and printing rules. */
#include "policy/rules_file.h"
#include "rules/evaluate.h"
#include "rules/parser/parse.h"
#include "rules/parser/parser.h"
#include "rules/print.h"
#include "rules/size.h"
#include "support/check.h"
#include "support/random_rules.h"

static gt_arena arena;

static int act(const gt_rules *rules, const float *observation) {
    float action = 0;
    gt_rules_act(rules, observation, NULL, NULL, &action);
    return (int)action;
}

TEST(text_outside_the_subset_is_refused_with_line_and_column) {
    const char *const cases[][2] = {
        {" if a or b > 0: return 1\n return 0\n", "r.py:2:7: expected <, <=, >, >=, == or !="},
        {" f = exp(a)\n return 0\n", "r.py:2:6: exp is no function of rules"},
        {" f = sin(a)\n return 0\n", "r.py:2:6: sin is not imported"},
        {" f = abs(a, b)\n return 0\n", "r.py:2:13: expected no further argument"},
        {" f = max(a)\n return 0\n", "r.py:2:11: expected \",\""},
        {" f = abs(a)\n abs = 1\n return 0\n", "r.py:2:6: a variable has this function's name"},
        {" __debug__ = 1\n return 0\n", "r.py:2:2: expected if, return or an assignment"},
        {" if c > 0: return 1\n return 0\n", "r.py:2:5: c is neither an argument nor assigned"},
        {" if a > 0: f = b\n if f > 0: return 1\n return 0\n",
         "r.py:3:5: f is not assigned on every path"},
        {" f = a / (1 - 1)\n return 0\n", "this divides by 0"},
        {" f = a ** 0.5\n return 0\n", "r.py:2:11: an exponent must be a whole number"},
        {" f = a ^ 2\n return 0\n", "write a power as x ** 2"},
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

TEST(everyday_python_is_refused_with_a_remedy) {
    const char *const cases[][2] = {
        {"def policy(a, b):\n if a or b: return 1\n return 0\n", "as in x != 0"},
        {"def policy(a, b):\n if (a and b): return 1\n return 0\n", "as in x != 0"},
        {"def policy(a, b):\n if not a: return 1\n return 0\n", "as in x != 0"},
        {"def policy(a: float):\n return 0\n", "no type hints; remove"},
        {"def policy(a) -> int:\n return 0\n", "no type hints; remove"},
        {"def policy(a):\n b: float = a\n return 0\n", "no type hints; remove"},
        {"GAIN = 2\ndef policy(a):\n return 0\n", "move this line into the function"},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        gt_rules *rules = NULL;
        assert_refused(gt_rules_parse(cases[i][0], "r.py", &arena, &rules, &trouble), cases[i][1]);
    }
}

static const char WIDE[] = "\t'''Doc.'''\r\n"
                           "\tg = b*2 - -a  # note\n"
                           "\tif a == 1:\n\t\tg = 0.5\n"
                           "\tif (g >= 4\n   and (3 > b)):\n\t\treturn -1\n"
                           "\telif a + 1 <= b - g: return 2\n"
                           "\treturn 0";

TEST(any_spelling_prints_as_the_plain_one) {
    gt_rules *rules = parse_body(WIDE, &arena);
    const char plain[] = "    g = 2 * b + a\n    if a == 1:\n        g = 0.5\n"
                         "    if g >= 4 and 3 > b:\n        return -1\n"
                         "    elif a + 1 <= b - g:\n        return 2\n    return 0\n";
    assert_prints(rules, plain);
    assert_prints(parse_body(plain, &arena), plain);
    gt_size size = gt_rules_size(rules);
    assert_true(size.conditions == 4 && size.oblique == 1 && size.numbers == 10);
    assert_int_equal(act(rules, (float[]){0, 2}), -1);
    assert_int_equal(act(rules, (float[]){1, 2.5F}), 2);
    assert_int_equal(act(rules, (float[]){1, 2}), 0);
}

TEST(operations_and_tests_print_with_the_fewest_brackets) {
    const char *const cases[][2] = {
        {"(a*b)*-2 > -(a)**2", "-2 * (a * b) > -a ** 2"},
        {"a/(b*a) > (-a)**2", "a / (b * a) > (-a) ** 2"},
        {"max(max(a, b), (1)) > 2*((a + b))", "max(a, b, 1) > 2 * (a + b)"},
        {"0*a*b*a + 2*((0 + 0) + b) > 1", "2 * b > 1"},
        {"not (a < 1 and b == 2 or b > 3)", "(a >= 1 or b != 2) and b <= 3"},
        {"0 < a and a <= 1 or (b > 0)", "0 < a <= 1 or b > 0"},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        const char *body = gt_arena_format(&arena, " if %s: return 1\n return 0\n", cases[i][0]);
        assert_prints(
            parse_body(body, &arena),
            gt_arena_format(&arena, "    if %s:\n        return 1\n    return 0\n", cases[i][1]));
    }
}

/* Counts the numbers that are not 0, apart from exponents and returned discrete actions. */
static int count_literals(const char *text) {
    gt_token *tokens = NULL;
    assert_ok(gt_tokenize(text, "", &arena, &tokens, &trouble));
    int count = 0;
    for (const gt_token *token = tokens; token->kind != GT_TOKEN_END; token++) {
        if (token->kind == GT_TOKEN_NUMBER && strtod(token->start, NULL) != 0 &&
            !gt_token_is(token - 1, "**") && !gt_token_is(token - 1, "return")) {
            count++;
        }
    }
    return count;
}

TEST(random_rules_print_as_a_text_that_parses_and_has_their_size) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        gt_rules *rules = random_rules(seed, &arena);
        for (int round = 0; round < 2; round++) {
            gt_text text = {0};
            gt_rules_print(rules, NULL, &text);
            FAIL_UNLESS(gt_rules_size(rules).literals == count_literals(text.data), "%s",
                        text.data);
            assert_ok(gt_rules_parse(text.data, "printed", &arena, &rules, &trouble));
            if (round > 0) {
                assert_prints(rules, strchr(text.data, '\n') + 1);
            }
            gt_text_free(&text);
        }
        gt_arena_free(&arena);
    }
}

TEST(a_constant_action_keeps_its_number_apart_from_its_bounds) {
    const gt_rules *rules = parse_body(" return (min(max(-0.8, -1), 1),)\n", &arena);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(text_outside_the_subset_is_refused_with_line_and_column),
        CASE(everyday_python_is_refused_with_a_remedy),
        CASE(any_spelling_prints_as_the_plain_one),
        CASE(operations_and_tests_print_with_the_fewest_brackets),
        CASE(random_rules_print_as_a_text_that_parses_and_has_their_size),
        CASE(a_constant_action_keeps_its_number_apart_from_its_bounds),
        CASE(a_text_that_is_cut_short_is_refused),
        CASE(a_control_character_in_a_comment_is_read_as_the_space_that_is_printed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
