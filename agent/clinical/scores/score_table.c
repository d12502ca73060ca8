/* Printing models' scores on a table of visits, one model a row. */
#include "clinical/scores/scorecard.h"

typedef struct {
    const char *key; /* in the JSON */
    const char *heading;
} metric_column;

enum { COLUMNS = 3, CELL_SIZE = 96 };
static const metric_column DISCRETE_COLUMNS[COLUMNS] = {
    {"auroc", "AUROC"}, {"auprc", "AUPRC"}, {"brier", "Brier"}};
static const metric_column CONTINUOUS_COLUMNS[COLUMNS] = {
    {"rmse", "RMSE"}, {"mae", "MAE"}, {"r2", "R2"}};

static const metric_column *columns_for(bool continuous) {
    return continuous ? CONTINUOUS_COLUMNS : DISCRETE_COLUMNS;
}

static void add_line(gt_text *text, const char *label, const char *first, const char *second,
                     const char *third) {
    gt_text_add(text, "  %-16s  %-24s  %-24s  %s\n", label, first, second, third);
}

/* A metric with its confidence interval. An error in a continuous action may be of any size, so it
 * gets significant digits in place of decimals. */
static void format_cell(char *cell, size_t size, const json_t *metrics, const char *key,
                        bool continuous) {
    const json_t *interval = json_object_get(json_object_get(metrics, "intervals"), key);
    if (!interval) {
        gt_format(cell, size, "none");
        return;
    }
    gt_format(cell, size, continuous ? "%.3g (%.3g to %.3g)" : "%.3f (%.3f to %.3f)",
              gt_json_get_number(metrics, key), json_number_value(json_array_get(interval, 0)),
              json_number_value(json_array_get(interval, 1)));
}

/* A model that was not scored has NULL for its metrics, and gets no row. */
typedef struct {
    const char *label;
    const json_t *metrics;
} model_row;

static void add_overall_scores(gt_text *text, const model_row *rows, int count, bool continuous) {
    const metric_column *columns = columns_for(continuous);
    add_line(text, "", columns[0].heading, columns[1].heading, columns[2].heading);
    for (int row = 0; row < count; row++) {
        if (!rows[row].metrics) {
            continue;
        }
        char cells[COLUMNS][CELL_SIZE];
        for (int i = 0; i < COLUMNS; i++) {
            format_cell(cells[i], CELL_SIZE, rows[row].metrics, columns[i].key, continuous);
        }
        add_line(text, rows[row].label, cells[0], cells[1], cells[2]);
    }
}

/* Most visits repeat the last action, so the overall scores say little about its changes. */
static void add_transition_scores(gt_text *text, const model_row *rows, int count) {
    const json_t *starts = json_object_get(rows[0].metrics, "starts");
    const json_t *stops = json_object_get(rows[0].metrics, "stops");
    gt_text_add(text,
                "The action changed at %.0f of %.0f visits after no treatment (starts), and at "
                "%.0f of %.0f after one (stops):\n",
                gt_json_get_number(starts, "changes"), gt_json_get_number(starts, "visits"),
                gt_json_get_number(stops, "changes"), gt_json_get_number(stops, "visits"));
    gt_text_add(text, "  %-16s  %-24s  %s\n", "", "AUROC on starts", "AUROC on stops");
    for (int row = 0; row < count; row++) {
        if (!rows[row].metrics) {
            continue;
        }
        char on_starts[CELL_SIZE];
        char on_stops[CELL_SIZE];
        format_cell(on_starts, CELL_SIZE, json_object_get(rows[row].metrics, "starts"), "auroc",
                    false);
        format_cell(on_stops, CELL_SIZE, json_object_get(rows[row].metrics, "stops"), "auroc",
                    false);
        gt_text_add(text, "  %-16s  %-24s  %s\n", rows[row].label, on_starts, on_stops);
    }
}

void gt_scores_describe(const json_t *values, const char *label, gt_text *text) {
    const bool continuous = !isnan(gt_json_get_number(values, "rmse"));
    const json_t *baselines = json_object_get(values, "baselines");
    const model_row rows[] = {
        {label, values},
        {"Soft model", json_object_get(values, "soft")},
        {"Previous action", json_object_get(baselines, "previous_action")},
        {"Actions and time", json_object_get(baselines, "action_history")},
        {continuous ? "Linear" : "Logistic", json_object_get(baselines, "logistic")},
        {"Static tree", json_object_get(baselines, "static_tree")},
        {"LSTM", json_object_get(baselines, "lstm")},
    };
    add_overall_scores(text, rows, GT_COUNT(rows), continuous);
    if (!continuous && json_object_get(values, "starts")) {
        add_transition_scores(text, rows, GT_COUNT(rows));
    }

    const double evolution_error = gt_json_get_number(values, "evolution_error");
    if (!isnan(evolution_error)) {
        gt_text_add(text,
                    "Error in predicting the next visit's measurements %.0f%% of their variance; "
                    "expecting no change gives %.0f%%\n",
                    100 * evolution_error,
                    100 * gt_json_get_number(values, "evolution_error_unchanged"));
    }
}
