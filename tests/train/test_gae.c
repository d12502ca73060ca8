/* Generalised advantage estimation, against values worked out by hand. */
#include "support/check.h"
#include "train/ppo/gae.h"

#include <glasstree/env.h>

/* One slot, with gamma 0.5 and lambda 0.5, so that an advantage is delta + next / 4.
 *
 * step  reward  value  end         future          delta            advantage
 *  0      1       2    -           value 4         1 + 2 - 2 = 1    1 - 2/4 = 0.5
 *  1      2       4    terminated  0               2 - 4 = -2       -2
 *  2      3       1    -           value 6         3 + 3 - 1 = 5    5 + 3/4 = 5.75
 *  3      4       6    truncated   final value 10  4 + 5 - 6 = 3    3
 *  4      5       3    both        0               5 - 3 = 2        2
 *  5      6       2    -           last value 8    6 + 4 - 2 = 8    8 */
TEST(advantages_stop_at_ends_and_bootstrap_only_when_truncated) {
    const gt_transitions transitions = {
        .steps = 6,
        .slots = 1,
        .rewards = (double[]){1, 2, 3, 4, 5, 6},
        .ends = (uint8_t[]){0, GT_TERMINATED, 0, GT_TRUNCATED, GT_TERMINATED | GT_TRUNCATED, 0},
        .values = (float[]){2, 4, 1, 6, 3, 2, 8},
        .final_values = (float[]){99, 99, 99, 10, 99, 99},
    };
    float advantages[6];
    gt_gae(&transitions, 1, 0.5, 0.5, advantages);
    assert_memory_equal(advantages, ((float[]){0.5F, -2, 5.75F, 3, 2, 8}), sizeof advantages);
}

/* With gamma and lambda 1, an advantage is the rest of the slot's rewards, doubled here, plus its
 * last value, less its own value. */
TEST(slots_keep_apart_and_rewards_are_scaled) {
    const gt_transitions transitions = {
        .steps = 2,
        .slots = 2,
        .rewards = (double[]){1, 10, 2, 20},
        .ends = (uint8_t[]){0, GT_TERMINATED, 0, 0},
        .values = (float[]){1, 2, 3, 4, 100, 200},
        .final_values = (float[]){0, 0, 0, 0},
    };
    float advantages[4];
    gt_gae(&transitions, 2, 1, 1, advantages);
    assert_memory_equal(advantages, ((float[]){105, 18, 101, 236}), sizeof advantages);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(advantages_stop_at_ends_and_bootstrap_only_when_truncated),
        CASE(slots_keep_apart_and_rewards_are_scaled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
