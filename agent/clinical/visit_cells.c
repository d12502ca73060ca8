#include "clinical/visit_cells.h"

#include "table/numbers.h"

#include <math.h>

/* The index of the name that a cell spells, or GT_OTHER. */
static int find_name(const char *const *names, int count, const char *cell) {
    for (int i = 0; i < count; i++) {
        if (gt_compare_names(names[i], cell) == 0) {
            return i;
        }
    }
    return GT_OTHER;
}

/* The last discrete action that stands for this number, or GT_OTHER. */
static int find_action_by_number(const gt_spaces *spaces, double number) {
    for (int action = spaces->action_count - 1; action >= 0; action--) {
        const char *name = spaces->action_names[action];
        double value = spaces->action_start + action;
        const bool has_value = !spaces->named_actions || gt_parse_number(name, &value) ||
                               gt_read_boolean(name, &value);
        if (has_value && value == number) {
            return action;
        }
    }
    return GT_OTHER;
}

static gt_status refuse_action(const gt_table *table, int column, const gt_spaces *spaces,
                               gt_error *error) {
    gt_text cause = {0};
    gt_text_add(&cause, "which is none of the actions ");
    gt_actions_print(spaces, &cause);
    gt_text_add(&cause, "; mend it%s",
                spaces->named_actions ? "" : ", or name them on the rules' \"# actions:\" line");
    gt_status status = gt_text_check(&cause, error);
    if (status == GT_OK) {
        status = gt_table_refuse_cell(table, column, cause.data, error);
    }
    gt_text_free(&cause);
    return status;
}

/* A discrete action is found by its name, or else by its value, so that 1.0 and yes are both the
 * action 1. */
static gt_status read_action(const gt_table *table, int column, const gt_spaces *spaces,
                             double *action, gt_error *error) {
    if (spaces->continuous) {
        return gt_table_number(table, column, action, error);
    }
    int index = find_name(spaces->action_names, spaces->action_count, gt_table_cell(table, column));
    if (index == GT_OTHER && gt_table_holds_number(table, column)) {
        double number = NAN;
        GT_TRY(gt_table_number(table, column, &number, error));
        index = find_action_by_number(spaces, number);
    }
    if (index == GT_OTHER) {
        return refuse_action(table, column, spaces, error);
    }
    *action = index;
    return GT_OK;
}

gt_status gt_visit_cells_read(const gt_visit_source *source, gt_visits *visits, double *cells,
                              bool *noted, gt_error *error) {
    const gt_table *table = &source->table;
    cells[0] = NAN;
    if (source->action >= 0 && !gt_is_missing(gt_table_cell(table, source->action))) {
        GT_TRY(read_action(table, source->action, &visits->spaces, &cells[0], error));
    }
    for (int i = 0; i < visits->schema.column_count; i++) {
        const gt_column *column = &visits->schema.columns[i];
        const char *cell = gt_table_cell(table, source->columns[i]);
        double *value = &cells[1 + i];
        if (gt_is_missing(cell)) {
            *value = NAN;
        } else if (column->level_count == 0) {
            GT_TRY(gt_table_number(table, source->columns[i], value, error));
        } else {
            *value = find_name(column->levels, column->level_count, cell);
            if (*value == GT_OTHER && !noted[i]) {
                noted[i] = true;
                gt_text_add(&visits->notes,
                            "%s:%ld: column \"%s\" holds \"%.60s\", which has no code; it and any "
                            "other such value count as %d\n",
                            visits->path, table->csv->line, column->name, cell, GT_OTHER);
            }
        }
    }
    return GT_OK;
}
