#include "data/arguments.h"

#include "base/source.h"

#include <string.h>

/* Whether a column's identifier is also what rules call the state or a derived input. */
static bool is_reserved(const char *word, const char *const *bases, int count) {
    bool reserved = strcmp(word, "state") == 0 || strcmp(word, "previous_action") == 0;
    for (int i = 0; i < count; i++) {
        const size_t length = strlen(bases[i]);
        reserved |= strncmp(word, bases[i], length) == 0 &&
                    gt_choice_index("_missing|_sum", word + length) >= 0;
    }
    return reserved;
}

/* The action column's identifier, then each column's. */
static const char *const *name_columns(const gt_schema *schema, gt_arena *arena) {
    const int count = 1 + schema->column_count;
    const char **names = GT_NEW(arena, const char *, count);
    for (int i = 0; names && i < count; i++) {
        names[i] = i == 0 ? schema->action : schema->columns[i - 1].name;
    }
    const char *const *bases = names ? gt_identifiers(names, count, false, arena) : NULL;
    for (int i = 1; bases && i < count; i++) {
        names[i] = gt_arena_format(arena, "%s%s", bases[i],
                                   is_reserved(bases[i], bases, count) ? "_column" : "");
    }
    return arena->failed ? NULL : gt_identifiers(names, count, false, arena);
}

static int keep_column(gt_schema *schema, const gt_column *column) {
    int at = 0;
    while (at < schema->column_count && schema->columns[at].name != column->name) {
        at++;
    }
    schema->columns[at] =
        (gt_column){column->name, column->fill, column->level_count, column->levels};
    schema->column_count += at == schema->column_count;
    return at;
}

gt_status gt_arguments_list(gt_arguments *arguments, const gt_schema *all, const bool *used,
                            gt_arena *arena, gt_error *error) {
    const char *const *bases = name_columns(all, arena);
    *arguments = (gt_arguments){{all->id, all->time, all->action, all->dates,
                                 .columns = GT_NEW(arena, gt_column, all->column_count),
                                 .inputs = GT_NEW(arena, gt_input, all->input_count)},
                                GT_NEW(arena, const char *, all->input_count),
                                GT_NEW(arena, const char *, all->input_count)};
    GT_TRY(gt_arena_check(arena, error));
    gt_schema *schema = &arguments->schema;
    for (int i = 0; i < all->input_count; i++) {
        gt_input input = {all->inputs[i].kind, all->inputs[i].column, GT_NUMERIC};
        const bool is_previous = input.kind == GT_INPUT_VALUE && input.column == GT_ACTION_COLUMN;
        if (used && !used[i]) {
            continue;
        }
        arguments->of_input[i] =
            gt_input_name(all, NULL, input, is_previous ? NULL : bases[1 + input.column], arena);
        input.column =
            input.column < 0 ? input.column : keep_column(schema, &all->columns[input.column]);
        const gt_input *last = &schema->inputs[GT_MAX(0, schema->input_count - 1)];
        if (schema->input_count == 0 || last->kind != input.kind || last->column != input.column) {
            arguments->names[schema->input_count] = arguments->of_input[i];
            schema->inputs[schema->input_count++] = input;
        }
    }
    return gt_arena_check(arena, error);
}
