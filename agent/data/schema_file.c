/* A schema in the model file. docs/files.md has the format. */
#include "data/schema.h"

#include <math.h>

/* As text, since the file's numbers keep only a float's digits. */
static json_t *fill_to_json(double fill) {
    gt_text text = {0};
    gt_text_add_number(&text, fill);
    json_t *value = isnan(fill) ? json_null() : json_string(text.data);
    gt_text_free(&text);
    return value;
}

static json_t *range_to_json(gt_range range) {
    return gt_json_floats((float[]){range.low, range.high}, 2);
}

static gt_status read_range(const json_t *object, const char *name, gt_range *range,
                            gt_error *error) {
    float ends[2] = {0};
    GT_TRY(gt_json_read_floats(json_object_get(object, name), name, ends, 2, error));
    *range = (gt_range){ends[0], ends[1]};
    return GT_OK;
}

json_t *gt_schema_to_json(const gt_schema *schema) {
    json_t *columns = json_array();
    json_t *inputs = json_array();
    for (int i = 0; i < schema->column_count; i++) {
        const gt_column *column = &schema->columns[i];
        columns = gt_json_append(
            columns, json_pack("{so so so so}", "name", gt_json_text(column->name), "fill",
                               fill_to_json(column->fill), "range", range_to_json(column->range),
                               "levels", gt_json_texts(column->levels, column->level_count)));
    }
    for (int i = 0; i < schema->input_count; i++) {
        const gt_input input = schema->inputs[i];
        inputs =
            gt_json_append(inputs, json_pack("{ss si si}", "kind",
                                             gt_choice_word(GT_INPUT_KINDS, (int)input.kind).text,
                                             "column", input.column, "level", input.level));
    }
    return json_pack("{so so so ss so so so}", "id", gt_json_text(schema->id), "time",
                     gt_json_text(schema->time), "action", gt_json_text(schema->action), "dates",
                     gt_choice_word(GT_DATE_ORDERS, (int)schema->dates).text, "columns", columns,
                     "inputs", inputs, "amounts", range_to_json(schema->action_range));
}

static gt_status read_text(const json_t *value, const char *name, gt_arena *arena,
                           const char **text, gt_error *error) {
    *text = gt_arena_copy(arena, json_string_value(value));
    return json_is_string(value) ? gt_arena_check(arena, error)
                                 : GT_REFUSE(error, "\"%s\" must hold text", name);
}

static gt_status read_column(const json_t *object, gt_arena *arena, gt_column *column,
                             gt_error *error) {
    const json_t *fill = json_object_get(object, "fill");
    const json_t *list = NULL;
    column->fill = NAN;
    if (!json_is_null(fill) && !gt_parse_number(gt_json_get_text(object, "fill"), &column->fill)) {
        return GT_REFUSE(error, "\"fill\" must be a number in quotes, or null");
    }
    GT_TRY(read_range(object, "range", &column->range, error));
    GT_TRY(
        gt_json_read_list(object, "levels", 0, GT_MAX_LEVELS, &list, &column->level_count, error));
    const char **levels = GT_NEW(arena, const char *, column->level_count);
    column->levels = levels;
    GT_TRY(read_text(json_object_get(object, "name"), "name", arena, &column->name, error));
    for (int i = 0; i < column->level_count; i++) {
        GT_TRY(read_text(json_array_get(list, (size_t)i), "levels", arena, &levels[i], error));
    }
    return GT_OK;
}

static gt_status read_input(const json_t *object, const gt_schema *schema, const gt_spaces *spaces,
                            gt_input *input, gt_error *error) {
    int kind = 0;
    GT_TRY(gt_json_read_choice(object, "kind", GT_INPUT_KINDS, &kind, error));
    input->kind = (gt_input_kind)kind;
    /* Whether a visit's own action is missing is not for a model to know. */
    GT_TRY(gt_json_read_int(object, "column", kind == GT_INPUT_MISSING ? 0 : GT_ACTION_COLUMN,
                            schema->column_count - 1, &input->column, error));
    const int levels =
        input->column >= 0 ? schema->columns[input->column].level_count : spaces->action_count;
    return gt_json_read_int(object, "level", GT_NUMERIC, levels - 1, &input->level, error);
}

gt_status gt_schema_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_schema **schema, gt_error *error) {
    gt_schema made = {0};
    const json_t *columns = NULL;
    const json_t *inputs = NULL;
    int dates = 0;
    GT_TRY(read_text(json_object_get(object, "id"), "id", arena, &made.id, error));
    GT_TRY(read_text(json_object_get(object, "time"), "time", arena, &made.time, error));
    GT_TRY(read_text(json_object_get(object, "action"), "action", arena, &made.action, error));
    GT_TRY(gt_json_read_choice(object, "dates", GT_DATE_ORDERS, &dates, error));
    GT_TRY(gt_json_read_list(object, "columns", 0, GT_MAX_OBSERVATIONS, &columns,
                             &made.column_count, error));
    GT_TRY(gt_json_read_list(object, "inputs", spaces->observation_count, spaces->observation_count,
                             &inputs, &made.input_count, error));
    GT_TRY(read_range(object, "amounts", &made.action_range, error));
    made.dates = (gt_date_order)dates;
    made.columns = GT_NEW(arena, gt_column, made.column_count);
    made.inputs = GT_NEW(arena, gt_input, made.input_count);
    *schema = GT_NEW(arena, gt_schema, 1);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < made.column_count; i++) {
        GT_TRY(read_column(json_array_get(columns, (size_t)i), arena, &made.columns[i], error));
    }
    for (int i = 0; i < made.input_count; i++) {
        GT_TRY(
            read_input(json_array_get(inputs, (size_t)i), &made, spaces, &made.inputs[i], error));
    }
    **schema = made;
    return GT_OK;
}

gt_status gt_schema_copy(const gt_schema *schema, const gt_spaces *spaces, gt_arena *arena,
                         gt_schema **copy, gt_error *error) {
    json_t *object = schema ? gt_schema_to_json(schema) : NULL;
    const gt_status status = object   ? gt_schema_from_json(object, spaces, arena, copy, error)
                             : schema ? GT_NO_MEMORY(error)
                                      : GT_OK;
    json_decref(object);
    return status;
}
