/* The class of rules as a policy. Its hooks pass the work on to agent/rules. */
#include "policy/model.h"
#include "policy/rules_export.h"
#include "policy/rules_policy.h"
#include "rules/evaluate.h"
#include "rules/masks.h"
#include "rules/print.h"
#include "rules/size.h"

#include <string.h>

static const char *family(const gt_policy *policy) {
    (void)policy;
    return "rules";
}

static int count_conditions(const gt_policy *policy) {
    return gt_rules_size(gt_as_rules(policy)).conditions;
}

static json_t *support_to_json(const gt_rules *rules) {
    json_t *leaves = json_array();
    for (int index = 0; index < rules->statement_count; index++) {
        const gt_leaf_support *leaf = &rules->support[index];
        if (rules->statements[index].kind == GT_RETURN) {
            json_t *entry = json_pack(
                "{si si si so so}", "visits", leaf->visits, "patients", leaf->patients, "action",
                leaf->action, "low", gt_json_number(leaf->low), "high", gt_json_number(leaf->high));
            if (leaf->taken >= 0) {
                entry = gt_json_merge(entry, json_pack("{si}", "taken", leaf->taken));
            }
            leaves = gt_json_append(leaves, entry);
        }
    }
    return leaves;
}

static json_t *to_json(const gt_policy *policy) {
    const gt_rules *rules = gt_as_rules(policy);
    gt_rules uncommented = *rules;
    uncommented.shares = NULL;
    uncommented.support = NULL;
    gt_text text = {0};
    gt_rules_print(&uncommented, NULL, &text);
    json_t *object =
        json_pack("{ss so}", "kind", policy->kind->name, "lines", gt_json_lines(&text));
    gt_text_free(&text);
    if (rules->support) {
        object = gt_json_merge(object, json_pack("{so}", "leaves", support_to_json(rules)));
    }
    if (!rules->shares) {
        return object;
    }
    json_t *shares = gt_json_doubles(rules->shares, rules->statement_count);
    return gt_json_merge(object, json_pack("{so}", "shares", shares));
}

static gt_status to_rules(const gt_model *model, gt_arena *arena, gt_rules **rules,
                          gt_error *error) {
    *rules = gt_rules_clone(gt_as_rules(model->policy), arena);
    return gt_arena_check(arena, error);
}

static void reorder(gt_policy *policy, const int *order) {
    gt_rules_reorder(gt_as_rules(policy), order);
}

typedef struct {
    const gt_leaf *leaf; /* the last that was reached */
    double values[];     /* [variable_count] */
} inference_scratch;

static void *allocate_inference(const gt_policy *policy, gt_arena *arena) {
    const size_t variables = (size_t)gt_as_rules(policy)->variable_count;
    return gt_arena_alloc(arena, 1, sizeof(inference_scratch) + variables * sizeof(double));
}

static void infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                  double *output) {
    (void)mode; /* Rules are always hard. */
    const gt_rules *rules = gt_as_rules(policy);
    inference_scratch *inference = scratch;
    double *values = inference->values;
    memcpy(values, x, (size_t)gt_rules_argument_count(rules) * sizeof *x);
    const gt_leaf *leaf = gt_rules_run(rules, values, NULL);
    gt_leaf_outputs(rules, leaf, values, output);
    gt_leaf_next_state(rules, leaf, values, &output[rules->outputs]);
    inference->leaf = leaf;
}

static void apply_mask(const gt_policy *policy, const void *scratch, const uint8_t *allowed,
                       double *output) {
    const gt_rules *rules = gt_as_rules(policy);
    const gt_leaf *leaf = ((const inference_scratch *)scratch)->leaf;
    output[leaf->action - rules->action_start] = 0;
    output[gt_leaf_choose(rules, leaf, allowed) - rules->action_start] = 1;
}

const gt_policy_class gt_rules_class = {
    .name = "rules",
    .is_hard = true,
    .table_use = GT_TABLE_OPTIONAL,
    .family = family,
    .count_conditions = count_conditions,
    .to_json = to_json,
    .from_json = gt_rules_from_json,
    .reorder = reorder,
    .bind_actions = gt_rules_policy_bind,
    .allocate_inference = allocate_inference,
    .infer = infer,
    .apply_mask = apply_mask,
    .to_rules = to_rules,
    .export_python = gt_rules_export_python,
    .export_c = gt_rules_export_c,
};
