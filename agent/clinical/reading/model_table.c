/* Reading a table of visits for a model, which may also be a model of a task. */
#include "clinical/follow.h"

#include "clinical/reading/episode_visits.h"

/* A schema in which each of a task's observations is a column of numbers. */
static gt_status schema_of_task(const gt_spaces *spaces, gt_arena *arena, gt_schema *schema,
                                gt_error *error) {
    const int count = spaces->observation_count;
    *schema = (gt_schema){
        .action = "action",
        .column_count = count,
        .input_count = count,
        .columns = GT_NEW(arena, gt_column, count),
        .inputs = GT_NEW(arena, gt_input, count),
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < count; i++) {
        schema->columns[i] = (gt_column){.name = spaces->observation_names[i], .fill = NAN};
        schema->inputs[i] = (gt_input){.kind = GT_INPUT_VALUE, .column = i, .level = GT_NUMERIC};
    }
    return GT_OK;
}

gt_status gt_visits_read_for_model(gt_visits *visits, const char *path, const gt_model *model,
                                   gt_model *copy, bool needs_action,
                                   const gt_table_settings *settings, gt_monitor *monitor,
                                   gt_error *error) {
    gt_schema schema;
    if (model->schema) {
        schema = *model->schema;
    } else if (model->spaces.continuous) {
        return GT_REFUSE(error, "a task's model with continuous actions has no patients; use "
                                "`glasstree eval` or `glasstree predict`");
    } else {
        GT_TRY(schema_of_task(&model->spaces, &visits->arena, &schema, error));
    }
    *copy = *model;
    copy->schema = &visits->schema;
    if (!model->schema && gt_is_log_of_episodes(path, &model->spaces, settings)) {
        return gt_visits_from_episodes(visits, path, &schema, &model->spaces, settings, monitor,
                                       error);
    }
    return gt_visits_read(visits, path, &schema, &model->spaces, needs_action, settings, monitor,
                          error);
}

gt_status gt_thresholds_check(const gt_model *model, const gt_options *options, gt_error *error) {
    if (model->schema) {
        return GT_OK;
    }
    const char *const names[] = {"thresholds"};
    return gt_options_forbid(options, names, GT_COUNT(names), "a soft recurrent tree that fit made",
                             error);
}
