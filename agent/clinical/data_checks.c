#include "clinical/data_checks.h"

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

/* values: [sample_size], scratch memory */
static void note_first_outlier(gt_visits *visits, int column, const char *name, double *values) {
    const int count = sample_column(visits, column, values);
    gt_sort(values, count);
    const gt_range range = gt_usual_range(values, count, GT_OUTLIER_MARGIN);
    for (int index = 0; index < visits->count; index++) {
        const gt_visit *visit = &visits->visits[index];
        const double value = gt_visit_value(visit, column);
        if (!isnan(value) && gt_range_clip(value, range) != value) {
            gt_note_outlier(&visits->notes, visits->path, visit->line, name, value,
                            "empty the cell");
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
static double max_adjusted_r2(const gt_spaces *spaces, const gt_moments *moments, int bin_count) {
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
        max_r2 = fmax(max_r2, 1 - residual_variance / (total->squares / total->count));
    }
    return max_r2;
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
        const double r2 = max_adjusted_r2(&visits->spaces, moments, bin_count);
        if (r2 >= LEAK_R2) {
            gt_text_add(
                &visits->notes,
                "%s: warning: column \"%s\" gives the action away, explaining %.0f%% of "
                "its variance; if it is recorded after the decision, leave it out with --ignore\n",
                visits->path, column->name, 100 * r2);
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
                    "%s: visits without an action inform the history, and are not scored: %d\n",
                    visits->path, missing);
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
