#include "data/demo_columns.h"

#include "env/catalog.h"

#include <string.h>

/* A continuous action is in the columns action_0, action_1 and so on. If it is one number, its
 * column may also be plain "action". */
static gt_status find_action_columns(gt_demo_columns *columns, const gt_table *table,
                                     const gt_spaces *task_spaces, const char *name,
                                     gt_error *error) {
    gt_columns *actions = &columns->actions;
    const int plain_column = gt_table_find(table, name);
    columns->continuous = task_spaces && task_spaces->continuous;
    actions->count = columns->continuous ? task_spaces->action_count : 1;
    if (actions->count == 1 && plain_column >= 0) {
        actions->indices[0] = plain_column;
        return GT_OK;
    }
    if (!columns->continuous) {
        return gt_table_refuse_missing_column(
            table, name,
            "name the action's with --action, or for continuous actions, name the task", error);
    }
    for (int k = 0; k < actions->count; k++) {
        char numbered_name[256];
        gt_format(numbered_name, sizeof numbered_name, "%s_%d", name, k);
        actions->indices[k] = gt_table_find(table, numbered_name);
        if (actions->indices[k] < 0) {
            return gt_table_refuse_missing_column(table, numbered_name,
                                                  "name the action's with --action", error);
        }
    }
    return GT_OK;
}

/* Without the default column "episode", the column "step" shows where episodes start. */
static gt_status find_episode_column(gt_demo_columns *columns, const gt_table *table,
                                     const char *name, gt_error *error) {
    columns->episode = gt_table_find(table, name);
    if (columns->episode < 0 && strcmp(name, "episode") == 0) {
        columns->episode = gt_table_find(table, "step");
        columns->episode_counts_steps = true;
        gt_text_add(table->notes, "%s: an episode starts wherever \"step\" does not rise\n",
                    table->path);
    }
    if (columns->episode < 0) {
        return gt_table_refuse_missing_column(
            table, name, "whole episodes are held out, so add it or name it with --id", error);
    }
    return GT_OK;
}

/* Whether the cell has a colon, or one of the marks - / . twice, apart from a leading sign. */
static bool looks_like_date_or_time(const char *cell) {
    if (!*cell) {
        return false;
    }
    const char *mark = strpbrk(cell + 1, "-/.");
    return strchr(cell, ':') || (mark && strchr(mark + 1, *mark));
}

/* A number with a unit, such as 5% or $5, counts too. It must cause an error when it is read, and
 * not be dropped as text. */
static bool looks_numeric(const gt_table *table, int column) {
    const char *cell = gt_table_cell(table, column);
    const bool starts_like_number = *cell && strchr("0123456789+-$<>", *cell);
    return gt_table_holds_number(table, column) ||
           (starts_like_number && !looks_like_date_or_time(cell));
}

/* Remarks and time stamps are no inputs. The current row decides which columns hold them. */
static void drop_text_columns(gt_demo_columns *columns, const gt_table *table) {
    gt_columns *inputs = &columns->inputs;
    int kept = 0;
    for (int i = 0; i < inputs->count; i++) {
        const int column = inputs->indices[i];
        if (looks_numeric(table, column)) {
            inputs->indices[kept++] = column;
        } else {
            columns->text.indices[columns->text.count++] = column;
        }
    }
    inputs->count = kept;
}

gt_status gt_demo_columns_check_text(const gt_demo_columns *columns, const gt_table *table,
                                     gt_error *error) {
    for (int i = 0; i < columns->text.count; i++) {
        const int column = columns->text.indices[i];
        if (gt_table_holds_number(table, column)) {
            return GT_REFUSE(
                error,
                "%s:%ld: column \"%s\" holds no number, but it does on line %ld; mend it, or "
                "leave the column out with --ignore",
                table->path, columns->first_line, table->names[column], table->csv->line);
        }
    }
    return GT_OK;
}

static bool inputs_are_observation_of(const gt_spaces *spaces, const gt_table *table,
                                      const gt_columns *inputs) {
    if (inputs->count != spaces->observation_count) {
        return false;
    }
    for (int i = 0; i < spaces->observation_count; i++) {
        if (!gt_columns_contain(inputs, gt_table_find(table, spaces->observation_names[i]))) {
            return false;
        }
    }
    return true;
}

/* The spaces of the well-known discrete task whose observation has exactly these names, or NULL. */
static const gt_spaces *recognise_task(const gt_table *table, const gt_columns *inputs) {
    for (int index = 0; gt_catalog_at(index); index++) {
        const gt_spaces *spaces = &gt_catalog_at(index)->spaces;
        if (!spaces->continuous && inputs_are_observation_of(spaces, table, inputs)) {
            return spaces;
        }
    }
    return NULL;
}

/* Shorter names come first, so that x2 comes before x10. */
static bool name_sorts_before(const char *a, const char *b) {
    if (strlen(a) != strlen(b)) {
        return strlen(a) < strlen(b);
    }
    return gt_compare_names(a, b) < 0;
}

/* Whether the names are x0, x1 and so on, which `record` gives to an unknown task's observation. */
static bool are_default_names(const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        char default_name[16];
        gt_format(default_name, sizeof default_name, "x%d", i);
        if (gt_compare_names(names[i], default_name) != 0) {
            return false;
        }
    }
    return true;
}

/* Makes the observation from the inputs, sorted by name. */
static gt_status sort_inputs(gt_demo_columns *columns, const gt_table *table, gt_arena *arena,
                             gt_error *error) {
    const gt_columns unsorted = columns->inputs;
    const char **names = GT_NEW(arena, const char *, unsorted.count);
    int *ranks = GT_NEW(arena, int, unsorted.count);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < unsorted.count; i++) {
        const char *name = table->names[unsorted.indices[i]];
        for (int other = 0; other < unsorted.count; other++) {
            if (name_sorts_before(table->names[unsorted.indices[other]], name)) {
                ranks[i]++;
            }
        }
        columns->inputs.indices[ranks[i]] = unsorted.indices[i];
        names[ranks[i]] = gt_arena_copy(arena, name);
    }
    GT_TRY(gt_arena_check(arena, error));
    columns->spaces = (gt_spaces){.observation_count = unsorted.count, .observation_names = names};
    /* Default names already give the task's order, whatever the table's is. */
    columns->table_order = are_default_names(names, unsorted.count) ? NULL : ranks;
    return GT_OK;
}

/* The table must stand on its first row, and is rewound. */
static gt_status find_input_columns(gt_demo_columns *columns, gt_table *table,
                                    const gt_spaces *task_spaces, const gt_table_settings *settings,
                                    gt_arena *arena, gt_error *error) {
    if (!task_spaces) {
        GT_TRY(gt_columns_possible_inputs(table, settings, &columns->inputs, error));
        if (!settings->features) {
            drop_text_columns(columns, table);
            task_spaces = recognise_task(table, &columns->inputs);
        }
    }
    if (task_spaces) {
        columns->spaces = *task_spaces;
        return gt_columns_match_observation(table, task_spaces, settings, &columns->inputs, error);
    }
    if (columns->inputs.count == 0) {
        return GT_REFUSE(error, "%s:%ld: no column is left to learn from; add the observations",
                         table->path, table->header_line);
    }
    gt_table_focus(table, columns->inputs.indices, columns->inputs.count);
    return sort_inputs(columns, table, arena, error);
}

static void note_unused_columns(const gt_demo_columns *columns, const gt_table *table) {
    const int step_column = gt_table_find(table, "step");
    bool any_unused = false;
    for (int column = 0; column < table->columns; column++) {
        const char *name = table->names[column];
        if (!*name || column == columns->episode || column == step_column ||
            gt_columns_contain(&columns->actions, column) ||
            gt_columns_contain(&columns->inputs, column)) {
            continue;
        }
        if (any_unused) {
            gt_text_add(table->notes, ", \"%s\"", name);
        } else {
            gt_text_add(table->notes, "%s: did not learn from \"%s\"", table->path, name);
        }
        any_unused = true;
    }
    if (any_unused) {
        gt_text_add(table->notes, "\n");
    }
}

gt_status gt_demo_columns_find(gt_demo_columns *columns, gt_table *table,
                               const gt_spaces *task_spaces, const gt_table_settings *settings,
                               gt_arena *arena, gt_error *error) {
    GT_TRY(find_action_columns(columns, table, task_spaces, settings->action, error));
    GT_TRY(find_episode_column(columns, table, settings->id, error));
    bool has_row = false;
    GT_TRY(gt_table_next(table, &has_row, error));
    if (!has_row) {
        return GT_REFUSE(error, "%s:%ld: no row follows the header; add the steps", table->path,
                         table->header_line);
    }
    columns->first_line = table->csv->line;
    GT_TRY(find_input_columns(columns, table, task_spaces, settings, arena, error));
    GT_TRY(gt_table_next(table, &has_row, error));
    note_unused_columns(columns, table);
    return GT_OK;
}
