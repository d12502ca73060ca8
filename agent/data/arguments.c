#include "data/arguments.h"

#include "base/source.h"

#include <string.h>

/* Whether rules already use that name: for their state, or for an input derived from a column. */
static bool is_reserved(const char *name, const char *const *identifiers, int count) {
    if (strcmp(name, "state") == 0 || strcmp(name, "previous_action") == 0) {
        return true;
    }
    for (int i = 0; i < count; i++) {
        const size_t length = strlen(identifiers[i]);
        if (strncmp(name, identifiers[i], length) == 0 &&
            gt_choice_index("_missing|_sum", name + length) >= 0) {
            return true;
        }
    }
    return false;
}

/* Whether one of the schema's trends has that name. */
static bool is_name_of_trend(const char *name, const gt_schema *schema,
                             const char *const *identifiers) {
    int stem = 0;
    const gt_input_kind kind = gt_input_by_name(name, &stem).kind;
    for (int i = 0; gt_is_trend(kind) && i < schema->input_count; i++) {
        if (schema->inputs[i].kind != kind) {
            continue;
        }
        const char *column = stem > 0 ? identifiers[1 + schema->inputs[i].column] : "";
        if ((int)strlen(column) == stem && strncmp(name, column, (size_t)stem) == 0) {
            return true;
        }
    }
    return false;
}

/* An identifier for the action column, and then one for each column. NULL if the arena fails. */
static const char *const *make_identifiers(const gt_schema *schema, gt_arena *arena) {
    const int count = 1 + schema->column_count;
    const char **names = GT_NEW(arena, const char *, count);
    if (!names) {
        return NULL;
    }
    names[0] = schema->action;
    for (int i = 0; i < schema->column_count; i++) {
        names[1 + i] = schema->columns[i].name;
    }
    const char *const *identifiers = gt_identifiers(names, count, false, arena);
    if (!identifiers) {
        return NULL;
    }
    for (int i = 1; i < count; i++) {
        const bool is_taken = is_reserved(identifiers[i], identifiers, count) ||
                              is_name_of_trend(identifiers[i], schema, identifiers);
        const char *suffix = is_taken ? "_column" : "";
        names[i] = gt_arena_format(arena, "%s%s", identifiers[i], suffix);
    }
    if (arena->failed) {
        return NULL;
    }
    /* A suffix may have made two names equal, so they are made distinct again. */
    return gt_identifiers(names, count, false, arena);
}

/* Adds the column unless `schema` has it already, and returns its index there. */
static int add_column(gt_schema *schema, const gt_column *column) {
    for (int i = 0; i < schema->column_count; i++) {
        if (schema->columns[i].name == column->name) {
            return i;
        }
    }
    schema->columns[schema->column_count] = (gt_column){
        .name = column->name,
        .fill = column->fill,
        .level_count = column->level_count,
        .levels = column->levels,
        .unit = column->unit,
    };
    return schema->column_count++;
}

/* A category's indicators are consecutive inputs, so only the last argument can be a repeat. */
static void add_argument(gt_arguments *arguments, gt_input input, const char *name) {
    gt_schema *schema = &arguments->schema;
    if (schema->input_count > 0) {
        const gt_input *last = &schema->inputs[schema->input_count - 1];
        if (last->kind == input.kind && last->column == input.column) {
            return;
        }
    }
    arguments->names[schema->input_count] = name;
    schema->inputs[schema->input_count] = input;
    schema->input_count++;
}

gt_status gt_arguments_list(gt_arguments *arguments, const gt_schema *model_schema,
                            const bool *used, gt_arena *arena, gt_error *error) {
    const int input_count = model_schema->input_count;
    const char *const *identifiers = make_identifiers(model_schema, arena);
    const gt_schema empty = {
        .id = model_schema->id,
        .time = model_schema->time,
        .action = model_schema->action,
        .dates = model_schema->dates,
        .duplicates = model_schema->duplicates,
        .missing = model_schema->missing,
        .time_unit = model_schema->time_unit,
        .first_share = model_schema->first_share,
        .columns = GT_NEW(arena, gt_column, model_schema->column_count),
        .inputs = GT_NEW(arena, gt_input, input_count),
    };
    *arguments = (gt_arguments){
        .schema = empty,
        .names = GT_NEW(arena, const char *, input_count),
        .of_input = GT_NEW(arena, const char *, input_count),
    };
    GT_TRY(gt_arena_check(arena, error));

    for (int i = 0; i < input_count; i++) {
        if (used && !used[i]) {
            continue;
        }
        gt_input input = model_schema->inputs[i];
        input.level = GT_NUMERIC;
        const bool is_previous_action =
            input.kind == GT_INPUT_VALUE && input.column == GT_ACTION_COLUMN;
        const bool has_own_name = is_previous_action || gt_is_of_timeline(input.kind);
        const char *base = has_own_name ? NULL : identifiers[1 + input.column];
        arguments->of_input[i] = gt_input_name(model_schema, NULL, input, base, arena);
        if (input.column >= 0) {
            input.column = add_column(&arguments->schema, &model_schema->columns[input.column]);
        }
        add_argument(arguments, input, arguments->of_input[i]);
    }
    return gt_arena_check(arena, error);
}
