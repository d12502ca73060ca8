/* The simulated cohort of Pace, Chan and van der Schaar 2022, section 5.1. */
#include <glasstree/clinical.h>

#include "base/files.h"
#include "base/monitor.h"
#include "base/random.h"
#include "base/result.h"
#include "config/settings.h"

enum { NOISE_COLUMNS = 10, TESTS_HEEDED = 3 };
static const float DISEASED = 0.8F;
static const float CURED = 0.4F;
static const float POSITIVE[] = {0.05F, 0.99F}; /* if healthy, and if diseased */

static gt_status write_patient(gt_atomic_file *draft, gt_text *row, int patient, int visits,
                               gt_random random, gt_error *error) {
    bool diseased = gt_random_uniform(&random) < DISEASED;
    int since_positive = TESTS_HEEDED;
    for (int time = 0; time < visits; time++) {
        const bool positive = gt_random_uniform(&random) < POSITIVE[diseased];
        since_positive = positive ? 0 : GT_MIN(TESTS_HEEDED, since_positive + 1);
        const bool treated = since_positive < TESTS_HEEDED;
        diseased = diseased && !(treated && gt_random_uniform(&random) < CURED);
        row->length = 0;
        gt_text_add(row, "%d,%d,%d", patient, time, positive);
        for (int i = 0; i < NOISE_COLUMNS; i++) {
            gt_text_add(row, ",%.3f", gt_random_normal(&random));
        }
        gt_text_add(row, ",%d\n", treated);
        GT_TRY(gt_atomic_file_add(draft, row, error));
    }
    return GT_OK;
}

static gt_status write_cohort(gt_atomic_file *draft, gt_text *row, const gt_settings *settings,
                              gt_error *error) {
    gt_monitor monitor;
    gt_monitor_init(&monitor, settings->listener);
    gt_monitor_begin(&monitor, "simulating", "patients", 0, settings->synth.patients);
    gt_text_add(row, "id,time,test");
    for (int i = 1; i <= NOISE_COLUMNS; i++) {
        gt_text_add(row, ",noise_%d", i);
    }
    gt_text_add(row, ",action\n");
    GT_TRY(gt_atomic_file_add(draft, row, error));
    for (int patient = 0; patient < settings->synth.patients; patient++) {
        GT_TRY(write_patient(
            draft, row, patient, settings->synth.visits,
            gt_random_branch((gt_random){(uint64_t)settings->seed}, (uint64_t)patient), error));
        GT_TRY(gt_monitor_advance(&monitor, 1, error));
    }
    return GT_OK;
}

gt_status gt_synth(const gt_options *options, gt_result **result, gt_error *error) {
    gt_settings settings;
    gt_atomic_file draft;
    gt_text text = {0};
    gt_settings_read(&settings, GT_SYNTH, options);
    GT_TRY(settings.output.path ? GT_OK
                                : GT_REFUSE(error, "synth needs a file to write; add -o FILE"));
    GT_TRY(gt_atomic_file_open_new(&draft, settings.output.path, settings.output.force, error));
    const gt_status status =
        gt_atomic_file_close(&draft, write_cohort(&draft, &text, &settings, error), error);
    gt_text_free(&text);
    GT_TRY(status);
    const json_int_t visits = (json_int_t)settings.synth.patients * settings.synth.visits;
    gt_text_add(&text, "Wrote %lld visits of %d patients to %s\n", (long long)visits,
                settings.synth.patients, settings.output.path);
    return gt_result_create(
        json_pack("{si sI}", "patients", settings.synth.patients, "visits", visits), &text, result,
        error);
}
