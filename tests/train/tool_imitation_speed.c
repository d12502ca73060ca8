/* Prints the samples a second of the imitation loop, Adam included, for scripts/bench.
 * Arguments: policy, inputs, actions, minibatch, updates. */
#include "policy/spec.h"
#include "train/imitation.h"

#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 256000 };

static gt_status fill(gt_tiled_dataset *lessons, const gt_model *model, gt_random *random,
                      gt_error *error) {
    const gt_spaces *spaces = &model->spaces;
    gt_samples samples = gt_samples_empty(spaces->observation_count, 0);
    for (int index = 0; index < SAMPLES; index++) {
        float *sample = NULL;
        GT_TRY(gt_samples_add(&samples, &sample, error));
        for (int i = 0; i < samples.inputs; i++) {
            sample[i] = gt_random_normal(random);
        }
        sample[samples.inputs] = (float)gt_random_below(random, (uint32_t)spaces->action_count);
    }
    return gt_tiled_dataset_add(lessons, &samples, model, (gt_targets){0}, random, error);
}

static gt_status measure(const char *policy, const int *numbers, gt_error *error) {
    static gt_model *model;
    static gt_tiled_dataset lessons;
    static gt_student student;
    const gt_kernel *kernel = NULL;
    gt_policy_settings settings = {.spec = policy, .temperature = 1};
    gt_random random = {0};
    gt_monitor monitor;
    gt_monitor_init(&monitor, (gt_progress_listener){0});
    GT_TRY(gt_kernel_choose(&kernel, error));
    GT_TRY(gt_model_create(NULL, &(gt_spaces){numbers[0], NULL, numbers[1]}, &model, error));
    GT_TRY(gt_policy_create(&settings, &model->spaces, &model->arena, &model->policy, error));
    model->policy->kind->randomize(model->policy, &random);
    GT_TRY(fill(&lessons, model, &random, error));
    GT_TRY(gt_student_open(&student, model, kernel, random, error));

    gt_schedule course = {numbers[3], numbers[2] / GT_TILE, 1e-3, 1e-3};
    double loss = 0;
    double began = gt_seconds();
    GT_TRY(gt_student_learn(&student, &lessons, &course, &monitor, &loss, error));
    printf("%.0f\n", (double)course.updates * course.tiles * GT_TILE / (gt_seconds() - began));
    return GT_OK;
}

int main(int count, char **words) {
    int numbers[4] = {0};
    for (int i = 0; i < GT_COUNT(numbers) && i + 2 < count; i++) {
        numbers[i] = (int)strtol(words[i + 2], NULL, 10);
    }
    gt_error error = {"it takes a policy, inputs, actions, a minibatch and updates"};
    if (count != 6 || measure(words[1], numbers, &error) != GT_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
