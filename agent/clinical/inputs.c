#include "clinical/inputs.h"

#include "base/floats.h"
#include "data/outliers.h"
#include "table/names.h"

/* A numeric input is clipped to gt_usual_range() with this margin. */
static const double CLIP_MARGIN = 3;

/* These bound the time and the memory that the lesser trends take. A cell is one input of one
 * visit. */
enum { MAX_INPUTS_WITH_TRENDS = 128, MAX_CELLS_WITH_TRENDS = 50000000 };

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

/* A table's own column of the same name takes a trend's place. */
static void add_trend(gt_schema *schema, gt_input trend, gt_arena *scratch) {
    const char *name = gt_input_name(schema, NULL, trend, NULL, scratch);
    for (int column = 0; name && column < schema->column_count; column++) {
        if (gt_compare_names(name, schema->columns[column].name) == 0) {
            return;
        }
    }
    schema->inputs[schema->input_count++] = trend;
}

/* The share of the patients' actions that are not the first one, to the nearest tenth inside (0,
 * 1). */
static double rough_share_treated(const gt_visits *visits, gt_patients patients, double *sorted) {
    const int tenths = 10;
    const int count = sort_column(visits, patients, GT_ACTION_COLUMN, sorted);
    double treated = 0;
    for (int i = 0; i < count; i++) {
        treated += sorted[i] != 0 ? 1 : 0;
    }
    return gt_clamp(round(tenths * treated / GT_MAX(1, count)), 1, tenths - 1) / tenths;
}

/* Each column gets its change, and its further trends as far as `room` inputs allow. */
static void add_trends(gt_schema *schema, const gt_table_settings *settings, int room,
                       gt_arena *scratch) {
    for (gt_input_kind kind = GT_INPUT_VISIT_NUMBER; kind < GT_INPUT_KIND_COUNT; kind++) {
        const gt_input trend = gt_timeline_input(kind);
        if (settings->previous_action || trend.column != GT_ACTION_COLUMN) {
            add_trend(schema, trend, scratch);
        }
    }
    for (gt_input_kind kind = GT_INPUT_CHANGE; kind <= GT_INPUT_LOWEST; kind++) {
        if (kind != GT_INPUT_CHANGE && schema->input_count + schema->column_count > room) {
            return;
        }
        for (int column = 0; column < schema->column_count; column++) {
            if (schema->columns[column].level_count == 0) {
                const gt_input trend = {.kind = kind, .column = column, .level = GT_NUMERIC};
                add_trend(schema, trend, scratch);
            }
        }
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
            gt_carry_step(&carry, schema, gt_visit_time(visits, visit), visit->cells, inputs);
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
    /* A column, like the action, gives its levels and at most one input of each other kind. */
    const int column_count = visits->schema.column_count;
    const int max_inputs =
        column_count * (GT_MAX_LEVELS + GT_INPUT_KIND_COUNT) + GT_MAX_ACTIONS + GT_INPUT_KIND_COUNT;
    *schema = visits->schema;
    schema->columns = GT_NEW(arena, gt_column, column_count);
    schema->inputs = GT_NEW(arena, gt_input, max_inputs);
    *moments = GT_NEW(arena, gt_moments, max_inputs + 1);
    GT_TRY(gt_arena_check(arena, error));

    gt_arena scratch = {0};
    double *sorted = GT_NEW(&scratch, double, gt_patients_visit_count(visits, patients));
    double *inputs = GT_NEW(&scratch, double, max_inputs);
    gt_status status = gt_arena_check(&scratch, error);
    if (status == GT_OK) {
        fit_fills_and_ranges(visits, patients, schema, sorted);
        add_candidate_inputs(schema, &visits->spaces, settings);
        if (settings->trends) {
            schema->first_share = rough_share_treated(visits, patients, sorted);
            add_trends(schema, settings,
                       GT_MIN(MAX_INPUTS_WITH_TRENDS, MAX_CELLS_WITH_TRENDS / visits->count),
                       &scratch);
        }
        measure_inputs(visits, patients, schema, inputs, *moments);
        drop_constant_inputs(schema, *moments);
        status = gt_arena_check(&scratch, error);
    }
    gt_arena_free(&scratch);
    GT_TRY(status);

    if (schema->input_count == 0 || schema->input_count > GT_MAX_OBSERVATIONS) {
        return GT_REFUSE(error,
                         "%s gives %d inputs that vary among the training patients, and a model "
                         "reads 1 to %d; check --features and --ignore%s",
                         visits->path, schema->input_count, GT_MAX_OBSERVATIONS,
                         settings->trends ? ", or leave out --trends" : "");
    }
    const gt_moments *actions = &(*moments)[schema->input_count];
    if (actions->count == 0) {
        return GT_REFUSE(error, "%s has no action among its training patients; check --action",
                         visits->path);
    }
    return GT_OK;
}
