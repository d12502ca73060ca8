#include "support/check.h"
#include "support/oracle.h"
#include "train/imitation.h"

enum { INPUTS = 3, ACTIONS = 3, SAMPLES = 70 };
static float probability_floor;

static double cross_entropy(const double *p, int actions, const float *targets) {
    double loss = 0;
    for (int action = 0; action < actions; action++) {
        loss -= targets[action] * log(p[action] + probability_floor);
    }
    return loss;
}

TEST(the_loss_has_its_gradient_with_and_without_mercy) {
    gt_model *model = random_model("policy=cdt:1+2", INPUTS, ACTIONS, 1);
    gt_random random = {2};
    float records[SAMPLES * (INPUTS + ACTIONS)];
    for (int i = 0; i < GT_COUNT(records); i++) {
        records[i] = gt_random_uniform(&random);
    }
    for (int i = 0; i < 2; i++) {
        probability_floor = 0.3F * (float)i;
        gt_imitation_terms terms = {1.0F / SAMPLES, probability_floor};
        assert_gradient(model->policy, &(gt_batch){records, INPUTS + ACTIONS, NULL, SAMPLES},
                        &(gt_objective){gt_imitation_loss, &terms}, cross_entropy);
    }
    gt_model_free(model);
}

TEST(episodes_are_dealt_whole) {
    gt_samples all = gt_samples_empty(1, 0);
    gt_samples parts[GT_PARTS] = {all, all, all};
    all.episodes = 50;
    for (int index = 0; index < 20000; index++) {
        float *sample = NULL;
        assert_ok(gt_samples_add(&all, &sample, &trouble));
        memcpy(sample, (float[]){0, 0, (float)(index % 50)}, 3 * sizeof(float));
    }
    assert_ok(gt_samples_split(&all, 0.1, 0.2, &(gt_random){1}, parts, &trouble));
    const int expected[] = {35, 5, 10};
    for (int part = 0; part < GT_PARTS; part++) {
        int steps[50] = {0};
        for (int index = 0; index < parts[part].count; index++) {
            steps[(int)gt_sample_at(&parts[part], index)[1 + GT_SAMPLE_EPISODE]]++;
        }
        for (int episode = 0; episode < 50; episode++) {
            assert_true(steps[episode] == 0 || steps[episode] == 400);
        }
        assert_int_equal(parts[part].count, 400 * expected[part]);
        assert_int_equal(parts[part].episodes, expected[part]);
        gt_samples_free(&parts[part]);
    }
}

/* The two samples have these scores, and take actions 0 and 1. targets: [sample][action] */
static void check_targets(gt_targets kind, const float *scores, const float *targets) {
    gt_model *model = random_model("policy=linear", 1, 2, 0);
    gt_samples samples = gt_samples_empty(1, 2);
    gt_tiled_dataset lessons = {0};
    for (int i = 0; i < 2; i++) {
        float *sample = NULL;
        assert_ok(gt_samples_add(&samples, &sample, &trouble));
        memcpy(sample, (float[]){(float)i, (float)i, 0, scores[2 * i], scores[2 * i + 1]},
               5 * sizeof(float));
    }
    assert_ok(gt_tiled_dataset_add(&lessons, &samples, model, kind, &(gt_random){0}, &trouble));
    const gt_row *tile = lessons.tiles[0];
    for (int lane = 0; lane < 3; lane++) {
        for (int action = 0; action < 2; action++) {
            assert_near(tile[1 + action].at[lane],
                        lane < 2 ? targets[2 * (int)tile[0].at[lane] + action] : 0, 1e-4);
        }
    }
    gt_tiled_dataset_free(&lessons);
    gt_model_free(model);
}

TEST(targets_are_actions_or_probabilities_under_vipers_weights) {
    const float values[] = {5, 4, -1, 2};             /* stakes 1 and 3 */
    const float chances[] = {0.8F, 0.2F, 0.5F, 0.5F}; /* stakes log 4 and 0 */
    check_targets((gt_targets){GT_Q_VALUES}, values, (float[]){1, 0, 0, 1});
    check_targets((gt_targets){GT_Q_VALUES, .viper = true}, values, (float[]){0.5F, 0, 0, 1.5F});
    check_targets((gt_targets){GT_PROBABILITIES, .soft = true}, chances, chances);
    check_targets((gt_targets){GT_PROBABILITIES, true, true}, chances, (float[]){1.6F, 0.4F, 0, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_loss_has_its_gradient_with_and_without_mercy),
        CASE(episodes_are_dealt_whole),
        CASE(targets_are_actions_or_probabilities_under_vipers_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
