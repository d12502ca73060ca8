#include "clinical/reading/visit_source.h"

#include "table/columns.h"

static gt_status require_column(const gt_table *table, const char *name, const char *remedy,
                                int *column, gt_error *error) {
    *column = gt_column_find(table, name);
    if (*column < 0) {
        return gt_table_refuse_missing_column(table, name, remedy, error);
    }
    return GT_OK;
}

/* Afterwards the schema has a name for each of the id, the time and the action. */
static gt_status open_table(gt_table *table, gt_visits *visits, const gt_table_settings *settings,
                            gt_error *error) {
    gt_schema *schema = &visits->schema;
    if (settings->id) {
        schema->id = settings->id;
    }
    if (settings->time) {
        schema->time = settings->time;
    }
    if (settings->action) {
        schema->action = settings->action;
    }
    if (settings->duplicates >= 0) {
        schema->duplicates = (gt_duplicate_rule)settings->duplicates;
    }
    const char *const expected[] = {schema->id ? schema->id : "id",
                                    schema->time ? schema->time : "time", schema->action};
    GT_TRY(gt_table_open(table, visits->path, expected, GT_COUNT(expected), settings,
                         &visits->notes, error));

    /* A model of a task has no such names, and may be given a log of episodes. */
    if (!schema->id) {
        schema->id = gt_table_find(table, "episode") >= 0 ? "episode" : "id";
    }
    if (!schema->time) {
        schema->time = gt_table_find(table, "step") >= 0 ? "step" : "time";
    }
    return GT_OK;
}

static bool has_input_from_action(const gt_schema *schema) {
    for (int i = 0; i < schema->input_count; i++) {
        if (schema->inputs[i].column == GT_ACTION_COLUMN) {
            return true;
        }
    }
    return false;
}

static gt_status refuse_missing_action(const gt_table *table, const gt_schema *schema,
                                       gt_error *error) {
    return gt_table_refuse_missing_column(
        table, schema->action, "name the recorded decisions' column with --action", error);
}

gt_status gt_visit_source_open(gt_visit_source *source, gt_visits *visits, bool needs_action,
                               const gt_table_settings *settings, gt_error *error) {
    const gt_schema *schema = &visits->schema;
    gt_table *table = &source->table;
    GT_TRY(open_table(table, visits, settings, error));
    GT_TRY(
        gt_missing_words_join(&visits->schema.missing, settings->missing, &visits->arena, error));
    GT_TRY(gt_missing_words_parse(&source->missing, schema->missing, table, error));
    GT_TRY(require_column(table, schema->id, "name the patients' column with --id", &source->id,
                          error));
    GT_TRY(require_column(table, schema->time, "name the visits' column with --time", &source->time,
                          error));
    source->action = gt_column_find(table, schema->action);
    if (source->action < 0 && needs_action) {
        return refuse_missing_action(table, schema, error);
    }
    if (source->id == source->time || source->id == source->action ||
        source->time == source->action) {
        return GT_REFUSE(error, "--id, --time and --action must name three different columns");
    }
    source->cohort = -1;
    if (settings->cohort_column) {
        GT_TRY(
            require_column(table, settings->cohort_column, "check --by", &source->cohort, error));
    }
    return GT_OK;
}

gt_status gt_visit_source_find_columns(gt_visit_source *source, const gt_schema *schema,
                                       gt_error *error) {
    if (source->action < 0 && has_input_from_action(schema)) {
        return refuse_missing_action(&source->table, schema, error);
    }
    for (int i = 0; i < schema->column_count; i++) {
        const char *name = schema->columns[i].name;
        GT_TRY(require_column(&source->table, name, "add it, since the model reads it",
                              &source->columns[i], error));
        if (source->columns[i] == source->action) {
            return GT_REFUSE(error,
                             "the model reads \"%s\", which is the visit's own action; use "
                             "previous_action",
                             name);
        }
    }
    return GT_OK;
}
