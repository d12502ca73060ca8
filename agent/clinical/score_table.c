/* Printing models' scores on a table of visits, one model a row. */
#include "clinical/scorecard.h"

typedef struct {
    const char *key; /* in the JSON */
    const char *heading;
} metric_column;

enum { COLUMNS = 3 };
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

/* `metrics` is NULL for a model that was not scored, which gets no row. */
static void add_model(gt_text *text, const char *label, const json_t *metrics, bool continuous) {
    if (!metrics) {
        return;
    }
    char cells[COLUMNS][96];
    for (int i = 0; i < COLUMNS; i++) {
        format_cell(cells[i], sizeof cells[i], metrics, columns_for(continuous)[i].key, continuous);
    }
    add_line(text, label, cells[0], cells[1], cells[2]);
}

void gt_scores_describe(const json_t *values, const char *label, gt_text *text) {
    const bool continuous = !isnan(gt_json_get_number(values, "rmse"));
    const metric_column *columns = columns_for(continuous);
    const json_t *baselines = json_object_get(values, "baselines");
    add_line(text, "", columns[0].heading, columns[1].heading, columns[2].heading);
    add_model(text, label, values, continuous);
    add_model(text, "Soft model", json_object_get(values, "soft"), continuous);
    add_model(text, "Previous action", json_object_get(baselines, "previous_action"), continuous);
    add_model(text, continuous ? "Linear" : "Logistic", json_object_get(baselines, "logistic"),
              continuous);
    add_model(text, "Static tree", json_object_get(baselines, "static_tree"), continuous);
    add_model(text, "LSTM", json_object_get(baselines, "lstm"), continuous);

    const double evolution_error = gt_json_get_number(values, "evolution_error");
    if (!isnan(evolution_error)) {
        gt_text_add(text,
                    "Error in predicting the next visit's measurements %.0f%% of their variance; "
                    "expecting no change gives %.0f%%\n",
                    100 * evolution_error,
                    100 * gt_json_get_number(values, "evolution_error_unchanged"));
    }
}
