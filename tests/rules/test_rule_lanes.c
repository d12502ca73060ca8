/* Rules in SIMD lanes against the plain walk, on every kernel that this CPU has. */
#include "base/instruction_set.h"
#include "env/env.h"
#include "policy/actor.h"
#include "policy/rules_file.h"
#include "rollout/play_rules.h"
#include "rules/evaluate.h"
#include "rules/lanes.h"
#include "rules/parser/parse.h"
#include "support/check.h"
#include "support/random_rules.h"

enum { CANDIDATES = 5, MAX_WIDTH = 3 };
static const float UNTOUCHED = -77;

static void on_every_kernel(void (*check)(void)) {
    const char *const names[GT_INSTRUCTION_SETS] = {"baseline", "avx2", "avx512"};
    for (int i = 0; i < gt_instruction_set_count() && i < GT_COUNT(names); i++) {
        setenv("GLASSTREE_KERNEL", names[i], 1);
        check();
    }
    unsetenv("GLASSTREE_KERNEL");
}

/* The first keeps its weights, so that ties occur. The last one's sums overflow. */
static void make_candidates(const gt_rules *rules, gt_random *random, gt_arena *arena,
                            gt_rules **candidates) {
    for (int i = 0; i < CANDIDATES; i++) {
        candidates[i] = gt_rules_clone(rules, arena);
        const double scale = i == CANDIDATES - 1 ? 1e200 : 1;
        for (int term = 0; i > 0 && term < rules->term_count; term++) {
            candidates[i]->terms[term].weight *= scale * (0.1 + gt_random_uniform(random));
        }
    }
}

static void compare_one_batch(gt_rule_lanes *lanes, gt_rules *const *candidates,
                              gt_random *random) {
    const gt_rules *shape = candidates[0];
    const int width = shape->leaf_kind == GT_RETURNS_ACTION ? 1 : shape->outputs;
    float observations[GT_RULE_LANES * RANDOM_RULES_ARGUMENTS];
    uint8_t allowed[GT_RULE_LANES * MAX_WIDTH];
    float actions[GT_RULE_LANES * MAX_WIDTH];
    const gt_rules *loaded[GT_RULE_LANES];
    for (int i = 0; i < GT_COUNT(observations); i++) {
        observations[i] = (float)gt_random_below(random, 13) / 2 - 3;
    }
    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        loaded[lane] = candidates[gt_random_below(random, CANDIDATES)];
        gt_rule_lanes_load(lanes, lane, loaded[lane]);
        const uint32_t mask = 1 + gt_random_below(random, 7);
        for (int k = 0; k < MAX_WIDTH; k++) {
            allowed[lane * MAX_WIDTH + k] = mask >> k & 1;
            actions[lane * MAX_WIDTH + k] = UNTOUCHED;
        }
    }
    gt_lane_inputs inputs;
    gt_lane_inputs_point(&inputs, shape, 0, GT_RULE_LANES, observations,
                         shape->has_masks ? allowed : NULL);
    const uint32_t all = (1U << GT_RULE_LANES) - 1;
    inputs.active = gt_random_below(random, 2) ? all : gt_random_below(random, all);
    gt_rule_lanes_act(lanes, &inputs, actions);

    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        float expected[MAX_WIDTH] = {UNTOUCHED, UNTOUCHED, UNTOUCHED};
        if (inputs.active >> lane & 1) {
            gt_rules_act(loaded[lane], inputs.observations[lane], inputs.allowed[lane], NULL,
                         expected);
        }
        for (int k = 0; k < width; k++) {
            const float action = actions[lane * width + k];
            assert_true(action == expected[k] || (isnan(action) && isnan(expected[k])));
        }
    }
}

static void compare(gt_rules *const *candidates, bool in_kernel, gt_random *random,
                    gt_arena *arena) {
    gt_rule_lanes lanes;
    gt_rule_lanes_open(&lanes, (const gt_rules *const *)candidates, CANDIDATES, arena);
    assert_int_equal(lanes.kernel != NULL, in_kernel);
    for (int batch = 0; batch < 20; batch++) {
        compare_one_batch(&lanes, candidates, random);
    }
}

/* Makes each leaf prefer the last action where its own is not allowed. */
static void add_masks(gt_rules *rules) {
    static int last_action[] = {MAX_WIDTH - 1};
    rules->has_masks = true;
    rules->outputs = MAX_WIDTH;
    rules->fallbacks = last_action;
    rules->fallback_count = 1;
    for (int i = 0; i < rules->statement_count; i++) {
        rules->statements[i].leaf.first_fallback = 0;
        rules->statements[i].leaf.fallback_count = 1;
    }
}

static void check_random_programs(void) {
    for (uint64_t seed = 0; seed < 400; seed++) {
        gt_arena arena = {0};
        gt_random random = {seed};
        gt_rules *rules = random_rules(seed, &arena);
        if (rules->leaf_kind == GT_RETURNS_ACTION && seed % 2) {
            add_masks(rules);
        }
        if (!rules->memory) {
            gt_rules *candidates[CANDIDATES];
            make_candidates(rules, &random, &arena, candidates);
            bool is_used[GT_OPERATOR_COUNT];
            gt_rules_find_operators(rules, is_used);
            compare(candidates, !is_used[GT_OP_POWER], &random, &arena);
        }
        gt_arena_free(&arena);
    }
}

TEST(lanes_act_as_the_plain_walk_on_random_programs) {
    on_every_kernel(check_random_programs);
}

static void check_two_dimensions(void) {
    gt_arena arena = {0};
    gt_random random = {1};
    gt_rules *candidates[CANDIDATES];
    make_candidates(
        parse_body(" if a > b: return (max(a + 1, 0), 2 * b)\n return (b, a - b)\n", &arena),
        &random, &arena, candidates);
    compare(candidates, true, &random, &arena);
    gt_arena_free(&arena);
}

TEST(lanes_return_each_dimension_of_a_continuous_action) {
    on_every_kernel(check_two_dimensions);
}

TEST(rules_of_different_shapes_run_by_themselves) {
    const char *const others[] = {
        " if a < 1: return 1\n return 0\n", " if b > 1: return 1\n return 0\n",
        " if abs(a) > 1: return 1\n return 0\n", " if a > 1: return 0\n return 1\n"};
    for (int i = 0; i < GT_COUNT(others); i++) {
        gt_arena arena = {0};
        gt_random random = {1};
        gt_rules *candidates[CANDIDATES];
        make_candidates(parse_body(" if a > 1: return 1\n return 0\n", &arena), &random, &arena,
                        candidates);
        candidates[2] = parse_body(others[i], &arena);
        compare(candidates, false, &random, &arena);
        gt_arena_free(&arena);
    }
}

static void check_ties(void) {
    enum { SLOTS = GT_RULE_LANES + 3 };
    const gt_path path = gt_path_join(scratch_folder().text, "ties.py");
    write_text(path.text,
               "def policy(a, b):\n if a <= 0.1: return 0\n if b >= 0.7: return 1\n return 2\n");
    gt_model *model = NULL;
    assert_ok(gt_model_load(path.text, &model, &trouble));
    gt_arena arena = {0};
    gt_actor actor;
    assert_ok(gt_actor_open(&actor, model, GT_MODE_DEFAULT, SLOTS, &arena, &trouble));
    assert_non_null(actor.lanes.kernel);
    /* The float 0.1 is above 0.1, and the float 0.7 is below 0.7. */
    const float cases[3][2] = {{0.1F, 0}, {nextafterf(0.1F, 1), 0.7F}, {1, nextafterf(0.7F, 0)}};
    float observations[SLOTS * 2];
    float actions[SLOTS];
    const int episode_steps[SLOTS] = {[4] = GT_SLOT_RESTS};
    for (int slot = 0; slot < SLOTS; slot++) {
        memcpy(&observations[2 * slot], cases[slot % 3], sizeof cases[0]);
        actions[slot] = UNTOUCHED;
    }
    gt_actor_act_batch(&actor, SLOTS, observations, NULL, episode_steps, actions);
    for (int slot = 0; slot < SLOTS; slot++) {
        assert_near(actions[slot], slot == 4 ? UNTOUCHED : (float)(slot % 3), 0);
    }
    gt_arena_free(&arena);
    gt_model_free(model);
}

TEST(an_actor_in_lanes_reads_a_float_at_a_threshold_as_that_threshold) {
    on_every_kernel(check_ties);
}

enum { EPISODES = 30 * CANDIDATES };

typedef struct {
    double returns[EPISODES];
    int64_t steps;
    gt_samples states;
} outcome;

/* It plays in that many threads, or with 0 of them in one vector, which also collects states. */
static outcome play_cartpole(int threads, int slots) {
    gt_arena arena = {0};
    gt_random random = {1};
    gt_env *env = NULL;
    assert_ok(gt_env_open("CartPole-v1", NULL, &env, &trouble));
    gt_rules *rules = NULL;
    assert_ok(
        gt_rules_parse("def policy(x, v, a, w):\n if 3 * a + 0.1 * w > 0.01: return 1\n return 0\n",
                       "pole", &arena, &rules, &trouble));
    gt_rules *candidates[CANDIDATES];
    make_candidates(rules, &random, &arena, candidates);
    gt_monitor monitor;
    gt_monitor_init(&monitor, (gt_progress_listener){0});
    outcome result = {.states = gt_samples_empty_for(&env->spaces, false)};
    gt_rules_batch batch = {
        .rules = candidates,
        .count = CANDIDATES,
        .plan = {.episodes = EPISODES,
                 .repeats = CANDIDATES - 1,
                 .monitor = &monitor,
                 .returns = result.returns},
    };
    if (threads > 0) {
        assert_ok(gt_play_rules_in_threads(&batch, env, threads, &result.steps, &trouble));
    } else {
        gt_vector vector;
        batch.states = &result.states;
        assert_ok(gt_vector_open(&vector, env, slots, &arena, &trouble));
        assert_ok(gt_play_rules(&batch, &vector, &result.steps, &trouble));
        gt_vector_close(&vector);
    }
    for (int i = 0; i < result.states.count; i++) {
        const float *state = gt_sample_at(&result.states, i);
        const int episode = (int)state[rules->inputs + GT_SAMPLE_EPISODE];
        float action = 0;
        gt_rules_act(candidates[episode % CANDIDATES], state, NULL, NULL, &action);
        assert_near(state[rules->inputs + GT_SAMPLE_ACTION], action, 0);
    }
    gt_env_close(env);
    gt_arena_free(&arena);
    return result;
}

TEST(returns_and_states_depend_on_neither_slots_nor_threads) {
    outcome expected = play_cartpole(0, 1);
    assert_int_equal(expected.states.count, expected.steps);
    const int threads_and_slots[][2] = {{0, 7}, {0, 37}, {0, EPISODES + 20}, {1, 0}, {3, 0}};
    for (int i = 0; i < GT_COUNT(threads_and_slots); i++) {
        outcome actual = play_cartpole(threads_and_slots[i][0], threads_and_slots[i][1]);
        assert_memory_equal(actual.returns, expected.returns, sizeof expected.returns);
        assert_int_equal(actual.steps, expected.steps);
        for (int k = 0; k < actual.states.count; k++) {
            assert_memory_equal(gt_sample_at(&actual.states, k), gt_sample_at(&expected.states, k),
                                (size_t)expected.states.width * sizeof(float));
        }
        gt_samples_free(&actual.states);
    }
    gt_samples_free(&expected.states);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(lanes_act_as_the_plain_walk_on_random_programs),
        CASE(lanes_return_each_dimension_of_a_continuous_action),
        CASE(rules_of_different_shapes_run_by_themselves),
        CASE(an_actor_in_lanes_reads_a_float_at_a_threshold_as_that_threshold),
        CASE(returns_and_states_depend_on_neither_slots_nor_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
