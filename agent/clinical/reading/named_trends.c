#include "clinical/reading/named_trends.h"

#include <math.h>
#include <string.h>

static int find_column(const gt_schema *schema, const char *name) {
    for (int i = 0; i < schema->column_count; i++) {
        if (strcmp(schema->columns[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

/* Adds the column unless `schema` has it already, and returns its index there. */
static int add_column(gt_schema *schema, gt_column column) {
    const int found = find_column(schema, column.name);
    if (found >= 0) {
        return found;
    }
    schema->columns[schema->column_count] = column;
    return schema->column_count++;
}

/* Turns a column's value into the trend that the column is named as, if the table can give that.
 * `*column` becomes the column that the trend is of. */
static void read_as_trend(const gt_schema *schema, gt_column_test has_column, const void *table,
                          gt_arena *arena, gt_input *input, gt_column *column) {
    int stem_length = 0;
    const gt_input trend = gt_input_by_name(column->name, &stem_length);
    const char *stem = gt_arena_format(arena, "%.*s", stem_length, column->name);
    if (!gt_is_trend(trend.kind) || !stem) {
        return;
    }
    if (gt_is_of_timeline(trend.kind)) {
        *input = trend;
    } else if (has_column(table, stem)) {
        const int known = find_column(schema, stem);
        *input = trend;
        *column = known >= 0 ? schema->columns[known] : (gt_column){.name = stem, .fill = NAN};
    }
}

gt_status gt_find_named_trends(gt_schema *schema, gt_column_test has_column, const void *table,
                               gt_arena *arena, gt_error *error) {
    gt_schema found = *schema;
    found.column_count = 0;
    found.columns = GT_NEW(arena, gt_column, schema->input_count);
    found.inputs = GT_NEW(arena, gt_input, schema->input_count);
    GT_TRY(gt_arena_check(arena, error));
    bool has_changed = false;
    for (int i = 0; i < schema->input_count; i++) {
        gt_input *input = &found.inputs[i];
        *input = schema->inputs[i];
        if (input->column < 0) {
            continue;
        }
        gt_column column = schema->columns[input->column];
        /* A column with a fill value or with codes has been declared as one. */
        const bool is_declared = !isnan(column.fill) || column.level_count > 0;
        if (input->kind == GT_INPUT_VALUE && !is_declared && !has_column(table, column.name)) {
            read_as_trend(schema, has_column, table, arena, input, &column);
            has_changed = has_changed || gt_is_trend(input->kind);
        }
        if (!gt_is_of_timeline(input->kind)) {
            input->column = add_column(&found, column);
        }
    }
    if (has_changed) {
        *schema = found;
    }
    return gt_arena_check(arena, error);
}
