/* Loading a model from whatever a user names: a model file, a rules file or a run folder. */
#include "base/files.h"
#include "policy/model_file.h"
#include "policy/rules_file.h"

/* JSON starts with a bracket, and rules never do. A file that cannot be read counts as JSON, whose
 * reader will say what is wrong. */
static bool holds_rules(const char *path) {
    if (!gt_path_is_file(path)) {
        return false;
    }
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        return false;
    }
    /* White space is skipped, and so are the bytes of a byte order mark. */
    int first = getc(stream);
    while (first != EOF && (first <= ' ' || first >= 0x80)) {
        first = getc(stream);
    }
    fclose(stream);
    return first != '{' && first != '[';
}

static gt_status load_file(const char *path, gt_model **model, gt_error *error) {
    if (holds_rules(path)) {
        return gt_rules_load(path, model, error);
    }
    json_t *object = NULL;
    GT_TRY(gt_json_load(path, &object, error));
    const gt_status status = gt_model_from_json(object, model, error);
    json_decref(object);
    return gt_error_at(status, path, error);
}

/* All that decides how a model of rules acts: its function and, for visits, the comments above. */
static json_t *behaviour_to_json(const gt_model *model) {
    gt_text header = {0};
    if (model->schema) {
        gt_rules_print_header(model, &header);
    }
    json_t *policy = model->policy->kind->to_json(model->policy);
    json_object_del(policy, "shares");
    json_object_del(policy, "leaves");
    json_t *behaviour = json_pack("[oo]", gt_json_lines(&header), policy);
    gt_text_free(&header);
    return behaviour;
}

static bool file_holds_same_rules(const char *path, const gt_model *model, const char *folder) {
    gt_model *from_file = NULL;
    if (gt_rules_load(path, &from_file, NULL) != GT_OK) {
        return false;
    }
    /* The file numbers tuple actions in its own order until it is given the model's. If it cannot
     * take them, the comparison fails. */
    if (model->spaces.tuple_length > 0) {
        gt_model_adapt(from_file, path, &model->spaces, folder, NULL);
    }
    json_t *expected = behaviour_to_json(model);
    json_t *found = behaviour_to_json(from_file);
    const bool same = json_equal(expected, found);
    json_decref(expected);
    json_decref(found);
    gt_model_free(from_file);
    return same;
}

/* A folder stands for its model only while its rules.py says the same. */
static gt_status check_unedited(const char *folder, const gt_model *model, gt_error *error) {
    const gt_path path = gt_path_join(folder, "rules.py");
    if (model->policy->kind->is_hard && gt_path_exists(path.text) &&
        !file_holds_same_rules(path.text, model, folder)) {
        return GT_REFUSE(error,
                         "%s was edited; name it to use the edits, or model.json beside it for "
                         "the run's own rules",
                         path.text);
    }
    return GT_OK;
}

static gt_status load_folder(const char *folder, gt_model **model, gt_error *error) {
    const gt_path path = gt_path_join(folder, "model.json");
    if (!gt_path_exists(path.text)) {
        return GT_REFUSE(error, "%s holds no model.json; name a run folder or a model file",
                         folder);
    }
    gt_model *loaded = NULL;
    GT_TRY(load_file(path.text, &loaded, error));
    const gt_status status = check_unedited(folder, loaded, error);
    if (status != GT_OK) {
        gt_model_free(loaded);
        return status;
    }
    *model = loaded;
    return GT_OK;
}

gt_status gt_model_load(const char *path, gt_model **model, gt_error *error) {
    if (gt_path_is_folder(path)) {
        return load_folder(path, model, error);
    }
    return load_file(path, model, error);
}
