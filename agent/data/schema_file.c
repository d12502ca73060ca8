/* Writes and reads the schema in a model file. docs/files.md has the format. */
#include "data/schema.h"

#include <math.h>

/* A fill value is stored as text, because the file's numbers keep only a float's digits. */
static json_t *fill_to_json(double fill) {
    if (isnan(fill)) {
        return json_null();
    }
    gt_text text = {0};
    gt_text_add_number(&text, fill);
    json_t *value = json_string(text.data);
    gt_text_free(&text);
    return value;
}

static json_t *range_to_json(gt_range range) {
    const float ends[] = {range.low, range.high};
    return gt_json_floats(ends, GT_COUNT(ends));
}

/* Returns `object` with `text` under `key`, unless that is NULL. */
static json_t *add_optional_text(json_t *object, const char *key, const char *text) {
    if (!text) {
        return object;
    }
    return gt_json_merge(object, json_pack("{so}", key, gt_json_text(text)));
}

static json_t *column_to_json(const gt_column *column) {
    json_t *object = json_pack("{so so so so}", "name", gt_json_text(column->name), "fill",
                               fill_to_json(column->fill), "range", range_to_json(column->range),
                               "levels", gt_json_texts(column->levels, column->level_count));
    return add_optional_text(object, "unit", column->unit);
}

static json_t *input_to_json(gt_input input) {
    const gt_word kind = gt_choice_word(GT_INPUT_KINDS, (int)input.kind);
    return json_pack("{ss si si}", "kind", kind.text, "column", input.column, "level", input.level);
}

json_t *gt_schema_to_json(const gt_schema *schema) {
    json_t *columns = json_array();
    for (int i = 0; i < schema->column_count; i++) {
        columns = gt_json_append(columns, column_to_json(&schema->columns[i]));
    }
    json_t *inputs = json_array();
    for (int i = 0; i < schema->input_count; i++) {
        inputs = gt_json_append(inputs, input_to_json(schema->inputs[i]));
    }
    const gt_word dates = gt_choice_word(GT_DATE_ORDERS, (int)schema->dates);
    json_t *object = json_pack("{so so so ss so so so}", "id", gt_json_text(schema->id), "time",
                               gt_json_text(schema->time), "action", gt_json_text(schema->action),
                               "dates", dates.text, "columns", columns, "inputs", inputs, "amounts",
                               range_to_json(schema->action_range));
    if (schema->duplicates != GT_DUPLICATES_REFUSE) {
        const gt_word rule = gt_choice_word(GT_DUPLICATE_RULES, (int)schema->duplicates);
        object = add_optional_text(object, "duplicates", rule.text);
    }
    if (schema->first_share > 0) {
        object = gt_json_merge(object,
                               json_pack("{so}", "first_share", fill_to_json(schema->first_share)));
    }
    if (gt_schema_reads_time(schema)) {
        const gt_word unit = gt_choice_word(GT_TIME_UNITS, (int)schema->time_unit);
        object = add_optional_text(object, "time_unit", unit.text);
    }
    return add_optional_text(object, "missing", schema->missing);
}

/* `key` is what the message calls the value. */
static gt_status copy_text(const json_t *value, const char *key, gt_arena *arena, const char **text,
                           gt_error *error) {
    if (!json_is_string(value)) {
        return GT_REFUSE(error, "\"%s\" must hold text", key);
    }
    *text = gt_arena_copy(arena, json_string_value(value));
    return gt_arena_check(arena, error);
}

static gt_status read_text(const json_t *object, const char *key, gt_arena *arena,
                           const char **text, gt_error *error) {
    return copy_text(json_object_get(object, key), key, arena, text, error);
}

static gt_status read_optional_text(const json_t *object, const char *key, gt_arena *arena,
                                    const char **text, gt_error *error) {
    if (!json_object_get(object, key)) {
        return GT_OK;
    }
    return read_text(object, key, arena, text, error);
}

static gt_status read_range(const json_t *object, const char *key, gt_range *range,
                            gt_error *error) {
    float ends[2] = {0};
    GT_TRY(gt_json_read_floats(json_object_get(object, key), key, ends, GT_COUNT(ends), error));
    *range = (gt_range){.low = ends[0], .high = ends[1]};
    return GT_OK;
}

static gt_status read_column(const json_t *object, gt_arena *arena, gt_column *column,
                             gt_error *error) {
    if (json_is_null(json_object_get(object, "fill"))) {
        column->fill = NAN;
    } else if (!gt_parse_number(gt_json_get_text(object, "fill"), &column->fill)) {
        return GT_REFUSE(error, "\"fill\" must be a number in quotes, or null");
    }
    GT_TRY(read_range(object, "range", &column->range, error));
    const json_t *list = NULL;
    GT_TRY(
        gt_json_read_list(object, "levels", 0, GT_MAX_LEVELS, &list, &column->level_count, error));
    GT_TRY(read_text(object, "name", arena, &column->name, error));
    GT_TRY(read_optional_text(object, "unit", arena, &column->unit, error));
    const char **levels = GT_NEW(arena, const char *, column->level_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < column->level_count; i++) {
        GT_TRY(copy_text(json_array_get(list, (size_t)i), "levels", arena, &levels[i], error));
    }
    column->levels = levels;
    return GT_OK;
}

/* The schema's columns must have been read. */
static gt_status read_input(const json_t *object, const gt_schema *schema, const gt_spaces *spaces,
                            gt_input *input, gt_error *error) {
    int kind = 0;
    GT_TRY(gt_json_read_choice(object, "kind", GT_INPUT_KINDS, &kind, error));
    input->kind = (gt_input_kind)kind;
    if (gt_is_of_timeline(input->kind)) {
        *input = gt_timeline_input(input->kind);
        return GT_OK;
    }
    /* A model must not see the action that it is to predict, nor whether that is missing. */
    const bool may_read_action = input->kind == GT_INPUT_VALUE || input->kind == GT_INPUT_SUM;
    const int min_column = may_read_action ? GT_ACTION_COLUMN : 0;
    GT_TRY(gt_json_read_int(object, "column", min_column, schema->column_count - 1, &input->column,
                            error));
    const int level_count = input->column == GT_ACTION_COLUMN
                                ? spaces->action_count
                                : schema->columns[input->column].level_count;
    return gt_json_read_int(object, "level", GT_NUMERIC, level_count - 1, &input->level, error);
}

static gt_status read_schema(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                             gt_schema *schema, gt_error *error) {
    GT_TRY(read_text(object, "id", arena, &schema->id, error));
    GT_TRY(read_text(object, "time", arena, &schema->time, error));
    GT_TRY(read_text(object, "action", arena, &schema->action, error));
    int dates = 0;
    GT_TRY(gt_json_read_choice(object, "dates", GT_DATE_ORDERS, &dates, error));
    schema->dates = (gt_date_order)dates;
    int duplicates = GT_DUPLICATES_REFUSE;
    if (json_object_get(object, "duplicates")) {
        GT_TRY(gt_json_read_choice(object, "duplicates", GT_DUPLICATE_RULES, &duplicates, error));
    }
    schema->duplicates = (gt_duplicate_rule)duplicates;
    GT_TRY(read_optional_text(object, "missing", arena, &schema->missing, error));
    if (json_object_get(object, "first_share") &&
        !gt_parse_number(gt_json_get_text(object, "first_share"), &schema->first_share)) {
        return GT_REFUSE(error, "\"first_share\" must be a number in quotes");
    }
    if (json_object_get(object, "time_unit")) {
        int unit = 0;
        GT_TRY(gt_json_read_choice(object, "time_unit", GT_TIME_UNITS, &unit, error));
        schema->time_unit = (gt_time_unit)unit;
    }

    const json_t *columns = NULL;
    const json_t *inputs = NULL;
    GT_TRY(gt_json_read_list(object, "columns", 0, GT_MAX_OBSERVATIONS, &columns,
                             &schema->column_count, error));
    GT_TRY(gt_json_read_list(object, "inputs", spaces->observation_count, spaces->observation_count,
                             &inputs, &schema->input_count, error));
    GT_TRY(read_range(object, "amounts", &schema->action_range, error));
    schema->columns = GT_NEW(arena, gt_column, schema->column_count);
    schema->inputs = GT_NEW(arena, gt_input, schema->input_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < schema->column_count; i++) {
        const json_t *column = json_array_get(columns, (size_t)i);
        GT_TRY(read_column(column, arena, &schema->columns[i], error));
    }
    for (int i = 0; i < schema->input_count; i++) {
        const json_t *input = json_array_get(inputs, (size_t)i);
        GT_TRY(read_input(input, schema, spaces, &schema->inputs[i], error));
    }
    return GT_OK;
}

gt_status gt_schema_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_schema **schema, gt_error *error) {
    *schema = GT_NEW(arena, gt_schema, 1);
    GT_TRY(gt_arena_check(arena, error));
    return read_schema(object, spaces, arena, *schema, error);
}

/* Going through JSON saves a second function that must know every field. */
gt_status gt_schema_copy(const gt_schema *schema, const gt_spaces *spaces, gt_arena *arena,
                         gt_schema **copy, gt_error *error) {
    if (!schema) {
        return GT_OK;
    }
    json_t *object = gt_schema_to_json(schema);
    if (!object) {
        return GT_NO_MEMORY(error);
    }
    const gt_status status = gt_schema_from_json(object, spaces, arena, copy, error);
    json_decref(object);
    return status;
}
