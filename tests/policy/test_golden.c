/* The outputs and gradients of the CDT authors' implementation, from ../shared/golden. */
#include "policy/actor.h"
#include "support/check.h"
#include "support/oracle.h"

static const char GOLDEN[] = SOURCE_FOLDER "/../shared/golden/trees.json";
static const double TOLERANCE = 1e-4;
enum { MOST = 4096, SKIPPED = 77 };

static int flatten(const json_t *value, float *into) {
    if (!json_is_array(value)) {
        *into = (float)json_number_value(value);
        return value != NULL;
    }
    int count = 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        count += flatten(json_array_get(value, i), into + count);
    }
    return count;
}

static int flatten_gates(const json_t *gates, float *into) {
    const json_t *biases = json_object_get(gates, "bias");
    int count = 0;
    for (size_t i = 0; i < json_array_size(biases); i++) {
        count += flatten(json_array_get(biases, i), into + count);
        count += flatten(json_array_get(json_object_get(gates, "weights"), i), into + count);
    }
    return count;
}

/* In the order of a cascade's parameters. */
static int flatten_tree(const json_t *tree, float *into) {
    int count = flatten_gates(json_object_get(tree, "gates"), into);
    count += flatten_gates(json_object_get(tree, "feature_gates"), into + count);
    count += flatten(json_object_get(tree, "feature_maps"), into + count);
    count += flatten_gates(json_object_get(tree, "decision_gates"), into + count);
    return count + flatten(json_object_get(tree, "leaf_logits"), into + count);
}

static int width_of(const json_t *sample, const char *key) {
    return (int)json_array_size(json_array_get(json_object_get(sample, key), 0));
}

static gt_model *model_of(const json_t *sample) {
    float depths[2] = {0};
    char pairs[64];
    bool single = flatten(json_object_get(sample, "depths"), depths) == 1;
    gt_format(pairs, sizeof pairs, single ? "policy=sdt:%g" : "policy=cdt:%g+%g:k%g", depths[0],
              depths[1], gt_json_get_number(sample, "features"));
    gt_model *model =
        random_model(pairs, width_of(sample, "observations"), width_of(sample, "soft"), 0);
    assert_int_equal(model->policy->parameter_count, gt_json_get_number(sample, "parameter_count"));
    assert_int_equal(flatten_tree(json_object_get(sample, "parameters"), model->policy->parameters),
                     model->policy->parameter_count);
    return model;
}

static void check_reading(const json_t *sample, const gt_model *model, const gt_batch *batch,
                          gt_mode mode, gt_arena *arena) {
    float expected[MOST] = {0};
    gt_actor reader;
    flatten(json_object_get(sample, gt_choice_word(GT_MODES, mode).text), expected);
    assert_ok(gt_actor_open(&reader, model, mode, 1, arena, &trouble));
    for (int row = 0; row < batch->count; row++) {
        gt_actor_act(&reader, 0, &batch->records[row * batch->width]);
        for (int action = 0; action < model->policy->outputs; action++) {
            assert_near(reader.outputs[action], expected[row * model->policy->outputs + action],
                        TOLERANCE);
        }
    }
}

static void check_kernel(const json_t *sample, const gt_policy *policy, gt_batch *batch,
                         const gt_kernel *kernel, gt_arena *arena) {
    float expected[MOST] = {0};
    float gradient[MOST] = {0};
    gt_workspace work;
    assert_ok(gt_workspace_init(&work, policy, kernel, batch->width, arena, &trouble));
    double loss =
        gt_batch_gradient(&work, batch, &(gt_objective){likelihood_loss, batch, 0, 0}, gradient);
    assert_near(loss, gt_json_get_number(sample, "loss"), TOLERANCE);
    flatten_tree(json_object_get(sample, "gradients"), expected);
    for (int i = 0; i < policy->parameter_count; i++) {
        assert_near(gradient[i], expected[i], TOLERANCE);
    }
    flatten(json_object_get(sample, "soft"), expected);
    for (int i = 0; i < batch->count * policy->outputs; i++) {
        assert_near(work.output[i % policy->outputs].at[i / policy->outputs], expected[i],
                    TOLERANCE);
    }
}

TEST(every_case_matches_on_every_kernel) {
    json_t *samples = NULL;
    assert_ok(gt_json_load(GOLDEN, &samples, &trouble));
    assert_true(json_array_size(samples) > 0);
    for (size_t index = 0; index < json_array_size(samples); index++) {
        const json_t *sample = json_array_get(samples, index);
        const json_t *actions = json_object_get(sample, "actions");
        gt_model *model = model_of(sample);
        float records[MOST] = {0};
        gt_batch batch = {records, model->policy->inputs + 1, NULL, (int)json_array_size(actions)};
        for (size_t row = 0, at = 0; row < json_array_size(actions); row++) {
            at += (size_t)flatten(json_array_get(json_object_get(sample, "observations"), row),
                                  &records[at]);
            at += (size_t)flatten(json_array_get(actions, row), &records[at]);
        }
        gt_arena arena = {0};
        check_reading(sample, model, &batch, GT_MODE_SOFT, &arena);
        check_reading(sample, model, &batch, GT_MODE_LIKELIEST, &arena);
        for (int kernel = 0; gt_kernel_at(kernel); kernel++) {
            check_kernel(sample, model->policy, &batch, gt_kernel_at(kernel), &arena);
        }
        gt_arena_free(&arena);
        gt_model_free(model);
    }
    json_decref(samples);
}

int main(void) {
    if (!gt_path_exists(GOLDEN)) {
        printf("Skipped: %s is absent\n", GOLDEN);
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {CASE(every_case_matches_on_every_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
