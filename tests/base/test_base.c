/* Tests files, text, threads and arenas, mostly at the edges where they must fail cleanly. */
#include "base/moments.h"
#include "base/threads.h"
#include "support/check.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static void assert_file_holds(const char *path, const char *expected) {
    gt_text text = read_text(path);
    assert_string_equal(text.data, expected);
    gt_text_free(&text);
}

TEST(a_write_that_does_not_fit_leaves_the_old_file) {
    gt_path folder = scratch_folder();
    gt_path path = gt_path_join(folder.text, "file");
    gt_text large = {0};
    gt_text_add(&large, "%9000s", "");
    write_text(path.text, "old");

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 4096, .rlim_max = before.rlim_max});
    gt_status replaced = gt_file_write(path.text, &large, NULL);
    gt_status extended = gt_file_write_at(path.text, 3, &large, NULL);
    setrlimit(RLIMIT_FSIZE, &before);

    assert_true(replaced == GT_FAILED && extended == GT_FAILED);
    assert_file_holds(path.text, "old");
    /* The folder can be removed only if no temporary file is left in it. */
    assert_true(unlink(path.text) == 0 && rmdir(folder.text) == 0);
    gt_text_free(&large);
}

TEST(a_write_goes_through_a_link) {
    gt_path folder = scratch_folder();
    gt_path target = gt_path_join(folder.text, "target");
    gt_path link = gt_path_join(folder.text, "link");
    write_text(target.text, "old");
    assert_int_equal(symlink(target.text, link.text), 0);
    write_text(link.text, "new");
    assert_file_holds(target.text, "new");
}

TEST(numbers_print_short_and_read_back) {
    gt_text text = {0};
    gt_text_add_number(&text, 0.1);
    gt_text_add_cells(&text, (double[]){NAN, 2.5}, 2);
    gt_text_add_number(&text, 0.1 + 0.2);
    assert_string_equal(text.data, "0.1,,2.5\n0.30000000000000004");
    gt_text_free(&text);
}

static gt_status fail_from_three(void *context, int index, gt_error *error) {
    bool *ran = context;
    ran[index] = true;
    if (index >= 3) {
        return GT_FAIL(error, "job %d", index);
    }
    return GT_OK;
}

TEST(the_first_failure_is_reported_on_any_number_of_threads) {
    for (int threads = 1; threads <= 8; threads++) {
        bool ran[20] = {0};
        assert_error(gt_parallel(threads, GT_COUNT(ran), fail_from_three, ran, NULL, &trouble),
                     GT_FAILED, "job 3");
        assert_true(ran[0] && ran[1] && ran[2] && !ran[19]);
    }
}

TEST(an_impossible_allocation_is_an_error) {
    gt_arena arena = {0};
    assert_int_equal((uintptr_t)GT_NEW(&arena, char, 3) % 64, 0);
    assert_null(GT_NEW(&arena, double, -1));
    assert_error(gt_arena_check(&arena, &trouble), GT_FAILED, "out of memory");
    gt_arena_free(&arena);
}

TEST(moments_of_rows_keep_their_digits_and_a_constant_has_no_deviation) {
    const float rows[5][2] = {
        {1e7F + 1, 0.1F}, {1e7F + 2, 0.1F}, {1e7F + 3, 0.1F}, {1e7F + 4, 0.1F}, {1e7F + 5, 0.1F}};
    gt_moments moments[2] = {0};
    gt_moments_add_rows(moments, (const float *)rows, 3, 2);
    gt_moments_add_rows(moments, (const float *)&rows[3], 2, 2);
    assert_near(moments[0].mean, 1e7 + 3, 1e-8);
    assert_near(gt_moments_std(&moments[0]), sqrt(2), 1e-8);
    assert_near(gt_moments_std(&moments[1]), 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(moments_of_rows_keep_their_digits_and_a_constant_has_no_deviation),
        CASE(a_write_that_does_not_fit_leaves_the_old_file),
        CASE(a_write_goes_through_a_link),
        CASE(numbers_print_short_and_read_back),
        CASE(the_first_failure_is_reported_on_any_number_of_threads),
        CASE(an_impossible_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
