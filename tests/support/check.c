#include "support/check.h"

#include "policy/spec.h"

#include <ftw.h>

gt_error trouble;

gt_options *options_of(gt_command command, const char *pairs) {
    gt_options *options = NULL;
    assert_ok(gt_options_copy(NULL, command, &options, &trouble));
    assert_ok(gt_options_set_defaults(options, pairs, &trouble));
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

/* Every scratch folder lies in this one. */
static char root[] = "/tmp/glasstree-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
    (void)info;
    (void)type;
    (void)place;
    return remove(path);
}

static void remove_root(void) {
    enum { MAX_OPEN_FOLDERS = 8 };
    nftw(root, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

gt_path scratch_folder(void) {
    static bool has_root;
    if (!has_root) {
        has_root = true;
        assert_non_null(mkdtemp(root));
        atexit(remove_root);
    }
    gt_path folder = gt_path_join(root, "XXXXXX");
    assert_non_null(mkdtemp(folder.text));
    return folder;
}

void write_text(const char *path, const char *text) {
    const gt_text content = {.data = (char *)text, .length = strlen(text)};
    assert_ok(gt_file_write(path, &content, &trouble));
}

gt_text read_text(const char *path) {
    enum { MAX_BYTES = 64 << 20 };
    gt_text text = {0};
    assert_ok(gt_file_read(path, MAX_BYTES, &text, &trouble));
    return text;
}
