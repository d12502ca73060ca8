/* The path walker's affine forms, against the evaluator. */
#include "rules/evaluate.h"
#include "rules/paths.h"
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
    for (int i = 0; i < fork->statement->condition_count; i++) {
        const gt_condition *condition =
            gt_statement_condition(follower->walker.rules, fork->statement, i);
        double form[1 + RANDOM_RULES_ARGUMENTS];
        gt_walker_difference(&follower->walker, condition, 1, form);
        const double difference = form[0] + form[1] * follower->a + form[2] * follower->b;
        held = held && gt_compare(difference, condition->comparison, 0);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_forms_lead_to_the_leaf_that_the_rules_reach),
        CASE(paths_that_meet_again_go_on_apart_until_they_return_or_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
