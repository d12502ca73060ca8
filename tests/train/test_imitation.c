/* Imitation's loss for discrete actions, and how samples become its training data. */
#include "support/check.h"
#include "support/oracle.h"
#include "train/imitation/imitation.h"

/* An oracle_loss takes no context, so it reads the floor from here. */
static float probability_floor;

static double cross_entropy(const double *probabilities, int actions, const float *targets) {
    double loss = 0;
    for (int action = 0; action < actions; action++) {
        loss -= targets[action] * log(probabilities[action] + probability_floor);
    }
    return loss;
}

TEST(the_loss_has_its_gradient_with_and_without_a_probability_floor) {
    enum { INPUTS = 3, ACTIONS = 3, WIDTH = INPUTS + ACTIONS, SAMPLES = 70 };
    gt_model *model = random_model("policy=cdt:1+2", INPUTS, ACTIONS, 1);
    gt_random random = {2};
    float records[SAMPLES * WIDTH];
    for (int i = 0; i < GT_COUNT(records); i++) {
        records[i] = gt_random_uniform(&random);
    }
    const gt_batch batch = {.records = records, .width = WIDTH, .count = SAMPLES};
    const float floors[] = {0, 0.3F};
    for (int i = 0; i < GT_COUNT(floors); i++) {
        probability_floor = floors[i];
        gt_imitation_terms terms = {.sample_weight = 1.0F / SAMPLES,
                                    .probability_floor = probability_floor};
        const gt_objective objective = {.loss = gt_imitation_loss, .context = &terms};
        assert_gradient(model->policy, &batch, &objective, cross_entropy);
    }
    gt_model_free(model);
}

/* Adds a sample that has one input, and returns its scores to be filled. */
static float *add_sample(gt_samples *samples, int input, int action, int episode) {
    float *sample = NULL;
    assert_ok(gt_samples_add(samples, &sample, &trouble));
    sample[0] = (float)input;
    sample[1 + GT_SAMPLE_ACTION] = (float)action;
    sample[1 + GT_SAMPLE_EPISODE] = (float)episode;
    return &sample[1 + GT_SAMPLE_SCORES];
}

TEST(a_split_keeps_episodes_whole) {
    enum { EPISODES = 50, LENGTH = 400 };
    gt_samples all = gt_samples_empty(1, 0);
    gt_samples parts[GT_PARTS] = {all, all, all};
    all.episodes = EPISODES;
    for (int index = 0; index < EPISODES * LENGTH; index++) {
        add_sample(&all, 0, 0, index % EPISODES);
    }
    assert_ok(gt_samples_split(&all, 0.1, 0.2, &(gt_random){1}, parts, &trouble));

    const int expected_episodes[] = {[GT_TRAINING] = 35, [GT_VALIDATION] = 5, [GT_TEST] = 10};
    for (int part = 0; part < GT_PARTS; part++) {
        int steps[EPISODES] = {0};
        for (int index = 0; index < parts[part].count; index++) {
            const int episode = (int)gt_sample_at(&parts[part], index)[1 + GT_SAMPLE_EPISODE];
            steps[episode]++;
        }
        for (int episode = 0; episode < EPISODES; episode++) {
            assert_true(steps[episode] == 0 || steps[episode] == LENGTH);
        }
        assert_int_equal(parts[part].count, LENGTH * expected_episodes[part]);
        assert_int_equal(parts[part].episodes, expected_episodes[part]);
        gt_samples_free(&parts[part]);
    }
}

/* Tiles two samples, of which sample i has input i and takes action i.
 * scores, expected: [sample][action] */
static void assert_targets(gt_targets targets, const float *scores, const float *expected) {
    enum { SAMPLES = 2, ACTIONS = 2 };
    gt_model *model = random_model("policy=linear", 1, ACTIONS, 0);
    gt_samples samples = gt_samples_empty(1, ACTIONS);
    for (int i = 0; i < SAMPLES; i++) {
        memcpy(add_sample(&samples, i, i, 0), &scores[ACTIONS * i], ACTIONS * sizeof(float));
    }
    gt_tiled_dataset dataset = {0};
    assert_ok(gt_tiled_dataset_add(&dataset, &samples, model, targets, &(gt_random){0}, &trouble));

    const gt_row *inputs = &dataset.tiles[0][0];
    for (int action = 0; action < ACTIONS; action++) {
        const gt_row *row = &dataset.tiles[0][1 + action];
        for (int lane = 0; lane < SAMPLES; lane++) {
            const int sample = (int)inputs->at[lane]; /* They have been shuffled. */
            assert_near(row->at[lane], expected[ACTIONS * sample + action], 1e-4);
        }
        assert_near(row->at[SAMPLES], 0, 1e-4); /* A spare lane has no weight. */
    }
    gt_tiled_dataset_free(&dataset);
    gt_model_free(model);
}

TEST(targets_are_actions_or_probabilities_under_vipers_weights) {
    /* VIPER's weights are 1 and 3, or 0.5 and 1.5 times their mean. */
    const float q_values[] = {5, 4, -1, 2};
    assert_targets((gt_targets){.scores = GT_Q_VALUES}, q_values, (float[]){1, 0, 0, 1});
    assert_targets((gt_targets){.scores = GT_Q_VALUES, .viper = true}, q_values,
                   (float[]){0.5F, 0, 0, 1.5F});

    /* Here they are log 4 and 0, or 2 and 0 times their mean. */
    const float probabilities[] = {0.8F, 0.2F, 0.5F, 0.5F};
    assert_targets((gt_targets){.scores = GT_PROBABILITIES, .soft = true}, probabilities,
                   probabilities);
    assert_targets((gt_targets){.scores = GT_PROBABILITIES, .soft = true, .viper = true},
                   probabilities, (float[]){1.6F, 0.4F, 0, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_loss_has_its_gradient_with_and_without_a_probability_floor),
        CASE(a_split_keeps_episodes_whole),
        CASE(targets_are_actions_or_probabilities_under_vipers_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
