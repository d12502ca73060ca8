/* Prints the visits a second of training a recurrent tree, Adam included, for scripts/bench.
 * Arguments: a table, epochs, then options of fit as "name=value name=value". */
#include "clinical/fitting.h"

#include <stdlib.h>

/* What must be freed at the end. */
typedef struct {
    gt_options *options;
    gt_visits visits;
    gt_fitted fitted;
    gt_text log;
} speed_benchmark;

static gt_status measure(speed_benchmark *benchmark, const char *path, int epochs,
                         const char *option_pairs, gt_error *error) {
    gt_settings settings;
    GT_TRY(gt_options_create("fit", &benchmark->options, error));
    GT_TRY(gt_options_set_defaults(benchmark->options, option_pairs, error));
    GT_TRY(gt_options_set_defaults(benchmark->options,
                                   "growth=off restarts=1 threads=1 patience=1e9", error));
    gt_settings_read(&settings, GT_FIT, benchmark->options);

    gt_visits *visits = &benchmark->visits;
    const gt_random random = {0};
    gt_monitor monitor;
    gt_folds folds;
    gt_split split;
    gt_monitor_init(&monitor, settings.listener);
    GT_TRY(gt_visits_survey(visits, path, NULL, NULL, &settings.table, &monitor, error));
    GT_TRY(gt_folds_make(&folds, visits, &settings.dataset, &settings.table, random, error));
    GT_TRY(gt_folds_split(&folds, visits, GT_NO_FOLD, 0, &visits->arena, &split, error));
    /* With one patient, validation takes next to no time. */
    split.validation.count = 1;

    /* A batch may take more patients than the minibatch size, so this is at least `epochs`. */
    const int minibatch = settings.fit.minibatch;
    settings.fit.updates = epochs * ((visits->patient_count + minibatch - 1) / minibatch);
    gt_fit_plan plan = {
        .table = &settings.table,
        .policy = &settings.policy,
        .fit = &settings.fit,
        .mode = (gt_mode)settings.inference.mode,
        .threads = settings.threads,
        .visits = visits,
        .monitor = &monitor,
        .log = &benchmark->log,
    };
    GT_TRY(gt_kernel_choose(&plan.kernel, error));

    const double began = gt_seconds();
    GT_TRY(gt_fit_split(&plan, &split, "", false, random, &benchmark->fitted, error));
    printf("%.0f\n", (double)epochs * visits->count / (gt_seconds() - began));
    return GT_OK;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "it takes a table, epochs and options\n");
        return 1;
    }
    speed_benchmark benchmark = {0};
    gt_error error;
    const int epochs = (int)strtol(argv[2], NULL, 10);
    const gt_status status = measure(&benchmark, argv[1], epochs, argv[3], &error);
    gt_text_free(&benchmark.log);
    gt_fitted_free(&benchmark.fitted);
    gt_visits_free(&benchmark.visits);
    gt_options_free(benchmark.options);
    if (status != GT_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
