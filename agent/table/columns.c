#include "table/columns.h"

#include "base/source.h"

#include <string.h>

/* They number the rows or follow from the action, so a policy must not read them. */
static const char *const BOOKKEEPING[] = {"episode", "step",       "action",    "index", "reward",
                                          "done",    "terminated", "truncated", "return"};

static gt_status push(const gt_table *table, gt_columns *columns, int column, gt_error *error) {
    if (columns->count == GT_MAX_OBSERVATIONS) {
        return GT_REFUSE(error, "%s has over %d columns to read; choose some with --features",
                         table->path, GT_MAX_OBSERVATIONS);
    }
    columns->at[columns->count++] = column;
    return GT_OK;
}

bool gt_columns_hold(const gt_columns *columns, int column) {
    bool found = false;
    for (int i = 0; i < columns->count; i++) {
        found |= columns->at[i] == column;
    }
    return found;
}

gt_status gt_columns_listed(const gt_table *table, const char *list, const char *remedy,
                            gt_columns *columns, gt_error *error) {
    columns->count = 0;
    while (list && *list) {
        char name[256];
        list += strspn(list, " ");
        int length = (int)strcspn(list, ",");
        gt_format(name, sizeof name, "%.*s", length, list);
        list += length + (list[length] == ',');
        int column = gt_table_find(table, name);
        if (column < 0) {
            return gt_table_lacks(table, name, remedy, error);
        }
        GT_TRY(gt_columns_hold(columns, column) ? GT_OK : push(table, columns, column, error));
    }
    return GT_OK;
}

static bool is_reserved(const char *name, const gt_table_settings *settings) {
    const char *const roles[] = {settings->id, settings->time, settings->action};
    bool reserved = !*name;
    for (int i = 0; i < GT_COUNT(roles); i++) {
        reserved |= roles[i] && gt_compare_names(name, roles[i]) == 0;
    }
    for (int i = 0; settings->is_episode_log && i < GT_COUNT(BOOKKEEPING); i++) {
        reserved |= gt_compare_names(name, BOOKKEEPING[i]) == 0;
    }
    return reserved;
}

gt_status gt_columns_offered(const gt_table *table, const gt_table_settings *settings,
                             gt_columns *columns, gt_error *error) {
    gt_columns ignored;
    GT_TRY(gt_columns_listed(table, settings->ignore, "check --ignore", &ignored, error));
    GT_TRY(gt_columns_listed(table, settings->features, "check --features", columns, error));
    for (int i = 0; i < columns->count; i++) {
        const char *name = table->names[columns->at[i]];
        if (gt_columns_hold(&ignored, columns->at[i]) ||
            (settings->action && gt_compare_names(name, settings->action) == 0)) {
            return GT_REFUSE(
                error, "--features names \"%s\", which is the action or in --ignore; leave it out",
                name);
        }
    }
    for (int column = 0; !settings->features && column < table->columns; column++) {
        if (!is_reserved(table->names[column], settings) && !gt_columns_hold(&ignored, column)) {
            GT_TRY(push(table, columns, column, error));
        }
    }
    return GT_OK;
}

int gt_column_find(const gt_table *table, const char *name) {
    int found = gt_table_find(table, name);
    int fits = found >= 0;
    for (int column = 0, exact = found; exact < 0 && column < table->columns; column++) {
        gt_arena arena = {0};
        const char *const *word = gt_identifiers(&table->names[column], 1, false, &arena);
        /* A name with nothing to keep becomes x0, which says nothing of the column. */
        if (word && gt_compare_names(*word, name) == 0 && strcmp(*word, "x0") != 0) {
            found = column;
            fits++;
        }
        gt_arena_free(&arena);
    }
    return fits == 1 ? found : -1;
}

static gt_status match_columns(const gt_table *table, const gt_spaces *spaces,
                               const gt_table_settings *settings, gt_columns *columns,
                               gt_error *error) {
    const int count = spaces->observation_count;
    int found = 0;
    const char *missing = NULL;
    for (int i = count - 1; i >= 0; i--) {
        columns->at[i] = gt_column_find(table, spaces->observation_names[i]);
        found += columns->at[i] >= 0;
        missing = columns->at[i] < 0 ? spaces->observation_names[i] : missing;
    }
    if (!missing && !settings->features) {
        columns->count = count;
        return GT_OK;
    }
    GT_TRY(gt_columns_offered(table, settings, columns, error));
    if (settings->features) {
        return columns->count == count
                   ? GT_OK
                   : GT_REFUSE(error,
                               "--features names %d columns, but an observation has %d numbers",
                               columns->count, count);
    }
    if (found > 0 || columns->count != count) {
        return gt_table_lacks(
            table, missing, "rename its column, or list the observation's with --features", error);
    }
    gt_text_add(table->notes,
                "%s: no column has an observation's name, so they are read in order: \"%s\" as %s, "
                "and so on\n",
                table->path, table->names[columns->at[0]], spaces->observation_names[0]);
    return GT_OK;
}

gt_status gt_columns_for(gt_table *table, const gt_spaces *spaces,
                         const gt_table_settings *settings, gt_columns *columns, gt_error *error) {
    GT_TRY(match_columns(table, spaces, settings, columns, error));
    gt_table_focus(table, columns->at, columns->count);
    return GT_OK;
}

gt_status gt_columns_read(const gt_table *table, const gt_columns *columns, float *observation,
                          gt_error *error) {
    for (int i = 0; i < columns->count; i++) {
        double value = 0;
        GT_TRY(gt_table_number(table, columns->at[i], &value, error));
        observation[i] = (float)value;
    }
    return GT_OK;
}
