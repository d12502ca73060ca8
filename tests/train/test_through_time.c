/* PPO and imitation of policies with memory, against the same policy stepped in double precision.
 */
#include "support/check.h"
#include "train/imitation/held_out.h"
#include "train/imitation/imitation.h"
#include "train/ppo/ppo_loss.h"
#include "train/ppo/rollout_sequences.h"

enum { INPUTS = 3, ACTIONS = 3, MAX_MEMORY = 8, SLOTS = 5, STEPS = 11, PIECE = 4 };
static const char *const POLICIES[] = {"policy=rdt:2 units=3", "policy=lstm:3",
                                       "policy=rdt:1 units=2 recurrence=diagonal+input"};
typedef enum { DISCRETE, MASKED, CONTINUOUS, ACTION_KINDS } action_kind;

static gt_model *model_for(const char *policy, action_kind kind) {
    gt_model *model = random_model(policy, INPUTS, kind == CONTINUOUS ? -ACTIONS : ACTIONS, 2);
    model->spaces.has_action_masks = kind == MASKED;
    return model;
}

/* Takes one step, and updates the memory.   outputs: [ACTIONS + MAX_MEMORY] */
static void take_step(const gt_policy *policy, const float *inputs, double *memory,
                      double *outputs) {
    gt_arena arena = {0};
    double x[MAX_MEMORY + INPUTS + 1];
    memcpy(x, memory, (size_t)policy->memory * sizeof *x);
    for (int i = 0; i < GT_MIN(policy->inputs, INPUTS + 1); i++) {
        x[policy->memory + i] = inputs[i];
    }
    void *scratch = policy->kind->allocate_inference(policy, &arena);
    policy->kind->infer(policy, GT_MODE_SOFT, scratch, x, outputs);
    memcpy(memory, &outputs[ACTIONS], (size_t)policy->memory * sizeof *x);
    gt_arena_free(&arena);
}

typedef double (*exact_loss)(const gt_model *model, const void *data);

static void assert_finite_differences(const gt_model *model, exact_loss loss, const void *data,
                                      const float *gradient) {
    for (int i = 0; i < model->policy->parameter_count; i++) {
        float *parameter = &model->policy->parameters[i];
        const float middle = *parameter;
        const float high = middle + 1e-4F;
        const float low = middle - 1e-4F;
        *parameter = high;
        double rise = loss(model, data);
        *parameter = low;
        rise -= loss(model, data);
        *parameter = middle;
        const double slope = rise / ((double)high - low);
        assert_near(gradient[i], slope, 2e-5 + 1e-3 * fabs(slope));
    }
}

/* ---- PPO ---- */

static void fill_rollout(gt_rollout_buffer *buffer, const gt_model *model) {
    gt_random random = {7};
    buffer->transitions.steps = STEPS;
    for (int record = 0; record < STEPS * SLOTS; record++) {
        for (int i = 0; i < buffer->width; i++) {
            buffer->records[record * buffer->width + i] = 0.5F * gt_random_normal(&random);
        }
        float *columns = gt_rollout_buffer_columns(buffer, record);
        const int taken = (int)gt_random_below(&random, ACTIONS);
        columns[GT_RECORD_ACTION] = (float)taken;
        columns[GT_RECORD_LOG_PROBABILITY] = -1;
        for (int k = 0; model->spaces.has_action_masks && k < ACTIONS; k++) {
            columns[GT_RECORD_ACTION_MASK + k] =
                k == taken ? 1 : (float)gt_random_below(&random, 2);
        }
        buffer->transitions.ends[record] = gt_random_below(&random, 4) == 0 ? GT_TRUNCATED : 0;
    }
}

static const double STD = 1.5;

static double log_probability(const gt_spaces *spaces, const double *outputs,
                              const float *columns) {
    double sum = 0;
    for (int k = 0; k < ACTIONS; k++) {
        if (spaces->continuous) {
            const double residual = columns[GT_RECORD_CONTINUOUS_ACTION + k] - outputs[k];
            sum -= pow(residual / STD, 2) / 2 + log(STD);
        } else if (!spaces->has_action_masks || columns[GT_RECORD_ACTION_MASK + k] > 0) {
            sum += outputs[k];
        }
    }
    return spaces->continuous ? sum : log(outputs[(int)columns[GT_RECORD_ACTION]] / sum);
}

static double unclipped_surrogate(const gt_model *model, const void *data) {
    const gt_rollout_buffer *buffer = data;
    const gt_policy *policy = model->policy;
    double memories[SLOTS][MAX_MEMORY] = {0};
    double loss = 0;
    for (int record = 0; record < STEPS * SLOTS; record++) {
        const float *stored = &buffer->records[record * buffer->width];
        const float *columns = gt_rollout_buffer_columns(buffer, record);
        double *memory = memories[record % SLOTS];
        for (int i = 0; record / SLOTS % PIECE == 0 && i < policy->memory; i++) {
            memory[i] = stored[i];
        }
        double outputs[ACTIONS + MAX_MEMORY];
        take_step(policy, &stored[policy->memory], memory, outputs);
        loss -=
            columns[GT_RECORD_ADVANTAGE] * exp(log_probability(&model->spaces, outputs, columns) -
                                               columns[GT_RECORD_LOG_PROBABILITY]);
        if (buffer->transitions.ends[record]) {
            memset(memory, 0, sizeof memories[0]);
        }
    }
    return loss / (STEPS * SLOTS);
}

static void check_ppo(const gt_model *model, const gt_kernel *kernel) {
    gt_arena arena = {0};
    gt_rollout_buffer buffer;
    gt_rollout_sequences sequences;
    const gt_ppo_settings settings = {.rollout = STEPS, .envs = SLOTS};
    assert_ok(gt_rollout_buffer_init(&buffer, &settings, &model->spaces, model->policy->memory,
                                     &arena, &trouble));
    assert_ok(gt_rollout_sequences_init(&sequences, &buffer, model->policy, kernel, PIECE, &arena,
                                        &trouble));
    fill_rollout(&buffer, model);
    int32_t pieces[GT_TILE];
    const int count = gt_rollout_piece_count(&sequences);
    gt_random_permutation(&(gt_random){1}, pieces, count);
    assert_int_equal(gt_rollout_sequences_gather(&sequences, pieces, count), STEPS * SLOTS);

    float std[ACTIONS];
    for (int k = 0; k < ACTIONS; k++) {
        std[k] = (float)STD;
    }
    gt_ppo_loss terms = {.sample_weight = 1.0F / (STEPS * SLOTS),
                         .std = std,
                         .clip_range = 1e6F,
                         .continuous = model->spaces.continuous,
                         .bounds = &(gt_output_bounds){.low = {0}}};
    const gt_objective objective = {.loss = gt_ppo_policy_loss, .context = &terms};
    float *gradient = GT_NEW(&arena, float, model->policy->parameter_count);
    const double loss =
        gt_unroller_gradient(&sequences.unroller, &sequences.batch, &objective, gradient);
    assert_near(loss, unclipped_surrogate(model, &buffer), 1e-5);
    assert_finite_differences(model, unclipped_surrogate, &buffer, gradient);
    gt_arena_free(&arena);
}

/* ---- Imitation ---- */

/* Episodes of 1 to STEPS steps, interleaved. There are so many that short ones share a lane. */
enum { EPISODES = GT_TILE + 16 };

static gt_samples interleaved_episodes(const gt_spaces *spaces) {
    gt_samples samples = gt_samples_empty_for(spaces, true);
    samples.episodes = EPISODES;
    gt_random random = {5};
    for (int step = 0; step < STEPS; step++) {
        for (int episode = 0; episode < EPISODES; episode++) {
            if (step > (episode < 3 ? STEPS : episode % 3)) {
                continue;
            }
            float *sample = NULL;
            assert_ok(gt_samples_add(&samples, &sample, &trouble));
            for (int i = 0; i < samples.width; i++) {
                sample[i] = 0.3F * gt_random_normal(&random);
            }
            sample[INPUTS + GT_SAMPLE_ACTION] = (float)gt_random_below(&random, 2);
            sample[INPUTS + GT_SAMPLE_EPISODE] = (float)episode;
            gt_sample_set_allowed(&samples, sample, (uint8_t[]){1, 1, 0}, ACTIONS);
        }
    }
    return samples;
}

static double sample_loss(const gt_model *model, const double *outputs, const float *labels) {
    if (!model->spaces.continuous) {
        const double allowed = model->spaces.has_action_masks ? outputs[0] + outputs[1] : 1;
        return -log(outputs[(int)labels[GT_SAMPLE_ACTION]] / allowed);
    }
    double loss = 0;
    for (int k = 0; k < ACTIONS; k++) {
        const double target =
            (labels[GT_SAMPLE_SCORES + k] - model->mean[INPUTS + k]) / model->scale[INPUTS + k];
        loss += hypot(outputs[k] - target, 1) - 1;
    }
    return loss;
}

static double imitation_loss(const gt_model *model, const void *data) {
    const gt_samples *samples = data;
    double memories[EPISODES][MAX_MEMORY] = {0};
    double loss = 0;
    for (int index = 0; index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        float inputs[INPUTS + 1] = {0};
        double outputs[ACTIONS + MAX_MEMORY];
        gt_model_normalize(model, sample, 1, inputs, INPUTS);
        take_step(model->policy, inputs, memories[(int)sample[INPUTS + GT_SAMPLE_EPISODE]],
                  outputs);
        loss += sample_loss(model, outputs, &sample[INPUTS]);
    }
    return loss / (STEPS * GT_TILE);
}

static void check_imitation(const gt_model *model, const gt_kernel *kernel) {
    for (int k = 0; model->spaces.continuous && k < ACTIONS; k++) {
        ((float *)model->spaces.low)[k] = -100;
        ((float *)model->spaces.high)[k] = 100;
    }
    gt_samples samples = interleaved_episodes(&model->spaces);
    gt_tiled_dataset dataset = {0};
    gt_student student = {0};
    gt_monitor monitor;
    gt_monitor_init(&monitor, (gt_progress_listener){0});
    assert_ok(gt_tiled_dataset_add(&dataset, &samples, model, (gt_targets){0}, &(gt_random){1},
                                   &trouble));
    assert_int_equal(dataset.count, STEPS);
    assert_ok(gt_student_open(&student, model, kernel, (gt_random){1}, &trouble));
    samples = interleaved_episodes(&model->spaces);

    /* At a learning rate of 0, windows of one step have the loss of the whole. */
    const gt_schedule schedules[] = {{.updates = STEPS, .tiles = 1},
                                     {.updates = 1, .tiles = STEPS}};
    for (int i = 0; i < GT_COUNT(schedules); i++) {
        double loss = 0;
        assert_ok(gt_student_learn(&student, &dataset, &schedules[i], &monitor, &loss, &trouble));
        assert_near(loss, imitation_loss(model, &samples), 1e-5);
    }
    assert_finite_differences(model, imitation_loss, &samples, student.adam.gradient);
    gt_student_close(&student);
    gt_tiled_dataset_free(&dataset);
    gt_samples_free(&samples);
}

static void check_every_case(void (*check)(const gt_model *model, const gt_kernel *kernel)) {
    const gt_kernel *kernel = NULL;
    assert_ok(gt_kernel_choose(&kernel, &trouble));
    for (int i = 0; i < GT_COUNT(POLICIES) * ACTION_KINDS; i++) {
        gt_model *model = model_for(POLICIES[i / ACTION_KINDS], (action_kind)(i % ACTION_KINDS));
        check(model, kernel);
        gt_model_free(model);
    }
}

TEST(ppo_has_its_gradient_across_episode_ends) {
    check_every_case(check_ppo);
}

TEST(imitation_has_its_gradient_across_episode_ends) {
    check_every_case(check_imitation);
}

/* ---- Held-out samples, and inputs ---- */

TEST(a_model_agrees_with_itself_on_interleaved_episodes) {
    gt_model *model = model_for("policy=lstm:3", CONTINUOUS);
    gt_samples parts[GT_PARTS];
    for (int part = 0; part < GT_PARTS; part++) {
        parts[part] = gt_samples_empty_for(&model->spaces, true);
    }
    /* The second batch numbers its episodes from 0 again, as a round of DAgger does. */
    for (int batch = 0; batch < 2; batch++) {
        gt_samples samples = interleaved_episodes(&model->spaces);
        double memories[EPISODES][MAX_MEMORY] = {0};
        for (int index = 0; index < samples.count; index++) {
            float *sample = gt_sample_at(&samples, index);
            float inputs[INPUTS + 1] = {0};
            double outputs[ACTIONS + MAX_MEMORY];
            gt_model_normalize(model, sample, 1, inputs, INPUTS);
            take_step(model->policy, inputs, memories[(int)sample[INPUTS + GT_SAMPLE_EPISODE]],
                      outputs);
            for (int k = 0; k < ACTIONS; k++) {
                const double action = gt_model_unscale_action(model, k, outputs[k]);
                sample[INPUTS + GT_SAMPLE_SCORES + k] =
                    (float)fmin(fmax(action, model->spaces.low[k]), model->spaces.high[k]);
            }
        }
        assert_ok(gt_samples_split(&samples, 0, 0, &(gt_random){1}, parts, &trouble));
    }
    const int limits[] = {40, parts[GT_TRAINING].count};
    for (int i = 0; i < GT_COUNT(limits); i++) {
        gt_fidelity fidelity;
        assert_ok(gt_model_fidelity(model, GT_MODE_SOFT, &parts[GT_TRAINING], limits[i], &fidelity,
                                    &trouble));
        assert_near(fidelity.r2, 1, 1e-6);
    }
    gt_samples_free(&parts[GT_TRAINING]);
    gt_model_free(model);
}

TEST(inputs_can_be_added_moved_and_dropped) {
    for (int i = 0; i < GT_COUNT(POLICIES); i++) {
        gt_model *model = model_for(POLICIES[i], DISCRETE);
        const gt_policy *policy = model->policy;
        gt_policy *wider = NULL;
        assert_ok(policy->kind->add_inputs(policy, INPUTS + 1, &model->arena, &wider, &trouble));
        wider->kind->reorder(wider, (int[]){3, -1, 0, 2});
        double memories[2][MAX_MEMORY] = {0};
        for (int step = 0; step < 3; step++) {
            double outputs[2][ACTIONS + MAX_MEMORY];
            take_step(policy, (float[INPUTS + 1]){0.3F, 0, -0.7F}, memories[0], outputs[0]);
            take_step(wider, (float[]){5, 9, 0.3F, -0.7F}, memories[1], outputs[1]);
            for (int k = 0; k < ACTIONS + policy->memory; k++) {
                assert_near(outputs[1][k], outputs[0][k], 1e-7);
            }
        }
        gt_model_free(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(ppo_has_its_gradient_across_episode_ends),
        CASE(imitation_has_its_gradient_across_episode_ends),
        CASE(a_model_agrees_with_itself_on_interleaved_episodes),
        CASE(inputs_can_be_added_moved_and_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
