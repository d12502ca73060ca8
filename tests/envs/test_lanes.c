/* The driver of native tasks, on a task that uses the whole interface: a large state, an action of
 * two numbers, and noise at every step. */
#include "env/env.h"
#include "envs/native.h"
#include "support/check.h"

#include <math.h>

enum { LINKS = 12, ACTION_WIDTH = 2, OBSERVATIONS = 3, MAX_EPISODE_STEPS = 30, STEPS = 200 };
/* More than two blocks, of which the last is not full. */
enum { MANY_SLOTS = 2 * GT_TASK_LANES + 5 };

/* A chain that passes a noisy push along from its first link to its last. */
typedef struct {
    gt_lane_doubles links[LINKS];
    float noise[GT_TASK_LANES];
} chain_state;

static void observe(const gt_task_block *block, int lane) {
    const chain_state *state = block->state;
    float *observation = gt_lane_observation(block, lane);
    observation[0] = (float)state->links[0][lane];
    observation[1] = (float)state->links[LINKS - 1][lane];
    observation[2] = state->noise[lane];
}

static void reset_chain(gt_task_block *block, int lane) {
    chain_state *state = block->state;
    for (int i = 0; i < LINKS; i++) {
        state->links[i][lane] = gt_numpy_uniform(&block->random[lane], -1, 1);
    }
    state->noise[lane] = 0;
    observe(block, lane);
}

static void step_chain_lane(gt_task_block *block, int lane) {
    chain_state *state = block->state;
    const float *action = gt_lane_action(block, lane);
    for (int i = LINKS - 1; i > 0; i--) {
        state->links[i][lane] = state->links[i - 1][lane];
    }
    state->noise[lane] = (float)gt_numpy_uniform(&block->random[lane], -1, 1);
    state->links[0][lane] = action[0] - 0.5 * action[1] + state->noise[lane];
    observe(block, lane);
    block->rewards[lane] = 10 + action[1];
    block->terminated[lane] = state->noise[lane] > 0.9;
}

static void step_chain(gt_task_block *block) {
    gt_step_running_lanes(block, step_chain_lane);
}

static const gt_task CHAIN = {
    .id = "Chain-v0",
    .max_episode_steps = MAX_EPISODE_STEPS,
    .state_size = sizeof(chain_state),
    .reset = reset_chain,
    .step = step_chain,
};

/* All that one slot reported at one step. */
typedef struct {
    float observation[OBSERVATIONS];
    float final_observation[OBSERVATIONS];
    double reward;
    int end;
} transition;

typedef transition trajectory[STEPS];

/* The seed of a player's next episode, given the step at which it starts. */
typedef int64_t (*seed_schedule)(int player, int step);

static int64_t never_rest(int player, int step) {
    return 1000 * player + step;
}

/* Of every three players, one never starts, one stops after its first episode, and one plays on. */
static int64_t often_rest(int player, int step) {
    if (player % 3 == 0 || (player % 3 == 1 && step > 0)) {
        return GT_REST;
    }
    return never_rest(player, step);
}

static void record_slot(const gt_step *step, int slot, transition *record) {
    *record = (transition){.reward = step->rewards[slot], .end = step->ends[slot]};
    memcpy(record->observation, &step->observations[slot * OBSERVATIONS],
           sizeof record->observation);
    if (record->end) {
        memcpy(record->final_observation, &step->final_observations[slot * OBSERVATIONS],
               sizeof record->final_observation);
    }
}

/* Slot i is played by player `first_player + i`, whose seeds and actions depend on its number and
 * on its own observations only. Step 0 is the reset. trajectories: [slots] */
static void play(int first_player, int slots, seed_schedule next_seed, trajectory *trajectories) {
    const gt_spaces spaces = {
        .observation_count = OBSERVATIONS, .action_count = ACTION_WIDTH, .continuous = true};
    gt_env_def def;
    gt_env *env = NULL;
    gt_arena arena = {0};
    gt_vector vector;
    const gt_task_arguments arguments = {.max_episode_steps = CHAIN.max_episode_steps};
    assert_ok(gt_native_define(&CHAIN, CHAIN.id, &arguments, &spaces, &def, &trouble));
    assert_ok(gt_env_create(&def, &env, &trouble));
    assert_ok(gt_vector_open(&vector, env, slots, &arena, &trouble));
    for (int step = 0; step < STEPS; step++) {
        for (int slot = 0; slot < slots; slot++) {
            float *action = &vector.actions[slot * ACTION_WIDTH];
            action[0] = vector.step.observations[slot * OBSERVATIONS + 1] / 2;
            action[1] = (float)(first_player + slot);
            vector.seeds[slot] = next_seed(first_player + slot, step);
        }
        if (step == 0) {
            assert_ok(gt_vector_reset(&vector, &trouble));
        } else {
            assert_ok(gt_vector_finish_step(&vector, &trouble));
        }
        for (int slot = 0; slot < slots; slot++) {
            record_slot(&vector.step, slot, &trajectories[slot][step]);
        }
    }
    gt_vector_close(&vector);
    gt_arena_free(&arena);
    gt_env_close(env);
}

static void assert_same_trajectory(const transition *actual, const transition *expected) {
    for (int step = 0; step < STEPS; step++) {
        assert_memory_equal(actual[step].observation, expected[step].observation,
                            sizeof actual->observation);
        assert_memory_equal(actual[step].final_observation, expected[step].final_observation,
                            sizeof actual->final_observation);
        assert_near(actual[step].reward, expected[step].reward, 0);
        assert_int_equal(actual[step].end, expected[step].end);
    }
}

static trajectory together[MANY_SLOTS];
static trajectory alone;

TEST(episodes_do_not_depend_on_the_number_of_slots) {
    int ends_seen = 0;
    play(0, MANY_SLOTS, never_rest, together);
    for (int player = 0; player < MANY_SLOTS; player++) {
        play(player, 1, never_rest, &alone);
        assert_same_trajectory(together[player], alone);
        for (int step = 0; step < STEPS; step++) {
            ends_seen |= alone[step].end;
        }
    }
    assert_int_equal(ends_seen, GT_TERMINATED | GT_TRUNCATED);
}

TEST(episodes_do_not_depend_on_resting_neighbours) {
    play(0, MANY_SLOTS, often_rest, together);
    for (int player = 2; player < MANY_SLOTS; player += 3) {
        play(player, 1, never_rest, &alone);
        assert_same_trajectory(together[player], alone);
    }
}

TEST(a_resting_slot_reports_no_reward_and_no_end) {
    play(0, MANY_SLOTS, often_rest, together);
    for (int player = 0; player < MANY_SLOTS; player++) {
        bool resting = often_rest(player, 0) == GT_REST;
        for (int step = 1; step < STEPS; step++) {
            const transition *record = &together[player][step];
            assert_near(record->reward, resting ? 0 : 10 + player, 0);
            if (record->end) {
                assert_false(resting);
                resting = often_rest(player, step) == GT_REST;
            }
        }
        assert_int_equal(resting, player % 3 != 2);
    }
}

TEST(each_step_continues_the_random_stream_of_the_reset) {
    play(7, 1, never_rest, &alone);
    int first_step = 0;
    for (int episode = 0; episode < 3; episode++) {
        gt_numpy_random random = gt_numpy_seed((uint64_t)never_rest(7, first_step));
        for (int i = 0; i < LINKS; i++) {
            gt_numpy_uniform(&random, -1, 1);
        }
        int step = first_step + 1;
        for (; !alone[step].end; step++) {
            assert_near(alone[step].observation[2], (float)gt_numpy_uniform(&random, -1, 1), 0);
        }
        assert_near(alone[step].final_observation[2], (float)gt_numpy_uniform(&random, -1, 1), 0);
        assert_int_equal((alone[step].end & GT_TRUNCATED) != 0,
                         step - first_step == MAX_EPISODE_STEPS);
        first_step = step;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(episodes_do_not_depend_on_the_number_of_slots),
        CASE(episodes_do_not_depend_on_resting_neighbours),
        CASE(a_resting_slot_reports_no_reward_and_no_end),
        CASE(each_step_continues_the_random_stream_of_the_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
