/* Reading a table of visits that no model describes yet. From the values in each column it infers
 * the action space, and which features are numbers and which are categories. */
#include "clinical/reading/column_types.h"
#include "clinical/reading/long_format.h"
#include "clinical/reading/visit_loader.h"
#include "table/columns.h"

#include <math.h>
#include <string.h>

/* An action column of more different numbers than this is taken for a continuous action. */
enum { MAX_NUMBERED_ACTIONS = 10 };

typedef struct {
    gt_visit_source source;
    gt_visits *visits;
    const gt_table_settings *settings;
    gt_monitor *monitor;
    gt_value_counts actions;
    int feature_count;
    gt_value_counts *features; /* [feature_count] */
} table_survey;

/* Chooses the columns that may become features, and readies a count for each and for the action. */
static gt_status init_counts(table_survey *survey, gt_error *error) {
    gt_visit_source *source = &survey->source;
    gt_table *table = &source->table;
    gt_table_settings resolved = *survey->settings;
    resolved.id = table->names[source->id];
    resolved.time = table->names[source->time];
    resolved.action = table->names[source->action];
    gt_columns offered;
    gt_columns categories;
    GT_TRY(gt_columns_possible_inputs(table, &resolved, &offered, error));
    GT_TRY(
        gt_columns_from_list(table, resolved.categories, "check --categories", &categories, error));

    survey->feature_count = offered.count;
    survey->features = GT_NEW(&table->arena, gt_value_counts, offered.count);
    GT_TRY(gt_arena_check(&table->arena, error));
    GT_TRY(gt_value_counts_init(&survey->actions, table, source->action, GT_COLUMN_ACTION, error));
    for (int i = 0; i < offered.count; i++) {
        const int column = offered.indices[i];
        const gt_column_role role =
            gt_columns_contain(&categories, column) ? GT_COLUMN_CATEGORY : GT_COLUMN_FEATURE;
        GT_TRY(gt_value_counts_init(&survey->features[i], table, column, role, error));
    }
    return GT_OK;
}

static gt_status count_cell(table_survey *survey, gt_value_counts *counts, gt_error *error) {
    gt_visit_source *source = &survey->source;
    if (gt_missing_words_match(&source->missing, &source->table, counts->column)) {
        return GT_OK;
    }
    return gt_value_counts_add(counts, &source->table, error);
}

static gt_status count_rows(table_survey *survey, gt_error *error) {
    gt_table *table = &survey->source.table;
    /* The action is the only column whose numbers are read in this pass. */
    gt_table_focus(table, &survey->source.action, 1);
    gt_monitor_begin(survey->monitor, "surveying", "rows", 0, 0);
    for (;;) {
        bool found = false;
        GT_TRY(gt_table_next(table, &found, error));
        if (!found) {
            return GT_OK;
        }
        GT_TRY(count_cell(survey, &survey->actions, error));
        for (int i = 0; i < survey->feature_count; i++) {
            GT_TRY(count_cell(survey, &survey->features[i], error));
        }
        GT_TRY(gt_monitor_advance(survey->monitor, 1, error));
    }
}

static bool is_continuous(const gt_value_counts *actions, const gt_table_settings *settings) {
    if (settings->action_type != GT_ACTIONS_AUTO) {
        return settings->action_type == GT_ACTIONS_CONTINUOUS;
    }
    return !settings->actions && actions->distinct > MAX_NUMBERED_ACTIONS &&
           gt_is_meant_as_numbers(actions);
}

static gt_status set_continuous_action(table_survey *survey, gt_error *error) {
    const gt_table *table = &survey->source.table;
    gt_visits *visits = survey->visits;
    gt_text_add(&visits->notes, "%s: took column \"%s\" for a continuous action, such as a dose\n",
                table->path, table->names[survey->actions.column]);
    visits->spaces = (gt_spaces){
        .action_count = 1,
        .action_names = &visits->schema.action,
        .continuous = true,
    };
    return gt_spaces_copy(&visits->spaces, &visits->spaces, &visits->arena, error);
}

/* Action 0 stands for doing nothing. If no name says so, that is most likely the commonest. */
static gt_status order_named_actions(gt_value_counts *actions, gt_arena *arena, gt_error *error) {
    gt_value_counts_sort_by_frequency(actions);
    const char *const *names = gt_value_counts_names(actions, arena);
    GT_TRY(gt_arena_check(arena, error));
    const int index = gt_find_no_action(names, actions->distinct);
    if (index > 0) {
        const gt_distinct_value value = actions->values[index];
        memmove(&actions->values[1], actions->values, (size_t)index * sizeof value);
        actions->values[0] = value;
    }
    return GT_OK;
}

/* A word among numbered actions is refused only if it is unlikely to be an action. */
static gt_status check_stray_action(table_survey *survey, gt_error *error) {
    const gt_distinct_value *stray = gt_find_stray_action(&survey->actions);
    if (!stray || survey->settings->actions || survey->settings->action_type != GT_ACTIONS_AUTO) {
        return GT_OK;
    }
    const gt_table *table = &survey->source.table;
    const char *column = table->names[survey->actions.column];
    if (gt_may_mean_not_recorded(stray->text)) {
        return GT_REFUSE(error,
                         "%s:%ld: column \"%s\" holds \"%.60s\", unlike its other actions; if it "
                         "means not recorded, list it in --missing, or if it is an action, add "
                         "--action-type named",
                         table->path, stray->line, column, stray->text);
    }
    gt_text_add(&survey->visits->notes,
                "%s:%ld: warning: column \"%s\" holds \"%.60s\", which was read as an action; if "
                "it means not recorded, list it in --missing\n",
                table->path, stray->line, column, stray->text);
    return GT_OK;
}

static gt_status set_discrete_actions(table_survey *survey, gt_error *error) {
    const gt_table *table = &survey->source.table;
    gt_visits *visits = survey->visits;
    gt_value_counts *actions = &survey->actions;
    if (actions->distinct > GT_MAX_NAMED_ACTIONS) {
        return GT_REFUSE(error, "%s: column \"%s\" holds over %d actions; group them", table->path,
                         table->names[actions->column], GT_MAX_NAMED_ACTIONS);
    }
    GT_TRY(check_stray_action(survey, error));
    if (actions->words > 0) {
        GT_TRY(order_named_actions(actions, &visits->arena, error));
    }
    visits->spaces = (gt_spaces){
        .action_count = actions->distinct,
        .action_names = gt_value_counts_names(actions, &visits->arena),
        .named_actions = true,
    };
    GT_TRY(gt_arena_check(&visits->arena, error));
    if (!survey->settings->actions) {
        return GT_OK;
    }
    const gt_status status =
        gt_actions_parse(survey->settings->actions, &visits->spaces, &visits->arena, error);
    return gt_error_at(status, "--actions", error);
}

static gt_status infer_action_space(table_survey *survey, gt_error *error) {
    const gt_table *table = &survey->source.table;
    const gt_value_counts *actions = &survey->actions;
    if (actions->distinct < 2) {
        return GT_REFUSE(
            error, "%s: column \"%s\" holds %s, so there is no choice to learn; check --action",
            table->path, table->names[actions->column],
            actions->distinct == 1 ? "one action only" : "no action");
    }
    if (is_continuous(actions, survey->settings)) {
        return set_continuous_action(survey, error);
    }
    return set_discrete_actions(survey, error);
}

/* What `known`, which may be NULL, says of a column of the table; or NULL. */
static const gt_column *find_known_column(const gt_table *table, int column,
                                          const gt_schema *known) {
    if (!known) {
        return NULL;
    }
    for (int i = 0; i < known->column_count; i++) {
        if (gt_column_find(table, known->columns[i].name) == column) {
            return &known->columns[i];
        }
    }
    return NULL;
}

/* Free text, such as a comment, has too many values for a category, and seldom repeats them. */
static bool is_free_text(const gt_value_counts *counts) {
    const int cells = counts->numbers + counts->booleans + counts->words;
    return counts->distinct > GT_MAX_LEVELS &&
           (counts->distinct > GT_MAX_DISTINCT_VALUES || 2 * counts->distinct > cells);
}

/* Adds a column to the schema, unless it is free text. */
static gt_status add_feature(table_survey *survey, gt_value_counts *counts, const gt_schema *known,
                             gt_error *error) {
    const gt_table *table = &survey->source.table;
    gt_visits *visits = survey->visits;
    const char *name = table->names[counts->column];
    const gt_column *known_column = find_known_column(table, counts->column, known);
    const bool declared_category = counts->role == GT_COLUMN_CATEGORY;
    gt_column column = {.name = gt_arena_copy(&visits->arena, name), .fill = NAN};
    if (known_column) {
        column.fill = known_column->fill;
        column.level_count = known_column->level_count;
        column.levels = known_column->levels;
        column.unit = known_column->unit;
    } else if (declared_category || !gt_is_meant_as_numbers(counts)) {
        if (is_free_text(counts)) {
            gt_text_add(&visits->notes,
                        "%s: left out column \"%s\", whose text is too varied for a category\n",
                        table->path, name);
            return GT_OK;
        }
        const gt_distinct_value *number = gt_find_number(counts);
        if (number && !declared_category) {
            gt_text_add(
                &visits->notes,
                "%s:%ld: took column \"%s\" for categories, although it holds \"%.60s\"; if it is "
                "numbers, mend its words or list them in --missing\n",
                table->path, number->line, name, number->text);
        }
        gt_value_counts_keep_commonest(counts, GT_MAX_LEVELS);
        column.level_count = counts->distinct;
        column.levels = gt_value_counts_names(counts, &visits->arena);
    }
    const int index = visits->schema.column_count++;
    survey->source.columns[index] = counts->column;
    visits->schema.columns[index] = column;
    return gt_arena_check(&visits->arena, error);
}

static gt_status survey_and_load(table_survey *survey, const gt_schema *known,
                                 const gt_spaces *actions, gt_error *error) {
    gt_visits *visits = survey->visits;
    GT_TRY(gt_visit_source_open(&survey->source, visits, true, survey->settings, error));
    GT_TRY(init_counts(survey, error));
    GT_TRY(count_rows(survey, error));

    if (actions) {
        visits->spaces = *actions;
    } else {
        GT_TRY(infer_action_space(survey, error));
    }
    visits->schema.columns = GT_NEW(&visits->arena, gt_column, survey->feature_count);
    GT_TRY(gt_arena_check(&visits->arena, error));
    for (int i = 0; i < survey->feature_count; i++) {
        GT_TRY(add_feature(survey, &survey->features[i], known, error));
    }
    return gt_visits_load(visits, &survey->source, survey->settings, survey->monitor, error);
}

gt_status gt_visits_survey(gt_visits *visits, const char *path, const gt_schema *known,
                           const gt_spaces *actions, const gt_table_settings *settings,
                           gt_monitor *monitor, gt_error *error) {
    *visits = (gt_visits){.path = path, .schema = {.id = "id", .time = "time", .action = "action"}};
    if (known) {
        visits->schema.id = known->id;
        visits->schema.time = known->time;
        visits->schema.action = known->action;
        visits->schema.dates = known->dates;
        visits->schema.duplicates = known->duplicates;
        visits->schema.missing = known->missing;
    }
    table_survey survey = {.source = {.is_surveyed = true},
                           .visits = visits,
                           .settings = settings,
                           .monitor = monitor};
    const gt_status status = survey_and_load(&survey, known, actions, error);
    gt_warn_of_long_format(&survey.source.table, status, error);
    gt_table_close(&survey.source.table);
    return status;
}
