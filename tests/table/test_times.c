/* Reading dates and times, and binning a column's values. */
#include "data/cuts.h"
#include "support/check.h"
#include "table/times.h"

#include <time.h>

TEST(the_usual_spellings_give_the_same_time) {
    const double expected = 1709670600; /* 2024-03-05 20:30 UTC, in seconds since 1970 */
    const char *const spellings[] = {
        "2024-03-05 20:30",   "2024-03-05T20:30:00Z", "2024-03-05T22:00:00.000+01:30",
        "2024/3/5 20:30 UTC", "20240305T2030",        "05/03/2024 20:30",
        "5.3.24 8:30 PM",     "5 March 2024 8:30pm",  "Mar 5th, 2024, 8:30 p.m.",
        "05-Mar-24 20:30",    "05MAR2024:20:30:00",   "Tue, 05 Mar 2024 15:30:00 -0500"};
    for (int i = 0; i < GT_COUNT(spellings); i++) {
        double seconds = 0;
        FAIL_UNLESS(gt_read_time(spellings[i], GT_DAY_FIRST, &seconds) && seconds == expected, "%s",
                    spellings[i]);
    }
}

TEST(dates_agree_with_the_c_library) {
    /* This covers 1890 to 2207, in steps of about 40 days. */
    for (time_t moment = -2500000000; moment < 7500000000; moment += 3456789) {
        char cell[32];
        double seconds = 0;
        strftime(cell, sizeof cell, "%m/%d/%Y %H:%M:%S", gmtime(&moment));
        FAIL_UNLESS(gt_read_time(cell, GT_MONTH_FIRST, &seconds) && seconds == (double)moment, "%s",
                    cell);
    }
}

TEST(what_is_no_time_is_refused) {
    const char *const cells[] = {"",    "soon",     "2023-02-29",  "13/13/2024", "2024-01-01 25:00",
                                 "1/2", "13:00 PM", "2024-01-01x", "May",        "31-Jan"};
    for (int i = 0; i < GT_COUNT(cells); i++) {
        double seconds = 0;
        FAIL_UNLESS(!gt_read_time(cells[i], GT_DAY_FIRST, &seconds), "%s", cells[i]);
    }
}

TEST(cuts_are_round_and_cover_the_values) {
    gt_random random = {1};
    double values[2000];
    for (int digits = 1; digits < 8; digits++) {
        for (int i = 0; i < GT_COUNT(values); i++) {
            values[i] = gt_round_to_digits(2 + gt_random_normal(&random), digits);
        }
        gt_cuts cuts;
        gt_cuts_find(&cuts, values, GT_COUNT(values), 100);
        /* The values are sorted now. Their mean, 2, is the roundest number near the middle. */
        assert_true(gt_cuts_bin(&cuts, values[GT_COUNT(values) - 1]) == cuts.count);
        assert_true(cuts.thresholds[gt_cuts_bin(&cuts, 2)] == 2);
        for (int i = 1; i < GT_COUNT(values); i++) {
            assert_in_range(gt_cuts_bin(&cuts, values[i]) - gt_cuts_bin(&cuts, values[i - 1]), 0,
                            2);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_usual_spellings_give_the_same_time),
        CASE(dates_agree_with_the_c_library),
        CASE(what_is_no_time_is_refused),
        CASE(cuts_are_round_and_cover_the_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
