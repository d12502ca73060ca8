/* The outputs and gradients of the CDT authors' implementation, from ../shared/golden. */
#include "policy/actor.h"
#include "support/check.h"
#include "support/oracle.h"

static const char GOLDEN[] = SOURCE_FOLDER "/../shared/golden/trees.json";
static const double TOLERANCE = 1e-4;
enum { MAX_NUMBERS = 4096, SKIPPED = 77 };

/* Writes the numbers of nested lists in order, and returns how many. A missing value has none. */
static int flatten(const json_t *value, float *into) {
    if (!value) {
        return 0;
    }
    if (!json_is_array(value)) {
        *into = (float)json_number_value(value);
        return 1;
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

/* Writes a tree's numbers in the order of a cascade's parameters. */
static int flatten_tree(const json_t *tree, float *into) {
    int count = flatten_gates(json_object_get(tree, "gates"), into);
    count += flatten_gates(json_object_get(tree, "feature_gates"), into + count);
    count += flatten(json_object_get(tree, "feature_maps"), into + count);
    count += flatten_gates(json_object_get(tree, "decision_gates"), into + count);
    return count + flatten(json_object_get(tree, "leaf_logits"), into + count);
}

static int width_of(const json_t *example, const char *key) {
    return (int)json_array_size(json_array_get(json_object_get(example, key), 0));
}

static gt_model *model_of(const json_t *example) {
    float depths[2] = {0};
    char pairs[64];
    if (flatten(json_object_get(example, "depths"), depths) == 1) {
        gt_format(pairs, sizeof pairs, "policy=sdt:%g", depths[0]);
    } else {
        gt_format(pairs, sizeof pairs, "policy=cdt:%g+%g:k%g", depths[0], depths[1],
                  gt_json_get_number(example, "features"));
    }
    gt_model *model =
        random_model(pairs, width_of(example, "observations"), width_of(example, "soft"), 0);
    assert_int_equal(model->policy->parameter_count,
                     gt_json_get_number(example, "parameter_count"));
    assert_int_equal(
        flatten_tree(json_object_get(example, "parameters"), model->policy->parameters),
        model->policy->parameter_count);
    return model;
}

static void check_inference(const json_t *example, const gt_model *model, const gt_batch *batch,
                            gt_mode mode, gt_arena *arena) {
    float expected[MAX_NUMBERS] = {0};
    gt_actor actor;
    flatten(json_object_get(example, gt_choice_word(GT_MODES, mode).text), expected);
    assert_ok(gt_actor_open(&actor, model, mode, 1, arena, &trouble));
    for (int row = 0; row < batch->count; row++) {
        gt_actor_act(&actor, 0, &batch->records[row * batch->width], NULL);
        for (int action = 0; action < model->policy->outputs; action++) {
            assert_near(actor.outputs[action], expected[row * model->policy->outputs + action],
                        TOLERANCE);
        }
    }
}

static void check_kernel(const json_t *example, const gt_policy *policy, gt_batch *batch,
                         const gt_kernel *kernel, gt_arena *arena) {
    float expected[MAX_NUMBERS] = {0};
    float gradient[MAX_NUMBERS] = {0};
    gt_workspace work;
    assert_ok(gt_workspace_init(&work, policy, kernel, batch->width, arena, &trouble));
    const gt_objective objective = {.loss = likelihood_loss, .context = batch};
    const double loss = gt_batch_gradient(&work, batch, &objective, gradient);
    assert_near(loss, gt_json_get_number(example, "loss"), TOLERANCE);
    flatten_tree(json_object_get(example, "gradients"), expected);
    for (int i = 0; i < policy->parameter_count; i++) {
        assert_near(gradient[i], expected[i], TOLERANCE);
    }
    flatten(json_object_get(example, "soft"), expected);
    for (int i = 0; i < batch->count * policy->outputs; i++) {
        assert_near(work.output[i % policy->outputs].at[i / policy->outputs], expected[i],
                    TOLERANCE);
    }
}

TEST(every_case_matches_on_every_kernel) {
    json_t *examples = NULL;
    assert_ok(gt_json_load(GOLDEN, &examples, &trouble));
    assert_true(json_array_size(examples) > 0);
    for (size_t index = 0; index < json_array_size(examples); index++) {
        const json_t *example = json_array_get(examples, index);
        const json_t *actions = json_object_get(example, "actions");
        gt_model *model = model_of(example);
        float records[MAX_NUMBERS] = {0};
        const json_t *observations = json_object_get(example, "observations");
        const int inputs = model->policy->inputs;
        gt_batch batch = {
            .records = records, .width = inputs + 1, .count = (int)json_array_size(actions)};
        for (size_t row = 0; row < json_array_size(actions); row++) {
            float *record = &records[row * (size_t)batch.width];
            flatten(json_array_get(observations, row), record);
            flatten(json_array_get(actions, row), &record[inputs]);
        }
        gt_arena arena = {0};
        check_inference(example, model, &batch, GT_MODE_SOFT, &arena);
        check_inference(example, model, &batch, GT_MODE_LIKELIEST, &arena);
        for (int kernel = 0; gt_kernel_at(kernel); kernel++) {
            check_kernel(example, model->policy, &batch, gt_kernel_at(kernel), &arena);
        }
        gt_arena_free(&arena);
        gt_model_free(model);
    }
    json_decref(examples);
}

int main(void) {
    if (!gt_path_exists(GOLDEN)) {
        printf("Skipped: %s is absent\n", GOLDEN);
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {CASE(every_case_matches_on_every_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
