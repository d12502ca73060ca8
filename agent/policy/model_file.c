#include "policy/model_file.h"

#include "base/source.h"
#include "policy/recurrent/recurrent.h"
#include "policy/registry.h"
#include "policy/rules_policy.h"

#include <string.h>

static const char FORMAT[] = "glasstree-model";
/* A model is written in the lowest version that holds it, so that older releases read all they
 * can, and refuse the rest. */
enum { FIRST_VERSION = 1, SECOND_VERSION = 2, NEWEST_VERSION = SECOND_VERSION };

static const char ACTION_KINDS[] = "discrete|named|continuous";
enum { DISCRETE_ACTIONS, NAMED_ACTIONS, CONTINUOUS_ACTIONS };

static json_t *observations_to_json(const gt_model *model) {
    const int count = model->spaces.observation_count;
    json_t *observations = json_pack(
        "{so so so}", "names", gt_json_texts(model->spaces.observation_names, count), "mean",
        gt_json_floats(model->mean, count), "scale", gt_json_floats(model->scale, count));
    if (model->is_ignored) {
        json_t *ignored = json_array();
        for (int i = 0; i < count; i++) {
            ignored = gt_json_append(ignored, json_boolean(model->is_ignored[i]));
        }
        observations = gt_json_merge(observations, json_pack("{so}", "ignored", ignored));
    }
    if (!model->spaces.key_paths) {
        return observations;
    }
    json_t *paths = gt_json_texts(model->spaces.key_paths, count);
    return gt_json_merge(observations, json_pack("{so}", "key_paths", paths));
}

static json_t *definitions_to_json(const gt_model *model) {
    const gt_definitions *definitions = &model->definitions;
    gt_text lines = {0};
    for (int i = 0; i < definitions->count; i++) {
        gt_definition_print(definitions, i, NULL, false, &lines);
        gt_text_add(&lines, "\n");
    }
    const int first = definitions->inputs;
    json_t *object = json_pack("{so so so so}", "arguments",
                               gt_json_texts(gt_definitions_rules(definitions)->names, first),
                               "lines", gt_json_lines(&lines), "mean",
                               gt_json_floats(&model->mean[first], definitions->count), "scale",
                               gt_json_floats(&model->scale[first], definitions->count));
    gt_text_free(&lines);
    return object;
}

static int action_kind(const gt_spaces *spaces) {
    if (spaces->continuous) {
        return CONTINUOUS_ACTIONS;
    }
    return spaces->named_actions ? NAMED_ACTIONS : DISCRETE_ACTIONS;
}

static json_t *actions_to_json(const gt_model *model) {
    const gt_spaces *spaces = &model->spaces;
    const int count = spaces->action_count;
    json_t *actions = json_pack(
        "{ss si so}", "kind", gt_choice_word(ACTION_KINDS, action_kind(spaces)).text, "start",
        spaces->action_start, "names", gt_json_texts(spaces->action_names, count));
    if (spaces->has_action_masks) {
        return gt_json_merge(actions, json_pack("{sb}", "masks", true));
    }
    if (!spaces->continuous) {
        return actions;
    }
    const int first = gt_model_input_count(model);
    json_t *scaling = json_pack("{so so so so}", "low", gt_json_floats(spaces->low, count), "high",
                                gt_json_floats(spaces->high, count), "mean",
                                gt_json_floats(&model->mean[first], count), "scale",
                                gt_json_floats(&model->scale[first], count));
    return gt_json_merge(actions, scaling);
}

/* A reader of the first version would skip these keys, and take -999 for a measurement. */
static bool table_needs_second_version(const gt_schema *schema) {
    bool is_needed = schema->missing || schema->duplicates != GT_DUPLICATES_REFUSE;
    for (int i = 0; i < schema->column_count; i++) {
        is_needed = is_needed || schema->columns[i].unit;
    }
    for (int i = 0; i < schema->input_count; i++) {
        is_needed = is_needed || gt_is_trend(schema->inputs[i].kind);
    }
    return is_needed;
}

static int lowest_version(const gt_model *model) {
    const gt_rules *rules = gt_as_rules(model->policy);
    const gt_recurrent *recurrent = gt_as_recurrent(model->policy);
    if (recurrent && recurrent->layout.forecasts_change) {
        return SECOND_VERSION;
    }
    if (model->schema && table_needs_second_version(model->schema)) {
        return SECOND_VERSION;
    }
    const bool remembers_on_task = model->policy->memory > 0 && !model->schema;
    if (model->spaces.has_action_masks || model->definitions.count > 0 || remembers_on_task ||
        (rules && !gt_rules_are_plain(rules))) {
        return SECOND_VERSION;
    }
    return FIRST_VERSION;
}

json_t *gt_model_to_json(const gt_model *model) {
    const int version = lowest_version(model);
    json_t *object =
        json_pack("{ss si so ss so so so}", "format", FORMAT, "version", version, "env",
                  gt_json_text(model->env), "mode", gt_choice_word(GT_MODES, model->mode).text,
                  "observations", observations_to_json(model), "actions", actions_to_json(model),
                  "policy", model->policy->kind->to_json(model->policy));
    if (model->definitions.count > 0) {
        object =
            gt_json_merge(object, json_pack("{so}", "definitions", definitions_to_json(model)));
    }
    if (model->schema) {
        object =
            gt_json_merge(object, json_pack("{so}", "table", gt_schema_to_json(model->schema)));
    }
    return object;
}

gt_status gt_model_save(const gt_model *model, const char *path, gt_error *error) {
    json_t *object = gt_model_to_json(model);
    const gt_status status = gt_json_save(path, object, GT_FLOAT_DIGITS, error);
    json_decref(object);
    return status;
}

static gt_status read_texts(const json_t *object, const char *key, int min_count, int max_count,
                            const char **names, int *count, gt_error *error) {
    const json_t *list = NULL;
    GT_TRY(gt_json_read_list(object, key, min_count, max_count, &list, count, error));
    for (int i = 0; i < *count; i++) {
        names[i] = json_string_value(json_array_get(list, (size_t)i));
        if (!names[i]) {
            return GT_REFUSE(error, "\"%s\" must hold text", key);
        }
    }
    return GT_OK;
}

static gt_status read_floats(const json_t *object, const char *name, float *values, int count,
                             gt_error *error) {
    return gt_json_read_floats(json_object_get(object, name), name, values, count, error);
}

/* Creates a model with the file's task and spaces, and no policy yet. */
static gt_status read_spaces(const json_t *object, gt_model **model, gt_error *error) {
    const json_t *env = json_object_get(object, "env");
    const json_t *observations = json_object_get(object, "observations");
    const json_t *actions = json_object_get(object, "actions");
    if (!json_is_string(env) && !json_is_null(env)) {
        return GT_REFUSE(error, "\"env\" must be text or null");
    }
    const char *observation_names[GT_MAX_OBSERVATIONS];
    const char *key_paths[GT_MAX_OBSERVATIONS];
    const char *action_names[GT_MAX_ACTIONS];
    float low[GT_MAX_ACTIONS];
    float high[GT_MAX_ACTIONS];
    gt_spaces spaces = {
        .observation_names = observation_names,
        .action_names = action_names,
        .low = low,
        .high = high,
    };
    int kind = 0;
    GT_TRY(gt_error_at(read_texts(observations, "names", 0, GT_MAX_OBSERVATIONS, observation_names,
                                  &spaces.observation_count, error),
                       "observations", error));
    if (json_object_get(observations, "key_paths")) {
        int count = spaces.observation_count;
        GT_TRY(read_texts(observations, "key_paths", count, count, key_paths, &count, error));
        spaces.key_paths = key_paths;
    }
    GT_TRY(gt_error_at(gt_json_read_choice(actions, "kind", ACTION_KINDS, &kind, error), "actions",
                       error));
    GT_TRY(gt_error_at(
        read_texts(actions, "names", 1, GT_MAX_ACTIONS, action_names, &spaces.action_count, error),
        "actions", error));
    GT_TRY(gt_json_read_int(actions, "start", -GT_MAX_ACTION_START, GT_MAX_ACTION_START,
                            &spaces.action_start, error));
    spaces.named_actions = kind == NAMED_ACTIONS;
    spaces.continuous = kind == CONTINUOUS_ACTIONS;
    spaces.has_action_masks = json_is_true(json_object_get(actions, "masks"));
    if (spaces.continuous) {
        GT_TRY(read_floats(actions, "low", low, spaces.action_count, error));
        GT_TRY(read_floats(actions, "high", high, spaces.action_count, error));
    }
    return gt_model_create(json_string_value(env), &spaces, model, error);
}

/* Fills `count` entries of the model's mean and scale, from `first` on. */
static gt_status read_scaling(const json_t *object, gt_model *model, int first, int count,
                              gt_error *error) {
    GT_TRY(read_floats(object, "mean", &model->mean[first], count, error));
    GT_TRY(read_floats(object, "scale", &model->scale[first], count, error));
    for (int i = first; i < first + count; i++) {
        if (model->scale[i] <= 0) {
            return GT_REFUSE(error, "\"scale\" must hold numbers above 0");
        }
    }
    return GT_OK;
}

static gt_status read_ignored(const json_t *observations, gt_model *model, gt_error *error) {
    if (!json_object_get(observations, "ignored")) {
        return GT_OK;
    }
    const json_t *list = NULL;
    int count = model->spaces.observation_count;
    GT_TRY(gt_json_read_list(observations, "ignored", count, count, &list, &count, error));
    model->is_ignored = GT_NEW(&model->arena, bool, count);
    GT_TRY(gt_arena_check(&model->arena, error));
    for (int i = 0; i < count; i++) {
        model->is_ignored[i] = json_is_true(json_array_get(list, (size_t)i));
    }
    return GT_OK;
}

/* The arguments are pasted into exported code, so they must be as the library would name them. */
static gt_status read_arguments(const json_t *object, gt_model *model, gt_error *error) {
    const char *names[GT_MAX_OBSERVATIONS];
    int count = model->spaces.observation_count;
    GT_TRY(read_texts(object, "arguments", count, count, names, &count, error));
    const char *const *identifiers = gt_identifiers(names, count, false, &model->arena);
    GT_TRY(gt_arena_check(&model->arena, error));
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i], identifiers[i]) != 0) {
            return GT_REFUSE(error, "\"arguments\" must hold different identifiers");
        }
    }
    model->definitions = gt_definitions_start(names, count, &model->arena);
    return GT_OK;
}

/* Makes room for the definitions in the mean and the scale, and fills in their part. */
static gt_status read_definitions(const json_t *object, gt_model *model, gt_error *error) {
    GT_TRY(read_arguments(object, model, error));
    const char *lines[GT_MAX_OBSERVATIONS];
    int count = 0;
    GT_TRY(read_texts(object, "lines", 1, GT_MAX_OBSERVATIONS, lines, &count, error));
    for (int i = 0; i < count; i++) {
        GT_TRY(gt_definitions_parse(&model->definitions, lines[i], "lines", error));
    }
    if (model->definitions.count != count) {
        return GT_REFUSE(error, "\"lines\" must define different names");
    }
    const int size = gt_model_input_count(model) + model->spaces.action_count;
    model->mean = GT_NEW(&model->arena, float, size);
    model->scale = GT_NEW(&model->arena, float, size);
    GT_TRY(gt_arena_check(&model->arena, error));
    for (int i = 0; i < size; i++) {
        model->scale[i] = 1;
    }
    return read_scaling(object, model, model->spaces.observation_count, count, error);
}

/* Reads all that read_spaces() left. */
static gt_status read_contents(const json_t *object, gt_model *model, gt_error *error) {
    const gt_spaces *spaces = &model->spaces;
    int mode = 0;
    GT_TRY(gt_json_read_choice(object, "mode", GT_MODES, &mode, error));
    model->mode = (gt_mode)mode;
    const json_t *definitions = json_object_get(object, "definitions");
    if (definitions) {
        GT_TRY(gt_error_at(read_definitions(definitions, model, error), "definitions", error));
    }
    GT_TRY(read_scaling(json_object_get(object, "observations"), model, 0,
                        spaces->observation_count, error));
    GT_TRY(read_ignored(json_object_get(object, "observations"), model, error));
    if (spaces->continuous) {
        GT_TRY(read_scaling(json_object_get(object, "actions"), model, gt_model_input_count(model),
                            spaces->action_count, error));
    }
    const json_t *table = json_object_get(object, "table");
    if (table) {
        GT_TRY(gt_error_at(gt_schema_from_json(table, spaces, &model->arena, &model->schema, error),
                           "table", error));
    }
    const gt_spaces wide = gt_definitions_widen_spaces(&model->definitions, spaces, &model->arena);
    GT_TRY(gt_arena_check(&model->arena, error));
    return gt_error_at(gt_policy_from_json(json_object_get(object, "policy"), &wide, &model->arena,
                                           &model->policy, error),
                       "policy", error);
}

static bool table_fits(const gt_model *model) {
    const gt_policy *policy = model->policy;
    if (policy->kind->table_use == GT_TABLE_FORBIDDEN || policy->start) {
        return false;
    }
    if (policy->kind->count_predicted_inputs &&
        policy->kind->count_predicted_inputs(policy) > gt_model_measured_inputs(model)) {
        return false;
    }
    /* A table has one action column, which holds either a number or one of several choices. */
    return model->spaces.continuous == (model->spaces.action_count == 1);
}

static gt_status check_table(const gt_model *model, gt_error *error) {
    if (model->schema && !table_fits(model)) {
        return GT_REFUSE(error, "\"table\" does not fit the policy and its actions");
    }
    if (!model->schema && model->spaces.observation_count == 0) {
        return GT_REFUSE(error, "\"table\" is missing");
    }
    return GT_OK;
}

static gt_status check_masks(const gt_model *model, gt_error *error) {
    const bool has_masks = model->spaces.has_action_masks;
    const gt_rules *rules = gt_as_rules(model->policy);
    if ((has_masks && (model->spaces.continuous || model->schema)) ||
        (rules && (rules->has_masks != has_masks || rules->tuples))) {
        return GT_REFUSE(error, "\"masks\" does not fit the policy and its actions");
    }
    return GT_OK;
}

/* Even after a failure, *model may be set, and the caller frees it. */
static gt_status read_model(const json_t *object, gt_model **model, gt_error *error) {
    GT_TRY(read_spaces(object, model, error));
    GT_TRY(read_contents(object, *model, error));
    GT_TRY(check_masks(*model, error));
    /* A policy with remembered features has its definitions in its inner model. */
    const gt_policy *policy = (*model)->policy;
    if ((*model)->definitions.count > 0 &&
        ((*model)->schema || policy->kind->is_hard || policy->start)) {
        return GT_REFUSE(error, "\"definitions\" does not fit the policy");
    }
    return check_table(*model, error);
}

/* Gives the caller a model that was read whole, and frees one that was not. */
static gt_status finish_reading(gt_status status, gt_model *loaded, gt_model **model,
                                gt_error *error) {
    if (status == GT_OK) {
        *model = loaded;
        return GT_OK;
    }
    gt_model_free(loaded);
    if (status == GT_BAD_INPUT && error) {
        gt_error_set(error, "%s; the file is damaged, or needs a newer glasstree", error->message);
    }
    return status;
}

gt_status gt_model_from_json(const json_t *object, gt_model **model, gt_error *error) {
    GT_TRY(gt_json_check_format(object, FORMAT, NEWEST_VERSION, error));
    gt_model *loaded = NULL;
    const gt_status status = read_model(object, &loaded, error);
    return finish_reading(status, loaded, model, error);
}

gt_status gt_model_clone(const gt_model *model, gt_model **clone, gt_error *error) {
    json_t *object = gt_model_to_json(model);
    if (!object) {
        return GT_NO_MEMORY(error);
    }
    gt_model *copy = NULL;
    const gt_status status = read_model(object, &copy, error);
    json_decref(object);
    GT_TRY(finish_reading(status, copy, clone, error));
    /* Messages about rules cite the lines of the user's file, which the JSON does not hold. */
    const gt_rules *rules = gt_as_rules(model->policy);
    if (rules) {
        gt_rules_take_lines(gt_as_rules((*clone)->policy), rules);
    }
    return GT_OK;
}
