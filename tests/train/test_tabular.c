/* Learning on discrete observations: tables, their rules, and what PPO does for a category. */
#include "harden/table/tree.h"
#include "support/check.h"
#include "support/grids.h"
#include "train/job.h"
#include "train/ppo/ppo.h"
#include "train/ppo/ppo_rollout.h"
#include "train/tabular/learner.h"

#include <glasstree/train.h>

static gt_status try_training(grid_settings grid, const char *pairs, gt_model **model,
                              gt_result **result) {
    gt_env *env = grid_open(&grid);
    gt_options *options = options_of(GT_TRAIN, pairs);
    assert_ok(gt_options_set_defaults(options, "steps=40000 episodes=20", &trouble));
    const gt_status status = gt_train(env, options, model, result, &trouble);
    gt_options_free(options);
    gt_env_close(env);
    return status;
}

typedef struct {
    double score, conditions, table_steps, ppo_steps;
    char note[512]; /* the first */
} outcome;

static outcome train(grid_settings grid, const char *pairs) {
    gt_result *result = NULL;
    assert_ok(try_training(grid, pairs, NULL, &result));
    outcome found = {.score = gt_result_number(result, "return_mean"),
                     .conditions = gt_result_number(result, "conditions"),
                     .table_steps = gt_result_number(result, "table_steps"),
                     .ppo_steps = gt_result_number(result, "ppo_steps")};
    const char *note = gt_result_note(result, 0);
    gt_format(found.note, sizeof found.note, "%s", note ? note : "");
    gt_result_free(result);
    return found;
}

static const grid_settings LOCK = {.kind = GRID_LOCK, .size = 20, .time_limit = 50};
static const grid_settings CELLS = {.kind = GRID_CELLS, .size = 6, .time_limit = 40};

TEST(a_table_finds_a_reward_that_chance_never_would) {
    const outcome found = train(LOCK, "steps=1000000");
    assert_true(found.score == 1 && found.ppo_steps == 0);
    assert_true(found.table_steps < 200000);
    assert_string_equal(found.note, "");
}

TEST(rules_obey_masks_and_spend_nothing_on_states_that_they_never_reach) {
    const outcome found = train(CELLS, "");
    assert_true(found.score == -10);
    /* Along one wall and then the other takes one condition, and a staircase takes nine. */
    assert_true(found.conditions < 9);
}

TEST(rules_compare_inputs_unless_they_are_to_be_axis_aligned) {
    const grid_settings chase = {.kind = GRID_CHASE, .size = 4, .time_limit = 20};
    const outcome formula = train(chase, "");
    const outcome axis = train(chase, "harden=axis");
    assert_true(formula.conditions == 3 && axis.conditions > 10);
    assert_near(axis.score, formula.score, 0.2);
}

TEST(a_limit_on_the_size_holds_and_is_named) {
    const outcome found = train(LOCK, "max-numbers=3");
    assert_true(found.conditions <= 4);
    assert_non_null(strstr(found.note, "--max-numbers 3"));
}

TEST(ppo_runs_too_where_the_observation_is_not_markov) {
    const grid_settings forgetful = {.kind = GRID_FORGETFUL, .size = 2, .time_limit = 20};
    const outcome found = train(forgetful, "steps=9000 tabular=on harden=none");
    assert_true(found.table_steps > 0 && found.ppo_steps > 0);
    assert_non_null(strstr(found.note, "add --memory"));
}

TEST(a_mask_that_varies_within_a_state_is_named_as_the_cause) {
    const grid_settings jammed = {.kind = GRID_CELLS, .size = 3, .time_limit = 20, .jam = 0.5F};
    const outcome found = train(jammed, "steps=9000 tabular=on harden=none");
    assert_true(found.ppo_steps > 0);
    assert_non_null(strstr(found.note, "the action mask varies"));
}

TEST(a_time_limit_that_terminates_is_named_as_a_cause) {
    grid_settings lock = {.kind = GRID_LOCK, .size = 6, .time_limit = 8};
    const char *pairs = "steps=40000 tabular=on harden=none";
    assert_null(strstr(train(lock, pairs).note, "time limit"));
    lock.terminates_at_limit = true;
    assert_non_null(strstr(train(lock, pairs).note, "after 8 steps is a time limit"));
}

static bool stop_in_training(const gt_progress *progress, __attribute__((unused)) void *user) {
    return !progress || strcmp(progress->stage, "training") != 0;
}

TEST(an_interrupted_table_leaves_no_untrained_model_and_resumes) {
    grid_settings grid = CELLS;
    gt_env *env = grid_open(&grid);
    const gt_path folder = scratch_folder();
    gt_options *options = options_of(GT_TRAIN, "steps=40000 episodes=20");
    assert_ok(gt_options_set(options, "out", folder.text, &trouble));
    gt_options_on_progress(options, stop_in_training, NULL);
    assert_int_equal(gt_train(env, options, NULL, NULL, &trouble), GT_INTERRUPTED);
    assert_false(gt_path_exists(gt_path_join(folder.text, "model.json").text));

    gt_result *result = NULL;
    gt_options_on_progress(options, NULL, NULL);
    assert_ok(gt_options_set(options, "resume", "on", &trouble));
    assert_ok(gt_train(env, options, NULL, &result, &trouble));
    assert_true(gt_result_number(result, "return_mean") == -10);
    gt_result_free(result);
    gt_options_free(options);
    gt_env_close(env);
}

TEST(an_option_of_ppo_asks_for_ppo_and_a_table_needs_discrete_observations) {
    assert_true(train(LOCK, "steps=500 gamma=0.9 refit-starts=1 refit-updates=10").table_steps ==
                0);
    assert_true(train(LOCK, "steps=500 harden=none").table_steps == 0);
    const grid_settings noisy = {.kind = GRID_NOISY_LOCK, .size = 3, .time_limit = 9};
    assert_refused(try_training(noisy, "tabular=on", NULL, NULL), "all discrete");
    assert_refused(try_training(LOCK, "tabular=on memory=on", NULL, NULL), "--memory");
}

TEST(long_rules_are_hardened_again_as_a_table) {
    grid_settings grid = {.kind = GRID_CHASE, .size = 4, .time_limit = 20};
    gt_model *table = NULL;
    gt_result *before = NULL;
    gt_result *after = NULL;
    assert_ok(try_training(grid, "tabular=on harden=none", &table, &before));
    gt_env *env = grid_open(&grid);
    gt_options *options = options_of(GT_HARDEN, "steps=20000 episodes=20");
    assert_ok(gt_harden(table, env, NULL, options, NULL, &after, &trouble));
    assert_true(gt_result_number(after, "accuracy") == 1);
    assert_true(gt_result_number(after, "conditions") < gt_result_number(before, "conditions"));
    gt_options_free(options);
    gt_env_close(env);
    gt_result_free(before);
    gt_result_free(after);
    gt_model_free(table);
}

TEST(the_forecast_is_the_return_in_real_play) {
    grid_settings grid = {.kind = GRID_LOCK, .size = 3, .time_limit = 3, .slip = 0.4F};
    gt_env *env = grid_open(&grid);
    gt_monitor monitor;
    gt_monitor_init(&monitor, (gt_progress_listener){0});
    const gt_tabular_plan plan = {.env = env, .monitor = &monitor, .slots = 8, .max_steps = 50000};
    gt_tabular_result result = {0};
    assert_ok(gt_tabular_learn(&plan, &result, &trouble));
    /* There is time for one attempt, each of whose steps succeeds with a probability of 0.7. */
    const double success = pow(0.7, 3);
    assert_near(result.forecast.mean, success, 0.02);
    assert_near(result.forecast.std, sqrt(success * (1 - success)), 0.01);
    assert_near(result.forecast.length, 3, 1e-9);
    gt_tabular_result_free(&result);
    gt_env_close(env);
}

enum { VALUES = 6 };

/* The least cost of values `first` on, in an interval that has that action so far. */
static double cheapest_chain(const double *regrets, double penalty, int first, int action) {
    double least = first < VALUES ? INFINITY : 0;
    for (int taken = 0; first < VALUES && taken < GRID_ACTIONS; taken++) {
        const double cost = regrets[first * GRID_ACTIONS + taken] + (taken == action ? 0 : penalty);
        least = fmin(least, cost + cheapest_chain(regrets, penalty, first + 1, action));
        if (taken != action) {
            least = fmin(least, cost + cheapest_chain(regrets, penalty, first + 1, taken));
        }
    }
    return least;
}

TEST(a_chain_is_as_cheap_as_the_best_of_all_chains) {
    gt_env *env = grid_open(&(grid_settings){.kind = GRID_LOCK, .size = VALUES});
    gt_arena arena = {0};
    gt_state_index states = gt_state_index_create(env, &arena);
    double weights[VALUES];
    for (int i = 0; i < VALUES; i++) {
        assert_int_equal(gt_state_index_add(&states, &(float){(float)(GRID_FIRST_LEVEL + i)}), i);
        weights[i] = 1;
    }
    gt_table_tree tree;
    assert_ok(gt_table_tree_init(&tree, &states, env, false, &arena, &trouble));
    gt_random random = {1};
    for (int trial = 0; trial < 30; trial++) {
        double regrets[VALUES * GRID_ACTIONS];
        for (int i = 0; i < GT_COUNT(regrets); i++) {
            regrets[i] = gt_random_uniform(&random);
        }
        const double penalty = 0.4 * gt_random_uniform(&random);
        gt_table_tree_fit(&tree, regrets, weights, penalty);
        int policy[VALUES];
        gt_table_tree_policy(&tree, policy);
        double cost = penalty * gt_table_tree_conditions(&tree);
        for (int i = 0; i < VALUES; i++) {
            cost += regrets[i * GRID_ACTIONS + policy[i]];
        }
        double least = INFINITY;
        for (int action = 0; action < GRID_ACTIONS; action++) {
            least = fmin(least, cheapest_chain(regrets, penalty, 0, action));
        }
        assert_near(cost, least, 1e-5);
    }
    gt_arena_free(&arena);
    gt_env_close(env);
}

TEST(ppo_finds_a_sparse_reward_by_its_bonus_for_rare_values) {
    const grid_settings lock = {.kind = GRID_LOCK, .size = 12, .time_limit = 40};
    assert_true(train(lock, "harden=none steps=200000").score == 1);
}

TEST(the_critic_gives_a_category_one_value_wherever_it_comes_in_a_rollout) {
    grid_settings grid = CELLS;
    gt_env *env = grid_open(&grid);
    gt_options *options = options_of(GT_TRAIN, "steps=4000 envs=8 rollout=16 round-steps=256");
    gt_job job = {0};
    assert_ok(gt_job_open(&job, GT_TRAIN, options, env, &trouble));
    assert_ok(gt_job_build(&job, &env->spaces, &trouble));
    const gt_ppo_plan plan = {.settings = &job.settings.ppo,
                              .policy = &job.settings.policy,
                              .env = env,
                              .kernel = job.kernel,
                              .monitor = &job.monitor,
                              .initial_model = job.initial_model,
                              .keeps_normalization = true,
                              .total_steps = job.settings.steps,
                              .threads = 1};
    gt_ppo ppo = {0};
    assert_ok(gt_ppo_open(&ppo, &plan, 0, &trouble));
    assert_ok(gt_ppo_learn_round(&ppo, &trouble));
    assert_ok(gt_ppo_reset_envs(&ppo, (gt_random){1}, &trouble));
    assert_ok(gt_ppo_collect_rollout(&ppo, &trouble));

    const gt_rollout_buffer *buffer = &ppo.buffer;
    int repeats = 0;
    for (int i = 1; i < gt_rollout_buffer_count(buffer); i++) {
        if (buffer->records[i * buffer->width] == buffer->records[0]) {
            assert_near(buffer->transitions.values[i], buffer->transitions.values[0], 1e-6);
            repeats++;
        }
    }
    assert_true(repeats > 0);
    gt_ppo_close(&ppo);
    gt_job_free(&job);
    gt_options_free(options);
    gt_env_close(env);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_table_finds_a_reward_that_chance_never_would),
        CASE(rules_obey_masks_and_spend_nothing_on_states_that_they_never_reach),
        CASE(rules_compare_inputs_unless_they_are_to_be_axis_aligned),
        CASE(a_limit_on_the_size_holds_and_is_named),
        CASE(ppo_runs_too_where_the_observation_is_not_markov),
        CASE(a_mask_that_varies_within_a_state_is_named_as_the_cause),
        CASE(a_time_limit_that_terminates_is_named_as_a_cause),
        CASE(an_interrupted_table_leaves_no_untrained_model_and_resumes),
        CASE(an_option_of_ppo_asks_for_ppo_and_a_table_needs_discrete_observations),
        CASE(long_rules_are_hardened_again_as_a_table),
        CASE(the_forecast_is_the_return_in_real_play),
        CASE(a_chain_is_as_cheap_as_the_best_of_all_chains),
        CASE(the_critic_gives_a_category_one_value_wherever_it_comes_in_a_rollout),
        CASE(ppo_finds_a_sparse_reward_by_its_bonus_for_rare_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
