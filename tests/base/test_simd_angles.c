/* The trigonometry on float vectors against libm. */
#include "base/random.h"
#include "base/simd_angles.h"
#include "support/check.h"

TEST(sine_and_cosine_keep_their_stated_error) {
    const float scales[] = {0.01F, 2, 20, 400};
    gt_random random = {1};
    for (int i = 0; i < 40000; i++) {
        lanes angles = {0};
        for (int lane = 0; lane < LANES; lane++) {
            angles[lane] = scales[i % GT_COUNT(scales)] * (2 * gt_random_uniform(&random) - 1);
        }
        lanes sines;
        lanes cosines;
        lanes_sincos(angles, &sines, &cosines);
        for (int lane = 0; lane < LANES; lane++) {
            assert_near(sines[lane], sin((double)angles[lane]), 3e-7);
            assert_near(cosines[lane], cos((double)angles[lane]), 3e-7);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {CASE(sine_and_cosine_keep_their_stated_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
