/* `glasstree synth`: the simulated cohort of Pace, Chan and van der Schaar 2022, section 5.1. A
 * patient is tested at every visit, and is treated if any of the last three tests was positive. */
#include <glasstree/clinical.h>

#include "base/files.h"
#include "base/monitor.h"
#include "base/random.h"
#include "base/result.h"
#include "config/settings.h"

enum { NOISE_COLUMNS = 10, TREATMENT_WINDOW = 3 };
/* These are probabilities. */
static const float INITIALLY_DISEASED = 0.8F;
static const float CURED_BY_TREATMENT = 0.4F;
static const float POSITIVE_IF_HEALTHY = 0.05F;
static const float POSITIVE_IF_DISEASED = 0.99F;

static gt_status write_header(gt_atomic_file *file, gt_text *row, gt_error *error) {
    gt_text_add(row, "id,time,test");
    for (int i = 1; i <= NOISE_COLUMNS; i++) {
        gt_text_add(row, ",noise_%d", i);
    }
    gt_text_add(row, ",action\n");
    return gt_atomic_file_add(file, row, error);
}

static gt_status write_patient(gt_atomic_file *file, gt_text *row, int patient, int visits,
                               gt_random random, gt_error *error) {
    bool diseased = gt_random_uniform(&random) < INITIALLY_DISEASED;
    int visits_since_positive = TREATMENT_WINDOW;
    for (int time = 0; time < visits; time++) {
        const float positive_rate = diseased ? POSITIVE_IF_DISEASED : POSITIVE_IF_HEALTHY;
        const bool positive = gt_random_uniform(&random) < positive_rate;
        if (positive) {
            visits_since_positive = 0;
        } else if (visits_since_positive < TREATMENT_WINDOW) {
            visits_since_positive++;
        }
        const bool treated = visits_since_positive < TREATMENT_WINDOW;
        if (diseased && treated && gt_random_uniform(&random) < CURED_BY_TREATMENT) {
            diseased = false;
        }

        row->length = 0;
        gt_text_add(row, "%d,%d,%d", patient, time, positive);
        for (int i = 0; i < NOISE_COLUMNS; i++) {
            gt_text_add(row, ",%.3f", gt_random_normal(&random));
        }
        gt_text_add(row, ",%d\n", treated);
        GT_TRY(gt_atomic_file_add(file, row, error));
    }
    return GT_OK;
}

/* `row` is a buffer that every row reuses. */
static gt_status write_cohort(gt_atomic_file *file, gt_text *row, const gt_synth_settings *size,
                              int64_t seed, gt_monitor *monitor, gt_error *error) {
    const gt_random root = {.state = (uint64_t)seed};
    gt_monitor_begin(monitor, "simulating", "patients", 0, size->patients);
    GT_TRY(write_header(file, row, error));
    for (int patient = 0; patient < size->patients; patient++) {
        const gt_random random = gt_random_branch(root, (uint64_t)patient);
        GT_TRY(write_patient(file, row, patient, size->visits, random, error));
        GT_TRY(gt_monitor_advance(monitor, 1, error));
    }
    return GT_OK;
}

static gt_status make_result(const gt_synth_settings *size, const char *path, gt_result **result,
                             gt_error *error) {
    const json_int_t visits = (json_int_t)size->patients * size->visits;
    gt_text summary = {0};
    gt_text_add(&summary, "Wrote %lld visits of %d patients to %s\n", (long long)visits,
                size->patients, path);
    json_t *values = json_pack("{si sI}", "patients", size->patients, "visits", visits);
    return gt_result_create(values, &summary, result, error);
}

gt_status gt_synth(const gt_options *options, gt_result **result, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_SYNTH, options);
    if (!settings.output.path) {
        return GT_REFUSE(error, "synth needs a file to write; add -o FILE");
    }
    gt_atomic_file file;
    GT_TRY(gt_atomic_file_open_new(&file, settings.output.path, settings.output.force, error));

    gt_monitor monitor;
    gt_monitor_init(&monitor, settings.listener);
    gt_text row = {0};
    const gt_status status =
        write_cohort(&file, &row, &settings.synth, settings.seed, &monitor, error);
    gt_text_free(&row);
    GT_TRY(gt_atomic_file_close(&file, status, error));
    return make_result(&settings.synth, settings.output.path, result, error);
}
