#include "commands/fit_table.h"

#include "clinical/follow.h"
#include "clinical/reading/column_types.h"
#include "clinical/reading/data_checks.h"
#include "clinical/reading/named_trends.h"
#include "policy/rules_policy.h"
#include "rules/header.h"
#include "table/names.h"
#include "table/numbers.h"

static bool is_soft(const gt_model *model) {
    return !model->policy->kind->is_hard;
}

/* A guideline that returns bare numbers does not, and takes the table's actions. */
static bool defines_actions(const gt_model *model) {
    return model->spaces.named_actions || model->spaces.continuous;
}

/* Whether the survey had to guess the order of the actions, since they are words. */
static bool action_order_is_guessed(const gt_visits *visits, const gt_table_settings *settings) {
    const char *first = visits->spaces.action_names[0];
    double number = 0;
    return !settings->actions && !visits->spaces.continuous && !gt_parse_number(first, &number) &&
           !gt_read_boolean(first, &number);
}

static gt_status read_from_scratch(gt_job *job, const char *path, gt_visits *visits,
                                   gt_error *error) {
    const gt_table_settings *settings = &job->settings.table;
    GT_TRY(gt_visits_survey(visits, path, NULL, NULL, settings, &job->monitor, error));
    if (action_order_is_guessed(visits, settings)) {
        const char *const *names = visits->spaces.action_names;
        const bool is_by_name = gt_find_no_action(names, visits->spaces.action_count) == 0;
        gt_text_add(&visits->notes,
                    "%s: took %s\"%s\" for doing nothing; --actions sets the order\n", path,
                    is_by_name ? "" : "the commonest action ", names[0]);
    }
    return gt_note_suspect_columns(visits, error);
}

static bool schema_has_column(const void *context, const char *name) {
    const gt_schema *schema = context;
    for (int i = 0; i < schema->column_count; i++) {
        if (gt_compare_names(schema->columns[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* A guideline that reads a trend asks for --trends. */
static gt_status offer_guideline_its_trends(gt_job *job, gt_visits *visits, gt_model *init,
                                            gt_error *error) {
    gt_schema *schema = GT_NEW(&visits->arena, gt_schema, 1);
    GT_TRY(gt_arena_check(&visits->arena, error));
    *schema = *init->schema;
    init->schema = schema;
    GT_TRY(gt_find_named_trends(schema, schema_has_column, &visits->schema, &visits->arena, error));
    if (gt_schema_has_trends(schema)) {
        job->settings.table.trends = true;
    }
    return GT_OK;
}

static gt_status read_for_guideline(gt_job *job, const char *path, gt_visits *visits,
                                    gt_model *init, gt_error *error) {
    const gt_table_settings *settings = &job->settings.table;
    const char *name = job->settings.policy.init;
    gt_model *guideline = job->initial_model;
    if (guideline->spaces.has_action_masks) {
        return GT_REFUSE(error,
                         "%s obeys action masks, and a table of visits has none; drop allowed=None",
                         name);
    }
    *init = *guideline;
    if (!init->schema) {
        init->schema = GT_NEW(&guideline->arena, gt_schema, 1);
        GT_TRY(gt_arena_check(&guideline->arena, error));
        GT_TRY(gt_header_schema("", gt_as_rules(guideline->policy), &guideline->arena, init->schema,
                                error));
    }
    const gt_spaces *actions = defines_actions(guideline) ? &guideline->spaces : NULL;
    GT_TRY(gt_visits_survey(visits, path, init->schema, actions, settings, &job->monitor, error));
    GT_TRY(offer_guideline_its_trends(job, visits, init, error));
    if (!actions) {
        if (action_order_is_guessed(visits, settings)) {
            return GT_REFUSE(error,
                             "%s numbers its actions, but the table names them; list them in "
                             "order on a \"# actions:\" line",
                             name);
        }
        gt_policy *policy = guideline->policy;
        const gt_status status = policy->kind->bind_actions(policy, &visits->spaces, path, error);
        GT_TRY(gt_error_at(status, name, error));
    }
    return gt_note_suspect_columns(visits, error);
}

static gt_status read_for_soft_model(gt_job *job, const char *path, gt_visits *visits,
                                     gt_model *init, gt_error *error) {
    if (!job->initial_model->schema) {
        return GT_REFUSE(error, "--init holds a policy for a task; name a "
                                "guideline, or a soft model that fit made");
    }
    /* The model may have learnt from these very patients, so none are held out unless asked. */
    if (!gt_options_get(job->options, "test-share") && !job->settings.dataset.folds) {
        GT_TRY(gt_options_set(job->options, "test-share", "0", error));
        job->settings.dataset.test_share = 0;
    }
    return gt_visits_read_for_model(visits, path, job->initial_model, init, true,
                                    &job->settings.table, &job->monitor, error);
}

static bool reads_previous_action(const gt_schema *schema) {
    for (int i = 0; i < schema->input_count; i++) {
        const gt_input input = schema->inputs[i];
        if (input.kind == GT_INPUT_VALUE && input.column == GT_ACTION_COLUMN) {
            return true;
        }
    }
    return false;
}

/* The options that the model of --init overrides are no errors, since users add --init to the very
 * command line that made the model. */
static void find_overridden_options(gt_job *job) {
    const gt_model *init = job->initial_model;
    const bool soft = is_soft(init);
    job->unused.given_actions = defines_actions(init);
    job->unused.given_inputs = soft;
    job->unused.given_trends = soft && !gt_schema_has_trends(init->schema);
    job->unused.given_previous_action =
        soft && reads_previous_action(init->schema) != job->settings.table.previous_action;
}

gt_status gt_fit_read_table(gt_job *job, const char *path, gt_visits *visits, gt_model *init,
                            gt_error *error) {
    if (!job->initial_model) {
        GT_TRY(read_from_scratch(job, path, visits, error));
    } else if (is_soft(job->initial_model)) {
        GT_TRY(read_for_soft_model(job, path, visits, init, error));
    } else {
        GT_TRY(read_for_guideline(job, path, visits, init, error));
    }
    gt_note_long_trajectories(visits);
    gt_note_scarce_actions(visits);
    if (!job->initial_model) {
        return GT_OK;
    }
    find_overridden_options(job);
    const gt_dataset_settings *dataset = &job->settings.dataset;
    if (is_soft(job->initial_model) && (dataset->test_share > 0 || dataset->folds)) {
        gt_text_add(&visits->notes, "warning: the scores are honest only if the model of --init "
                                    "never learnt from these patients\n");
    }
    return GT_OK;
}
