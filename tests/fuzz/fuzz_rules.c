#include "fuzz.h"
#include "policy/cascade/soften.h"
#include "policy/rules_file.h"
#include "rules/rules.h"

#include <string.h>

/* What follows the comments at the top, where a user's label may hold any words. */
static const char *code_of(const char *text) {
    const char *line = strstr(text, "\ndef policy(");
    return line ? line + 1 : text;
}

/* What is printed must parse, and print the same again. */
static void check_printing(const gt_model *model) {
    char *first = NULL;
    char *second = NULL;
    gt_model *again = NULL;
    require(gt_model_rules(model, &first, NULL) == GT_OK);
    require(gt_rules_load(as_file(first, strlen(first)), &again, NULL) == GT_OK);
    require(gt_model_rules(again, &second, NULL) == GT_OK);
    require(strcmp(code_of(first), code_of(second)) == 0);
    gt_model_free(again);
    free(first);
    free(second);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    gt_model *model = NULL;
    gt_model *soft = NULL;
    if (gt_rules_load(as_file(bytes, count), &model, &(gt_error){0}) == GT_OK) {
        exercise(model);
        check_printing(model);
        if (!model->schema) {
            gt_soften(gt_as_rules(model->policy), model, "", true, &soft, NULL);
        }
    }
    gt_model_free(soft);
    gt_model_free(model);
    return 0;
}
