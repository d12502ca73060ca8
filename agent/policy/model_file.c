/* The model file. docs/files.md has the format. */
#include "base/files.h"
#include "clinical/inputs.h"
#include "policy/cascade/cascade.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_file.h"
#include "policy/rules_policy.h"
#include "rules/rules.h"

static const char FORMAT[] = "glasstree-model";
enum { VERSION = 1 };

json_t *gt_model_to_json(const gt_model *model) {
    const gt_spaces *spaces = &model->spaces;
    int inputs = spaces->observation_count;
    json_t *observations = json_pack(
        "{so so so}", "names", gt_json_texts(spaces->observation_names, inputs), "mean",
        gt_json_floats(model->mean, inputs), "scale", gt_json_floats(model->scale, inputs));
    const char *kind = spaces->continuous      ? "continuous"
                       : spaces->named_actions ? "named"
                                               : "discrete";
    json_t *actions = json_pack("{ss si so}", "kind", kind, "start", spaces->action_start, "names",
                                gt_json_texts(spaces->action_names, spaces->action_count));
    if (spaces->continuous) {
        actions = gt_json_merge(
            actions,
            json_pack("{so so so so}", "low", gt_json_floats(spaces->low, spaces->action_count),
                      "high", gt_json_floats(spaces->high, spaces->action_count), "mean",
                      gt_json_floats(&model->mean[inputs], spaces->action_count), "scale",
                      gt_json_floats(&model->scale[inputs], spaces->action_count)));
    }
    json_t *object =
        json_pack("{ss si so ss so so so}", "format", FORMAT, "version", VERSION, "env",
                  gt_json_text(model->env), "mode", gt_choice_word(GT_MODES, model->mode).text,
                  "observations", observations, "actions", actions, "policy",
                  model->policy->kind->to_json(model->policy));
    return model->schema
               ? gt_json_merge(object, json_pack("{so}", "table", gt_schema_to_json(model->schema)))
               : object;
}

static gt_status read_names(const json_t *object, int least, int most, const char **names,
                            int *count, gt_error *error) {
    const json_t *list = NULL;
    GT_TRY(gt_json_read_list(object, "names", least, most, &list, count, error));
    for (int i = 0; i < *count; i++) {
        names[i] = json_string_value(json_array_get(list, (size_t)i));
        if (!names[i]) {
            return GT_REFUSE(error, "\"names\" must hold text");
        }
    }
    return GT_OK;
}

static gt_status read_spaces(const json_t *object, gt_model **model, gt_error *error) {
    const json_t *env = json_object_get(object, "env");
    if (!json_is_string(env) && !json_is_null(env)) {
        return GT_REFUSE(error, "\"env\" must be text or null");
    }
    const char *observation_names[GT_MAX_OBSERVATIONS];
    const char *action_names[GT_MAX_ACTIONS];
    gt_spaces spaces = {.observation_names = observation_names, .action_names = action_names};
    const json_t *actions = json_object_get(object, "actions");
    int kind = 0;
    GT_TRY(gt_error_at(read_names(json_object_get(object, "observations"), 0, GT_MAX_OBSERVATIONS,
                                  observation_names, &spaces.observation_count, error),
                       "observations", error));
    GT_TRY(
        gt_error_at(gt_json_read_choice(actions, "kind", "discrete|named|continuous", &kind, error),
                    "actions", error));
    GT_TRY(gt_error_at(
        read_names(actions, 1, GT_MAX_ACTIONS, action_names, &spaces.action_count, error),
        "actions", error));
    GT_TRY(gt_json_read_int(actions, "start", -GT_MAX_ACTION_START, GT_MAX_ACTION_START,
                            &spaces.action_start, error));
    spaces.named_actions = kind == 1;
    spaces.continuous = kind == 2;
    float bounds[2][GT_MAX_ACTIONS];
    for (int side = 0; spaces.continuous && side < 2; side++) {
        const char *name = side ? "high" : "low";
        GT_TRY(gt_json_read_floats(json_object_get(actions, name), name, bounds[side],
                                   spaces.action_count, error));
    }
    spaces.low = bounds[0];
    spaces.high = bounds[1];
    return gt_model_create(json_string_value(env), &spaces, model, error);
}

static gt_status read_scaling(const json_t *object, gt_model *model, int first, int count,
                              gt_error *error) {
    GT_TRY(gt_json_read_floats(json_object_get(object, "mean"), "mean", &model->mean[first], count,
                               error));
    GT_TRY(gt_json_read_floats(json_object_get(object, "scale"), "scale", &model->scale[first],
                               count, error));
    for (int i = first; i < first + count; i++) {
        if (model->scale[i] <= 0) {
            return GT_REFUSE(error, "\"scale\" must hold numbers above 0");
        }
    }
    return GT_OK;
}

static gt_status check_table(const gt_model *model, gt_error *error) {
    const gt_spaces *spaces = &model->spaces;
    if (!model->schema) {
        return model->policy->memory == 0 && model->policy->kind != &gt_recurrent_class &&
                       spaces->observation_count > 0
                   ? GT_OK
                   : GT_REFUSE(error, "\"table\" is missing");
    }
    const gt_recurrent *tree = (const gt_recurrent *)model->policy;
    const bool foresees = tree->policy.kind != &gt_recurrent_class ||
                          tree->layout.expected <= gt_inputs_measured(model->schema);
    return foresees && spaces->continuous == (spaces->action_count == 1) &&
                   model->policy->kind != &gt_cascade_class
               ? GT_OK
               : GT_REFUSE(error, "\"table\" does not fit the policy and its actions");
}

static gt_status read_numbers(const json_t *object, gt_model *model, gt_error *error) {
    const gt_spaces *spaces = &model->spaces;
    const json_t *table = json_object_get(object, "table");
    int mode = 0;
    GT_TRY(gt_json_read_choice(object, "mode", GT_MODES, &mode, error));
    model->mode = (gt_mode)mode;
    GT_TRY(read_scaling(json_object_get(object, "observations"), model, 0,
                        spaces->observation_count, error));
    GT_TRY(spaces->continuous ? read_scaling(json_object_get(object, "actions"), model,
                                             spaces->observation_count, spaces->action_count, error)
                              : GT_OK);
    GT_TRY(table ? gt_error_at(
                       gt_schema_from_json(table, spaces, &model->arena, &model->schema, error),
                       "table", error)
                 : GT_OK);
    GT_TRY(gt_error_at(gt_policy_from_json(json_object_get(object, "policy"), spaces, &model->arena,
                                           &model->policy, error),
                       "policy", error));
    return check_table(model, error);
}

static gt_status model_from_json(const json_t *object, gt_model **model, gt_error *error) {
    gt_model *made = NULL;
    GT_TRY(gt_json_check_format(object, FORMAT, VERSION, error));
    gt_status status = read_spaces(object, &made, error);
    status = status == GT_OK ? read_numbers(object, made, error) : status;
    if (status != GT_OK) {
        gt_model_free(made);
        if (status == GT_BAD_INPUT && error) {
            gt_error_set(error, "%s; the file is damaged, or needs a newer glasstree",
                         error->message);
        }
        return status;
    }
    *model = made;
    return GT_OK;
}

gt_status gt_model_clone(const gt_model *model, gt_model **clone, gt_error *error) {
    json_t *object = gt_model_to_json(model);
    gt_status status = object ? model_from_json(object, clone, error) : GT_NO_MEMORY(error);
    json_decref(object);
    if (status == GT_OK && model->policy->kind == &gt_rules_class) {
        gt_rules_take_lines(gt_as_rules((*clone)->policy), gt_as_rules(model->policy));
    }
    return status;
}

/* JSON starts with a bracket, and rules never do. What cannot be read counts as JSON. */
static bool holds_rules(const char *path) {
    FILE *stream = gt_path_is_file(path) ? fopen(path, "rbe") : NULL;
    int first = '{';
    while (stream && (first = getc(stream)) != EOF && (first <= ' ' || first >= 0x80)) {
    }
    if (stream) {
        fclose(stream);
    }
    return first != '{' && first != '[';
}

static gt_status load_file(const char *path, gt_model **model, gt_error *error) {
    if (holds_rules(path)) {
        return gt_rules_load(path, model, error);
    }
    json_t *object = NULL;
    GT_TRY(gt_json_load(path, &object, error));
    gt_status status = model_from_json(object, model, error);
    json_decref(object);
    return gt_error_at(status, path, error);
}

/* What the text of rules decides. NULL for no model. */
static json_t *meaning_of(const gt_model *model) {
    gt_text text = {0};
    if (model && model->schema) {
        gt_rules_print_header(model, &text);
    }
    json_t *meaning =
        model ? json_pack("[oo]", gt_json_lines(&text), model->policy->kind->to_json(model->policy))
              : NULL;
    gt_text_free(&text);
    return meaning;
}

/* A folder stands for its model only while its rules.py says the same. */
static gt_status check_unedited(const char *folder, const gt_model *model, gt_error *error) {
    gt_path path = gt_path_join(folder, "rules.py");
    if (model->policy->kind != &gt_rules_class || !gt_path_exists(path.text)) {
        return GT_OK;
    }
    gt_model *printed = NULL;
    if (gt_rules_load(path.text, &printed, NULL) == GT_OK && model->spaces.parts) {
        gt_model_adapt(printed, path.text, &model->spaces, folder, NULL);
    }
    json_t *stored = meaning_of(model);
    json_t *read = meaning_of(printed);
    bool same = json_equal(stored, read);
    json_decref(stored);
    json_decref(read);
    gt_model_free(printed);
    return same ? GT_OK
                : GT_REFUSE(error,
                            "%s was edited; name it to use the edits, or model.json beside it for "
                            "the run's own rules",
                            path.text);
}

gt_status gt_model_load(const char *path, gt_model **model, gt_error *error) {
    if (!gt_path_is_folder(path)) {
        return load_file(path, model, error);
    }
    gt_path inside = gt_path_join(path, "model.json");
    if (!gt_path_exists(inside.text)) {
        return GT_REFUSE(error, "%s holds no model.json; name a run folder or a model file", path);
    }
    gt_model *loaded = NULL;
    GT_TRY(load_file(inside.text, &loaded, error));
    gt_status status = check_unedited(path, loaded, error);
    if (status != GT_OK) {
        gt_model_free(loaded);
        return status;
    }
    *model = loaded;
    return GT_OK;
}

gt_status gt_model_save(const gt_model *model, const char *path, gt_error *error) {
    json_t *object = gt_model_to_json(model);
    gt_status status = gt_json_save(path, object, GT_FLOAT_DIGITS, error);
    json_decref(object);
    return status;
}
