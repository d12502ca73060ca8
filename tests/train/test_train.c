#include "config/defaults.h"
#include "support/check.h"
#include "support/toy.h"
#include "train/ppo.h"

#include <glasstree/train.h>

static gt_status train(gt_env *env, const char *pairs, const char *folder, gt_model **model,
                       gt_result **result) {
    gt_options *options = options_of(GT_TRAIN, pairs);
    assert_ok(gt_options_suggest(options, "harden=none", &trouble));
    if (folder) {
        assert_ok(gt_options_set(options, "out", folder, &trouble));
    }
    gt_status status = gt_train(env, options, model, result, &trouble);
    gt_options_free(options);
    return status;
}

TEST(every_episode_is_scored_once_and_to_its_end) {
    gt_env *env = toy_open(&(toy){.end = GT_TERMINATED, .wage = 1});
    gt_model *model = random_model("policy=sdt:1", 2, 2, 0);
    model->spaces.action_start = 5;
    for (int slots = 1; slots <= 30; slots += 7) {
        gt_arena arena = {0};
        gt_vector vector;
        gt_monitor monitor;
        gt_score score;
        gt_monitor_init(&monitor, (gt_progress_listener){0});
        assert_ok(gt_vector_open(&vector, env, slots, &arena, &trouble));
        assert_ok(gt_play_model(&vector, &(gt_episode_plan){8, 13, &monitor, false}, model,
                                GT_MODE_OWN, &score, &trouble));
        /* Seeds 8 to 20 last 9, 10, then 1 to 10, then 1. */
        assert_int_equal(score.steps, 75);
        assert_near(score.returns.mean, 75.0 / 13, 1e-12);
        assert_true(score.least == 1 && score.greatest == 10);
        gt_vector_close(&vector);
        gt_arena_free(&arena);
    }
    gt_model_free(model);
    gt_env_close(env);
}

/* The critic's value of the last observation of an episode of two steps that each pay 1. */
static double learnt_value(uint8_t end) {
    gt_env *env = toy_open(&(toy){.length = 2, .end = end, .wage = 1});
    gt_options *options = options_of(GT_TRAIN, "gamma=0.5 reward-scale=1 envs=4 rollout=8 critic=8 "
                                               "critic-rate=0.02 validation-episodes=0");
    gt_model *start = random_model("policy=linear", 2, 2, 0);
    start->spaces.action_start = 5;
    gt_settings settings;
    gt_monitor monitor;
    gt_settings_read(&settings, GT_TRAIN, options);
    gt_monitor_init(&monitor, settings.listener);
    gt_ppo_plan plan = {&settings, env, gt_kernel_at(0), &monitor, start, false, false, 9600, 1};
    gt_ppo ppo = {0};
    assert_ok(gt_ppo_open(&ppo, &plan, 0, &trouble));
    assert_ok(gt_ppo_round(&ppo, &trouble));
    assert_int_equal(ppo.trace.ends[ppo.trace.slots], end);
    double value = ppo.trace.values[ppo.trace.slots];
    double final_value = end == GT_TRUNCATED ? ppo.trace.final_values[ppo.trace.slots] : 0;
    assert_near(value, 1 + 0.5 * final_value, 0.02);
    /* The final observation is 2, which no step acts on, and not the next episode's 0. */
    assert_true(final_value != ppo.trace.values[2 * ppo.trace.slots]);
    gt_ppo_close(&ppo);
    gt_model_free(start);
    gt_options_free(options);
    gt_env_close(env);
    return value;
}

TEST(a_time_limit_is_not_taken_for_the_end_of_the_world) {
    double terminated = learnt_value(GT_TERMINATED);
    assert_near(terminated, 1, 0.02);
    assert_true(learnt_value(GT_TRUNCATED) > 1.3);
}

TEST(every_kind_of_policy_learns_whatever_the_size_of_the_rewards) {
    const char *const cases[] = {"policy=sdt:2", "policy=cdt:1/1+1", "policy=cdt:1+1+1",
                                 "policy=linear", "policy=mlp:8x8"};
    for (int i = 0; i < GT_COUNT(cases); i++) {
        double bonus = pow(1000, i - 2);
        gt_env *env = toy_open(&(toy){.length = 5, .end = GT_TERMINATED, .bonus = bonus});
        gt_result *result = NULL;
        char pairs[128];
        gt_format(pairs, sizeof pairs, "%s steps=8000 envs=8 rollout=25 restarts=1", cases[i]);
        assert_ok(train(env, pairs, NULL, NULL, &result));
        assert_near(gt_result_number(result, "return_mean") / bonus, 5, 1e-9);
        assert_near(gt_result_number(result, "ppo_steps"), 8000, 0);
        assert_true(gt_result_number(result, "steps") > 8500);
        gt_result_free(result);
        gt_env_close(env);
    }
}

TEST(normalisation_is_measured_fixed_or_off) {
    gt_env *env = toy_open(&(toy){.length = 5, .end = GT_TERMINATED, .bonus = 1});
    const char *const cases[] = {"steps=9000 normalize=on", "steps=9000 normalize=fixed",
                                 "steps=9000 normalize=off"};
    for (int i = 0; i < GT_COUNT(cases); i++) {
        gt_model *model = NULL;
        bool off = i == 2;
        assert_ok(train(env, cases[i], NULL, &model, NULL));
        assert_near(model->mean[0], off ? 0 : 2, 0.1);
        assert_near(model->scale[0], off ? 1 : sqrt(2), 0.1);
        assert_near(model->mean[1], off ? 0 : 1000, 0);
        gt_model_free(model);
    }
    gt_env_close(env);
}

TEST(a_non_finite_number_stops_the_run_and_the_last_good_model_stays) {
    toy rules = {.length = 5, .end = GT_TERMINATED, .bonus = 1};
    gt_env *env = toy_open(&rules);
    const char *const cases[][2] = {{"learning-rate=1e38", "lower --learning-rate"},
                                    {"reward-scale=1e38", "non-finite"},
                                    {"rollout=20", "the reward nan"}};
    for (int i = 0; i < GT_COUNT(cases); i++) {
        gt_path folder = scratch_folder();
        gt_model *model = NULL;
        rules.poison = i == 2 ? 500 : 0;
        assert_error(train(env, cases[i][0], folder.text, NULL, NULL), GT_FAILED, cases[i][1]);
        assert_ok(gt_model_load(folder.text, &model, &trouble));
        assert_false(gt_path_exists(gt_path_join(folder.text, "result.json").text));
        if (rules.poison) {
            float action = 0;
            assert_ok(gt_model_predict(model, NULL, (float[]){1, 1000}, 1, &action, NULL, NULL));
            assert_near(action, 6, 0);
        }
        gt_model_free(model);
    }
    gt_env_close(env);
}

static bool stop_half_way(const gt_progress *progress, void *user) {
    (void)user;
    return !progress || progress->done < progress->total / 2;
}

static void assert_same_file(const char *first, const char *second, const char *name) {
    gt_text a = read_text(gt_path_join(first, name).text);
    gt_text b = read_text(gt_path_join(second, name).text);
    assert_string_equal(a.data, b.data);
    gt_text_free(&a);
    gt_text_free(&b);
}

TEST(threads_and_interrupts_change_no_byte) {
    const char pairs[] = "steps=300000 restarts=3 round-steps=8000 envs=8 rollout=50 harden=none";
    gt_env *env = NULL;
    gt_path folders[] = {scratch_folder(), scratch_folder()};
    assert_ok(gt_env_open("CartPole-v1", NULL, &env, &trouble));
    for (int i = 0; i < GT_COUNT(folders); i++) {
        gt_options *options = options_of(GT_TRAIN, pairs);
        assert_ok(gt_options_set(options, "out", folders[i].text, &trouble));
        assert_ok(gt_options_set(options, "threads", i ? "6" : "1", &trouble));
        gt_options_on_progress(options, i ? stop_half_way : NULL, NULL);
        gt_status status = gt_train(env, options, NULL, NULL, &trouble);
        assert_int_equal(status, i ? GT_INTERRUPTED : GT_OK);
        gt_options_free(options);
    }
    assert_true(gt_path_exists(gt_path_join(folders[1].text, "checkpoint.json").text));
    assert_ok(train(env, "resume=on threads=2", folders[1].text, NULL, NULL));
    assert_same_file(folders[0].text, folders[1].text, "model.json");
    assert_same_file(folders[0].text, folders[1].text, "progress.csv");
    gt_env_close(env);
}

TEST(the_paper_preset_gives_way_to_the_user) {
    gt_options *options = options_of(GT_TRAIN, "preset=paper policy=sdt epochs=7");
    gt_settings settings;
    assert_ok(gt_defaults_apply(options, GT_TRAIN, "LunarLander-v3", &trouble));
    gt_settings_read(&settings, GT_TRAIN, options);
    assert_string_equal(settings.policy.spec, "sdt:4");
    assert_true(settings.ppo.epochs == 7 && settings.ppo.max_episodes == 5000 &&
                settings.ppo.clip == 0.1);
    gt_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_episode_is_scored_once_and_to_its_end),
        CASE(a_time_limit_is_not_taken_for_the_end_of_the_world),
        CASE(every_kind_of_policy_learns_whatever_the_size_of_the_rewards),
        CASE(normalisation_is_measured_fixed_or_off),
        CASE(a_non_finite_number_stops_the_run_and_the_last_good_model_stays),
        CASE(threads_and_interrupts_change_no_byte),
        CASE(the_paper_preset_gives_way_to_the_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
