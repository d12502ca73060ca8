#include "clinical/inputs.h"

#include "base/floats.h"
#include "data/outliers.h"

/* A numeric input is clipped to gt_usual_range() with this margin. */
static const double CLIP_MARGIN = 3;

/* Sorts the patients' values in a column, or in GT_ACTION_COLUMN, leaving out those that are
 * missing. Returns their count. */
static int sort_column(const gt_visits *visits, gt_patients patients, int column, double *sorted) {
    int count = 0;
    for (int i = 0; i < patients.count; i++) {
        const int patient = patients.indices[i];
        for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
            const double value = gt_visit_value(&visits->visits[index], column);
            if (!isnan(value)) {
                sorted[count++] = value;
            }
        }
    }
    gt_sort(sorted, count);
    return count;
}

static double commonest_value(const double *sorted, int count) {
    double commonest = sorted[0];
    int longest_run = 0;
    int run = 0;
    for (int i = 0; i < count; i++) {
        run++;
        const bool run_ends = i + 1 == count || sorted[i + 1] != sorted[i];
        if (run > longest_run) {
            longest_run = run;
            commonest = sorted[i];
        }
        if (run_ends) {
            run = 0;
        }
    }
    return commonest;
}

/* The median of numbers, or the commonest category. */
static double fill_value(const double *sorted, int count, bool is_category) {
    if (count == 0) {
        return 0;
    }
    return is_category ? commonest_value(sorted, count) : sorted[count / 2];
}

/* Sets each column's fill value, unless it has one, its range, and the action's range.
 * sorted: scratch memory, with a place for each of the patients' visits */
static void fit_fills_and_ranges(const gt_visits *visits, gt_patients patients, gt_schema *schema,
                                 double *sorted) {
    for (int i = 0; i < schema->column_count; i++) {
        gt_column *column = &schema->columns[i];
        *column = visits->schema.columns[i];
        const bool is_category = column->level_count > 0;
        const int count = sort_column(visits, patients, i, sorted);
        if (isnan(column->fill)) {
            column->fill = fill_value(sorted, count, is_category);
        }
        column->range = is_category ? (gt_range){0} : gt_usual_range(sorted, count, CLIP_MARGIN);
    }
    schema->action_range = (gt_range){0};
    if (visits->spaces.continuous) {
        const int count = sort_column(visits, patients, GT_ACTION_COLUMN, sorted);
        if (count > 0) {
            schema->action_range =
                (gt_range){.low = (float)sorted[0], .high = (float)sorted[count - 1]};
        }
    }
}

static void add_input(gt_schema *schema, gt_input_kind kind, int column, int level) {
    schema->inputs[schema->input_count++] =
        (gt_input){.kind = kind, .column = column, .level = level};
}

/* A category is one-hot. Of two levels, the second's indicator says it all. */
static void add_value_inputs(gt_schema *schema, int column, int level_count) {
    if (level_count == 0) {
        add_input(schema, GT_INPUT_VALUE, column, GT_NUMERIC);
        return;
    }
    const int first_level = level_count == 2 ? 1 : 0;
    for (int level = first_level; level < level_count; level++) {
        add_input(schema, GT_INPUT_VALUE, column, level);
    }
}

static void add_candidate_inputs(gt_schema *schema, const gt_spaces *spaces,
                                 const gt_table_settings *settings) {
    for (int column = 0; column < schema->column_count; column++) {
        add_value_inputs(schema, column, schema->columns[column].level_count);
    }
    for (int column = 0; column < schema->column_count; column++) {
        add_input(schema, GT_INPUT_MISSING, column, GT_NUMERIC);
        if (settings->sums && schema->columns[column].level_count == 0) {
            add_input(schema, GT_INPUT_SUM, column, GT_NUMERIC);
        }
    }
    /* A continuous action, or the index of one of two actions, serves as a number. */
    const bool action_is_number = spaces->action_count <= 2;
    if (settings->previous_action) {
        add_value_inputs(schema, GT_ACTION_COLUMN, action_is_number ? 0 : spaces->action_count);
    }
    if (settings->sums && action_is_number) {
        add_input(schema, GT_INPUT_SUM, GT_ACTION_COLUMN, GT_NUMERIC);
    }
}

/* inputs: [input_count], scratch memory   moments: [input_count + 1], the last for the action */
static void measure_inputs(const gt_visits *visits, gt_patients patients, const gt_schema *schema,
                           double *inputs, gt_moments *moments) {
    gt_carry carry;
    for (int i = 0; i < patients.count; i++) {
        const int patient = patients.indices[i];
        gt_carry_reset(&carry, schema);
        for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
            const gt_visit *visit = &visits->visits[index];
            gt_carry_step(&carry, schema, visit->cells, inputs);
            for (int input = 0; input < schema->input_count; input++) {
                gt_moments_add(&moments[input], inputs[input]);
            }
            if (!isnan(gt_visit_action(visit))) {
                gt_moments_add(&moments[schema->input_count], gt_visit_action(visit));
            }
        }
    }
}

/* moments: [input_count + 1], which stays in step with the inputs */
static void drop_constant_inputs(gt_schema *schema, gt_moments *moments) {
    int kept = 0;
    for (int i = 0; i < schema->input_count; i++) {
        if (moments[i].squares > 0) {
            schema->inputs[kept] = schema->inputs[i];
            moments[kept] = moments[i];
            kept++;
        }
    }
    moments[kept] = moments[schema->input_count];
    schema->input_count = kept;
}

gt_status gt_inputs_choose(const gt_visits *visits, gt_patients patients,
                           const gt_table_settings *settings, gt_arena *arena, gt_schema *schema,
                           gt_moments **moments, gt_error *error) {
    /* A column gives its levels, an indicator of missing and a sum; the action, levels and a sum.
     */
    const int column_count = visits->schema.column_count;
    const int max_inputs = column_count * (GT_MAX_LEVELS + 2) + GT_MAX_ACTIONS + 1;
    *schema = visits->schema;
    schema->columns = GT_NEW(arena, gt_column, column_count);
    schema->inputs = GT_NEW(arena, gt_input, max_inputs);
    *moments = GT_NEW(arena, gt_moments, max_inputs + 1);
    GT_TRY(gt_arena_check(arena, error));

    gt_arena scratch = {0};
    double *sorted = GT_NEW(&scratch, double, gt_patients_visit_count(visits, patients));
    double *inputs = GT_NEW(&scratch, double, max_inputs);
    const gt_status status = gt_arena_check(&scratch, error);
    if (status == GT_OK) {
        fit_fills_and_ranges(visits, patients, schema, sorted);
        add_candidate_inputs(schema, &visits->spaces, settings);
        measure_inputs(visits, patients, schema, inputs, *moments);
        drop_constant_inputs(schema, *moments);
    }
    gt_arena_free(&scratch);
    GT_TRY(status);

    if (schema->input_count == 0 || schema->input_count > GT_MAX_OBSERVATIONS) {
        return GT_REFUSE(error,
                         "%s gives %d inputs that vary among the training patients, and a model "
                         "reads 1 to %d; check --features and --ignore",
                         visits->path, schema->input_count, GT_MAX_OBSERVATIONS);
    }
    const gt_moments *actions = &(*moments)[schema->input_count];
    if (actions->count == 0) {
        return GT_REFUSE(error, "%s has no action among its training patients; check --action",
                         visits->path);
    }
    return GT_OK;
}
