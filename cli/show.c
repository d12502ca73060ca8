/* `glasstree show` prints a model as rules. */
#include "cli.h"
#include "inputs.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    char *text = NULL;
    gt_status status = require_patient(call, "data", error);
    if (status == GT_OK) {
        status = require_patient(call, "thresholds", error);
    }
    if (status == GT_OK) {
        status = load_model_or_visit_tree(call, &model, error);
    }
    const char *words = gt_options_get(call->options, "words");
    if (status == GT_OK && words && strcmp(words, "on") == 0) {
        status = gt_model_words(model, &text, error);
    } else if (status == GT_OK) {
        status = gt_model_rules(model, &text, error);
    }
    if (status == GT_OK) {
        fputs(text, stdout);
    }
    if (status == GT_OK) {
        status = print_export_notes(call, model, NULL, error);
    }
    free(text);
    gt_model_free(model);
    return status;
}

const command show_command = {
    .name = "show",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .purpose = "Print a model's rules",
    .example = "glasstree show runs/pole",
    .run = run,
};
