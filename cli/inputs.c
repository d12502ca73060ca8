/* Opening what the options name. */
#include "cli.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return second && stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Whether `path` is the input, or a file of the run that it is the folder of. */
static bool is_part_of(const char *path, const char *input) {
    const char *const names[] = {"model.json",  "soft.json",   "rules.py",
                                 "config.json", "result.json", NULL};
    bool found = is_same_file(path, input);
    for (int i = 0; input && names[i]; i++) {
        char inside[4096];
        snprintf(inside, sizeof inside, "%s/%s", input, names[i]);
        found |= is_same_file(path, inside);
    }
    return found;
}

/* Whether writing to `out` would replace the teacher's file. */
static bool replaces_teacher(const char *out, const char *name) {
    const char *agent = strncmp(name, "sb3:", 4) == 0 ? strchr(name + 4, ':') : NULL;
    char module[4096];
    if (strncmp(name, "py:", 3) == 0) {
        snprintf(module, sizeof module, "%.*s.py", (int)strcspn(name + 3, ":"), name + 3);
        name = module;
    }
    name = agent ? agent + 1 : name;
    return strcmp(name, "heuristic") != 0 && (is_part_of(out, name) || is_part_of(name, out));
}

gt_status open_teacher(const invocation *call, const gt_env *env, gt_teacher **teacher,
                       gt_error *error) {
    const char *name = gt_options_get(call->options, "teacher");
    const char *out = gt_options_get(call->options, "out");
    if (name && out && replaces_teacher(out, name)) {
        return refuse(error, "%s holds the teacher; choose another -o", out);
    }
    return name ? gt_teacher_open(name, env, call->options, teacher, error) : GT_OK;
}

bool has_task(const invocation *call, const gt_model *model) {
    return gt_options_get(call->options, "env") ||
           gt_model_task(model, call->options, &(const char *){NULL}, NULL) == GT_OK;
}

gt_status open_models_task(const invocation *call, const gt_model *model, gt_env **env,
                           gt_error *error) {
    const char *id = NULL;
    const gt_status status = gt_model_task(model, call->options, &id, error);
    return status == GT_OK ? gt_env_open(id, call->options, env, error) : status;
}

gt_status load_soft(const char *path, gt_model **model, gt_error *error) {
    char soft[4096];
    snprintf(soft, sizeof soft, "%s/soft.json", path);
    return gt_model_load(access(soft, F_OK) == 0 ? soft : path, model, error);
}

gt_status load_for_reading(const invocation *call, gt_model **model, gt_error *error) {
    const char *mode = gt_options_get(call->options, "mode");
    const bool needs_soft =
        (mode && strcmp(mode, "hard") != 0) || gt_options_get(call->options, "thresholds");
    return (needs_soft ? load_soft : gt_model_load)(call->operands[0], model, error);
}

gt_status load_shown(const invocation *call, gt_model **model, gt_error *error) {
    if (!gt_options_get(call->options, "patient") && !gt_options_get(call->options, "visit")) {
        return load_for_reading(call, model, error);
    }
    gt_model *soft = NULL;
    gt_status status = load_soft(call->operands[0], &soft, error);
    status = status == GT_OK ? gt_model_at_visit(soft, call->options, model, error) : status;
    gt_model_free(soft);
    return status;
}

gt_status require_patient(const invocation *call, const char *option, gt_error *error) {
    return gt_options_get(call->options, option) && !gt_options_get(call->options, "patient")
               ? refuse(error, "--%s is for one visit's tree; add --patient, or leave it out",
                        option)
               : GT_OK;
}

gt_status protect_inputs(const invocation *call, gt_error *error) {
    const char *out = gt_options_get(call->options, "out");
    const bool found =
        out && (is_part_of(out, call->operands[0]) || is_part_of(out, call->operands[1]) ||
                is_part_of(out, gt_options_get(call->options, "data")));
    return found ? refuse(error, "%s is the model itself, or another input; choose another -o", out)
                 : GT_OK;
}
