#include "data/action_columns.h"

#include <math.h>
#include <string.h>

_Static_assert(GT_MAX_ACTIONS == GT_MAX_OBSERVATIONS, "a gt_columns lists actions too");

enum { ROWS_SEARCHED = 20000, MIN_FRACTIONS = 5 };

static int find_indexed(const gt_table *table, const gt_log_column *log, const char *stem,
                        int index) {
    for (int column = 0; column < table->columns; column++) {
        if (log[column].name.index == index && strcmp(log[column].name.stem, stem) == 0) {
            return column;
        }
    }
    return -1;
}

/* Lists the columns stem_0, stem_1 and so on. They may also be numbered from 1. */
static void list_numbered(const gt_table *table, const gt_log_column *log, const char *stem,
                          gt_columns *columns) {
    const int first = find_indexed(table, log, stem, 0) >= 0 ? 0 : 1;
    for (columns->count = 0; columns->count < GT_MAX_ACTIONS; columns->count++) {
        const int column = find_indexed(table, log, stem, first + columns->count);
        if (column < 0) {
            return;
        }
        columns->indices[columns->count] = column;
    }
}

/* Finds the column of that name, or else the numbered ones. If several are needed, those win. */
static void find_named(const gt_table *table, const gt_log_column *log, const char *name,
                       bool needs_several, gt_columns *columns) {
    list_numbered(table, log, gt_log_name_parse(name).words, columns);
    const int plain = gt_table_find(table, name);
    if (plain >= 0 && (columns->count == 0 || !needs_several)) {
        columns->indices[0] = plain;
        columns->count = 1;
    }
}

static gt_status check_count(const gt_table *table, const gt_spaces *task, const char *name,
                             const gt_columns *actions, gt_error *error) {
    const int width = gt_action_width(task);
    if (actions->count == width || actions->count == task->tuple_length) {
        return GT_OK;
    }
    const int first = actions->indices[0];
    if (actions->count == 1 && task->continuous &&
        gt_compare_names(table->names[first], name) == 0) {
        return GT_REFUSE(error,
                         "%s:%ld: the action has %d numbers, but only the column \"%s\"; give each "
                         "number a column, as %s_0, %s_1 and so on",
                         table->path, table->header_line, width, name, name, name);
    }
    return GT_REFUSE(error,
                     "%s:%ld: the action has %d columns from \"%s\" on, but needs %d; list the "
                     "right ones with --action",
                     table->path, table->header_line, actions->count, table->names[first],
                     GT_MAX(width, task->tuple_length));
}

gt_status gt_action_columns_find(const gt_table *table, const gt_log_column *log,
                                 const gt_spaces *task_spaces, const char *name,
                                 gt_columns *actions, gt_error *error) {
    const bool needs_several = task_spaces && gt_action_width(task_spaces) > 1;
    find_named(table, log, name, needs_several, actions);
    if (actions->count == 0 && strchr(name, ',')) {
        GT_TRY(gt_columns_from_list(table, name, "check --action", actions, error));
    }
    const bool is_default = strcmp(name, "action") == 0;
    for (int column = 0; is_default && actions->count == 0 && column < table->columns; column++) {
        if (log[column].role == GT_LOG_ACTION) {
            find_named(table, log, log[column].name.stem, needs_several, actions);
        }
    }
    if (actions->count == 0) {
        return gt_table_refuse_missing_column(
            table, name, "name the action's with --action, with commas between several", error);
    }
    if (!task_spaces) {
        return GT_OK;
    }
    return check_count(table, task_spaces, name, actions, error);
}

static bool is_fraction(const char *cell) {
    double value = 0;
    return (gt_read_number(cell, '.', &value) || gt_read_number(cell, ',', &value)) &&
           value != floor(value);
}

bool gt_actions_look_continuous(gt_table *table, const gt_columns *actions) {
    int rows = 0;
    int fractions = 0;
    bool has_row = false;
    gt_table_rewind(table);
    while (rows < ROWS_SEARCHED && fractions < MIN_FRACTIONS &&
           gt_table_next(table, &has_row, NULL) == GT_OK && has_row) {
        rows++;
        for (int k = 0; k < actions->count; k++) {
            fractions += is_fraction(gt_table_cell(table, actions->indices[k]));
        }
    }
    gt_table_rewind(table);
    return fractions >= MIN_FRACTIONS || 2 * fractions > rows;
}

gt_status gt_mask_columns_find(gt_table *table, const gt_spaces *task_spaces,
                               const gt_table_settings *settings, gt_columns *masks,
                               gt_error *error) {
    masks->count = 0;
    if (task_spaces && !task_spaces->has_action_masks) {
        return GT_OK;
    }
    const gt_log_column *log = NULL;
    GT_TRY(gt_log_columns_describe(table, &log, error));
    gt_columns ignored;
    GT_TRY(gt_columns_from_list(table, settings->ignore, "check --ignore", &ignored, error));
    for (int column = 0; masks->count == 0 && column < table->columns; column++) {
        if (log[column].role == GT_LOG_MASK) {
            list_numbered(table, log, log[column].name.stem, masks);
        }
    }
    if (masks->count < 2 || gt_columns_contain(&ignored, masks->indices[0])) {
        masks->count = 0;
    } else if (task_spaces && masks->count != task_spaces->action_count) {
        return GT_REFUSE(error,
                         "%s:%ld: the action mask has %d columns from \"%s\" on, but there are %d "
                         "actions; give each action one, or leave them out with --ignore",
                         table->path, table->header_line, masks->count,
                         table->names[masks->indices[0]], task_spaces->action_count);
    }
    return GT_OK;
}

gt_status gt_mask_read(const gt_table *table, const gt_columns *masks, uint8_t *allowed,
                       gt_error *error) {
    for (int action = 0; action < masks->count; action++) {
        bool is_allowed = false;
        GT_TRY(gt_table_flag(table, masks->indices[action], &is_allowed, error));
        allowed[action] = is_allowed;
    }
    if (masks->count > 0 && !gt_mask_allows_any(allowed, masks->count)) {
        return GT_REFUSE(error,
                         "%s:%ld: the action mask allows no action; mend it or remove the row",
                         table->path, table->csv->line);
    }
    return GT_OK;
}
