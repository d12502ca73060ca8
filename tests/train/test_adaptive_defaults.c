/* The survey of a task, the defaults that follow from it, and PPO's early stop. */
#include "config/defaults.h"
#include "rollout/task_survey.h"
#include "support/check.h"
#include "support/toy.h"

#include <glasstree/train.h>

static gt_task_traits survey(const gt_env *env, int64_t max_steps) {
    gt_monitor monitor;
    gt_monitor_init(&monitor, (gt_progress_listener){0});
    gt_task_traits traits = gt_task_describe(env);
    assert_ok(gt_task_survey(env, max_steps, &monitor, &traits, &trouble));
    return traits;
}

TEST(the_survey_tells_the_kinds_of_task_apart_in_any_number_of_slots) {
    const struct {
        const char *id;
        unsigned flags;
    } tasks[] = {
        {"CartPole-v1", GT_TRAIT_ENDS_EARLY | GT_TRAIT_SURVIVAL},
        {"MountainCar-v0", GT_TRAIT_SPARSE},
        /* Random actions reach the goals of these two. */
        {"MountainCarContinuous-v0", GT_TRAIT_CONTINUOUS},
        {"Acrobot-v1", GT_TRAIT_ENDS_EARLY},
        {"Pendulum-v1", GT_TRAIT_DENSE | GT_TRAIT_CONTINUOUS},
        {"LunarLander-v3", GT_TRAIT_DENSE | GT_TRAIT_ENDS_EARLY},
        {"LunarLanderContinuous-v3",
         GT_TRAIT_DENSE | GT_TRAIT_ENDS_EARLY | GT_TRAIT_CONTINUOUS | GT_TRAIT_SEVERAL_OUTPUTS},
    };
    gt_options *options = options_of(GT_TRAIN, "backend=native");
    for (int i = 0; i < GT_COUNT(tasks); i++) {
        gt_env *env = NULL;
        assert_ok(gt_env_open(tasks[i].id, options, &env, &trouble));
        const gt_task_traits traits = survey(env, INT64_MAX);
        FAIL_UNLESS(traits.flags == (tasks[i].flags | GT_TRAIT_NATIVE), "%s has the traits %#x",
                    tasks[i].id, traits.flags);
        env->def.max_play_slots = 3;
        const gt_task_traits in_turns = survey(env, INT64_MAX);
        assert_true(in_turns.steps == traits.steps &&
                    in_turns.random_return == traits.random_return);
        gt_env_close(env);
    }
    gt_options_free(options);
}

TEST(the_survey_of_an_endless_task_ends) {
    gt_env *env = toy_open(&(toy_settings){.length = INT32_MAX, .reward = -1});
    const gt_task_traits traits = survey(env, INT64_MAX);
    assert_int_equal(traits.flags, GT_TRAIT_SPARSE);
    assert_int_equal(traits.steps, 8000);
    assert_near(traits.random_return, -1000, 0);
    assert_int_equal(survey(env, 100).steps, 96);
    gt_env_close(env);
}

static void assert_default(gt_task_traits task, const char *given, const char *name,
                           const char *expected) {
    gt_options *options = options_of(GT_TRAIN, given);
    task.id = "Unknown-v0";
    assert_ok(gt_defaults_apply(options, GT_TRAIN, &task, &trouble));
    const char *value = gt_options_get(options, name);
    assert_string_equal(value ? value : "unset", expected);
    gt_options_free(options);
}

TEST(an_unknown_task_gets_defaults_for_its_traits_unless_the_user_chose) {
    const gt_task_traits sparse = {.flags = GT_TRAIT_SPARSE, .inputs = 2, .actions = 6};
    assert_default(sparse, "", "restarts", "3");
    assert_default(sparse, "restarts=5", "restarts", "5");
    assert_default(sparse, "steps=500000", "restarts", "2");
    assert_default(sparse, "steps=64", "restarts", "1");
    assert_default(sparse, "validation-episodes=0", "restarts", "1");
    assert_default(sparse, "preset=paper", "restarts", "unset");
    assert_default(sparse, "", "policy", "cdt:1+4:k6");
    assert_default(sparse, "policy=cdt:1+1", "policy", "cdt:1+1");
    assert_default(sparse, "", "patience", "6");
    assert_default(sparse, "steps=2400000", "patience", "unset");
    assert_default(sparse, "preset=paper", "patience", "unset");
    assert_default(sparse, "validation-episodes=0", "patience", "unset");

    const gt_task_traits dense = {.flags = GT_TRAIT_DENSE, .actions = 2, .episode_length = 500};
    assert_default(dense, "", "gamma", "0.980");
}

/* Returns the steps that PPO learnt from. `folder` may be NULL. */
static double train(gt_env *env, const char *pairs, const char *folder) {
    gt_options *options = options_of(GT_TRAIN, pairs);
    assert_ok(
        gt_options_set_defaults(options, "harden=none critic=8 episodes=4 restarts=1", &trouble));
    if (folder) {
        assert_ok(gt_options_set(options, "out", folder, &trouble));
    }
    gt_result *result = NULL;
    assert_ok(gt_train(env, options, NULL, &result, &trouble));
    const double steps = gt_result_number(result, "ppo_steps");
    gt_result_free(result);
    gt_options_free(options);
    return steps;
}

TEST(a_stalled_run_stops_and_stays_stopped_but_given_steps_are_spent) {
    gt_env *env = toy_open(&(toy_settings){.length = 5, .end = GT_TRUNCATED, .bonus = 1});
    const gt_path folder = scratch_folder();
    const double steps = train(env, "envs=8 rollout=50 round-steps=800 patience=3", folder.text);
    assert_true(steps >= 4 * 800 && steps < 100000);
    assert_int_equal(remove(gt_path_join(folder.text, "result.json").text), 0);
    assert_near(train(env, "resume=on", folder.text), steps, 0);

    assert_near(train(env, "envs=8 rollout=50 round-steps=800 steps=16000", NULL), 16000, 0);
    gt_env_close(env);
}

TEST(a_run_that_is_no_better_than_random_actions_goes_on) {
    gt_env *env = toy_open(&(toy_settings){.length = 5, .end = GT_TRUNCATED, .reward = -1});
    assert_near(train(env, "envs=8 rollout=50 round-steps=800 steps=8000 patience=2", NULL), 8000,
                0);
    gt_env_close(env);
}

TEST(patience_needs_validation) {
    gt_env *env = toy_open(&(toy_settings){.length = 5, .end = GT_TRUNCATED});
    gt_options *options = options_of(GT_TRAIN, "steps=64 patience=2 validation-episodes=0");
    assert_int_not_equal(gt_train(env, options, NULL, NULL, &trouble), GT_OK);
    assert_non_null(strstr(trouble.message, "--patience"));
    gt_options_free(options);
    gt_env_close(env);
}

TEST(a_run_stops_once_it_survives_every_episode) {
    gt_env *env = NULL;
    assert_ok(gt_env_open("CartPole-v1", NULL, &env, &trouble));
    assert_true(train(env, "patience=1000 validation-episodes=8", NULL) < 300000);
    gt_env_close(env);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_survey_tells_the_kinds_of_task_apart_in_any_number_of_slots),
        CASE(the_survey_of_an_endless_task_ends),
        CASE(an_unknown_task_gets_defaults_for_its_traits_unless_the_user_chose),
        CASE(a_stalled_run_stops_and_stays_stopped_but_given_steps_are_spent),
        CASE(a_run_that_is_no_better_than_random_actions_goes_on),
        CASE(patience_needs_validation),
        CASE(a_run_stops_once_it_survives_every_episode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
