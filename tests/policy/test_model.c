/* Policies by name, their inference modes, and the model file. */
#include "policy/spec.h"
#include "support/check.h"

static float act(const gt_model *model, const char *pairs, const float *x) {
    gt_options *options = options_of(GT_EVAL, pairs);
    float action = NAN;
    assert_ok(gt_model_predict(model, options, x, 1, &action, NULL, &trouble));
    gt_options_free(options);
    return action;
}

/* The leaves are reached with probabilities .30, .25, .405 and .045. Leaves 1 and 3 both favour
 * action 1 a little, and leaves 0 and 2 favour actions 0 and 2 less than that together. */
TEST(the_three_inference_modes_differ_as_defined) {
    gt_model *model = random_model("policy=sdt:2", 1, 3, 0);
    const float gates[] = {logf(.55F / .45F), 0, logf(.30F / .25F), 0, logf(9), 0};
    const float logits[] = {0.1F, 0, 0, 0, 9, 0, 0, 0, 0.1F, 0, 9, 0};
    memcpy(model->policy->parameters, gates, sizeof gates);
    memcpy(model->policy->parameters + GT_COUNT(gates), logits, sizeof logits);
    assert_near(act(model, "mode=hard", (float[]){1}), 0, 0);
    assert_near(act(model, "mode=soft", (float[]){1}), 1, 0);
    assert_near(act(model, "mode=likeliest", (float[]){1}), 2, 0);
    model->mode = GT_MODE_LIKELIEST;
    model->spaces.action_start = -5;
    assert_near(act(model, "", (float[]){1}), -3, 0);
    gt_model_free(model);
}

TEST(names_give_the_papers_parameter_counts_and_come_back) {
    const struct {
        const char *name;
        int parameters, conditions;
    } cases[] = {
        {"sdt:4", 199, 15},     {"sdt:7", 1655, 127},    {"cdt:2+2", 116, 6},
        {"cdt:3+3", 244, 14},   {"cdt:2+3:k3", 183, 10}, {"cdt:1+2+3", 119, 11},
        {"cdt:2/2+3", 249, 13}, {"linear", 36, 0},       {"mlp:64x64", 4996, 0},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        char pairs[64];
        gt_text name = {0};
        gt_format(pairs, sizeof pairs, "policy=%s", cases[i].name);
        gt_model *model = random_model(pairs, 8, 4, 0);
        gt_policy_name(model->policy, &name);
        assert_string_equal(name.data, cases[i].name);
        assert_int_equal(model->policy->parameter_count, cases[i].parameters);
        assert_int_equal(gt_policy_conditions(model->policy), cases[i].conditions);
        gt_text_free(&name);
        gt_model_free(model);
    }
}

TEST(wrong_names_are_refused) {
    const char *const names[] = {
        "tree",     "sdt:",      "sdt:0",     "sdt:13",  "sdt:2+2",        "sdt:2:k2", "cdt:2",
        "cdt:2+",   "cdt:2/2",   "cdt:2+2/2", "cdt:7+7", "cdt:2+2:k0",     "mlp:",     "mlp:64x",
        "mlp:9999", "mlp:sdt:2", "sdt:-1",    "linear2", "sdt:99999999999"};
    for (int i = 0; i < GT_COUNT(names); i++) {
        gt_arena arena = {0};
        gt_policy *policy = NULL;
        gt_policy_settings settings = {.spec = names[i], .temperature = 1};
        const gt_spaces spaces = {.observation_count = 4, .action_count = 2};
        assert_refused(gt_policy_create(&settings, &spaces, &arena, &policy, &trouble), names[i]);
        gt_arena_free(&arena);
    }
}

TEST(a_saved_model_loads_bit_for_bit) {
    const char *const policies[] = {"policy=cdt:1/2+1+2:k3 temperature=0.3", "policy=sdt:3",
                                    "policy=mlp:5x4 activation=relu", "policy=linear"};
    gt_path path = gt_path_join(scratch_folder().text, "model.json");
    for (int i = 0; i < GT_COUNT(policies); i++) {
        gt_model *model = random_model(policies[i], 3, 2, 5);
        gt_model *loaded = NULL;
        model->mean[1] = 1e-20F;
        model->scale[2] = 3e30F;
        model->mode = GT_MODE_HARD;
        assert_ok(gt_model_save(model, path.text, &trouble));
        gt_text first = read_text(path.text);
        assert_ok(gt_model_load(path.text, &loaded, &trouble));
        assert_memory_equal(loaded->policy->parameters, model->policy->parameters,
                            (size_t)model->policy->parameter_count * sizeof(float));
        assert_ok(gt_model_save(loaded, path.text, &trouble));
        gt_text second = read_text(path.text);
        assert_string_equal(first.data, second.data);
        assert_int_equal(loaded->mode, GT_MODE_HARD);
        gt_text_free(&first);
        gt_text_free(&second);
        gt_model_free(loaded);
        gt_model_free(model);
    }
}

static const char STUMP[] =
    "{\"format\": \"glasstree-model\", \"version\": 1, \"env\": null, \"mode\": \"soft\",\n"
    "\"observations\": {\"names\": [\"a\"], \"mean\": [10], \"scale\": [2]},\n"
    "\"actions\": {\"kind\": \"discrete\", \"start\": 0, \"names\": [\"no\", \"yes\"]},\n"
    "\"policy\": {\"kind\": \"tree\", \"temperature\": 1, \"trees\": [\n"
    "{\"children\": [[1, 2]], \"gates\": [[-1, 1]], \"logits\": [[0, 5], [5, 0]]}]}}";

/* Loads STUMP with its first `before` replaced by `after`. */
static gt_status load_edited_stump(const char *before, const char *after, gt_model **model) {
    const char *found = strstr(STUMP, before);
    char text[1024];
    FAIL_UNLESS(found, "no %s", before);
    gt_format(text, sizeof text, "%.*s%s%s", (int)(found - STUMP), STUMP, after,
              found + strlen(before));
    gt_path path = gt_path_join(scratch_folder().text, "model.json");
    write_text(path.text, text);
    return gt_model_load(path.text, model, &trouble);
}

TEST(a_model_written_by_hand_runs_in_the_tasks_units) {
    gt_model *model = NULL;
    assert_ok(load_edited_stump("{", "\xef\xbb\xbf{", &model));
    assert_near(act(model, "", (float[]){12.1F}), 1, 0);
    assert_near(act(model, "", (float[]){11.9F}), 0, 0);
    float action = 0;
    assert_refused(gt_model_predict(model, NULL, (float[]){NAN}, 1, &action, NULL, &trouble),
                   "finite");
    gt_model_free(model);
}

TEST(a_damaged_model_is_refused_with_its_cause) {
    const struct {
        const char *before, *after, *message;
    } cases[] = {
        {"\"version\": 1", "\"version\": 3", "upgrade"},
        {"glasstree-model", "other", "format"},
        {"\"env\": null", "\"env\": null, \"env\": null", "duplicate"},
        {"\"soft\"", "\"firm\"", "mode"},
        {"[10]", "[1e39]", "mean"},
        {"[2]", "[0]", "scale"},
        {"[[1, 2]]", "[[1, 1]]", "child"},
        {"[[1, 2]]", "[[0, 2]]", "child"},
        {"[[1, 2]]", "[[1, 3]]", "child"},
        {"[[1, 2]]", "[[1, 4294967298]]", "children"},
        {"[[-1, 1]]", "[[-1]]", "gates"},
        {"[[-1, 1]]", "[[-1, null]]", "gates"},
        {"[0, 5], ", "", "logits"},
        {"\"tree\"", "\"forest\"", "kind"},
        {"]}}", "]}", "model.json:5:"},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        gt_model *model = NULL;
        assert_refused(load_edited_stump(cases[i].before, cases[i].after, &model),
                       cases[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_three_inference_modes_differ_as_defined),
        CASE(names_give_the_papers_parameter_counts_and_come_back),
        CASE(wrong_names_are_refused),
        CASE(a_saved_model_loads_bit_for_bit),
        CASE(a_model_written_by_hand_runs_in_the_tasks_units),
        CASE(a_damaged_model_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
