/* The losses of PPO and of continuous imitation against their definitions, sampling, and Adam. */
#include "policy/head.h"
#include "policy/spec.h"
#include "support/check.h"
#include "support/oracle.h"
#include "train/imitation/imitation.h"
#include "train/ppo/ppo_loss.h"
#include "train/ppo/rollout_buffer.h"

#include <float.h>

enum { INPUTS = 4, ACTIONS = 3, SAMPLES = 100, WIDTH = INPUTS + GT_RECORD_COLUMNS };
static const float CLIP_RANGE = 0.2F;
static const float ENTROPY_COEFFICIENT = 0.05F;
static const gt_output_bounds BOUNDS = {.low = {-0.5F, -INFINITY}, .high = {1, 0.25F}};

/* The old log-probabilities put ratios inside the clip range and past both of its ends.
 * records: [SAMPLES][WIDTH] */
static gt_batch random_rollout(float *records) {
    gt_random random = {3};
    for (int i = 0; i < SAMPLES * WIDTH; i++) {
        records[i] = 1.5F * gt_random_normal(&random);
    }
    for (int i = 0; i < SAMPLES; i++) {
        float *columns = &records[i * WIDTH + INPUTS];
        columns[GT_RECORD_ACTION] = (float)gt_random_below(&random, ACTIONS);
        columns[GT_RECORD_LOG_PROBABILITY] = logf(0.2F + 0.3F * gt_random_uniform(&random));
    }
    return (gt_batch){.records = records, .width = WIDTH, .count = SAMPLES};
}

static gt_ppo_loss policy_loss_terms(bool continuous) {
    return (gt_ppo_loss){
        .sample_weight = 1.0F / SAMPLES,
        .clip_range = CLIP_RANGE,
        .entropy_coefficient = ENTROPY_COEFFICIENT,
        .continuous = continuous,
        .bounds = &BOUNDS,
    };
}

static double clipped_surrogate(double ratio, double advantage) {
    const double clipped_ratio = fmin(fmax(ratio, 1 - CLIP_RANGE), 1 + CLIP_RANGE);
    return fmin(ratio * advantage, clipped_ratio * advantage);
}

static double discrete_policy_loss(const double *probabilities, int actions, const float *columns) {
    const int taken = (int)columns[GT_RECORD_ACTION];
    const double ratio = probabilities[taken] / exp((double)columns[GT_RECORD_LOG_PROBABILITY]);
    double entropy = 0;
    for (int action = 0; action < actions; action++) {
        entropy -= probabilities[action] * log(probabilities[action]);
    }
    return -clipped_surrogate(ratio, columns[GT_RECORD_ADVANTAGE]) - ENTROPY_COEFFICIENT * entropy;
}

TEST(the_policy_loss_has_its_gradient) {
    const char *const policies[] = {"policy=cdt:2+2", "policy=mlp:6x6"};
    float records[SAMPLES * WIDTH];
    const gt_batch batch = random_rollout(records);
    for (int i = 0; i < GT_COUNT(policies); i++) {
        gt_model *model = random_model(policies[i], INPUTS, ACTIONS, 2);
        gt_ppo_loss terms = policy_loss_terms(false);
        const gt_objective objective = {.loss = gt_ppo_policy_loss, .context = &terms};
        assert_gradient(model->policy, &batch, &objective, discrete_policy_loss);
        assert_true(terms.clip_fraction > 0 && terms.approx_kl > 0);
        gt_model_free(model);
    }
}

static double masked_policy_loss(const double *probabilities, int actions, const float *columns) {
    const float *allowed = &columns[GT_RECORD_ACTION_MASK];
    double total = 0;
    for (int action = 0; action < actions; action++) {
        total += allowed[action] * probabilities[action];
    }
    double entropy = 0;
    for (int action = 0; action < actions; action++) {
        if (allowed[action] > 0) {
            entropy -= probabilities[action] / total * log(probabilities[action] / total);
        }
    }
    const double probability = probabilities[(int)columns[GT_RECORD_ACTION]] / total;
    const double ratio = probability / exp((double)columns[GT_RECORD_LOG_PROBABILITY]);
    return -clipped_surrogate(ratio, columns[GT_RECORD_ADVANTAGE]) - ENTROPY_COEFFICIENT * entropy;
}

TEST(the_policy_loss_has_its_gradient_under_action_masks) {
    enum { WIDER = WIDTH + ACTIONS };
    float unmasked[SAMPLES * WIDTH];
    float records[SAMPLES * WIDER];
    random_rollout(unmasked);
    gt_random random = {5};
    for (int i = 0; i < SAMPLES; i++) {
        float *record = &records[i * WIDER];
        memcpy(record, &unmasked[i * WIDTH], WIDTH * sizeof *record);
        for (int action = 0; action < ACTIONS; action++) {
            record[WIDTH + action] = (float)gt_random_below(&random, 2);
        }
        record[WIDTH + (int)record[INPUTS + GT_RECORD_ACTION]] = 1;
    }
    const gt_batch batch = {
        .records = records, .width = WIDER, .count = SAMPLES, .action_mask_offset = WIDTH};

    const char *const policies[] = {"policy=sdt:2", "policy=cdt:2+2", "policy=mlp:6x6"};
    for (int i = 0; i < GT_COUNT(policies); i++) {
        gt_model *model = random_model(policies[i], INPUTS, ACTIONS, 2);
        gt_ppo_loss terms = policy_loss_terms(false);
        const gt_objective objective = {.loss = gt_ppo_policy_loss, .context = &terms};
        assert_gradient(model->policy, &batch, &objective, masked_policy_loss);
        gt_model_free(model);
    }
}

static float stds[] = {0.8F, 1.3F};

static double continuous_policy_loss(const double *means, int dimensions, const float *columns) {
    const float *action = &columns[GT_RECORD_CONTINUOUS_ACTION];
    double log_ratio = -columns[GT_RECORD_LOG_PROBABILITY];
    double bound_penalty = 0;
    for (int k = 0; k < dimensions; k++) {
        log_ratio -= pow((action[k] - means[k]) / stds[k], 2) / 2 + log((double)stds[k]);
        bound_penalty += pow(means[k] - fmin(fmax(means[k], BOUNDS.low[k]), BOUNDS.high[k]), 2);
    }
    return -clipped_surrogate(exp(log_ratio), columns[GT_RECORD_ADVANTAGE]) +
           ENTROPY_COEFFICIENT * bound_penalty;
}

static double continuous_imitation_loss(const double *means, int dimensions, const float *targets) {
    double loss = 0;
    for (int k = 0; k < dimensions; k++) {
        const bool is_past_bound = (targets[k] >= BOUNDS.high[k] && means[k] > targets[k]) ||
                                   (targets[k] <= BOUNDS.low[k] && means[k] < targets[k]);
        if (!is_past_bound) {
            loss += hypot(means[k] - targets[k], 1) - 1;
        }
    }
    return loss;
}

/* To imitation, a 1 in the first column is a target at the upper bound. */
static float random_continuous_column(int column, gt_random *random) {
    switch (column) {
    case INPUTS + GT_RECORD_ACTION:
        return 1;
    case INPUTS + GT_RECORD_LOG_PROBABILITY:
        return -gt_random_uniform(random);
    default:
        return gt_random_normal(random);
    }
}

TEST(the_losses_of_continuous_actions_have_their_gradients) {
    enum { DIMENSIONS = 2, WIDER = WIDTH + DIMENSIONS, TWO_TILES = 2 * GT_TILE };
    const char *const policies[] = {"policy=sdt:2", "policy=cdt:2+2:k3", "policy=cdt:1/1+1",
                                    "policy=mlp:6x6"};
    float records[TWO_TILES * WIDER];
    gt_random random = {3};
    for (int i = 0; i < GT_COUNT(records); i++) {
        records[i] = random_continuous_column(i % WIDER, &random);
    }
    const gt_batch rollout = {.records = records, .width = WIDER, .count = SAMPLES};
    /* Imitation's loss has no mask, so it takes whole tiles. */
    const gt_batch whole_tiles = {.records = records, .width = WIDER, .count = TWO_TILES};

    for (int i = 0; i < GT_COUNT(policies); i++) {
        gt_model *model = random_model(policies[i], INPUTS, -DIMENSIONS, 2);
        gt_ppo_loss ppo_terms = policy_loss_terms(true);
        ppo_terms.std = stds;
        const gt_objective ppo = {
            .loss = gt_ppo_policy_loss, .context = &ppo_terms, .split_penalty = 0.1};
        assert_gradient(model->policy, &rollout, &ppo, continuous_policy_loss);

        gt_imitation_terms terms = {.sample_weight = 1.0F / TWO_TILES, .bounds = BOUNDS};
        const gt_objective imitation = {.loss = gt_imitation_continuous_loss, .context = &terms};
        assert_gradient(model->policy, &whole_tiles, &imitation, continuous_imitation_loss);
        gt_model_free(model);
    }
}

/* Returns the loss at these standard deviations, and leaves its derivatives in `terms`. */
static double loss_at(const gt_model *model, const gt_batch *batch, const float *std,
                      gt_ppo_loss *terms) {
    gt_arena arena = {0};
    const gt_kernel *kernel = NULL;
    gt_workspace work;
    assert_ok(gt_kernel_choose(&kernel, &trouble));
    assert_ok(gt_workspace_init(&work, model->policy, kernel, batch->width, &arena, &trouble));
    *terms = policy_loss_terms(true);
    terms->std = std;
    terms->clip_range = 1e6F;
    const gt_objective objective = {.loss = gt_ppo_policy_loss, .context = terms};
    const double loss = gt_batch_gradient(&work, batch, &objective,
                                          GT_NEW(&arena, float, model->policy->parameter_count));
    gt_arena_free(&arena);
    return loss;
}

TEST(each_standard_deviation_has_its_gradient) {
    enum { DIMENSIONS = 2, WIDER = WIDTH + DIMENSIONS };
    const float step = 0.01F;
    float records[SAMPLES * WIDER];
    gt_random random = {4};
    for (int i = 0; i < GT_COUNT(records); i++) {
        records[i] = random_continuous_column(i % WIDER, &random);
    }
    const gt_batch batch = {.records = records, .width = WIDER, .count = SAMPLES};
    gt_model *model = random_model("policy=sdt:2", INPUTS, -DIMENSIONS, 2);
    gt_ppo_loss exact;
    gt_ppo_loss moved;
    loss_at(model, &batch, stds, &exact);
    for (int k = 0; k < DIMENSIONS; k++) {
        float std[] = {stds[0], stds[1]};
        std[k] = stds[k] * expf(step);
        const double above = loss_at(model, &batch, std, &moved);
        std[k] = stds[k] * expf(-step);
        const double below = loss_at(model, &batch, std, &moved);
        assert_true(fabs(exact.d_log_std[k]) > 1e-3);
        assert_near(exact.d_log_std[k], (above - below) / (2 * step), 1e-4);
    }
    gt_model_free(model);
}

static double squared_error(const double *value, int outputs, const float *columns) {
    (void)outputs;
    return pow(*value - columns[GT_RECORD_RETURN], 2) / 2;
}

static double smooth_l1(const double *value, int outputs, const float *columns) {
    const double error = fabs(*value - columns[GT_RECORD_RETURN]);
    if (error < 1) {
        return squared_error(value, outputs, columns);
    }
    return error - 0.5;
}

TEST(both_value_losses_have_their_gradients) {
    float records[SAMPLES * WIDTH];
    const gt_batch batch = random_rollout(records);
    gt_arena arena = {0};
    gt_policy *critic = NULL;
    assert_ok(gt_critic_create("8x8", GT_TANH, INPUTS, &arena, &critic, &trouble));
    critic->kind->randomize(critic, &(gt_random){1});

    gt_ppo_loss terms = {.sample_weight = 1.0F / SAMPLES};
    const gt_objective objective = {.loss = gt_ppo_value_loss, .context = &terms};
    assert_gradient(critic, &batch, &objective, squared_error);
    terms.smooth_l1 = true;
    assert_gradient(critic, &batch, &objective, smooth_l1);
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
    const gt_policy policy = {.outputs = GT_COUNT(output)};
    const gt_workspace work = {.policy = &policy, .output = output};
    gt_head_sample(&work, &noise, &action);
    for (int lane = 0; lane < GT_TILE; lane++) {
        assert_near(action.at[lane], lane < GT_TILE / 4 ? 0 : 2, 0);
    }
}

TEST(a_masked_action_is_never_drawn) {
    gt_row output[3] = {0};
    gt_row noise;
    gt_row action;
    for (int lane = 0; lane < GT_TILE; lane++) {
        output[1].at[lane] = 1 - FLT_EPSILON;
        noise.at[lane] = lane % 2 == 0 ? 0 : 1 - FLT_EPSILON / 2;
    }
    const gt_policy policy = {.outputs = GT_COUNT(output)};
    const gt_workspace work = {.policy = &policy, .output = output};
    gt_head_sample(&work, &noise, &action);
    for (int lane = 0; lane < GT_TILE; lane++) {
        assert_near(action.at[lane], 1, 0);
    }
}

/* Step 1 moves by the learning rate, against the gradient's sign. Step 2 sees (3, 4) clipped to
 * (0.6, 0.8). The first parameter's corrected averages are then (0.09 * 0.3 + 0.1 * 0.6) / 0.19 of
 * the gradient, and (0.999 * 0.09 + 0.36) / 1.999 of its square. */
TEST(adam_takes_its_steps_and_clips_a_long_gradient) {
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

TEST(adam_measures_the_whole_of_a_long_gradient) {
    enum { COUNT = 37 };
    gt_arena arena = {0};
    gt_policy policy = {.parameter_count = COUNT, .parameters = (float[COUNT]){0}};
    gt_adam adam;
    assert_ok(gt_adam_init(&adam, &policy, &arena, &trouble));
    for (int i = 0; i < COUNT; i++) {
        adam.gradient[i] = sqrtf((float)i + 1);
    }
    assert_near(gt_adam_step(&adam, 0.1, 0), sqrt(COUNT * (COUNT + 1) / 2.0), 1e-5);
    for (int i = 0; i < COUNT; i++) {
        assert_near(policy.parameters[i], -0.1, 1e-6);
    }
    gt_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_policy_loss_has_its_gradient),
        CASE(the_policy_loss_has_its_gradient_under_action_masks),
        CASE(a_masked_action_is_never_drawn),
        CASE(the_losses_of_continuous_actions_have_their_gradients),
        CASE(each_standard_deviation_has_its_gradient),
        CASE(both_value_losses_have_their_gradients),
        CASE(actions_are_drawn_in_proportion),
        CASE(adam_measures_the_whole_of_a_long_gradient),
        CASE(adam_takes_its_steps_and_clips_a_long_gradient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
