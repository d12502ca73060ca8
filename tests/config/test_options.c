/* Tests the option table, and how values are checked, typed and restored. */
#include "config/option_table.h"
#include "support/check.h"

TEST(every_default_passes_its_own_check) {
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        const gt_command first_command = (gt_command)__builtin_ctz(option->commands);
        gt_options *options = options_of(first_command, "");
        if (option->info.fallback) {
            assert_ok(gt_options_set(options, option->info.name, option->info.fallback, &trouble));
        }
        gt_options_free(options);
    }
}

TEST(an_option_is_common_only_in_commands_that_take_it) {
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        const unsigned allowed = option->commands | gt_command_bit(GT_STUDY);
        assert_int_equal(option->common_in & ~allowed, 0);
    }
}

TEST(values_arrive_in_their_types) {
    gt_options *options =
        options_of(GT_TRAIN, "steps=3e9 gae-lambda=.5 anneal=off mode=hard force=on out=a/b");
    gt_settings settings;
    gt_settings_read(&settings, GT_TRAIN, options);
    assert_int_equal(settings.steps, 3000000000);
    assert_near(settings.ppo.gae_lambda, 0.5, 0);
    assert_true(!settings.ppo.anneal && settings.output.force && !settings.output.resume);
    assert_int_equal(settings.inference.mode, GT_MODE_HARD);
    assert_string_equal(settings.output.path, "a/b");
    assert_string_equal(gt_options_get(options, "gae_lambda"), ".5");
    assert_null(gt_options_get(options, "seed"));
    gt_options_free(options);
}

TEST(a_wrong_value_is_refused_and_changes_nothing) {
    const struct {
        const char *name, *value, *message;
    } cases[] = {{"steps", "0", "from 1 to"},
                 {"steps", "1.5", "whole"},
                 {"steps", "10k", "10k"},
                 {"seed", "-1", "from 0"},
                 {"seed", "0x10", "0x10"},
                 {"seed", "9007199254740993", "to 9007199254740991"},
                 {"gamma", "nan", "--gamma"},
                 {"gamma", "0,9", "0,9"},
                 {"gamma", "", "--gamma"},
                 {"mode", "firm", "soft|likeliest|hard"},
                 {"out", "", "empty"},
                 {"gama", "1", "did you mean --gamma"},
                 {"n_steps", "64", "did you mean --rollout"},
                 {"bind", "x", "unknown option"}};
    gt_options *options = options_of(GT_TRAIN, "gamma=0.5");
    for (int i = 0; i < GT_COUNT(cases); i++) {
        assert_refused(gt_options_set(options, cases[i].name, cases[i].value, &trouble),
                       cases[i].message);
    }
    assert_string_equal(gt_options_get(options, "gamma"), "0.5");
    gt_options_free(options);
}

TEST(stored_settings_come_back_and_refuse_a_change) {
    gt_options *original =
        options_of(GT_TRAIN, "seed=9007199254740991 clip=0.1 anneal=off threads=1");
    gt_options *resumed = options_of(GT_TRAIN, "clip=1e-1 threads=2");
    gt_options *changed = options_of(GT_TRAIN, "clip=0.3");
    gt_settings settings;
    gt_settings_read(&settings, GT_TRAIN, original);
    json_t *stored = gt_settings_to_json(&settings);
    assert_ok(gt_options_restore(resumed, stored, &trouble));
    gt_settings_read(&settings, GT_TRAIN, resumed);
    assert_int_equal(settings.seed, 9007199254740991);
    assert_int_equal(settings.threads, 2);
    assert_false(settings.ppo.anneal);
    assert_refused(gt_options_restore(changed, stored, &trouble), "started with \"0.1\"");
    json_decref(stored);
    gt_options_free(original);
    gt_options_free(resumed);
    gt_options_free(changed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_default_passes_its_own_check),
        CASE(an_option_is_common_only_in_commands_that_take_it),
        CASE(values_arrive_in_their_types),
        CASE(a_wrong_value_is_refused_and_changes_nothing),
        CASE(stored_settings_come_back_and_refuse_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
