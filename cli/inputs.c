#include "inputs.h"

#include "arguments.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Returns whether `path` is `input`, or a file of the run in that folder. `input` may be NULL. */
static bool is_part_of(const char *path, const char *input) {
    static const char *const RUN_FILES[] = {"model.json",  "soft.json",   "rules.py",
                                            "config.json", "result.json", NULL};
    if (!input) {
        return false;
    }
    for (int i = 0; RUN_FILES[i]; i++) {
        char run_file[PATH_SIZE];
        snprintf(run_file, sizeof run_file, "%s/%s", input, RUN_FILES[i]);
        if (is_same_file(path, run_file)) {
            return true;
        }
    }
    return is_same_file(path, input);
}

/* Returns what follows `prefix` in `text`, or NULL if `text` does not start with it. */
static const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Returns whether writing to `out` would overwrite the teacher's file or run. */
static bool overwrites_teacher(const char *out, const char *teacher) {
    const char *module = after_prefix(teacher, "py:");
    const char *algorithm = after_prefix(teacher, "sb3:");
    const char *network = after_prefix(teacher, "onnx:");
    const char *path = network ? network : teacher;
    char module_file[PATH_SIZE];
    if (module) {
        snprintf(module_file, sizeof module_file, "%.*s.py", (int)strcspn(module, ":"), module);
        path = module_file;
    } else if (algorithm && strchr(algorithm, ':')) {
        path = strchr(algorithm, ':') + 1;
    }
    return strcmp(path, "heuristic") != 0 && (is_part_of(out, path) || is_part_of(path, out));
}

gt_status open_teacher(const invocation *call, const gt_env *env, gt_teacher **teacher,
                       gt_error *error) {
    const char *name = gt_options_get(call->options, "teacher");
    if (!name) {
        return GT_OK;
    }
    const char *out = gt_options_get(call->options, "out");
    if (out && overwrites_teacher(out, name)) {
        return refuse(error, "%s holds the teacher; choose another -o", out);
    }
    return gt_teacher_open(name, env, call->options, teacher, error);
}

bool has_env(const invocation *call, const gt_model *model) {
    const char *id = NULL;
    return gt_options_get(call->options, "env") ||
           gt_model_task(model, call->options, &id, NULL) == GT_OK;
}

gt_status open_model_env(const invocation *call, const gt_model *model, gt_env **env,
                         gt_error *error) {
    const char *id = NULL;
    const gt_status status = gt_model_task(model, call->options, &id, error);
    if (status != GT_OK) {
        return status;
    }
    return gt_env_open(id, call->options, env, error);
}

gt_status load_soft_model(const char *path, gt_model **model, gt_error *error) {
    char soft_path[PATH_SIZE];
    snprintf(soft_path, sizeof soft_path, "%s/soft.json", path);
    return gt_model_load(access(soft_path, F_OK) == 0 ? soft_path : path, model, error);
}

gt_status load_model(const invocation *call, gt_model **model, gt_error *error) {
    const char *mode = gt_options_get(call->options, "mode");
    if ((mode && strcmp(mode, "hard") != 0) || gt_options_get(call->options, "thresholds")) {
        return load_soft_model(call->operands[0], model, error);
    }
    return gt_model_load(call->operands[0], model, error);
}

gt_status load_model_or_visit_tree(const invocation *call, gt_model **model, gt_error *error) {
    if (!gt_options_get(call->options, "patient") && !gt_options_get(call->options, "visit")) {
        return load_model(call, model, error);
    }
    gt_model *soft = NULL;
    gt_status status = load_soft_model(call->operands[0], &soft, error);
    if (status == GT_OK) {
        status = gt_model_at_visit(soft, call->options, model, error);
    }
    gt_model_free(soft);
    return status;
}

gt_status require_patient(const invocation *call, const char *option, gt_error *error) {
    if (gt_options_get(call->options, option) && !gt_options_get(call->options, "patient")) {
        return refuse(error, "--%s is for one visit's tree; add --patient, or leave it out",
                      option);
    }
    return GT_OK;
}

gt_status protect_inputs(const invocation *call, gt_error *error) {
    const char *out = gt_options_get(call->options, "out");
    if (out && (is_part_of(out, call->operands[0]) || is_part_of(out, call->operands[1]) ||
                is_part_of(out, gt_options_get(call->options, "data")))) {
        return refuse(error, "%s is the model itself, or another input; choose another -o", out);
    }
    return GT_OK;
}
