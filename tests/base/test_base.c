#include "base/threads.h"
#include "config/digest.h"
#include "support/check.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static void assert_holds(const char *path, const char *expected) {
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
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, before.rlim_max});
    gt_status replaced = gt_file_write(path.text, &large, NULL);
    gt_status extended = gt_file_write_at(path.text, 3, &large, NULL);
    setrlimit(RLIMIT_FSIZE, &before);

    assert_true(replaced == GT_FAILED && extended == GT_FAILED);
    assert_holds(path.text, "old");
    assert_true(unlink(path.text) == 0 && rmdir(folder.text) == 0); /* so no draft is left */
    gt_text_free(&large);
}

TEST(a_write_goes_through_a_link) {
    gt_path folder = scratch_folder();
    gt_path target = gt_path_join(folder.text, "target");
    gt_path link = gt_path_join(folder.text, "link");
    write_text(target.text, "old");
    assert_int_equal(symlink(target.text, link.text), 0);
    write_text(link.text, "new");
    assert_holds(target.text, "new");
}

TEST(a_long_file_is_known_by_its_start_and_its_size) {
    const gt_path path = gt_path_join(scratch_folder().text, "file");
    const char *const starts[] = {"a", "a", "b", "a"};
    gt_word digests[GT_COUNT(starts)];
    gt_options *options = options_of(GT_FIT, "");
    for (int i = 0; i < GT_COUNT(starts); i++) {
        write_text(path.text, starts[i]);
        assert_int_equal(truncate(path.text, (1 << 30) + (i == 3)), 0);
        digests[i] = gt_digest_inputs(options, GT_FIT, path.text, NULL, NULL);
    }
    unlink(path.text);
    gt_options_free(options);
    assert_string_equal(digests[0].text, digests[1].text);
    assert_string_not_equal(digests[0].text, digests[2].text);
    assert_string_not_equal(digests[0].text, digests[3].text);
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
    ((bool *)context)[index] = true;
    return index < 3 ? GT_OK : GT_FAIL(error, "job %d", index);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_write_that_does_not_fit_leaves_the_old_file),
        CASE(a_write_goes_through_a_link),
        CASE(a_long_file_is_known_by_its_start_and_its_size),
        CASE(numbers_print_short_and_read_back),
        CASE(the_first_failure_is_reported_on_any_number_of_threads),
        CASE(an_impossible_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
