#include "clinical/inputs.h"

#include "base/floats.h"
#include "data/cuts.h"

#include <string.h>

/* A column gives the action away if it explains this share of its variance. */
static const double GIVEN_AWAY = 0.9;
enum { LEAK_VISITS = 50000, LEAK_BIN = 20 };
/* In widths of a column's middle values: where an input is bounded, and where a value is noted. */
static const double BOUNDED = 3;
static const double STRAY = 30;

/* Sorts the patients' values of a column, or of the action, into `sorted`. Returns how many. */
static int collect(const gt_visits *visits, gt_patients patients, int column, double *sorted) {
    int count = 0;
    for (int i = 0; i < patients.count; i++) {
        for (int index = visits->starts[patients.at[i]]; index < visits->starts[patients.at[i] + 1];
             index++) {
            sorted[count] = visits->visits[index].cells[1 + column];
            count += !isnan(sorted[count]);
        }
    }
    gt_sort(sorted, count);
    return count;
}

/* The middle nine tenths of the values, and `stray` times their width on either side. */
static gt_range usual_range(const double *sorted, int count, double stray) {
    const double low = count > 0 ? sorted[count / 20] : 0;
    const double high = count > 0 ? sorted[count - 1 - count / 20] : 0;
    return (gt_range){(float)fmax(-FLT_MAX, low - stray * (high - low)),
                      (float)fmin(FLT_MAX, high + stray * (high - low))};
}

/* The median, or the commonest category. */
static double typical_value(const double *sorted, int count, bool is_category) {
    int best = count / 2;
    for (int start = 0, end = 0, longest = 0; is_category && start < count; start = end) {
        while (end < count && sorted[end] == sorted[start]) {
            end++;
        }
        best = end - start > longest ? start : best;
        longest = GT_MAX(longest, end - start);
    }
    return count > 0 ? sorted[best] : 0;
}

/* A category is one indicator a level, and one in all if it has two. */
static void offer(gt_schema *schema, gt_input_kind kind, int column, int levels) {
    for (int level = levels == 0 ? GT_NUMERIC : levels == 2; level < levels; level++) {
        schema->inputs[schema->input_count++] = (gt_input){kind, column, level};
    }
}

static void offer_all(gt_schema *schema, const gt_spaces *spaces,
                      const gt_table_settings *settings) {
    for (int column = 0; column < schema->column_count; column++) {
        offer(schema, GT_INPUT_VALUE, column, schema->columns[column].level_count);
    }
    for (int column = 0; column < schema->column_count; column++) {
        offer(schema, GT_INPUT_MISSING, column, 0);
        if (settings->sums && schema->columns[column].level_count == 0) {
            offer(schema, GT_INPUT_SUM, column, 0);
        }
    }
    if (settings->previous_action) {
        offer(schema, GT_INPUT_VALUE, GT_ACTION_COLUMN,
              spaces->action_count > 2 ? spaces->action_count : 0);
    }
    if (settings->sums && spaces->action_count <= 2) {
        offer(schema, GT_INPUT_SUM, GT_ACTION_COLUMN, 0);
    }
}

/* x: [input_count]   observed: [input_count + 1] */
static void observe(const gt_visits *visits, gt_patients patients, const gt_schema *schema,
                    double *x, gt_moments *observed) {
    gt_carry carry;
    for (const int32_t *patient = patients.at; patient < patients.at + patients.count; patient++) {
        gt_carry_reset(&carry, schema);
        for (int index = visits->starts[*patient]; index < visits->starts[*patient + 1]; index++) {
            const double *cells = visits->visits[index].cells;
            gt_carry_step(&carry, schema, cells, x);
            for (int i = 0; i < schema->input_count; i++) {
                gt_moments_add(&observed[i], x[i]);
            }
            if (!isnan(cells[0])) {
                gt_moments_add(&observed[schema->input_count], cells[0]);
            }
        }
    }
}

gt_status gt_inputs_choose(const gt_visits *visits, gt_patients patients,
                           const gt_table_settings *settings, gt_arena *arena, gt_schema *schema,
                           gt_moments **observed, gt_error *error) {
    const int columns = visits->schema.column_count;
    const int most = columns * (GT_MAX_LEVELS + 2) + GT_MAX_ACTIONS + 1;
    gt_arena scratch = {0};
    double *values = GT_NEW(&scratch, double, GT_MAX(most, gt_patients_visits(visits, patients)));
    *schema = visits->schema;
    schema->columns = GT_NEW(arena, gt_column, columns);
    schema->inputs = GT_NEW(arena, gt_input, most);
    gt_moments *seen = *observed = GT_NEW(arena, gt_moments, most + 1);
    arena->failed |= scratch.failed;
    for (int i = 0; !arena->failed && i < columns; i++) {
        gt_column *column = &schema->columns[i];
        const int count = collect(visits, patients, i, values);
        *column = visits->schema.columns[i];
        column->fill = isnan(column->fill) ? typical_value(values, count, column->level_count > 0)
                                           : column->fill;
        column->range = usual_range(values, column->level_count > 0 ? 0 : count, BOUNDED);
    }
    if (!arena->failed) {
        const int count =
            visits->spaces.continuous ? collect(visits, patients, GT_ACTION_COLUMN, values) : 0;
        schema->action_range =
            count > 0 ? (gt_range){(float)values[0], (float)values[count - 1]} : (gt_range){0};
        offer_all(schema, &visits->spaces, settings);
        observe(visits, patients, schema, values, seen);
    }
    gt_arena_free(&scratch);
    GT_TRY(gt_arena_check(arena, error));

    const int offered = schema->input_count;
    schema->input_count = 0;
    for (int i = 0; i < offered; i++) {
        schema->inputs[schema->input_count] = schema->inputs[i];
        seen[schema->input_count] = seen[i];
        schema->input_count += seen[i].squares > 0;
    }
    seen[schema->input_count] = seen[offered];
    if (schema->input_count == 0 || schema->input_count > GT_MAX_OBSERVATIONS) {
        return GT_REFUSE(error,
                         "%s gives %d inputs that vary among the training patients, and a model "
                         "reads 1 to %d; check --features and --ignore",
                         visits->path, schema->input_count, GT_MAX_OBSERVATIONS);
    }
    return seen[offered].count > 0
               ? GT_OK
               : GT_REFUSE(error, "%s has no action among its training patients; check --action",
                           visits->path);
}

int gt_inputs_measured(const gt_schema *schema) {
    int count = 0;
    while (count < schema->input_count && schema->inputs[count].kind == GT_INPUT_VALUE &&
           schema->inputs[count].column >= 0) {
        count++;
    }
    return count;
}

/* The greatest adjusted share of one target's variance that bins of the column explain, with one
 * bin for missing values. The targets are the actions, or an amount and whether it is 0. values:
 * [count]   bins: [GT_MOST_CUTS + 3][targets], zeros */
static double explained_share(const gt_visits *visits, int count, int column, double *values,
                              gt_moments *bins) {
    const int targets = GT_MAX(2, visits->spaces.action_count);
    gt_cuts cuts;
    int measured = 0;
    for (int index = 0; index < count; index++) {
        values[measured] = visits->visits[index].cells[1 + column];
        measured += !isnan(values[measured]);
    }
    gt_cuts_find(&cuts, values, measured, GT_MIN(GT_MOST_CUTS, 1 + count / LEAK_BIN));
    gt_moments *whole = &bins[(cuts.count + 2) * targets];
    for (int index = 0; index < count; index++) {
        const double *cells = visits->visits[index].cells;
        const double cell = cells[1 + column];
        gt_moments *bin = &bins[(isnan(cell) ? 0 : 1 + gt_cuts_bin(&cuts, cell)) * targets];
        for (int k = 0; !isnan(cells[0]) && k < targets; k++) {
            const double target = visits->spaces.continuous && k == 1 ? cells[0] : cells[0] == k;
            gt_moments_add(&bin[k], target);
            gt_moments_add(&whole[k], target);
        }
    }
    double greatest = 0;
    for (int k = 0; k < targets && whole->count >= LEAK_BIN; k++) {
        double within = 0;
        for (int bin = 0; bin < cuts.count + 2; bin++) {
            within += bins[bin * targets + k].squares;
        }
        const bool rare = !(visits->spaces.continuous && k == 1) && whole[k].squares < 5;
        const double left =
            within / GT_MAX(1, whole->count - cuts.count - 2) / (whole[k].squares / whole->count);
        greatest = rare ? greatest : fmax(greatest, 1 - left);
    }
    return greatest;
}

static void note_stray(gt_visits *visits, int column, double *values) {
    const int count = GT_MIN(visits->count, LEAK_VISITS);
    int measured = 0;
    for (int index = 0; index < count; index++) {
        values[measured] = visits->visits[index].cells[1 + column];
        measured += !isnan(values[measured]);
    }
    gt_sort(values, measured);
    const gt_range range = usual_range(values, measured, STRAY);
    for (const gt_visit *visit = visits->visits; visit < visits->visits + visits->count; visit++) {
        const double value = visit->cells[1 + column];
        if (!isnan(value) && gt_bound(value, range) != value) {
            gt_text_add(&visits->notes,
                        "%s:%ld: column \"%s\" holds %g, far from its other values; if that stands "
                        "for missing, empty the cell\n",
                        visits->path, visit->line,
                        column < 0 ? visits->schema.action : visits->schema.columns[column].name,
                        value);
            return;
        }
    }
}

gt_status gt_inputs_check(gt_visits *visits, gt_error *error) {
    const int count = GT_MIN(visits->count, LEAK_VISITS);
    const size_t size = (GT_MOST_CUTS + 3) * (size_t)GT_MAX(2, visits->spaces.action_count);
    gt_arena arena = {0};
    double *values = GT_NEW(&arena, double, count);
    gt_moments *bins = GT_NEW(&arena, gt_moments, size);
    const gt_status status = gt_arena_check(&arena, error);
    for (int column = GT_ACTION_COLUMN; status == GT_OK && column < visits->schema.column_count;
         column++) {
        if (column < 0 ? visits->spaces.continuous
                       : visits->schema.columns[column].level_count == 0) {
            note_stray(visits, column, values);
        }
        memset(bins, 0, size * sizeof *bins);
        const double share = column < 0 ? 0 : explained_share(visits, count, column, values, bins);
        if (share >= GIVEN_AWAY) {
            gt_text_add(&visits->notes,
                        "%s: warning: column \"%s\" gives the action away, explaining %.0f%% of "
                        "one; if it is recorded after the decision, leave it out with --ignore\n",
                        visits->path, visits->schema.columns[column].name, 100 * share);
        }
    }
    gt_arena_free(&arena);
    return status;
}
