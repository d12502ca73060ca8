/* Prints the samples a second of the imitation loop, Adam included, for scripts/bench.
 * Arguments: policy, inputs, actions, minibatch, updates. */
#include "policy/spec.h"
#include "train/imitation/imitation.h"

#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 256000 };
static const double LEARNING_RATE = 1e-3;

typedef struct {
    const char *policy;
    int inputs;
    int actions;
    int minibatch;
    int updates;
} benchmark_settings;

static gt_status add_random_samples(gt_tiled_dataset *dataset, const gt_model *model,
                                    gt_random *random, gt_error *error) {
    const gt_spaces *spaces = &model->spaces;
    gt_samples samples = gt_samples_empty(spaces->observation_count, 0);
    for (int index = 0; index < SAMPLES; index++) {
        float *sample = NULL;
        GT_TRY(gt_samples_add(&samples, &sample, error));
        for (int i = 0; i < samples.inputs; i++) {
            sample[i] = gt_random_normal(random);
        }
        sample[samples.inputs + GT_SAMPLE_ACTION] =
            (float)gt_random_below(random, (uint32_t)spaces->action_count);
    }
    return gt_tiled_dataset_add(dataset, &samples, model, (gt_targets){0}, random, error);
}

static gt_status measure(const benchmark_settings *settings, gt_error *error) {
    /* These last until the program ends. As statics, they do not count as leaks. */
    static gt_model *model;
    static gt_tiled_dataset dataset;
    static gt_student student;

    const gt_spaces spaces = {
        .observation_count = settings->inputs,
        .action_count = settings->actions,
    };
    const gt_policy_settings policy = {.spec = settings->policy, .temperature = 1};
    const gt_kernel *kernel = NULL;
    gt_random random = {0};
    GT_TRY(gt_kernel_choose(&kernel, error));
    GT_TRY(gt_model_create(NULL, &spaces, &model, error));
    GT_TRY(gt_policy_create(&policy, &model->spaces, &model->arena, &model->policy, error));
    model->policy->kind->randomize(model->policy, &random);
    GT_TRY(add_random_samples(&dataset, model, &random, error));
    GT_TRY(gt_student_open(&student, model, kernel, random, error));

    const gt_schedule schedule = {
        .updates = settings->updates,
        .tiles = settings->minibatch / GT_TILE,
        .first_rate = LEARNING_RATE,
        .last_rate = LEARNING_RATE,
    };
    gt_monitor monitor;
    gt_monitor_init(&monitor, (gt_progress_listener){0});
    double loss = 0;
    const double start_time = gt_seconds();
    GT_TRY(gt_student_learn(&student, &dataset, &schedule, &monitor, &loss, error));
    const double seconds = gt_seconds() - start_time;
    printf("%.0f\n", (double)schedule.updates * schedule.tiles * GT_TILE / seconds);
    return GT_OK;
}

static int parse_int(const char *text) {
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv) {
    if (argc != 6) {
        fprintf(stderr, "it takes a policy, inputs, actions, a minibatch and updates\n");
        return 1;
    }
    const benchmark_settings settings = {
        .policy = argv[1],
        .inputs = parse_int(argv[2]),
        .actions = parse_int(argv[3]),
        .minibatch = parse_int(argv[4]),
        .updates = parse_int(argv[5]),
    };
    gt_error error;
    if (measure(&settings, &error) != GT_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
