/* The model file. docs/files.md has the format. */
#include "base/files.h"
#include "policy/rules.h"

static const char FORMAT[] = "glasstree-model";
enum { VERSION = 1 };

static json_t *model_to_json(const gt_model *model) {
    const gt_spaces *spaces = &model->spaces;
    int inputs = spaces->observation_count;
    json_t *observations = json_pack(
        "{so so so}", "names", gt_json_texts(spaces->observation_names, inputs), "mean",
        gt_json_floats(model->mean, inputs), "scale", gt_json_floats(model->scale, inputs));
    json_t *actions = json_pack("{ss si so}", "kind", spaces->named_actions ? "named" : "discrete",
                                "start", spaces->action_start, "names",
                                gt_json_texts(spaces->action_names, spaces->action_count));
    return json_pack("{ss si so ss so so so}", "format", FORMAT, "version", VERSION, "env",
                     gt_json_text(model->env), "mode", gt_choice_word(GT_MODES, model->mode).text,
                     "observations", observations, "actions", actions, "policy",
                     model->policy->kind->to_json(model->policy));
}

static gt_status read_names(const json_t *object, int most, const char **names, int *count,
                            gt_error *error) {
    const json_t *list = NULL;
    GT_TRY(gt_json_read_list(object, "names", 1, most, &list, count, error));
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
    GT_TRY(gt_error_at(read_names(json_object_get(object, "observations"), GT_MAX_OBSERVATIONS,
                                  observation_names, &spaces.observation_count, error),
                       "observations", error));
    GT_TRY(gt_error_at(gt_json_read_choice(actions, "kind", "discrete|named", &kind, error),
                       "actions", error));
    GT_TRY(
        gt_error_at(read_names(actions, GT_MAX_ACTIONS, action_names, &spaces.action_count, error),
                    "actions", error));
    GT_TRY(gt_json_read_int(actions, "start", -GT_MAX_ACTION_START, GT_MAX_ACTION_START,
                            &spaces.action_start, error));
    spaces.named_actions = kind == 1;
    return gt_model_create(json_string_value(env), &spaces, model, error);
}

static gt_status read_numbers(const json_t *object, gt_model *model, gt_error *error) {
    const json_t *observations = json_object_get(object, "observations");
    int inputs = model->spaces.observation_count;
    int mode = 0;
    GT_TRY(gt_json_read_choice(object, "mode", GT_MODES, &mode, error));
    model->mode = (gt_mode)mode;
    GT_TRY(gt_json_read_floats(json_object_get(observations, "mean"), "mean", model->mean, inputs,
                               error));
    GT_TRY(gt_json_read_floats(json_object_get(observations, "scale"), "scale", model->scale,
                               inputs, error));
    for (int i = 0; i < inputs; i++) {
        if (model->scale[i] <= 0) {
            return GT_REFUSE(error, "\"scale\" must hold numbers above 0");
        }
    }
    return gt_error_at(gt_policy_from_json(json_object_get(object, "policy"), &model->spaces,
                                           &model->arena, &model->policy, error),
                       "policy", error);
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
    json_t *object = model_to_json(model);
    gt_status status = object ? model_from_json(object, clone, error) : GT_NO_MEMORY(error);
    json_decref(object);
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

/* A folder stands for its model only while its rules.py says the same. */
static gt_status check_unedited(const char *folder, const gt_model *model, gt_error *error) {
    gt_path path = gt_path_join(folder, "rules.py");
    if (model->policy->kind != &gt_rules_class || !gt_path_exists(path.text)) {
        return GT_OK;
    }
    gt_model *printed = NULL;
    json_t *stored = gt_rules_to_json(model->policy);
    json_t *read = gt_rules_load(path.text, &printed, NULL) == GT_OK
                       ? gt_rules_to_json(printed->policy)
                       : NULL;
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
    json_t *object = model_to_json(model);
    gt_status status = gt_json_save(path, object, GT_FLOAT_DIGITS, error);
    json_decref(object);
    return status;
}
