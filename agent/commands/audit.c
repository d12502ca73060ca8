/* A whole audit: the findings by cohort, the table of visits, and the what-if. */
#include <glasstree/clinical.h>

#include "base/files.h"
#include "base/result.h"
#include "clinical/audit.h"
#include "data/actions.h"
#include "table/numbers.h"

#include <string.h>

typedef struct {
    gt_settings settings;
    gt_monitor monitor;
    gt_visits visits;
    gt_model model;
    gt_follower actual, changed;
    gt_finding *findings;
    double *changes; /* [1 + column_count], as a visit's cells; NaN where it stays */
    double *cells;
    int width;          /* of a forecast: the outputs, then the expected observations */
    double *forecasts;  /* [2][width]: as it was, and as changed */
    gt_moments *means;  /* likewise */
    const char **names; /* [width] */
    gt_text row;
} audit;

static gt_status read_change(audit *own, char *pair, gt_error *error) {
    const gt_schema *schema = own->model.schema;
    char *value = strchr(pair, '=');
    if (!value) {
        return GT_REFUSE(error, "--what-if has \"%s\"; write COLUMN=VALUE, with commas between",
                         pair);
    }
    *value++ = '\0';
    for (int i = 0; i < schema->column_count; i++) {
        const gt_column *column = &schema->columns[i];
        if (gt_compare_names(column->name, pair + strspn(pair, " ")) != 0) {
            continue;
        }
        double *change = &own->changes[1 + i];
        for (int level = 0; level < column->level_count; level++) {
            *change = gt_compare_names(column->levels[level], value) == 0 ? level : *change;
        }
        return (column->level_count > 0
                    ? !isnan(*change)
                    : gt_parse_number(value, change) || gt_read_truth(value, change))
                   ? GT_OK
                   : GT_REFUSE(error, "--what-if gives \"%s\" the value \"%s\"; give it %s", pair,
                               value,
                               column->level_count > 0 ? "one of its categories" : "a number");
    }
    return GT_REFUSE(
        error, "--what-if names \"%s\", which is no column that the model reads; name one", pair);
}

static gt_status prepare(audit *own, gt_error *error) {
    gt_arena *arena = &own->visits.arena;
    const gt_spaces *spaces = &own->model.spaces;
    const int cells = 1 + own->model.schema->column_count;
    char *list = gt_arena_copy(arena, own->settings.audit.what_if);
    own->width = spaces->action_count + gt_model_expected(&own->model);
    own->findings = GT_NEW(arena, gt_finding, own->visits.count);
    own->changes = GT_NEW(arena, double, cells);
    own->cells = GT_NEW(arena, double, cells);
    own->forecasts = GT_NEW(arena, double, 2 * own->width);
    own->means = GT_NEW(arena, gt_moments, 2 * own->width);
    own->names = GT_NEW(arena, const char *, own->width);
    GT_TRY(gt_follower_open(&own->actual, &own->model, &own->visits, &own->settings.inference,
                            arena, error));
    GT_TRY(gt_follower_open(&own->changed, &own->model, &own->visits, &own->settings.inference,
                            arena, error));
    for (int i = 0; i < own->width; i++) {
        own->names[i] = i >= spaces->action_count
                            ? gt_arena_format(arena, "next_%s",
                                              spaces->observation_names[i - spaces->action_count])
                        : spaces->continuous
                            ? "amount"
                            : gt_arena_format(arena, "p_%s", spaces->action_names[i]);
    }
    for (int i = 0; i < cells; i++) {
        own->changes[i] = NAN;
    }
    while (list) {
        GT_TRY(read_change(own, strsep(&list, ","), error));
    }
    return gt_arena_check(arena, error);
}

static void forecast(audit *own, gt_follower *follower, const gt_visit *visit, int side) {
    const int outputs = own->model.spaces.action_count;
    const double *predicted = gt_follow(follower, visit);
    for (int i = 0, at = side * own->width; i < own->width; i++, at++) {
        own->forecasts[at] = i < outputs ? predicted[i] : gt_expected_value(follower, i - outputs);
        gt_moments_add(&own->means[at], own->forecasts[at]);
    }
}

/* Only this visit changes. Its history is what really happened. */
static void forecast_both(audit *own, const gt_visit *visit) {
    if (own->settings.audit.what_if) {
        gt_visit changed = *visit;
        changed.cells = own->cells;
        for (int i = 0; i <= own->model.schema->column_count; i++) {
            own->cells[i] = isnan(own->changes[i]) ? visit->cells[i] : own->changes[i];
        }
        gt_follower_assign(&own->changed, &own->actual);
        forecast(own, &own->changed, &changed, 1);
    }
    forecast(own, &own->actual, visit, 0);
}

static void add_action(audit *own, double action) {
    gt_text_add(&own->row, ",");
    if (!isnan(action)) {
        gt_action_add_cell(&own->row, "", &own->model.spaces, action);
    }
}

static void add_row(audit *own, const gt_visit *visit, const gt_finding *finding, int forecasts) {
    gt_csv_add_cell(&own->row, "", visit->id);
    gt_text_add(&own->row, ",");
    gt_csv_add_cell(&own->row, "", visit->time);
    if (visit->cohort) {
        gt_text_add(&own->row, ",");
        gt_csv_add_cell(&own->row, "", visit->cohort);
    }
    add_action(own, visit->cells[0]);
    add_action(own, finding->predicted);
    const double numbers[] = {finding->confidence,     finding->path_entropy,
                              finding->leaf_entropy,   finding->flags[GT_ANOMALOUS],
                              finding->flags[GT_LATE], finding->flags[GT_LOW_VALUE],
                              finding->change,         finding->expected_change};
    gt_text_add_cells(&own->row, numbers, GT_COUNT(numbers));
    own->row.length -= own->row.length > 0; /* the row goes on */
    gt_text_add_cells(&own->row, own->forecasts, forecasts);
}

/* `draft` may be NULL. */
static gt_status list_visits(audit *own, gt_atomic_file *draft, gt_error *error) {
    const int forecasts = own->width * (own->settings.audit.what_if ? 2 : 1);
    gt_text_add(&own->row,
                "id,time,%saction,predicted,confidence,path_entropy,leaf_entropy,anomalous,late,"
                "low_value,change,expected_change",
                own->settings.table.cohort_column ? "cohort," : "");
    for (int i = 0; i < forecasts; i++) {
        gt_text_add(&own->row, ",");
        gt_csv_add_cell(&own->row, i < own->width ? "" : "what_if_", own->names[i % own->width]);
    }
    gt_text_add(&own->row, "\n");
    gt_monitor_begin(&own->monitor, "listing", "visits", 0, own->visits.count);
    for (int index = 0; index < own->visits.count; index++) {
        forecast_both(own, &own->visits.visits[index]);
        if (draft) {
            add_row(own, &own->visits.visits[index], &own->findings[index], forecasts);
            GT_TRY(gt_atomic_file_add(draft, &own->row, error));
            own->row.length = 0;
        }
        GT_TRY(gt_monitor_advance(&own->monitor, 1, error));
    }
    return GT_OK;
}

static json_t *describe_what_if(const audit *own, gt_text *summary) {
    json_t *means = json_object();
    gt_text_add(summary,
                "\nThe mean over visits, as recorded and with %s. It is what the model expects, "
                "and no effect of a cause:\n",
                own->settings.audit.what_if);
    for (int i = 0; i < own->width; i++) {
        const double pair[] = {own->means[i].mean, own->means[own->width + i].mean};
        gt_text_add(summary, "  %-28s %10.4g %10.4g\n", own->names[i], pair[0], pair[1]);
        means = gt_json_merge(means, json_pack("{s[oo]}", own->names[i], gt_json_number(pair[0]),
                                               gt_json_number(pair[1])));
    }
    return json_pack("{so}", "what_if", means);
}

static gt_status run(audit *own, const gt_model *model, const char *path, gt_result **result,
                     gt_error *error) {
    const gt_settings *settings = &own->settings;
    gt_atomic_file draft;
    json_t *cohorts = NULL;
    GT_TRY(gt_visits_for(&own->visits, path, model, &own->model, true, &settings->table,
                         &own->monitor, error));
    GT_TRY(prepare(own, error));
    GT_TRY(gt_audit_visits(&own->actual, settings->audit.confidence, &own->monitor, own->findings,
                           error));
    if (settings->output.path) {
        GT_TRY(
            gt_atomic_file_open_new(&draft, settings->output.path, settings->output.force, error));
        GT_TRY(gt_atomic_file_close(&draft, list_visits(own, &draft, error), error));
    } else if (settings->audit.what_if) {
        GT_TRY(list_visits(own, NULL, error));
    }
    GT_TRY(gt_audit_cohorts(&own->visits, own->findings, &cohorts, error));
    gt_text summary = {0};
    gt_audit_describe(cohorts, &summary);
    json_t *values = json_copy(json_array_get(cohorts, 0));
    json_object_del(values, "cohort");
    values = gt_json_merge(values, json_pack("{ss so so}", "mode",
                                             gt_choice_word(GT_MODES, own->actual.reader.mode).text,
                                             "cohorts", cohorts, "notes",
                                             gt_json_lines(&own->visits.notes)));
    values =
        settings->audit.what_if ? gt_json_merge(values, describe_what_if(own, &summary)) : values;
    gt_result_add_notes(&summary, values);
    gt_text_add(&summary,
                settings->output.path ? "Each visit is in %s\n"
                                      : "Add -o FILE for a table of the visits\n",
                settings->output.path);
    return gt_result_create(values, &summary, result, error);
}

gt_status gt_audit(const gt_model *model, const char *path, const gt_options *options,
                   gt_result **result, gt_error *error) {
    audit own = {0};
    gt_settings_read(&own.settings, GT_AUDIT, options);
    gt_monitor_init(&own.monitor, own.settings.listener);
    own.settings.inference.thresholds = -1;
    const gt_status status = run(&own, model, path, result, error);
    gt_text_free(&own.row);
    gt_visits_free(&own.visits);
    return status;
}
