/* cmocka, and the checks and fixtures that the C tests share. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/files.h"
#include "policy/model.h"

#include <stdlib.h>
#include <string.h>

/* Pass this as the error of a call, and the checks below report its message. */
extern gt_error trouble;

#define TEST(name) static void name(__attribute__((unused)) void **fixture)
#define CASE(name) cmocka_unit_test(name)

/* cmocka's own failure does not return either, but does not say so to the analyser. */
#define FAIL_UNLESS(condition, ...)                                                                \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_ok(call) FAIL_UNLESS((call) == GT_OK, "%s", trouble.message)
/* The call must fail with that status, and with `words` in its message. */
#define assert_error(call, status, words)                                                          \
    do {                                                                                           \
        trouble.message[0] = '\0';                                                                 \
        assert_int_equal(call, status);                                                            \
        FAIL_UNLESS(strstr(trouble.message, words), "the message is: %s", trouble.message);        \
    } while (0)
#define assert_refused(call, words) assert_error(call, GT_BAD_INPUT, words)
#define assert_near(value, expected, tolerance)                                                    \
    FAIL_UNLESS(fabs((double)(value) - (double)(expected)) <= (tolerance), "%s is %.9g, not %.9g", \
                #value, (double)(value), (double)(expected))

/* Options from "name=value name=value". */
gt_options *options_of(gt_command command, const char *pairs);

/* A model with the policy that the options name. Every parameter is drawn at random, biases too.
 * A negative `actions` stands for a continuous action with that many dimensions. */
gt_model *random_model(const char *pairs, int inputs, int actions, uint64_t seed);

/* A new empty folder, which is removed when the program ends. */
gt_path scratch_folder(void);
void write_text(const char *path, const char *text);
gt_text read_text(const char *path);

#endif
