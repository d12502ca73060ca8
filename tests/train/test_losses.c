#include "policy/head.h"
#include "policy/spec.h"
#include "support/check.h"
#include "support/oracle.h"
#include "train/imitation.h"
#include "train/ppo.h"

enum { INPUTS = 4, ACTIONS = 3, SAMPLES = 100, WIDTH = INPUTS + GT_RECORD_EXTRAS };
static const float CLIP = 0.2F;
static const float BONUS = 0.05F;

/* The old log-probabilities put ratios inside the clip range and past both of its ends. */
static gt_batch random_rollout(float *records) {
    gt_random random = {3};
    for (int i = 0; i < SAMPLES * WIDTH; i++) {
        records[i] = 1.5F * gt_random_normal(&random);
    }
    for (float *extras = records + INPUTS; extras < records + SAMPLES * WIDTH; extras += WIDTH) {
        extras[GT_RECORD_ACTION] = (float)gt_random_below(&random, ACTIONS);
        extras[GT_RECORD_LOG_PROBABILITY] = logf(0.2F + 0.3F * gt_random_uniform(&random));
    }
    return (gt_batch){records, WIDTH, NULL, SAMPLES};
}

static double surrogate(const double *p, int actions, const float *extras) {
    double ratio =
        p[(int)extras[GT_RECORD_ACTION]] / exp((double)extras[GT_RECORD_LOG_PROBABILITY]);
    double advantage = extras[GT_RECORD_ADVANTAGE];
    double loss = -fmin(ratio * advantage, fmin(fmax(ratio, 1 - CLIP), 1 + CLIP) * advantage);
    for (int action = 0; action < actions; action++) {
        loss += BONUS * p[action] * log(p[action]);
    }
    return loss;
}

static double squared(const double *value, int outputs, const float *extras) {
    (void)outputs;
    return pow(*value - extras[GT_RECORD_RETURN], 2) / 2;
}

static double smooth_l1(const double *value, int outputs, const float *extras) {
    double error = fabs(*value - extras[GT_RECORD_RETURN]);
    return error < 1 ? squared(value, outputs, extras) : error - 0.5;
}

TEST(the_policy_loss_has_its_gradient) {
    const char *const policies[] = {"policy=cdt:2+2", "policy=mlp:6x6"};
    float records[SAMPLES * WIDTH];
    gt_batch batch = random_rollout(records);
    for (int i = 0; i < GT_COUNT(policies); i++) {
        gt_model *model = random_model(policies[i], INPUTS, ACTIONS, 2);
        gt_ppo_loss sums = {.share = 1.0F / SAMPLES, .clip = CLIP, .entropy_bonus = BONUS};
        assert_gradient(model->policy, &batch, &(gt_objective){gt_ppo_policy_loss, &sums, 0, 0},
                        surrogate);
        assert_true(sums.clipped > 0 && sums.approx_kl > 0);
        gt_model_free(model);
    }
}

static double gaussian_surrogate(const double *means, int amounts, const float *extras) {
    double log_ratio = -extras[GT_RECORD_LOG_PROBABILITY];
    double loss = 0;
    for (int k = 0; k < amounts; k++) {
        log_ratio -=
            pow((extras[GT_RECORD_EXTRAS + k] - means[k]) / extras[GT_RECORD_ACTION], 2) / 2;
        loss += BONUS * pow(fmax(0, fabs(means[k]) - 1), 2);
    }
    const double bounded = fmin(fmax(exp(log_ratio), 1 - CLIP), 1 + CLIP);
    return loss - fmin(exp(log_ratio) * extras[GT_RECORD_ADVANTAGE],
                       bounded * extras[GT_RECORD_ADVANTAGE]);
}

static double rounded_distance(const double *means, int amounts, const float *targets) {
    double loss = 0;
    for (int k = 0; k < amounts; k++) {
        loss += targets[k] == 1 && means[k] > 1 ? 0 : hypot(means[k] - targets[k], 0.1) - 0.1;
    }
    return loss;
}

TEST(the_losses_of_amounts_have_theirs) {
    enum { AMOUNTS = 2, WIDER = WIDTH + AMOUNTS, TWO_TILES = 2 * GT_TILE };
    const char *const policies[] = {"policy=sdt:2", "policy=cdt:2+2:k3", "policy=cdt:1/1+1",
                                    "policy=mlp:6x6"};
    float records[TWO_TILES * WIDER];
    gt_random random = {3};
    for (int i = 0; i < GT_COUNT(records); i++) {
        records[i] = i % WIDER == INPUTS + GT_RECORD_ACTION            ? 1
                     : i % WIDER == INPUTS + GT_RECORD_LOG_PROBABILITY ? -gt_random_uniform(&random)
                                                                       : gt_random_normal(&random);
    }
    for (int i = 0; i < GT_COUNT(policies); i++) {
        gt_model *model = random_model(policies[i], INPUTS, -AMOUNTS, 2);
        gt_ppo_loss sums = {
            .share = 1.0F / SAMPLES, .clip = CLIP, .entropy_bonus = BONUS, .continuous = true};
        assert_gradient(model->policy, &(gt_batch){records, WIDER, NULL, SAMPLES},
                        &(gt_objective){gt_ppo_policy_loss, &sums, 0.1, 0}, gaussian_surrogate);
        assert_gradient(model->policy, &(gt_batch){records, WIDER, NULL, TWO_TILES},
                        &(gt_objective){gt_imitation_continuous_loss,
                                        &(gt_imitation_terms){1.0F / TWO_TILES}, 0, 0},
                        rounded_distance);
        gt_model_free(model);
    }
}

TEST(both_value_losses_have_theirs) {
    float records[SAMPLES * WIDTH];
    gt_batch batch = random_rollout(records);
    gt_arena arena = {0};
    gt_policy *critic = NULL;
    assert_ok(gt_critic_create("8x8", GT_TANH, INPUTS, &arena, &critic, &trouble));
    critic->kind->randomize(critic, &(gt_random){1});
    for (int smooth = 0; smooth <= 1; smooth++) {
        gt_ppo_loss sums = {.share = 1.0F / SAMPLES, .smooth_l1 = smooth};
        assert_gradient(critic, &batch, &(gt_objective){gt_ppo_value_loss, &sums, 0, 0},
                        smooth ? smooth_l1 : squared);
    }
    gt_arena_free(&arena);
}

TEST(actions_are_drawn_in_proportion) {
    gt_row output[3];
    gt_row noise;
    gt_row action;
    for (int lane = 0; lane < GT_TILE; lane++) {
        output[0].at[lane] = 0.25F;
        output[1].at[lane] = 0;
        output[2].at[lane] = 0.75F;
        noise.at[lane] = (float)lane / GT_TILE;
    }
    gt_head_sample(&(gt_workspace){.policy = &(gt_policy){.outputs = 3}, .output = output}, &noise,
                   &action);
    for (int lane = 0; lane < GT_TILE; lane++) {
        assert_near(action.at[lane], lane < GT_TILE / 4 ? 0 : 2, 0);
    }
}

/* Step 1 moves by the rate against the gradient's sign. Step 2 sees (3, 4) cut to (0.6, 0.8), so
 * the first mean is (0.09 * 0.3 + 0.1 * 0.6) / 0.19 and its square (0.999 * 0.09 + 0.36) / 1.999.
 */
TEST(adam_takes_its_steps_and_cuts_a_long_gradient) {
    gt_arena arena = {0};
    gt_policy policy = {.parameter_count = 2, .parameters = (float[]){1, 1}};
    gt_adam adam;
    assert_ok(gt_adam_init(&adam, &policy, &arena, &trouble));
    memcpy(adam.gradient, (float[]){0.3F, -0.4F}, 2 * sizeof(float));
    gt_adam_step(&adam, 0.1, 1);
    assert_near(policy.parameters[0], 0.9, 1e-6);
    assert_near(policy.parameters[1], 1.1, 1e-6);
    memcpy(adam.gradient, (float[]){3, 4}, 2 * sizeof(float));
    double norm = gt_adam_step(&adam, 0.1, 1);
    assert_near(norm, 5, 1e-6);
    assert_near(policy.parameters[0], 0.9 - 0.1 * (0.087 / 0.19) / sqrt(0.44991 / 1.999), 1e-5);

    float before = policy.parameters[1];
    adam.gradient[0] = NAN;
    assert_true(isnan(gt_adam_step(&adam, 0.1, 1)));
    assert_near(policy.parameters[1], before, 0);
    gt_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_policy_loss_has_its_gradient),
        CASE(the_losses_of_amounts_have_theirs),
        CASE(both_value_losses_have_theirs),
        CASE(actions_are_drawn_in_proportion),
        CASE(adam_takes_its_steps_and_cuts_a_long_gradient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
