/* The vector trigonometry against libm. tests/envs/test_native.py compares the widths. */
#include "base/random.h"
#include "base/simd_double.h"
#include "support/check.h"

static void assert_accurate(double angle, double value, long double exact) {
    const double error = (double)fabsl(value - exact);
    const double size = fabs((double)exact);
    const bool is_near_a_root = size < 1e-4 && fabs(angle) > M_PI_4;
    const double limit = is_near_a_root ? 0x1p-60 : 2 * (nextafter(size, 2) - size);
    FAIL_UNLESS(error <= fmin(limit, 0x1p-52), "at %.17g, %.17g is off by %g", angle, value, error);
}

static void check_angles(doubles angles) {
    const doubles_sine_cosine result = doubles_sincos(angles);
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        assert_accurate(angles[lane], result.sine[lane], sinl(angles[lane]));
        assert_accurate(angles[lane], result.cosine[lane], cosl(angles[lane]));
    }
}

TEST(sine_and_cosine_are_accurate_at_every_scale) {
    const double scales[] = {1e-300, 1e-8, 0.2, 1, 4, 100, 1e6};
    gt_random random = {1};
    for (int i = 0; i < 200000; i++) {
        doubles angles = {0};
        for (int lane = 0; lane < DOUBLE_LANES; lane++) {
            const double share = 2.0 * gt_random_uniform(&random) - 1;
            angles[lane] = scales[i % GT_COUNT(scales)] * share / M_LOG2E;
        }
        check_angles(angles);
    }
}

TEST(sine_and_cosine_are_accurate_at_the_eighths_of_a_turn) {
    for (int eighths = -400; eighths <= 400; eighths++) {
        const double angle = eighths * M_PI_4;
        check_angles(doubles_all(angle));
        check_angles(doubles_all(nextafter(angle, INFINITY)));
    }
}

TEST(a_wrapped_angle_is_the_remainder_of_a_turn) {
    for (int tenths = -1000; tenths <= 1000; tenths++) {
        const double angle = tenths / 10.0;
        assert_near(doubles_wrap_angle(doubles_all(angle))[0], remainder(angle, 2 * M_PI), 2e-14);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(sine_and_cosine_are_accurate_at_every_scale),
        CASE(sine_and_cosine_are_accurate_at_the_eighths_of_a_turn),
        CASE(a_wrapped_angle_is_the_remainder_of_a_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
