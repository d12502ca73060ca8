#include "data/demo_columns.h"

#include "data/action_columns.h"
#include "data/future_columns.h"
#include "env/catalog.h"

#include <string.h>

/* A longer run of unused columns with one stem is noted by its first and its last. */
enum { MAX_LISTED_RUN = 8 };

static gt_status find_episode_columns(gt_demo_columns *columns, gt_table *table,
                                      const gt_log_column *log, const char *id, gt_error *error) {
    if (!gt_episode_marks_find(&columns->episodes, table, log, id)) {
        return gt_table_refuse_missing_column(
            table, id,
            "whole episodes are held out, so add it, or a flag \"done\" on each episode's last "
            "step, or name it with --id",
            error);
    }
    if (columns->episodes.counter >= 0) {
        gt_text_add(table->notes, "%s: an episode starts wherever \"%s\" does not rise\n",
                    table->path, table->names[columns->episodes.counter]);
    }
    return GT_OK;
}

static bool is_action_or_episode(const gt_demo_columns *columns, int column) {
    return column == columns->episodes.id || column == columns->episodes.counter ||
           gt_columns_contain(&columns->actions, column);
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

/* Remarks and time stamps are no inputs, and the current row decides which columns hold them. Nor
 * are the columns that have turned out to hold the action or the episode. */
static void drop_text_columns(gt_demo_columns *columns, const gt_table *table) {
    gt_columns *inputs = &columns->inputs;
    int kept = 0;
    for (int i = 0; i < inputs->count; i++) {
        const int column = inputs->indices[i];
        if (is_action_or_episode(columns, column)) {
            continue;
        }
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

/* An observation that was saved as text must not pass for a remark. */
static gt_status check_text_for_arrays(const gt_demo_columns *columns, gt_table *table,
                                       const gt_log_column *log, gt_error *error) {
    gt_columns suspects = {0};
    for (int i = 0; i < columns->text.count; i++) {
        const int column = columns->text.indices[i];
        if (columns->inputs.count == 0 || log[column].role == GT_LOG_OBSERVATION ||
            gt_choice_index("state|states", log[column].name.words) >= 0) {
            suspects.indices[suspects.count++] = column;
        }
    }
    return gt_columns_check_arrays(table, &suspects, error);
}

/* Leaves the columns that hold numbers which are known when the action is chosen. */
static gt_status find_possible_inputs(gt_demo_columns *columns, gt_table *table,
                                      const gt_log_column *log, const gt_table_settings *settings,
                                      gt_error *error) {
    GT_TRY(gt_columns_possible_inputs(table, settings, &columns->inputs, error));
    if (settings->features) {
        return GT_OK;
    }
    bool has_row = false;
    gt_table_rewind(table);
    GT_TRY(gt_table_next(table, &has_row, error));
    drop_text_columns(columns, table);
    GT_TRY(check_text_for_arrays(columns, table, log, error));
    return gt_drop_future_columns(table, log, &columns->episodes, &columns->actions,
                                  &columns->inputs, error);
}

static gt_status match_task(gt_demo_columns *columns, gt_table *table, const gt_log_column *log,
                            const gt_spaces *task_spaces, const gt_table_settings *settings,
                            gt_error *error) {
    columns->spaces = *task_spaces;
    if (settings->features || gt_columns_have_names(table, task_spaces)) {
        return gt_columns_match_observation(table, task_spaces, settings, &columns->inputs, error);
    }
    GT_TRY(find_possible_inputs(columns, table, log, settings, error));
    GT_TRY(gt_columns_match_in_order(table, task_spaces, &columns->inputs, error));
    gt_table_focus(table, columns->inputs.indices, columns->inputs.count);
    return GT_OK;
}

static gt_status infer_observation(gt_demo_columns *columns, gt_table *table,
                                   const gt_log_column *log, const gt_table_settings *settings,
                                   gt_arena *arena, gt_error *error) {
    GT_TRY(find_possible_inputs(columns, table, log, settings, error));
    const gt_spaces *known = settings->features ? NULL : recognise_task(table, &columns->inputs);
    if (known) {
        return match_task(columns, table, log, known, settings, error);
    }
    if (columns->inputs.count == 0) {
        return GT_REFUSE(error, "%s:%ld: no column is left to learn from; add the observations",
                         table->path, table->header_line);
    }
    gt_table_focus(table, columns->inputs.indices, columns->inputs.count);
    return sort_inputs(columns, table, arena, error);
}

static bool is_unused(const gt_demo_columns *columns, const gt_table *table, int column) {
    return *table->names[column] && gt_compare_names(table->names[column], "step") != 0 &&
           !is_action_or_episode(columns, column) && !gt_columns_contain(&columns->masks, column) &&
           !gt_columns_contain(&columns->inputs, column);
}

static void note_unused_columns(const gt_demo_columns *columns, const gt_table *table,
                                const gt_log_column *log) {
    bool any_unused = false;
    for (int column = 0; column < table->columns; column++) {
        if (!is_unused(columns, table, column)) {
            continue;
        }
        if (any_unused) {
            gt_text_add(table->notes, ", \"%s\"", table->names[column]);
        } else {
            gt_text_add(table->notes, "%s: did not learn from \"%s\"", table->path,
                        table->names[column]);
        }
        any_unused = true;
        int last = column;
        while (last + 1 < table->columns && is_unused(columns, table, last + 1) &&
               strcmp(log[last + 1].name.stem, log[column].name.stem) == 0) {
            last++;
        }
        if (last - column >= MAX_LISTED_RUN) {
            gt_text_add(table->notes, " to \"%s\"", table->names[last]);
            column = last;
        }
    }
    if (any_unused) {
        gt_text_add(table->notes, "\n");
    }
}

gt_status gt_demo_columns_find(gt_demo_columns *columns, gt_table *table,
                               const gt_spaces *task_spaces, const gt_table_settings *settings,
                               gt_arena *arena, gt_error *error) {
    const gt_log_column *log = NULL;
    GT_TRY(gt_log_columns_describe(table, &log, error));
    GT_TRY(gt_action_columns_find(table, log, task_spaces, settings->action, &columns->actions,
                                  error));
    bool has_row = false;
    GT_TRY(gt_table_next(table, &has_row, error));
    if (!has_row) {
        return GT_REFUSE(error, "%s:%ld: no row follows the header; add the steps", table->path,
                         table->header_line);
    }
    columns->first_line = table->csv->line;
    GT_TRY(find_episode_columns(columns, table, log, settings->id, error));

    if (task_spaces) {
        columns->continuous = task_spaces->continuous;
        GT_TRY(match_task(columns, table, log, task_spaces, settings, error));
    } else {
        columns->continuous = gt_actions_look_continuous(table, &columns->actions);
        GT_TRY(infer_observation(columns, table, log, settings, arena, error));
    }
    if (columns->continuous) {
        gt_table_focus(table, columns->actions.indices, columns->actions.count);
    } else {
        GT_TRY(gt_mask_columns_find(table, task_spaces, settings, &columns->masks, error));
    }
    gt_table_rewind(table);
    GT_TRY(gt_table_next(table, &has_row, error));
    note_unused_columns(columns, table, log);
    return GT_OK;
}
