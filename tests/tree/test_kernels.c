/* Tests the numerical limits of every kernel that this CPU can run, and the choice among them. */
#include "support/check.h"

TEST(exp_and_log_hold_a_floats_precision) {
    for (int index = 0; gt_kernel_at(index); index++) {
        gt_row x;
        gt_row y;
        gt_row back;
        for (int lane = 0; lane < GT_TILE; lane++) {
            x.at[lane] = -40 + 0.6348F * (float)lane;
        }
        gt_kernel_at(index)->exp(&x, &y, 1);
        gt_kernel_at(index)->log(&y, &back, 1);
        for (int lane = 0; lane < GT_TILE; lane++) {
            double scale = 1 + fabsf(x.at[lane]);
            assert_near(y.at[lane] / exp((double)x.at[lane]), 1, 3e-7 * scale);
            assert_near(back.at[lane], log((double)y.at[lane]), 2e-7 * scale);
        }
    }
}

TEST(tanh_is_close_everywhere_and_never_passes_one) {
    for (int index = 0; gt_kernel_at(index); index++) {
        for (int step = -1000; step < 1000; step++) {
            gt_row x;
            for (int lane = 0; lane < GT_TILE; lane++) {
                x.at[lane] = (float)(step * GT_TILE + lane) / 6400;
            }
            gt_row y = x;
            gt_kernel_at(index)->activate_forward(GT_TANH, &y, 1, GT_TILE);
            for (int lane = 0; lane < GT_TILE; lane++) {
                assert_near(y.at[lane], tanh((double)x.at[lane]), 1e-6);
                assert_true(fabsf(y.at[lane]) <= 1);
            }
        }
        gt_row extremes = {{-INFINITY, NAN}};
        gt_kernel_at(index)->activate_forward(GT_TANH, &extremes, 1, 2);
        assert_near(extremes.at[0], -1, 1e-6);
        assert_true(isnan(extremes.at[1]));
    }
}

TEST(a_gate_gives_both_children_their_probabilities_to_six_digits) {
    gt_arena arena = {0};
    gt_tree tree = {.inputs = 1, .temperature = 1, .gates = (float[]){0, 1}};
    assert_ok(gt_topology_init(&tree.topology, 1, NULL, &arena, &trouble));
    for (int index = 0; gt_kernel_at(index); index++) {
        gt_row x;
        gt_row reach[3];
        gt_row miss;
        for (int lane = 0; lane < GT_TILE; lane++) {
            x.at[lane] = -5 + 0.157F * (float)lane;
            reach[0].at[lane] = 1;
        }
        gt_kernel_at(index)->route_forward(&tree, &x, (gt_route){.reach = reach, .miss = &miss});
        for (int lane = 0; lane < GT_TILE; lane++) {
            assert_near(reach[1].at[lane] * (1 + exp(-(double)x.at[lane])), 1, 1e-6);
            assert_near(reach[2].at[lane] * (1 + exp((double)x.at[lane])), 1, 1e-6);
        }
    }
    gt_arena_free(&arena);
}

TEST(a_saturated_gate_stays_a_probability_and_a_nan_stays_a_nan) {
    gt_arena arena = {0};
    gt_tree tree = {.inputs = 1, .temperature = 1, .gates = (float[]){0, 1}};
    assert_ok(gt_topology_init(&tree.topology, 1, NULL, &arena, &trouble));
    for (int index = 0; gt_kernel_at(index); index++) {
        gt_row x = {{1e38F, -1e38F, 20, NAN}};
        gt_row reach[3] = {{{1, 1, 1, 1}}};
        gt_row miss;
        gt_kernel_at(index)->route_forward(&tree, &x, (gt_route){.reach = reach, .miss = &miss});
        assert_near(reach[1].at[0], 1, 0);
        assert_near(reach[2].at[1], 1, 1e-7);
        assert_near(reach[2].at[2] / exp(-20), 1, 1e-5);
        assert_true(isnan(reach[1].at[3]));
    }
    gt_arena_free(&arena);
}

TEST(the_fastest_kernel_runs_unless_another_is_named) {
    const gt_kernel *kernel = NULL;
    int count = 0;
    for (; gt_kernel_at(count); count++) {
        setenv("GLASSTREE_KERNEL", gt_kernel_at(count)->name, 1);
        assert_ok(gt_kernel_choose(&kernel, &trouble));
        assert_ptr_equal(kernel, gt_kernel_at(count));
    }
    setenv("GLASSTREE_KERNEL", "avx9", 1);
    assert_refused(gt_kernel_choose(&kernel, &trouble), "runs baseline");
    unsetenv("GLASSTREE_KERNEL");
    assert_ok(gt_kernel_choose(&kernel, &trouble));
    assert_ptr_equal(kernel, gt_kernel_at(count - 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(exp_and_log_hold_a_floats_precision),
        CASE(tanh_is_close_everywhere_and_never_passes_one),
        CASE(a_gate_gives_both_children_their_probabilities_to_six_digits),
        CASE(a_saturated_gate_stays_a_probability_and_a_nan_stays_a_nan),
        CASE(the_fastest_kernel_runs_unless_another_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
