#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return second && stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Whether `path` is the table, the model, or a file of the model's run. */
static bool is_an_input(const invocation *call, const char *path) {
    const char *const names[] = {"model.json",  "soft.json",   "rules.py",
                                 "config.json", "result.json", NULL};
    bool found = is_same_file(path, call->operands[0]) ||
                 is_same_file(path, gt_options_get(call->options, "data"));
    for (int i = 0; names[i]; i++) {
        char inside[4096];
        snprintf(inside, sizeof inside, "%s/%s", call->operands[0], names[i]);
        found |= is_same_file(path, inside);
    }
    return found;
}

static bool plays_episodes(const invocation *call, const gt_model *model) {
    const char *to = gt_options_get(call->options, "to");
    const char *episodes = gt_options_get(call->options, "episodes");
    return to && (strcmp(to, "svg") == 0 || strcmp(to, "dot") == 0) && has_task(call, model) &&
           !gt_options_get(call->options, "data") && !(episodes && strcmp(episodes, "0") == 0);
}

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    char *text = NULL;
    const char *out = gt_options_get(call->options, "out");
    if (out && is_an_input(call, out)) {
        return refuse(error, "%s is the model itself, or another input; choose another -o", out);
    }
    gt_status status = gt_model_load(call->operands[0], &model, error);
    if (status == GT_OK && plays_episodes(call, model)) {
        status = open_models_task(call, model, &env, error);
    }
    status = status == GT_OK ? gt_model_export(model, env, call->options, &text, error) : status;
    if (status == GT_OK && !out) {
        fputs(text, stdout);
    }
    free(text);
    gt_env_close(env);
    gt_model_free(model);
    return status;
}

const command export_command = {
    .name = "export",
    .operands = "MODEL",
    .least = 1,
    .most = 1,
    .purpose = "Write a model as code that needs nothing installed, or as a picture",
    .example = "glasstree export runs/pole --to python -o policy.py",
    .run = run,
};
