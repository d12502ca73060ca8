/* Prints the visits a second of training a recurrent tree, Adam included, for scripts/bench.
 * Arguments: a table, epochs, then options of fit as "name=value name=value". */
#include "clinical/fitting.h"

#include <stdlib.h>

static gt_status measure(char **words, gt_error *error) {
    static gt_visits visits;
    static gt_options *options;
    static gt_fitted fitted;
    static gt_text log;
    gt_settings settings;
    gt_monitor monitor;
    gt_folds folds;
    gt_split split;
    gt_fit_plan plan = {&settings, &visits, .monitor = &monitor, .log = &log};
    GT_TRY(gt_options_create("fit", &options, error));
    GT_TRY(gt_options_suggest(options, words[3], error));
    GT_TRY(gt_options_suggest(options, "growth=off restarts=1 threads=1 patience=1e9", error));
    gt_settings_read(&settings, GT_FIT, options);
    gt_monitor_init(&monitor, settings.listener);
    GT_TRY(gt_kernel_choose(&plan.kernel, error));
    GT_TRY(gt_visits_survey(&visits, words[1], NULL, NULL, &settings.table, &monitor, error));
    GT_TRY(gt_folds_make(&folds, &visits, &settings, (gt_random){0}, error));
    GT_TRY(gt_folds_split(&folds, &visits, -1, 0, &visits.arena, &split, error));
    split.validation.count = 1;

    /* No block has fewer patients than this counts on, so no fewer epochs are run. */
    const int epochs = (int)strtol(words[2], NULL, 10);
    settings.fit.updates =
        epochs * ((visits.patient_count + settings.fit.minibatch - 1) / settings.fit.minibatch);
    const double began = gt_seconds();
    GT_TRY(gt_fit_split(&plan, &split, "", false, (gt_random){0}, &fitted, error));
    printf("%.0f\n", (double)epochs * visits.count / (gt_seconds() - began));
    return GT_OK;
}

int main(int count, char **words) {
    gt_error error = {"it takes a table, epochs and options"};
    if (count != 4 || measure(words, &error) != GT_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
