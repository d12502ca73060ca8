/* The gradients of policies without memory, against central differences of the oracle. */
#include "policy/cascade/cascade.h"
#include "support/check.h"
#include "support/oracle.h"

/* The samples fill more than one tile, and not a whole number of SIMD vectors. */
enum { INPUTS = 5, ACTIONS = 3, SAMPLES = 75, WIDTH = INPUTS + 1 };

static const char *const POLICIES[] = {
    "policy=sdt:1",
    "policy=sdt:4 temperature=1.7",
    "policy=cdt:0+2",
    "policy=cdt:2+3:k3 temperature=0.6",
    "policy=cdt:1+2+2",
    "policy=cdt:2/1+2",
    "policy=cdt:1/1/1+1/1+1:k1",
    "policy=linear",
    "policy=mlp:7",
    "policy=mlp:9x5",
    "policy=mlp:6x11x4 activation=relu",
    "policy=mlp:9x17",
};

static double log_loss(const double *output, int outputs, const float *extras) {
    (void)outputs;
    return -log(output[(int)extras[0]]);
}

static void check_gradient(const gt_policy *policy, double split_penalty, double l1) {
    gt_random random = {7};
    float records[SAMPLES * WIDTH];
    int32_t order[SAMPLES] = {0};
    for (int sample = 0; sample < SAMPLES; sample++) {
        float *record = &records[sample * WIDTH];
        for (int i = 0; i < INPUTS; i++) {
            record[i] = gt_random_normal(&random);
        }
        record[INPUTS] = (float)gt_random_below(&random, ACTIONS);
    }
    gt_random_permutation(&random, order, SAMPLES);
    gt_batch batch = {.records = records, .width = WIDTH, .order = order, .count = SAMPLES - 2};
    const gt_objective objective = {
        .loss = likelihood_loss, .context = &batch, .split_penalty = split_penalty, .l1 = l1};
    assert_gradient(policy, &batch, &objective, log_loss);
}

static void check_every_policy(double split_penalty, double l1) {
    for (int i = 0; i < GT_COUNT(POLICIES); i++) {
        gt_model *model = random_model(POLICIES[i], INPUTS, ACTIONS, (uint64_t)i);
        check_gradient(model->policy, split_penalty, l1);
        gt_model_free(model);
    }
}

TEST(every_policy_has_the_gradient_of_its_loss) {
    check_every_policy(0, 0);
}

TEST(the_penalties_have_their_gradients_too) {
    check_every_policy(0.3, 0.01);
}

TEST(a_layer_with_more_inputs_than_a_tile_has_lanes_has_its_gradient) {
    gt_model *model = random_model("policy=mlp:70x8", INPUTS, ACTIONS, 0);
    check_gradient(model->policy, 0, 0);
    gt_model_free(model);
}

TEST(lopsided_trees_have_the_gradient_of_their_loss) {
    const gt_children vine[] = {{3, 1}, {2, 4}, {6, 5}};
    const gt_children fork[] = {{1, 2}, {4, 3}};
    const gt_stage_layout layout[] = {
        {.gates = 2, .children = fork, .features = 2},
        {.gates = 3, .children = vine},
    };
    gt_arena arena = {0};
    gt_policy *policy = NULL;
    gt_random random = {1};
    assert_ok(gt_cascade_create(layout, 2, INPUTS, ACTIONS, 1, &arena, &policy, &trouble));
    for (int i = 0; i < policy->parameter_count; i++) {
        policy->parameters[i] = gt_random_normal(&random);
    }
    check_gradient(policy, 0.2, 0);
    gt_arena_free(&arena);
}

TEST(l1_spares_biases_and_logits) {
    gt_model *model = random_model("policy=cdt:1+1:k1", 2, 2, 0);
    const bool expected[] = {
        false, true,  true,         /* the feature tree's gate */
        true,  true,  true,  true,  /* its maps */
        false, true,                /* the decision tree's gate */
        false, false, false, false, /* its logits */
    };
    assert_int_equal(model->policy->parameter_count, GT_COUNT(expected));
    assert_memory_equal(model->policy->is_weight, expected, sizeof expected);
    gt_model_free(model);
}

TEST(soft_inference_agrees_with_the_oracle) {
    for (int i = 0; i < GT_COUNT(POLICIES); i++) {
        gt_model *model = random_model(POLICIES[i], INPUTS, ACTIONS, (uint64_t)i);
        const float x[INPUTS] = {0.3F, -1.2F, 2, 0, -0.4F};
        double parameters[512];
        double expected[ACTIONS];
        double found[ACTIONS];
        float action = 0;
        for (int k = 0; k < model->policy->parameter_count; k++) {
            parameters[k] = model->policy->parameters[k];
        }
        oracle_forward(model->policy, parameters, x, expected);
        assert_ok(gt_model_predict(model, NULL, x, 1, &action, found, &trouble));
        for (int k = 0; k < ACTIONS; k++) {
            assert_near(found[k], expected[k], 1e-12);
            assert_true(found[k] <= found[(int)action]);
        }
        gt_model_free(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_policy_has_the_gradient_of_its_loss),
        CASE(the_penalties_have_their_gradients_too),
        CASE(a_layer_with_more_inputs_than_a_tile_has_lanes_has_its_gradient),
        CASE(lopsided_trees_have_the_gradient_of_their_loss),
        CASE(l1_spares_biases_and_logits),
        CASE(soft_inference_agrees_with_the_oracle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
