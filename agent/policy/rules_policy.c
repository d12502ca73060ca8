#include "policy/rules_policy.h"

#include "policy/model.h"
#include "rules/bind.h"
#include "rules/evaluate.h"
#include "rules/parse.h"
#include "rules/print.h"
#include "rules/size.h"

#include <string.h>

static gt_status bind_actions(gt_policy *policy, const gt_spaces *spaces, const char *name,
                              gt_error *error) {
    gt_rules *rules = gt_as_rules(policy);
    GT_TRY(gt_rules_bind(rules, spaces, name, error));
    policy->outputs = rules->outputs;
    policy->parameter_count = gt_rules_size(rules).numbers;
    return GT_OK;
}

gt_status gt_rules_policy_parse(const gt_text *text, const gt_spaces *spaces, gt_arena *arena,
                                gt_policy **policy, gt_error *error) {
    gt_rules *rules = NULL;
    GT_TRY(gt_text_check(text, error));
    GT_TRY(gt_rules_parse(text->data, "lines", arena, &rules, error));
    if (rules->inputs != spaces->observation_count) {
        return GT_REFUSE(error, "the rules' arguments do not fit \"observations\"");
    }
    gt_rules_policy *wrapper = GT_NEW(arena, gt_rules_policy, 1);
    GT_TRY(gt_arena_check(arena, error));
    *wrapper = (gt_rules_policy){
        .policy = {.kind = &gt_rules_class, .inputs = rules->inputs, .memory = rules->memory},
        .rules = rules,
    };
    GT_TRY(bind_actions(&wrapper->policy, spaces, "the model", error));
    *policy = &wrapper->policy;
    return GT_OK;
}

static json_t *to_json(const gt_policy *policy) {
    gt_text text = {0};
    gt_rules_print(gt_as_rules(policy), NULL, &text);
    json_t *object =
        json_pack("{ss so}", "kind", policy->kind->name, "lines", gt_json_lines(&text));
    gt_text_free(&text);
    return object;
}

gt_status gt_rules_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                             gt_policy **policy, gt_error *error) {
    const json_t *lines = NULL;
    int count = 0;
    GT_TRY(gt_json_read_list(object, "lines", 1, GT_MAX_RULES_BYTES, &lines, &count, error));
    gt_text text = {0};
    for (size_t i = 0; i < (size_t)count && text.length <= GT_MAX_RULES_BYTES; i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        /* A line that is no text becomes one that the parser refuses, with its number. */
        gt_text_add(&text, "%s\n", line ? line : "?");
    }
    gt_status status;
    if (text.length > GT_MAX_RULES_BYTES) {
        status = GT_REFUSE(error, "the rules are over the limit of 4 MiB");
    } else {
        status = gt_rules_policy_parse(&text, spaces, arena, policy, error);
    }
    gt_text_free(&text);
    return status;
}

static gt_status to_rules(const gt_model *model, gt_arena *arena, gt_rules **rules,
                          gt_error *error) {
    *rules = gt_rules_clone(gt_as_rules(model->policy), arena);
    return gt_arena_check(arena, error);
}

static void reorder(gt_policy *policy, const int *order) {
    gt_rules_reorder(gt_as_rules(policy), order);
}

/* The scratch memory holds the value of each variable. */
static void *allocate_inference(const gt_policy *policy, gt_arena *arena) {
    return GT_NEW(arena, double, gt_as_rules(policy)->variable_count);
}

static void infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                  double *output) {
    (void)mode; /* Rules are always hard. */
    const gt_rules *rules = gt_as_rules(policy);
    double *values = scratch;
    memcpy(values, x, (size_t)gt_rules_argument_count(rules) * sizeof *x);
    const gt_leaf *leaf = gt_rules_run(rules, values, NULL);
    gt_leaf_outputs(rules, leaf, values, output);
    if (rules->memory > 0) {
        output[rules->outputs] = leaf->next_state;
    }
}

const gt_policy_class gt_rules_class = {
    .name = "rules",
    .is_hard = true,
    .to_json = to_json,
    .to_rules = to_rules,
    .bind_actions = bind_actions,
    .reorder = reorder,
    .allocate_inference = allocate_inference,
    .infer = infer,
};
