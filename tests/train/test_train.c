/* Playing episodes and whole runs of PPO, mostly on a toy task whose right answers are known. */
#include "config/defaults.h"
#include "rollout/play.h"
#include "support/check.h"
#include "support/toy.h"
#include "train/ppo/ppo.h"

#include <glasstree/train.h>

#include <time.h>

/* Trains without hardening and with a small critic. `folder`, `model` and `result` may be NULL. */
static gt_status train(gt_env *env, const char *pairs, const char *folder, gt_model **model,
                       gt_result **result) {
    gt_options *options = options_of(GT_TRAIN, pairs);
    assert_ok(gt_options_set_defaults(options, "harden=none critic=8", &trouble));
    if (folder) {
        assert_ok(gt_options_set(options, "out", folder, &trouble));
    }
    const gt_status status = gt_train(env, options, model, result, &trouble);
    gt_options_free(options);
    return status;
}

static gt_model *random_toy_model(const char *pairs) {
    gt_model *model = random_model(pairs, TOY_OBSERVATIONS, TOY_ACTIONS, 0);
    model->spaces.action_start = TOY_PLAIN_ACTION;
    return model;
}

TEST(every_episode_is_scored_once_and_to_its_end) {
    gt_env *env = toy_open(&(toy_settings){.end = GT_TERMINATED, .reward = 1});
    gt_model *model = random_toy_model("policy=sdt:1");
    gt_monitor monitor;
    gt_monitor_init(&monitor, (gt_progress_listener){0});
    const gt_episode_plan plan = {.first_seed = 8, .episodes = 13, .monitor = &monitor};
    for (int slots = 1; slots <= 30; slots += 7) {
        gt_arena arena = {0};
        gt_vector vector;
        gt_score score;
        assert_ok(gt_vector_open(&vector, env, slots, &arena, &trouble));
        assert_ok(gt_play_model(&vector, &plan, model, GT_MODE_DEFAULT, &score, &trouble));
        /* The episodes of seeds 8 to 20 last 9 steps, 10, then 1 to 10, then 1. */
        assert_int_equal(score.steps, 75);
        assert_near(score.returns.mean, 75.0 / 13, 1e-12);
        assert_true(score.min_return == 1 && score.max_return == 10);
        gt_vector_close(&vector);
        gt_arena_free(&arena);
    }
    gt_model_free(model);
    gt_env_close(env);
}

/* Checks the first slot's first episode, and returns the value before its last step. */
static double check_last_step(const gt_transitions *transitions, uint8_t end) {
    const int last_step = transitions->slots;
    const int next_episode = 2 * transitions->slots;
    assert_int_equal(transitions->ends[last_step], end);
    const double value = transitions->values[last_step];
    const double final_value = end == GT_TRUNCATED ? transitions->final_values[last_step] : 0;
    assert_near(value, 1 + 0.5 * final_value, 0.02);
    /* The final observation is 2, which no step acts on, and not the next episode's 0. */
    assert_true(final_value != transitions->values[next_episode]);
    return value;
}

/* The value that the critic learns for the second of an episode's two steps, which each pay 1. */
static double learnt_value(uint8_t end) {
    gt_env *env = toy_open(&(toy_settings){.length = 2, .end = end, .reward = 1});
    gt_options *options = options_of(GT_TRAIN, "gamma=0.5 reward-scale=1 envs=4 rollout=8 critic=8 "
                                               "critic-rate=0.02 validation-episodes=0");
    gt_model *model = random_toy_model("policy=linear");
    gt_settings settings;
    gt_monitor monitor;
    gt_settings_read(&settings, GT_TRAIN, options);
    gt_monitor_init(&monitor, settings.listener);
    const gt_ppo_plan plan = {
        .settings = &settings.ppo,
        .policy = &settings.policy,
        .seed = settings.seed,
        .env = env,
        .kernel = gt_kernel_at(0),
        .monitor = &monitor,
        .initial_model = model,
        .total_steps = 3200,
        .threads = 1,
    };
    gt_ppo ppo = {0};
    assert_ok(gt_ppo_open(&ppo, &plan, 0, &trouble));
    assert_ok(gt_ppo_learn_round(&ppo, &trouble));
    const double value = check_last_step(&ppo.buffer.transitions, end);
    gt_ppo_close(&ppo);
    gt_model_free(model);
    gt_options_free(options);
    gt_env_close(env);
    return value;
}

TEST(a_truncated_episode_is_bootstrapped_and_a_terminated_one_is_not) {
    const double terminated = learnt_value(GT_TERMINATED);
    const double truncated = learnt_value(GT_TRUNCATED);
    assert_near(terminated, 1, 0.02);
    assert_true(truncated > 1.3);
}

TEST(every_kind_of_policy_learns_whatever_the_size_of_the_rewards) {
    enum { STEPS = 4000, LENGTH = 5 };
    const struct {
        const char *policy;
        double bonus;
    } cases[] = {
        {"sdt:2", 1e-6}, {"cdt:1/1+1", 1e-3}, {"cdt:1+1+1", 1}, {"linear", 1e3}, {"mlp:8x8", 1e6},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        toy_settings toy = {.length = LENGTH, .end = GT_TERMINATED, .bonus = cases[i].bonus};
        gt_env *env = toy_open(&toy);
        gt_result *result = NULL;
        char pairs[128];
        gt_format(pairs, sizeof pairs, "policy=%s steps=%d envs=8 rollout=25 restarts=1",
                  cases[i].policy, STEPS);
        assert_ok(train(env, pairs, NULL, NULL, &result));
        assert_near(gt_result_number(result, "return_mean") / toy.bonus, LENGTH, 1e-9);
        assert_near(gt_result_number(result, "ppo_steps"), STEPS, 0);
        /* The total also counts the warm-up, validation and scoring. */
        assert_true(gt_result_number(result, "steps") > STEPS + 500);
        gt_result_free(result);
        gt_env_close(env);
    }
}

TEST(normalisation_is_measured_fixed_or_off) {
    gt_env *env = toy_open(&(toy_settings){.length = 5, .end = GT_TERMINATED, .bonus = 1});
    /* The first observation runs from 0 to 4. */
    const struct {
        const char *pairs;
        double mean, scale, constant_mean;
    } cases[] = {
        {"steps=2000 normalize=on", 2, sqrt(2), TOY_CONSTANT},
        {"steps=2000 normalize=fixed", 2, sqrt(2), TOY_CONSTANT},
        {"steps=2000 normalize=off", 0, 1, 0},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        gt_model *model = NULL;
        assert_ok(train(env, cases[i].pairs, NULL, &model, NULL));
        assert_near(model->mean[0], cases[i].mean, 0.1);
        assert_near(model->scale[0], cases[i].scale, 0.1);
        assert_near(model->mean[1], cases[i].constant_mean, 0);
        gt_model_free(model);
    }
    gt_env_close(env);
}

/* Expects a run to fail with those words and to stay unfinished. Returns the model that it left. */
static gt_model *model_after_failure(const char *pairs, int nan_from_step, const char *words) {
    toy_settings toy = {
        .length = 5, .end = GT_TERMINATED, .bonus = 1, .nan_from_step = nan_from_step};
    gt_env *env = toy_open(&toy);
    const gt_path folder = scratch_folder();
    assert_error(train(env, pairs, folder.text, NULL, NULL), GT_FAILED, words);
    assert_false(gt_path_exists(gt_path_join(folder.text, "result.json").text));
    gt_model *model = NULL;
    assert_ok(gt_model_load(folder.text, &model, &trouble));
    gt_env_close(env);
    return model;
}

TEST(a_non_finite_number_stops_the_run_and_the_last_good_model_stays) {
    gt_model_free(model_after_failure("learning-rate=1e38", 0, "lower --learning-rate"));
    gt_model_free(model_after_failure("reward-scale=1e38", 0, "non-finite"));

    gt_model *model = model_after_failure("envs=8 rollout=20 restarts=1", 500, "the reward nan");
    const float observation[] = {1, TOY_CONSTANT};
    float action = 0;
    assert_ok(gt_model_predict(model, NULL, observation, 1, &action, NULL, NULL));
    assert_near(action, TOY_BONUS_ACTION, 0);
    gt_model_free(model);
}

/* The progress callback is called only 20 times a second, which a short run could slip through. So
 * the task pauses for longer than that at one step, and the callback stops the run from then on.
 * The step is counted over all restarts, and comes after their first round. */
enum { PAUSE_AT_STEP = 2700, PAUSE_NANOSECONDS = 60000000 };
static atomic_int steps_taken;
static gt_env_def plain_task;

static gt_status finish_step_with_pause(void *handle, const gt_step *step, gt_error *error) {
    if (atomic_fetch_add(&steps_taken, 1) == PAUSE_AT_STEP) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
    return plain_task.finish_step(handle, step, error);
}

static bool stop_after_pause(const gt_progress *progress, void *user) {
    (void)progress;
    (void)user;
    return steps_taken <= PAUSE_AT_STEP;
}

static void assert_same_file(const char *first_folder, const char *second_folder,
                             const char *name) {
    gt_text first = read_text(gt_path_join(first_folder, name).text);
    gt_text second = read_text(gt_path_join(second_folder, name).text);
    assert_string_equal(first.data, second.data);
    gt_text_free(&first);
    gt_text_free(&second);
}

static gt_status train_three_restarts(gt_env *env, const char *folder, const char *threads,
                                      gt_progress_callback callback) {
    gt_options *options =
        options_of(GT_TRAIN, "steps=30000 restarts=3 round-steps=2000 envs=8 rollout=50 "
                             "validation-episodes=4 episodes=4 critic=8 harden=none");
    assert_ok(gt_options_set(options, "out", folder, &trouble));
    assert_ok(gt_options_set(options, "threads", threads, &trouble));
    gt_options_on_progress(options, callback, NULL);
    const gt_status status = gt_train(env, options, NULL, NULL, &trouble);
    gt_options_free(options);
    return status;
}

TEST(threads_and_interrupts_change_no_byte) {
    gt_env *env = NULL;
    assert_ok(gt_env_open("CartPole-v1", NULL, &env, &trouble));
    const gt_path plain = scratch_folder();
    assert_ok(train_three_restarts(env, plain.text, "1", NULL));

    const gt_path resumed = scratch_folder();
    plain_task = env->def;
    env->def.finish_step = finish_step_with_pause;
    const gt_status status = train_three_restarts(env, resumed.text, "6", stop_after_pause);
    assert_int_equal(status, GT_INTERRUPTED);
    assert_true(gt_path_exists(gt_path_join(resumed.text, "checkpoint.json").text));
    assert_ok(train(env, "resume=on threads=2", resumed.text, NULL, NULL));

    assert_same_file(plain.text, resumed.text, "model.json");
    assert_same_file(plain.text, resumed.text, "progress.csv");
    gt_env_close(env);
}

TEST(the_paper_preset_gives_way_to_the_user) {
    gt_options *options = options_of(GT_TRAIN, "preset=paper policy=sdt epochs=7");
    gt_settings settings;
    assert_ok(
        gt_defaults_apply(options, GT_TRAIN, &(gt_task_traits){.id = "LunarLander-v3"}, &trouble));
    gt_settings_read(&settings, GT_TRAIN, options);
    assert_string_equal(settings.policy.spec, "sdt:4");
    assert_int_equal(settings.ppo.epochs, 7);
    assert_int_equal(settings.ppo.max_episodes, 5000);
    assert_near(settings.ppo.clip, 0.1, 0);
    gt_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_episode_is_scored_once_and_to_its_end),
        CASE(a_truncated_episode_is_bootstrapped_and_a_terminated_one_is_not),
        CASE(every_kind_of_policy_learns_whatever_the_size_of_the_rewards),
        CASE(normalisation_is_measured_fixed_or_off),
        CASE(a_non_finite_number_stops_the_run_and_the_last_good_model_stays),
        CASE(threads_and_interrupts_change_no_byte),
        CASE(the_paper_preset_gives_way_to_the_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
