/* `glasstree audit`: compares the decisions in a table of visits with a model's. It reports the
 * findings by cohort, and may write a row for each visit. */
#include <glasstree/clinical.h>

#include "base/files.h"
#include "base/result.h"
#include "clinical/audit.h"
#include "clinical/cohorts.h"
#include "clinical/forecasts.h"
#include "commands/unused_inputs.h"
#include "data/actions.h"

typedef struct {
    gt_settings settings;
    gt_monitor monitor;
    gt_visits visits;
    gt_model model; /* the user's, with the table's schema */
    gt_forecaster forecaster;
    gt_finding *findings; /* [visits.count] */
    gt_text csv;          /* what has yet to be written to the file */
} audit_run;

static void add_forecast_names(audit_run *run, const char *prefix) {
    for (int i = 0; i < run->forecaster.width; i++) {
        gt_text_add(&run->csv, ",");
        gt_csv_add_cell(&run->csv, prefix, run->forecaster.names[i]);
    }
}

static void add_header(audit_run *run) {
    gt_text_add(&run->csv,
                "id,time,%saction,predicted,confidence,path_entropy,leaf_entropy,anomalous,late,"
                "low_value,change,expected_change",
                run->settings.table.cohort_column ? "cohort," : "");
    add_forecast_names(run, "");
    if (run->forecaster.what_if) {
        add_forecast_names(run, "what_if_");
    }
    gt_text_add(&run->csv, "\n");
}

static void add_action(audit_run *run, double action) {
    gt_text_add(&run->csv, ",");
    if (!isnan(action)) {
        gt_action_add_cell(&run->csv, "", &run->model.spaces, action);
    }
}

/* As gt_text_add_cells(), but it takes back the newline, so that the row can go on. */
static void add_numbers(gt_text *csv, const double *numbers, int count) {
    gt_text_add_cells(csv, numbers, count);
    if (csv->length > 0) {
        csv->length--;
    }
}

static double flag_cell(const gt_finding *finding, int flag) {
    return finding->flags[flag] ? 1 : 0;
}

/* The forecaster must have just taken this visit. */
static void add_row(audit_run *run, const gt_visit *visit, const gt_finding *finding) {
    const gt_forecaster *forecaster = &run->forecaster;
    gt_text *csv = &run->csv;
    gt_csv_add_cell(csv, "", visit->id);
    gt_text_add(csv, ",");
    gt_csv_add_cell(csv, "", visit->time);
    if (visit->cohort) {
        gt_text_add(csv, ",");
        gt_csv_add_cell(csv, "", visit->cohort);
    }
    add_action(run, gt_visit_action(visit));
    add_action(run, finding->predicted);
    const double numbers[] = {
        finding->confidence,
        finding->path_entropy,
        finding->leaf_entropy,
        flag_cell(finding, GT_ANOMALOUS),
        flag_cell(finding, GT_LATE),
        flag_cell(finding, GT_LOW_VALUE),
        finding->change,
        finding->expected_change,
    };
    add_numbers(csv, numbers, GT_COUNT(numbers));
    add_numbers(csv, forecaster->recorded.values, forecaster->width);
    if (forecaster->what_if) {
        add_numbers(csv, forecaster->changed.values, forecaster->width);
    }
    gt_text_add_bytes(csv, "\n", 1);
}

/* Makes every visit's forecasts, and writes its row to `file` unless that is NULL. */
static gt_status forecast_visits(audit_run *run, gt_atomic_file *file, gt_error *error) {
    add_header(run);
    gt_monitor_begin(&run->monitor, "listing", "visits", 0, run->visits.count);
    for (int index = 0; index < run->visits.count; index++) {
        const gt_visit *visit = &run->visits.visits[index];
        gt_forecaster_step(&run->forecaster, visit);
        if (file) {
            add_row(run, visit, &run->findings[index]);
            GT_TRY(gt_atomic_file_add(file, &run->csv, error));
            run->csv.length = 0;
        }
        GT_TRY(gt_monitor_advance(&run->monitor, 1, error));
    }
    return GT_OK;
}

static gt_status write_visits(audit_run *run, const gt_output_settings *output, gt_error *error) {
    gt_atomic_file file;
    GT_TRY(gt_atomic_file_open_new(&file, output->path, output->force, error));
    const gt_status status = forecast_visits(run, &file, error);
    return gt_atomic_file_close(&file, status, error);
}

static gt_status report(audit_run *run, gt_result **result, gt_error *error) {
    const gt_forecaster *forecaster = &run->forecaster;
    json_t *cohorts = NULL;
    GT_TRY(gt_audit_cohorts(&run->visits, run->findings, &cohorts, error));
    gt_text summary = {0};
    gt_cohorts_describe(cohorts, &summary);

    /* The totals of all patients are also the result's own keys. */
    json_t *values = json_copy(json_array_get(cohorts, 0));
    json_object_del(values, "cohort");
    const gt_word mode = gt_choice_word(GT_MODES, forecaster->recorded.follower.actor.mode);
    values = gt_json_merge(values, json_pack("{ss so so}", "mode", mode.text, "cohorts", cohorts,
                                             "notes", gt_json_lines(&run->visits.notes)));
    if (forecaster->what_if) {
        values =
            gt_json_merge(values, json_pack("{so}", "what_if", gt_what_if_to_json(forecaster)));
        gt_what_if_describe(forecaster, &summary);
    }
    gt_result_add_notes(&summary, values);
    if (run->settings.output.path) {
        gt_text_add(&summary, "Each visit is in %s\n", run->settings.output.path);
    } else {
        gt_text_add(&summary, "Add -o FILE for a table of the visits\n");
    }
    return gt_result_create(values, &summary, result, error);
}

static gt_status audit(audit_run *run, const gt_model *model, const char *path, gt_result **result,
                       gt_error *error) {
    const gt_settings *settings = &run->settings;
    gt_arena *arena = &run->visits.arena;
    GT_TRY(gt_visits_read_for_model(&run->visits, path, model, &run->model, true, &settings->table,
                                    &run->monitor, error));
    GT_TRY(gt_forecaster_open(&run->forecaster, &run->model, &run->visits, &settings->inference,
                              settings->audit.what_if, arena, error));

    /* Some flags compare a visit with the whole table, so the findings need a pass of their own. */
    run->findings = GT_NEW(arena, gt_finding, run->visits.count);
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_audit_visits(&run->forecaster.recorded.follower, settings->audit.confidence,
                           &run->monitor, run->findings, error));
    if (settings->output.path) {
        GT_TRY(write_visits(run, &settings->output, error));
    } else if (settings->audit.what_if) {
        GT_TRY(forecast_visits(run, NULL, error));
    }
    return report(run, result, error);
}

gt_status gt_audit(const gt_model *model, const char *path, const gt_options *options,
                   gt_result **result, gt_error *error) {
    audit_run run = {0};
    gt_settings_read(&run.settings, GT_AUDIT, options);
    gt_monitor_init(&run.monitor, run.settings.listener);
    run.settings.inference.thresholds =
        -1; /* It is the model that is audited, not visits' trees. */
    const gt_status status = audit(&run, model, path, result, error);
    gt_text_free(&run.csv);
    gt_visits_free(&run.visits);
    GT_TRY(status);
    const gt_unused_reasons unused =
        gt_find_unused((gt_used_inputs){.model = model, .reads_table = true}, options);
    return gt_result_note_unused(result, options, GT_AUDIT, &unused, error);
}
