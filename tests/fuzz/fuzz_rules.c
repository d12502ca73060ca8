#include "explain/gates.h"
#include "fuzz.h"
#include "policy/rules_file.h"
#include "rules/size.h"
#include "train/job_inputs.h"

#include <string.h>

/* What follows the comments at the top, where a user's label may hold any words. */
static const char *code_of(const char *text) {
    while (*text == '#') {
        text = strchr(text, '\n') + 1;
    }
    return text;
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
    require(gt_rules_size(gt_as_rules(model->policy)).literals ==
            gt_rules_size(gt_as_rules(again->policy)).literals);
    gt_model_free(again);
    free(first);
    free(second);
}

static void count_gate(void *context, const gt_gate *gate) {
    (void)gate;
    ++*(int *)context;
}

/* A path meets each condition once at most, and the pieces of all gates keep to their limit. */
static void check_gates(const gt_model *model) {
    static const double state[1 + GT_MAX_OBSERVATIONS] = {1, -2, 3};
    gt_arena arena = {0};
    gt_tracer tracer;
    if (gt_tracer_open(&tracer, model, &arena, NULL) == GT_OK) {
        int on_path = 0;
        int in_all = 0;
        gt_trace_path(&tracer, state, count_gate, &on_path);
        gt_trace_all(&tracer, state, count_gate, &in_all);
        require(on_path <= tracer.rules->condition_count && in_all <= GT_MAX_TRACED);
    }
    gt_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    gt_model *model = NULL;
    gt_model *soft = NULL;
    if (gt_rules_load(as_file(bytes, count), &model, &(gt_error){0}) == GT_OK) {
        exercise(model);
        check_printing(model);
        check_gates(model);
        if (!model->schema) {
            gt_job_inputs inputs = {0};
            gt_job_inputs_soften(&inputs, model, NULL, "", &soft, NULL);
            gt_arena_free(&inputs.arena);
        }
    }
    gt_model_free(soft);
    gt_model_free(model);
    return 0;
}
