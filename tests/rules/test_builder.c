#include "rules/builder.h"
#include "support/check.h"
#include "support/random_rules.h"

#include <math.h>

static gt_arena arena;

TEST(built_rules_print_as_the_calls_read) {
    gt_rules_builder builder = gt_builder_start(&arena);
    const int x = gt_builder_argument(&builder, "x");
    const int lean = gt_builder_feature(&builder, "lean");
    gt_builder_term(&builder, x, 2);
    gt_builder_assign(&builder, lean, gt_builder_constant(&builder, -1));
    gt_builder_threshold(&builder, lean, GT_ABOVE, 0.5);
    gt_builder_threshold(&builder, x, GT_BELOW, 3);
    const int test = gt_builder_if(&builder);
    gt_builder_return_action(&builder, 2, GT_NONE);
    gt_builder_end_if(&builder, test);
    gt_builder_return_action(&builder, -1, GT_NONE);
    gt_rules *rules = NULL;
    assert_ok(gt_builder_finish(&builder, &rules, &trouble));

    assert_prints(rules, "    lean = 2 * x - 1\n    if lean > 0.5 and x < 3:\n        return 2\n"
                         "    return -1\n");
    assert_true(rules->inputs == 1 && rules->action_start == -1 && rules->outputs == 4);
}

/* Builds that many tests, each inside the first or the second branch of the one before. */
static gt_status build_nest(int depth, bool in_else, double threshold) {
    gt_rules_builder builder = gt_builder_start(&arena);
    const int x = gt_builder_argument(&builder, "x");
    int outermost = GT_NONE;
    for (int level = 0; level < depth; level++) {
        gt_builder_threshold(&builder, x, GT_ABOVE, threshold);
        const int test = gt_builder_if(&builder);
        if (level == 0) {
            outermost = test;
        }
        if (in_else) {
            gt_builder_return_action(&builder, 1, GT_NONE);
            gt_builder_else(&builder, test);
        }
    }
    gt_builder_return_action(&builder, 1, GT_NONE);
    gt_builder_end_if(&builder, outermost);
    gt_builder_return_action(&builder, 0, GT_NONE);
    gt_rules *rules = NULL;
    return gt_builder_finish(&builder, &rules, &trouble);
}

TEST(rules_that_could_not_be_read_back_are_refused) {
    assert_ok(build_nest(GT_MAX_NESTING - 1, false, 0));
    assert_refused(build_nest(GT_MAX_NESTING, false, 0), "may nest 90 deep");
    assert_ok(build_nest(GT_MAX_CHAIN, true, 0));
    assert_refused(build_nest(GT_MAX_CHAIN + 1, true, 0), "500 tests may lead to a line");
    assert_refused(build_nest(1, false, INFINITY), "would hold inf");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(built_rules_print_as_the_calls_read),
        CASE(rules_that_could_not_be_read_back_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
