/* The path walker's affine forms, against the evaluator. */
#include "rules/evaluate.h"
#include "rules/parser/parse.h"
#include "rules/pieces.h"
#include "support/check.h"
#include "support/random_rules.h"

static gt_arena arena;

typedef struct {
    gt_path_walker walker;
    double a, b;
    const gt_statement *end;
    int end_count;
} path_follower;

/* Decides by the forms alone, without computing any feature. */
static gt_status follow_forms(void *context, const gt_fork *fork) {
    path_follower *follower = context;
    bool held = true;
    for (int i = 0; i < fork->statement->condition_count;
         i = gt_test_next(follower->walker.rules, fork->statement, i, held)) {
        const gt_condition *condition =
            gt_statement_condition(follower->walker.rules, fork->statement, i);
        double form[1 + RANDOM_RULES_ARGUMENTS];
        gt_walker_difference(&follower->walker, condition, 1, form);
        const double difference = form[0] + form[1] * follower->a + form[2] * follower->b;
        held = gt_compare(difference, condition->comparison, 0);
    }
    return gt_walk_branch(&follower->walker, fork, held);
}

static gt_status take_both_branches(void *context, const gt_fork *fork) {
    path_follower *follower = context;
    GT_TRY(gt_walk_branch(&follower->walker, fork, true));
    return gt_walk_branch(&follower->walker, fork, false);
}

static gt_status note_end(void *context, const gt_statement *statement) {
    path_follower *follower = context;
    follower->end = statement;
    follower->end_count++;
    return GT_OK;
}

static path_follower follower_of(const gt_rules *rules) {
    path_follower follower = {0};
    assert_ok(gt_walker_open(&follower.walker, rules, 0, RANDOM_RULES_ARGUMENTS, &arena, &trouble));
    return follower;
}

TEST(the_forms_lead_to_the_leaf_that_the_rules_reach) {
    gt_random random = {1};
    for (uint64_t seed = 0; seed < 1000; seed++) {
        const gt_rules *rules = random_rules(seed, &arena);
        path_follower follower = follower_of(rules);
        const gt_path_visitor visitor = {
            .context = &follower, .fork = follow_forms, .end = note_end};
        for (int point = 0; point < 10; point++) {
            follower.a = (double)gt_random_below(&random, 7) - 3;
            follower.b = (double)gt_random_below(&random, 7) - 3;
            follower.walker.values[0] = follower.a;
            follower.walker.values[1] = follower.b;
            assert_ok(gt_walk(&follower.walker, rules->first, GT_NONE, visitor));
            double values[GT_MAX_VARIABLES];
            values[0] = follower.a;
            values[1] = follower.b;
            assert_ptr_equal(&follower.end->leaf, gt_rules_run(rules, values, NULL));
        }
        gt_arena_free(&arena);
    }
}

TEST(paths_that_meet_again_go_on_apart_until_they_return_or_stop) {
    const gt_rules *rules = parse_body(" if a > 0: f = a\n else: f = b\n if b > 0: f = 2 * f\n"
                                       " if f > 1: return 1\n return 0\n",
                                       &arena);
    path_follower follower = follower_of(rules);
    const gt_path_visitor visitor = {
        .context = &follower, .fork = take_both_branches, .end = note_end};
    assert_ok(gt_walk(&follower.walker, rules->first, GT_NONE, visitor));
    assert_int_equal(follower.end_count, 8);

    const int second_if = rules->statements[rules->first].next;
    follower.end_count = 0;
    assert_ok(gt_walk(&follower.walker, rules->first, second_if, visitor));
    assert_int_equal(follower.end_count, 2);
    assert_ptr_equal(follower.end, &rules->statements[second_if]);
}

/* Lists the pieces of the first condition. */
typedef struct {
    gt_path_walker walker;
    const gt_condition *condition;
    double forms[8][1 + RANDOM_RULES_ARGUMENTS];
    double kinks[8][1 + RANDOM_RULES_ARGUMENTS];
    int count, kink_count;
} piece_list;

static bool add_piece(void *context, int kink) {
    piece_list *list = context;
    if (kink != GT_NONE) {
        gt_walker_kink_margin(&list->walker, kink, list->kinks[list->kink_count++]);
        return list->kink_count < GT_COUNT(list->kinks);
    }
    gt_walker_difference(&list->walker, list->condition, 1, list->forms[list->count++]);
    return list->count < GT_COUNT(list->forms);
}

static gt_status list_pieces(void *context, const gt_fork *fork) {
    piece_list *list = context;
    list->condition = gt_statement_condition(list->walker.rules, fork->statement, 0);
    gt_walker_visit_pieces(&list->walker, list->condition, add_piece, list);
    return GT_OK;
}

static piece_list pieces_at(const gt_rules *rules, double a, double b) {
    piece_list list = {.walker = follower_of(rules).walker};
    list.walker.values[0] = a;
    list.walker.values[1] = b;
    assert_ok(gt_walk(&list.walker, rules->first, GT_NONE,
                      (gt_path_visitor){.context = &list, .fork = list_pieces}));
    return list;
}

TEST(each_piece_of_a_kink_is_a_plane_also_through_a_feature) {
    const gt_rules *rules = parse_body(" unread = abs(a)\n f = abs(b - 1)\n"
                                       " if a / 2 > max(f, 3): return 1\n return 0\n",
                                       &arena);
    const double expected[][3] = {{1, 0.5, -1}, {-1, 0.5, 1}, {-3, 0.5, 0}};
    const piece_list list = pieces_at(rules, 7, 7);
    assert_int_equal(list.count, GT_COUNT(expected));
    assert_memory_equal(list.forms, expected, sizeof expected);

    const double kinks[][3] = {{-1, 0, 1}, {-4, 0, 1}};
    assert_int_equal(list.kink_count, GT_COUNT(kinks));
    assert_memory_equal(list.kinks, kinks, sizeof kinks);
}

static double left_side_at(const gt_rules *rules, double a, double b) {
    return gt_sum_value(rules, rules->conditions[0].left, (double[]){a, b});
}

TEST(a_tangent_has_the_value_and_the_slopes_of_finite_differences) {
    const char *const curves[] = {"a * b",       "a / (b + 1)", "3 / a",      "(a - b) ** 3",
                                  "sqrt(a + b)", "sin(2 * a)",  "cos(a * b)", "b ** -2",
                                  "atan2(a, b)", "cos(1) * a"};
    const double a = 0.7;
    const double b = 1.9;
    const double step = 1e-6;
    for (int i = 0; i < GT_COUNT(curves); i++) {
        const char *text = gt_arena_format(&arena,
                                           "from math import sqrt, sin, cos, atan2\n"
                                           "def policy(a, b):\n if %s > 0: return 1\n return 0\n",
                                           curves[i]);
        gt_rules *rules = NULL;
        assert_ok(gt_rules_parse(text, "r.py", &arena, &rules, &trouble));
        const piece_list list = pieces_at(rules, a, b);
        const double *form = list.forms[0];
        const double value = left_side_at(rules, a, b);
        FAIL_UNLESS(fabs(form[0] + form[1] * a + form[2] * b - value) < 1e-12 &&
                        fabs((left_side_at(rules, a + step, b) - value) / step - form[1]) < 1e-4 &&
                        fabs((left_side_at(rules, a, b + step) - value) / step - form[2]) < 1e-4,
                    "the tangent of %s is wrong", curves[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_forms_lead_to_the_leaf_that_the_rules_reach),
        CASE(each_piece_of_a_kink_is_a_plane_also_through_a_feature),
        CASE(a_tangent_has_the_value_and_the_slopes_of_finite_differences),
        CASE(paths_that_meet_again_go_on_apart_until_they_return_or_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
