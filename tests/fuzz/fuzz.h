/* What libFuzzer's targets share. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "env/spaces.h"

#include <glasstree/glasstree.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's own name
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

/* The fuzzer reports a crash, so a failed check aborts. */
static inline void require(bool condition) {
    if (!condition) {
        abort();
    }
}

/* The path of an in-memory file, which holds the bytes until the next call. */
static inline const char *as_file(const void *bytes, size_t count) {
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("fuzz", 0);
    }
    require(ftruncate(file, 0) == 0 && pwrite(file, bytes, count, 0) == (ssize_t)count);
    gt_format(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

/* A model that loads must also act, print and export without crashing. */
static inline void exercise(const gt_model *model) {
    static float observations[2 * GT_MAX_OBSERVATIONS] = {1, -2, 3};
    static float actions[2 * GT_MAX_ACTIONS];
    const char *const formats[] = {"python", "c", "svg"};
    gt_options *options = NULL;
    require(gt_options_create("export", &options, NULL) == GT_OK);
    gt_model_predict(model, NULL, observations, 2, actions, NULL, NULL);
    uint8_t allowed[GT_MAX_ACTIONS] = {0};
    allowed[gt_model_action_count(model) - 1] = 1;
    gt_model_predict_masked(model, NULL, observations, allowed, 1, actions, NULL, NULL);
    for (int i = 0; i < GT_COUNT(formats); i++) {
        gt_options_set(options, "to", formats[i], NULL);
        gt_model_export(model, NULL, options, NULL, NULL);
    }
    gt_model_rules(model, NULL, NULL);
    gt_options_free(options);
}

#endif
