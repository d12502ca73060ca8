/* Tests that every option is known either to have an effect always, or to lack one for a reason. */
#include "config/option_table.h"
#include "config/unused.h"
#include "support/check.h"

/* Wherever one of these would have no effect, it is refused. Before a new option is added here,
 * check each command that takes it on each of its routes. */
static const char ALWAYS_USED[] =
    "out|resume|init|define|memory|preset|sweep|observation_noise|to|dtype|patients|visits|by|"
    "confidence|what_if|words|patient|visit|at|importance_units|signs|given|then|same_as|"
    "time_limit|bind|clients|allow|seeds|vary|solved|shard|scheduler|harden|max_conditions|"
    "max_numbers|teacher|demos|ids|pickled|tabular|envs|demo_episodes|dagger|weighting|folds|"
    "updates";

static bool has_reason(const char *name) {
    for (int row = 0; row < gt_unused_count; row++) {
        if (gt_choice_index(gt_unused_table[row].options, name) >= 0) {
            return true;
        }
    }
    return false;
}

static void assert_all_are_options(const char *names) {
    for (int index = 0; names; index++) {
        const gt_word name = gt_choice_word(names, 0);
        bool exists = false;
        for (int row = 0; row < gt_option_count; row++) {
            exists = exists || strcmp(gt_option_table[row].info.name, name.text) == 0;
        }
        FAIL_UNLESS(exists, "name %d, \"%s\", is no option", index, name.text);
        names = strchr(names, '|') ? strchr(names, '|') + 1 : NULL;
    }
}

TEST(every_option_is_always_used_or_has_a_reason_not_to_be) {
    for (int row = 0; row < gt_option_count; row++) {
        const char *name = gt_option_table[row].info.name;
        FAIL_UNLESS(has_reason(name) != (gt_choice_index(ALWAYS_USED, name) >= 0),
                    "name %s either in agent/config/unused.c or in ALWAYS_USED", name);
    }
    assert_all_are_options(ALWAYS_USED);
}

TEST(every_reason_has_one_row_of_real_options) {
    int rows_of[sizeof(gt_unused_reasons)] = {0};
    for (int row = 0; row < gt_unused_count; row++) {
        rows_of[gt_unused_table[row].offset]++;
        assert_all_are_options(gt_unused_table[row].options);
    }
    for (int field = 0; field < GT_COUNT(rows_of); field++) {
        assert_int_equal(rows_of[field], 1);
    }
}

TEST(only_what_the_user_asked_for_is_noted_and_only_once) {
    gt_options *options = NULL;
    gt_options *copy = NULL;
    assert_ok(gt_options_create("harden", &options, &trouble));
    assert_ok(gt_options_set(options, "finalists", "2", &trouble));
    assert_ok(gt_options_set(options, "generations", "0", &trouble));
    assert_ok(gt_options_set_defaults(options, "refit-starts=2", &trouble));
    assert_ok(gt_options_copy(options, GT_FIT, &copy, &trouble));
    json_t *given = gt_unused_candidates(copy);
    gt_text notes = {0};
    gt_note_unused(given, &(gt_unused_reasons){.not_hardened = true, .naive = true}, &notes);
    assert_string_equal(notes.data,
                        "--finalists has no effect, since no rules are made under --harden none\n");
    gt_text_free(&notes);
    json_decref(given);
    gt_options_free(copy);
    gt_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_option_is_always_used_or_has_a_reason_not_to_be),
        CASE(every_reason_has_one_row_of_real_options),
        CASE(only_what_the_user_asked_for_is_noted_and_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
