#include "table/columns.h"

#include "base/source.h"
#include "table/log_columns.h"

#include <string.h>

static gt_status append_column(const gt_table *table, gt_columns *columns, int column,
                               gt_error *error) {
    if (columns->count == GT_MAX_OBSERVATIONS) {
        return GT_REFUSE(error, "%s has over %d columns to read; choose some with --features",
                         table->path, GT_MAX_OBSERVATIONS);
    }
    columns->indices[columns->count++] = column;
    return GT_OK;
}

bool gt_columns_contain(const gt_columns *columns, int column) {
    for (int i = 0; i < columns->count; i++) {
        if (columns->indices[i] == column) {
            return true;
        }
    }
    return false;
}

gt_status gt_columns_from_list(const gt_table *table, const char *list, const char *remedy,
                               gt_columns *columns, gt_error *error) {
    columns->count = 0;
    while (list && *list) {
        char name[256];
        list += strspn(list, " ");
        /* A name that holds a comma is in quotes. */
        const char *closing_quote = *list == '"' ? strchr(list + 1, '"') : NULL;
        if (closing_quote) {
            gt_format(name, sizeof name, "%.*s", (int)(closing_quote - list - 1), list + 1);
            list = closing_quote;
        } else {
            gt_format(name, sizeof name, "%.*s", (int)strcspn(list, ","), list);
        }
        list += strcspn(list, ",");
        if (*list == ',') {
            list++;
        }
        const int column = gt_table_find(table, name);
        if (column < 0) {
            return gt_table_refuse_missing_column(table, name, remedy, error);
        }
        if (!gt_columns_contain(columns, column)) {
            GT_TRY(append_column(table, columns, column, error));
        }
    }
    return GT_OK;
}

static bool is_named_by_option(const char *name, const gt_table_settings *settings) {
    const char *const roles[] = {settings->id, settings->time, settings->action};
    return gt_name_is_among(name, roles, GT_COUNT(roles));
}

static gt_status check_features(const gt_table *table, const gt_columns *features,
                                const gt_columns *ignored, const char *action, gt_error *error) {
    for (int i = 0; i < features->count; i++) {
        const char *name = table->names[features->indices[i]];
        const bool is_action = action && gt_compare_names(name, action) == 0;
        if (is_action || gt_columns_contain(ignored, features->indices[i])) {
            return GT_REFUSE(
                error, "--features names \"%s\", which is the action or in --ignore; leave it out",
                name);
        }
    }
    return GT_OK;
}

gt_status gt_columns_possible_inputs(gt_table *table, const gt_table_settings *settings,
                                     gt_columns *columns, gt_error *error) {
    gt_columns ignored;
    GT_TRY(gt_columns_from_list(table, settings->ignore, "check --ignore", &ignored, error));
    if (settings->features) {
        GT_TRY(gt_columns_from_list(table, settings->features, "check --features", columns, error));
        return check_features(table, columns, &ignored, settings->action, error);
    }
    const gt_log_column *log = NULL;
    if (settings->is_episode_log) {
        GT_TRY(gt_log_columns_describe(table, &log, error));
    }
    columns->count = 0;
    for (int column = 0; column < table->columns; column++) {
        const char *name = table->names[column];
        if (*name && !is_named_by_option(name, settings) && (!log || log[column].is_input) &&
            !gt_columns_contain(&ignored, column)) {
            GT_TRY(append_column(table, columns, column, error));
        }
    }
    return GT_OK;
}

static bool has_identifier(const char *column_name, const char *identifier) {
    gt_arena arena = {0};
    const char *const *derived = gt_identifiers(&column_name, 1, false, &arena);
    /* A name without usable characters becomes x0, which says nothing about the column. */
    const bool matches =
        derived && gt_compare_names(derived[0], identifier) == 0 && strcmp(derived[0], "x0") != 0;
    gt_arena_free(&arena);
    return matches;
}

int gt_column_find(const gt_table *table, const char *name) {
    int found = gt_table_find(table, name);
    if (found >= 0) {
        return found;
    }
    for (int column = 0; column < table->columns; column++) {
        if (has_identifier(table->names[column], name)) {
            if (found >= 0) {
                return -1;
            }
            found = column;
        }
    }
    return found;
}

/* Returns the first observation that has no column, or NULL. */
static const char *find_by_name(const gt_table *table, const gt_spaces *spaces,
                                gt_columns *columns) {
    const char *first_missing = NULL;
    columns->count = 0;
    for (int i = 0; i < spaces->observation_count; i++) {
        const int column = gt_column_find(table, spaces->observation_names[i]);
        if (column >= 0) {
            columns->indices[columns->count++] = column;
        } else if (!first_missing) {
            first_missing = spaces->observation_names[i];
        }
    }
    return first_missing;
}

bool gt_columns_have_names(const gt_table *table, const gt_spaces *spaces) {
    gt_columns columns;
    return find_by_name(table, spaces, &columns) == NULL;
}

/* Where the columns obs_0, obs_1 and so on are just as many as the observation has numbers, they
 * replace `columns`, in the order of their numbers. */
static void prefer_observation_vector(const gt_log_column *log, int count, gt_columns *columns) {
    gt_columns vector = {0};
    for (int i = 0; i < columns->count; i++) {
        const int column = columns->indices[i];
        if (log[column].role != GT_LOG_OBSERVATION) {
            continue;
        }
        int place = vector.count++;
        for (; place > 0; place--) {
            const gt_log_name *before = &log[vector.indices[place - 1]].name;
            const int stem_length = (int)strlen(before->stem);
            /* A name such as obs_1_2 has several numbers, and stays where it is. */
            const bool has_one_number = !strchr(before->words + stem_length + 1, '_');
            if (strcmp(before->stem, log[column].name.stem) != 0 || !has_one_number ||
                before->index <= log[column].name.index) {
                break;
            }
            vector.indices[place] = vector.indices[place - 1];
        }
        vector.indices[place] = column;
    }
    if (vector.count == count) {
        *columns = vector;
    }
}

gt_status gt_columns_match_in_order(gt_table *table, const gt_spaces *spaces, gt_columns *columns,
                                    gt_error *error) {
    const gt_log_column *log = NULL;
    GT_TRY(gt_log_columns_describe(table, &log, error));
    prefer_observation_vector(log, spaces->observation_count, columns);
    gt_columns named;
    const char *first_missing = find_by_name(table, spaces, &named);
    if (named.count > 0 || columns->count != spaces->observation_count) {
        GT_TRY(gt_columns_check_arrays(table, columns, error));
        return gt_table_refuse_missing_column(
            table, first_missing, "rename its column, or list the observation's with --features",
            error);
    }
    gt_text_add(table->notes,
                "%s: no column has an observation's name, so they are read in order: \"%s\" as %s, "
                "and so on\n",
                table->path, table->names[columns->indices[0]], spaces->observation_names[0]);
    return GT_OK;
}

gt_status gt_columns_match_observation(gt_table *table, const gt_spaces *spaces,
                                       const gt_table_settings *settings, gt_columns *columns,
                                       gt_error *error) {
    if (settings->features) {
        GT_TRY(gt_columns_possible_inputs(table, settings, columns, error));
        if (columns->count != spaces->observation_count) {
            return GT_REFUSE(error,
                             "--features names %d columns, but an observation has %d numbers",
                             columns->count, spaces->observation_count);
        }
    } else if (find_by_name(table, spaces, columns) != NULL) {
        GT_TRY(gt_columns_possible_inputs(table, settings, columns, error));
        GT_TRY(gt_columns_match_in_order(table, spaces, columns, error));
    }
    gt_table_focus(table, columns->indices, columns->count);
    return GT_OK;
}

gt_status gt_columns_check_arrays(gt_table *table, const gt_columns *columns, gt_error *error) {
    bool has_row = false;
    gt_table_rewind(table);
    GT_TRY(gt_table_next(table, &has_row, error));
    for (int i = 0; has_row && i < columns->count; i++) {
        if (gt_cell_is_array(gt_table_cell(table, columns->indices[i]))) {
            return gt_table_refuse_array(table, columns->indices[i], error);
        }
    }
    gt_table_rewind(table);
    return GT_OK;
}

gt_status gt_columns_read(const gt_table *table, const gt_columns *columns, float *values,
                          gt_error *error) {
    for (int i = 0; i < columns->count; i++) {
        double value = 0;
        GT_TRY(gt_table_number(table, columns->indices[i], &value, error));
        values[i] = (float)value;
    }
    return GT_OK;
}
