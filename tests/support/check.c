#include "support/check.h"

#include "policy/spec.h"

#include <ftw.h>

gt_error trouble;

gt_options *options_of(gt_command command, const char *pairs) {
    gt_options *options = NULL;
    assert_ok(gt_options_copy(NULL, command, &options, &trouble));
    assert_ok(gt_options_suggest(options, pairs, &trouble));
    return options;
}

gt_model *random_model(const char *pairs, int inputs, int actions, uint64_t seed) {
    gt_options *options = options_of(GT_TRAIN, pairs);
    gt_settings settings;
    gt_settings_read(&settings, GT_TRAIN, options);
    gt_model *model = NULL;
    gt_spaces spaces = {
        .observation_count = inputs, .action_count = abs(actions), .continuous = actions < 0};
    assert_ok(gt_model_create(NULL, &spaces, &model, &trouble));
    assert_ok(gt_policy_create(&settings.policy, &model->spaces, &model->arena, &model->policy,
                               &trouble));
    gt_random random = {seed};
    for (int i = 0; i < model->policy->parameter_count; i++) {
        model->policy->parameters[i] = 0.7F * gt_random_normal(&random);
    }
    gt_options_free(options);
    return model;
}

static char root[] = "/tmp/glasstree-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
    (void)info, (void)type, (void)place;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

gt_path scratch_folder(void) {
    static int count;
    if (count++ == 0) {
        assert_non_null(mkdtemp(root));
        atexit(remove_root);
    }
    gt_path folder = gt_path_join(root, "XXXXXX");
    assert_non_null(mkdtemp(folder.text));
    return folder;
}

void write_text(const char *path, const char *text) {
    assert_ok(gt_file_write(path, &(gt_text){(char *)text, strlen(text), 0, false}, &trouble));
}

gt_text read_text(const char *path) {
    gt_text text = {0};
    assert_ok(gt_file_read(path, 1 << 26, &text, &trouble));
    return text;
}
