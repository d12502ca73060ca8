#include "clinical/reading/data_checks.h"

#include "base/floats.h"
#include "data/cuts.h"
#include "data/outliers.h"
#include "data/sequences.h"

#include <string.h>

/* The columns' statistics come from at most this many of the first visits. */
enum { MAX_SAMPLE_SIZE = 50000 };

/* A column leaks the action if it explains this share of its variance. */
static const double LEAK_R2 = 0.9;
enum { VISITS_PER_BIN = 20, MAX_BINS = GT_MAX_CUTS + 2 };
/* An action whose indicator has a smaller sum of squares was taken about this few times, and a
 * column could explain it by chance. */
static const double MIN_INDICATOR_SQUARES = 5;

/* An action that was taken fewer times than this is rare. */
enum { MIN_ACTION_COUNT = 20 };

/* A column whose values go no higher than this may be a scale. */
enum { MAX_SCALE_STEP = 5 };

static int sample_size(const gt_visits *visits) {
    return GT_MIN(visits->count, MAX_SAMPLE_SIZE);
}

/* Copies the sample's values in a column, leaving out those that are missing. Returns their count.
 */
static int sample_column(const gt_visits *visits, int column, double *values) {
    int count = 0;
    for (int index = 0; index < sample_size(visits); index++) {
        const double value = gt_visit_value(&visits->visits[index], column);
        if (!isnan(value)) {
            values[count++] = value;
        }
    }
    return count;
}

/* Whether registries use this number to say that a value is missing. */
static bool is_usual_code(double value) {
    static const double CODES[] = {77,   88,   98,   99,     99.9,  99.99,  777,
                                   888,  997,  998,  999,    999.9, 999.99, 7777,
                                   8888, 9998, 9999, 9999.9, 99999, 999999, 9999999};
    if (value == -1 || value == -7 || value == -8 || value == -9) {
        return true;
    }
    for (int i = 0; i < GT_COUNT(CODES) && CODES[i] <= fabs(value); i++) {
        if (CODES[i] == fabs(value)) {
            return true;
        }
    }
    return false;
}

/* The first visit whose value is a usual code and lies apart from the column's other values, or
 * NULL. Percentiles would not show such a code, since it may fill any share of the cells. */
static const gt_visit *find_missing_code(const gt_visits *visits, int column) {
    double low = INFINITY;
    double high = -INFINITY;
    for (int index = 0; index < sample_size(visits); index++) {
        const double value = gt_visit_value(&visits->visits[index], column);
        if ((value < low || value > high) && !is_usual_code(value)) {
            low = fmin(low, value);
            high = fmax(high, value);
        }
    }
    if (low >= high) {
        return NULL;
    }
    for (int index = 0; index < sample_size(visits); index++) {
        const double value = gt_visit_value(&visits->visits[index], column);
        const double gap = fmax(low - value, value - high);
        /* Among -1, 0, 1 and 2, the first is only the next step of a scale. */
        const bool has_odd_sign = value < 0 && low >= 0 && (gap > 1 || high > MAX_SCALE_STEP);
        if ((gap > fmax(1, (high - low) / 2) || has_odd_sign) && is_usual_code(value)) {
            return &visits->visits[index];
        }
    }
    return NULL;
}

static const char *column_name(const gt_schema *schema, int column) {
    return column == GT_ACTION_COLUMN ? schema->action : schema->columns[column].name;
}

/* Whether any input comes from the column. A surveyed table has no inputs yet. */
static bool is_read(const gt_schema *schema, int column) {
    for (int i = 0; i < schema->input_count; i++) {
        if (schema->inputs[i].column == column) {
            return true;
        }
    }
    return schema->input_count == 0 && column != GT_ACTION_COLUMN;
}

/* The remedy names the column, since 99 or -1 may be a real value in another. */
static void warn_of_code(gt_visits *visits, int column, const gt_visit *visit, double code) {
    const char *name = column_name(&visits->schema, column);
    gt_text_add(&visits->notes,
                "%s:%ld: warning: column \"%s\" holds %.10g, which was read as a real value; if it "
                "stands for missing, add --missing \"%s=%.10g\"\n",
                visits->path, visit->line, name, code, name, code);
}

/* Of numbered actions, -1 may well be a real one. */
static void note_action_codes(gt_visits *visits) {
    for (int action = 0; action < visits->spaces.action_count; action++) {
        double code = 0;
        if (!gt_parse_number(visits->spaces.action_names[action], &code) || code == -1 ||
            !is_usual_code(code)) {
            continue;
        }
        for (int index = 0; index < visits->count; index++) {
            if (gt_visit_action(&visits->visits[index]) == action) {
                warn_of_code(visits, GT_ACTION_COLUMN, &visits->visits[index], code);
                return;
            }
        }
    }
}

void gt_note_missing_codes(gt_visits *visits) {
    const gt_schema *schema = &visits->schema;
    if (!visits->spaces.continuous && schema->input_count == 0) {
        note_action_codes(visits);
    }
    for (int column = GT_ACTION_COLUMN; column < schema->column_count; column++) {
        const bool holds_numbers = column == GT_ACTION_COLUMN
                                       ? visits->spaces.continuous
                                       : schema->columns[column].level_count == 0;
        const gt_visit *visit = holds_numbers ? find_missing_code(visits, column) : NULL;
        if (visit) {
            warn_of_code(visits, column, visit, gt_visit_value(visit, column));
        }
    }
}

static bool is_empty(const gt_visits *visits, int column) {
    for (int index = 0; index < visits->count; index++) {
        if (!isnan(gt_visit_value(&visits->visits[index], column))) {
            return false;
        }
    }
    return true;
}

void gt_note_empty_columns(gt_visits *visits) {
    const gt_schema *schema = &visits->schema;
    const bool has_later_visits = visits->count > visits->patient_count;
    for (int column = has_later_visits ? GT_ACTION_COLUMN : 0; column < schema->column_count;
         column++) {
        if (!is_read(schema, column) || !is_empty(visits, column)) {
            continue;
        }
        const char *effect = "every visit counts as not measured; check the export";
        if (column == GT_ACTION_COLUMN) {
            effect =
                "every visit counts as untreated before; fill in the actions of earlier visits";
        }
        gt_text_add(&visits->notes, "%s: warning: column \"%s\" is empty, so %s\n", visits->path,
                    column_name(schema, column), effect);
    }
}

/* values: [sample_size], scratch memory */
static void note_first_outlier(gt_visits *visits, int column, const char *name, double *values) {
    if (find_missing_code(visits, column)) {
        return; /* That has its own warning. */
    }
    const int count = sample_column(visits, column, values);
    gt_sort(values, count);
    const gt_range range = gt_usual_range(values, count, GT_OUTLIER_MARGIN);
    for (int index = 0; index < visits->count; index++) {
        const gt_visit *visit = &visits->visits[index];
        const double value = gt_visit_value(visit, column);
        if (!isnan(value) && gt_range_clip(value, range) != value) {
            gt_note_outlier(&visits->notes, visits->path, visit->line, name, value,
                            "list it in --missing");
            return;
        }
    }
}

/* The targets that a column may leak are the indicator of each discrete action. For a continuous
 * action they are whether it is 0, and the action itself. */
static int count_targets(const gt_spaces *spaces) {
    return GT_MAX(2, spaces->action_count);
}

static bool is_indicator(const gt_spaces *spaces, int target) {
    return !spaces->continuous || target != 1;
}

static double target_value(const gt_spaces *spaces, int target, double action) {
    if (!is_indicator(spaces, target)) {
        return action;
    }
    return action == target ? 1 : 0;
}

/* Cuts a column into bins, of which bin 0 is for missing values, and returns their count.
 * values: [sample_size], scratch memory
 * moments: [1 + bins][targets], zeros; set to the targets' moments over all bins, then in each */
static int measure_targets_by_bin(const gt_visits *visits, int column, double *values,
                                  gt_moments *moments) {
    const int targets = count_targets(&visits->spaces);
    const int visit_count = sample_size(visits);
    const int value_count = sample_column(visits, column, values);
    gt_cuts cuts;
    gt_cuts_find(&cuts, values, value_count, GT_MIN(GT_MAX_CUTS, 1 + visit_count / VISITS_PER_BIN));
    for (int index = 0; index < visit_count; index++) {
        const double action = gt_visit_action(&visits->visits[index]);
        const double value = gt_visit_value(&visits->visits[index], column);
        if (isnan(action)) {
            continue;
        }
        const int bin = isnan(value) ? 0 : 1 + gt_cuts_bin(&cuts, value);
        for (int k = 0; k < targets; k++) {
            const double target = target_value(&visits->spaces, k, action);
            gt_moments_add(&moments[k], target);
            gt_moments_add(&moments[(1 + bin) * targets + k], target);
        }
    }
    return cuts.count + 2;
}

/* The greatest share of a target's variance that the bins explain. It is adjusted for the number of
 * bins, as R2 is for the number of regressors. moments: as measure_targets_by_bin() leaves them */
static double max_adjusted_r2(const gt_spaces *spaces, const gt_moments *moments, int bin_count,
                              int *best_target) {
    const int targets = count_targets(spaces);
    double max_r2 = 0;
    for (int k = 0; k < targets; k++) {
        const gt_moments *total = &moments[k];
        if (total->count < VISITS_PER_BIN ||
            (is_indicator(spaces, k) && total->squares < MIN_INDICATOR_SQUARES)) {
            continue;
        }
        double residual_squares = 0;
        for (int bin = 0; bin < bin_count; bin++) {
            residual_squares += moments[(1 + bin) * targets + k].squares;
        }
        const double residual_variance = residual_squares / GT_MAX(1, total->count - bin_count);
        const double r2 = 1 - residual_variance / (total->squares / total->count);
        if (r2 > max_r2) {
            max_r2 = r2;
            *best_target = k;
        }
    }
    return max_r2;
}

static void warn_of_leak(gt_visits *visits, const char *column, int target, double r2) {
    const gt_spaces *spaces = &visits->spaces;
    gt_text *notes = &visits->notes;
    gt_text_add(notes, "%s: warning: column \"%s\" gives the action away, explaining %.0f%% of ",
                visits->path, column, 100 * r2);
    if (spaces->continuous && is_indicator(spaces, target)) {
        gt_text_add(notes, "the variance in whether it is 0");
    } else if (spaces->action_count > 2) {
        gt_text_add(notes, "the variance in whether it is \"%s\"", spaces->action_names[target]);
    } else {
        gt_text_add(notes, "its variance");
    }
    gt_text_add(notes,
                "; if the column is recorded after the decision, leave it out with --ignore\n");
}

static gt_status note_columns(gt_visits *visits, gt_arena *scratch, gt_error *error) {
    const size_t moment_count = (1 + MAX_BINS) * (size_t)count_targets(&visits->spaces);
    double *values = GT_NEW(scratch, double, sample_size(visits));
    gt_moments *moments = GT_NEW(scratch, gt_moments, moment_count);
    GT_TRY(gt_arena_check(scratch, error));
    if (visits->spaces.continuous) {
        note_first_outlier(visits, GT_ACTION_COLUMN, visits->schema.action, values);
    }
    for (int i = 0; i < visits->schema.column_count; i++) {
        const gt_column *column = &visits->schema.columns[i];
        if (column->level_count == 0) {
            note_first_outlier(visits, i, column->name, values);
        }
        memset(moments, 0, moment_count * sizeof *moments);
        const int bin_count = measure_targets_by_bin(visits, i, values, moments);
        int target = 0;
        const double r2 = max_adjusted_r2(&visits->spaces, moments, bin_count, &target);
        if (r2 >= LEAK_R2) {
            warn_of_leak(visits, column->name, target, r2);
        }
    }
    return GT_OK;
}

gt_status gt_note_suspect_columns(gt_visits *visits, gt_error *error) {
    gt_arena scratch = {0};
    const gt_status status = note_columns(visits, &scratch, error);
    gt_arena_free(&scratch);
    return status;
}

void gt_note_long_trajectories(gt_visits *visits) {
    for (int patient = 0; patient < visits->patient_count; patient++) {
        if (gt_visit_count(visits, patient) > GT_LONGEST_PIECE) {
            gt_text_add(&visits->notes,
                        "%s: the soft model learns long trajectories in pieces of %d visits, each "
                        "from an empty history\n",
                        visits->path, GT_LONGEST_PIECE);
            return;
        }
    }
}

void gt_note_scarce_actions(gt_visits *visits) {
    const gt_spaces *spaces = &visits->spaces;
    int missing = 0;
    int counts[GT_MAX_ACTIONS] = {0};
    for (int index = 0; index < visits->count; index++) {
        const double action = gt_visit_action(&visits->visits[index]);
        if (isnan(action)) {
            missing++;
        } else if (!spaces->continuous) {
            counts[(int)action]++;
        }
    }
    if (missing > 0) {
        gt_text_add(&visits->notes,
                    "%s: visits without an action inform the history, and are not scored: %d; if "
                    "nothing was given at those, write \"%s\" in their cells\n",
                    visits->path, missing, spaces->continuous ? "0" : "none");
    }
    if (spaces->continuous) {
        return;
    }
    for (int action = 0; action < spaces->action_count; action++) {
        if (counts[action] < MIN_ACTION_COUNT) {
            gt_text_add(&visits->notes,
                        "%s: the action \"%s\" is rare, at %d of the visits, so little can be "
                        "learnt of it\n",
                        visits->path, spaces->action_names[action], counts[action]);
        }
    }
}
