#include "comparison/summary.h"

#include "comparison/disagreement.h"
#include "comparison/sweep.h"

#include <math.h>
#include <string.h>

typedef enum {
    SETTING,
    POLICY,
    RETURN,
    DIFFERENCE,
    ACTIONS,
    TERMINATED,
    WORST,
    BACKEND,
    COLUMNS
} table_column;
enum { COLUMN_GAP = 2, MAX_LISTED_SETTINGS = 3, MAX_LISTED_INPUTS = 12 };

/* The rows come setting by setting, with every policy in each. */
typedef struct {
    const json_t *rows;
    size_t policies, settings;
} row_grid;

static const json_t *row_at(const row_grid *grid, size_t setting, size_t policy) {
    return json_array_get(grid->rows, setting * grid->policies + policy);
}

static bool has_setting(const row_grid *grid) {
    return json_object_size(json_object_get(row_at(grid, 0, 0), "setting")) > 0;
}

static bool mixes_backends(const row_grid *grid) {
    const char *first = gt_json_get_text(row_at(grid, 0, 0), "backend");
    for (size_t setting = 1; setting < grid->settings; setting++) {
        if (strcmp(gt_json_get_text(row_at(grid, setting, 0), "backend"), first) != 0) {
            return true;
        }
    }
    return false;
}

static void add_figure(gt_text *text, double value) {
    gt_text_add(text, "%s", gt_round_text(value, 4).text);
}

/* An interval of no width would claim a certainty that equal episodes do not give. */
static void add_estimate(gt_text *text, double mean, double low, double high) {
    add_figure(text, mean);
    if (low == high) {
        gt_text_add(text, " (each time)");
    } else if (!isnan(low)) {
        gt_text_add(text, " (");
        add_figure(text, low);
        gt_text_add(text, " to ");
        add_figure(text, high);
        gt_text_add(text, ")");
    }
}

static void add_difference(gt_text *text, const json_t *row) {
    add_estimate(text, gt_json_get_number(row, "difference"),
                 gt_json_get_number(row, "difference_low"),
                 gt_json_get_number(row, "difference_high"));
}

static bool is_clear(const json_t *row) {
    return json_is_true(json_object_get(row, "difference_is_clear"));
}

static void add_action_cell(gt_text *text, const json_t *actions) {
    if (json_object_get(actions, "different_share")) {
        gt_text_add(text, "%.3g%%", 100 * gt_json_get_number(actions, "different_share"));
    } else if (json_is_object(actions)) {
        gt_text_add(text, "by %.3g", gt_json_get_number(actions, "mean_absolute_difference"));
    }
}

static void add_cell(gt_text *text, const json_t *row, table_column column, bool is_first_policy) {
    switch (column) {
    case SETTING:
        if (is_first_policy) {
            gt_setting_describe(json_object_get(row, "setting"), text);
        }
        break;
    case POLICY:
        gt_text_add(text, "%s", gt_json_get_text(row, "policy"));
        break;
    case RETURN:
        add_estimate(text, gt_json_get_number(row, "return_mean"),
                     gt_json_get_number(row, "return_low"), gt_json_get_number(row, "return_high"));
        break;
    case DIFFERENCE:
        if (!is_first_policy) {
            add_difference(text, row);
            gt_text_add(text, "%s", is_clear(row) ? " *" : "");
        }
        break;
    case ACTIONS:
        add_action_cell(text, json_object_get(row, "actions"));
        break;
    case TERMINATED:
        gt_text_add(text, "%.4g%%", 100 * gt_json_get_number(row, "terminated_share"));
        break;
    case WORST:
        add_figure(text, gt_json_get_number(row, "return_min"));
        gt_text_add(text, ", seed %.0f", gt_json_get_number(row, "worst_seed"));
        break;
    default:
        gt_text_add(text, "%s", gt_json_get_text(row, "backend"));
    }
}

/* Line 0 is the header. A column of width 0 is left out. With `text`, the line is appended to it.
 * Without, the columns are widened to hold the line. widths: [COLUMNS] */
static void lay_out_line(const row_grid *grid, size_t line, size_t *widths, gt_text *text) {
    static const char *const HEADER[COLUMNS] = {"setting",    "policy",         "return",
                                                "difference", "actions differ", "terminated",
                                                "worst",      "backend"};
    size_t padding = 0;
    for (int column = 0; column < COLUMNS; column++) {
        if (widths[column] == 0) {
            continue;
        }
        gt_text cell = {0};
        gt_text_add(&cell, "%s", line == 0 ? HEADER[column] : "");
        if (line > 0) {
            add_cell(&cell, json_array_get(grid->rows, line - 1), (table_column)column,
                     (line - 1) % grid->policies == 0);
        }
        widths[column] = GT_MAX(widths[column], cell.length);
        if (text) {
            gt_text_add(text, "%*s%s", (int)padding, "", cell.failed ? "" : cell.data);
            text->failed = text->failed || cell.failed;
        }
        padding = widths[column] - cell.length + COLUMN_GAP;
        gt_text_free(&cell);
    }
    if (text) {
        gt_text_add(text, "\n");
    }
}

static void add_table(const row_grid *grid, gt_text *text) {
    size_t widths[COLUMNS] = {[POLICY] = 1, [RETURN] = 1, [TERMINATED] = 1, [WORST] = 1};
    widths[SETTING] = has_setting(grid) ? 1 : 0;
    widths[DIFFERENCE] = widths[ACTIONS] = grid->policies > 1 ? 1 : 0;
    widths[BACKEND] = mixes_backends(grid) ? 1 : 0;
    const size_t lines = 1 + json_array_size(grid->rows);
    for (size_t line = 0; line < lines; line++) {
        lay_out_line(grid, line, widths, NULL);
    }
    for (size_t line = 0; line < lines; line++) {
        lay_out_line(grid, line, widths, text);
    }
}

static bool is_clearly_signed(const json_t *row, int sign) {
    return is_clear(row) && gt_json_get_number(row, "difference") * sign > 0;
}

static void list_settings(const row_grid *grid, size_t policy, int sign, gt_text *text) {
    const char *separator = " at ";
    for (size_t setting = 0; setting < grid->settings; setting++) {
        const json_t *row = row_at(grid, setting, policy);
        if (is_clearly_signed(row, sign)) {
            gt_text_add(text, "%s", separator);
            gt_setting_describe(json_object_get(row, "setting"), text);
            separator = " and at ";
        }
    }
}

/* Says in which settings the policy's difference clearly has that sign. Returns in how many. */
static size_t add_clear_differences(const row_grid *grid, size_t policy, int sign, gt_text *text) {
    size_t count = 0;
    for (size_t setting = 0; setting < grid->settings; setting++) {
        count += is_clearly_signed(row_at(grid, setting, policy), sign) ? 1 : 0;
    }
    if (count == 0) {
        return 0;
    }
    gt_text_add(text, "%s scores clearly %s than %s",
                gt_json_get_text(row_at(grid, 0, policy), "policy"), sign > 0 ? "higher" : "lower",
                gt_json_get_text(row_at(grid, 0, 0), "policy"));
    if (count > MAX_LISTED_SETTINGS) {
        gt_text_add(text, " in %zu of the %zu settings", count, grid->settings);
    } else if (has_setting(grid)) {
        list_settings(grid, policy, sign, text);
    }
    gt_text_add(text, ".\n");
    return count;
}

/* The row with the largest difference, which is a clear one if there is any. */
static const json_t *most_different_row(const row_grid *grid, size_t policy) {
    const json_t *most = row_at(grid, 0, policy);
    for (size_t setting = 1; setting < grid->settings; setting++) {
        const json_t *row = row_at(grid, setting, policy);
        const bool is_larger = fabs(gt_json_get_number(row, "difference")) >
                               fabs(gt_json_get_number(most, "difference"));
        if (is_clear(row) == is_clear(most) ? is_larger : is_clear(row)) {
            most = row;
        }
    }
    return most;
}

static void describe_policy(const row_grid *grid, size_t policy, gt_text *text) {
    const char *first = gt_json_get_text(row_at(grid, 0, 0), "policy");
    const json_t *row = most_different_row(grid, policy);
    gt_text_add(text, "\n");
    size_t clear_count = add_clear_differences(grid, policy, 1, text);
    clear_count += add_clear_differences(grid, policy, -1, text);
    if (clear_count == 0) {
        const bool is_one = gt_json_get_number(row, "episodes") == 1;
        gt_text_add(text, "%s not tell the return of %s from that of %s.\n",
                    is_one ? "One episode does" : "These episodes do",
                    gt_json_get_text(row, "policy"), first);
    }
    const json_t *actions = json_object_get(row, "actions");
    const double steps = gt_json_get_number(actions, "steps");
    gt_text_add(text, "  On %.0f step%s of %s", steps, steps == 1 ? "" : "s", first);
    if (grid->settings > 1) {
        gt_text_add(text, " at ");
        gt_setting_describe(json_object_get(row, "setting"), text);
    }
    gt_text_add(text, ", ");
    gt_disagreement_describe(actions, text);
}

static void describe_noise(const json_t *values, const char *first, gt_text *text) {
    const json_t *stds = json_object_get(values, "input_stds");
    const json_t *inputs = json_object_get(values, "inputs");
    const size_t count = json_array_size(stds);
    const size_t listed = GT_MIN(count, (size_t)MAX_LISTED_INPUTS);
    if (count == 0) {
        return;
    }
    gt_text_add(text, "Noise is in standard deviations of each input under %s:\n ", first);
    for (size_t i = 0; i < listed; i++) {
        const double std = json_number_value(json_array_get(stds, i));
        gt_text_add(text, "%s %s ", i > 0 ? "," : "", json_string_value(json_array_get(inputs, i)));
        if (std > 0) {
            gt_text_add(text, "%.3g", std);
        } else {
            gt_text_add(text, "is left alone");
        }
    }
    gt_text_add(text, "%s\n", listed < count ? ", ..." : "");
}

void gt_comparison_describe(const json_t *values, gt_text *text) {
    row_grid grid = {.rows = json_object_get(values, "rows"),
                     .policies = json_array_size(json_object_get(values, "policies"))};
    grid.settings = json_array_size(grid.rows) / grid.policies;
    const json_t *first_row = row_at(&grid, 0, 0);
    const char *first = gt_json_get_text(first_row, "policy");
    const double episodes = gt_json_get_number(values, "episodes");

    gt_text_add(text, "%.0f episode%s of %s from seed %.0f", episodes, episodes == 1 ? "" : "s",
                gt_json_get_text(values, "env"), gt_json_get_number(values, "seed"));
    if (!mixes_backends(&grid)) {
        gt_text_add(text, " (%s backend)", gt_json_get_text(first_row, "backend"));
    }
    gt_text_add(text, "%s\n",
                episodes == 1 ? ", which gives no intervals" : ", with 95% intervals");
    if (grid.policies > 1) {
        gt_text_add(text, "Each difference is from %s on the same %s\n", first,
                    episodes == 1 ? "episode" : "episodes, and * marks a clear one");
    }
    describe_noise(values, first, text);
    gt_text_add(text, "\n");
    add_table(&grid, text);
    for (size_t policy = 1; policy < grid.policies; policy++) {
        describe_policy(&grid, policy, text);
    }
    gt_text_add(text, "\n");
    if (episodes > 1) {
        gt_text_add(text, "To replay a worst episode, add its --seed and --episodes 1\n");
    }
}
