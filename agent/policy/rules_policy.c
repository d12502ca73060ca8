#include "policy/rules_policy.h"

#include "base/floats.h"
#include "rules/bind.h"
#include "rules/evaluate.h"
#include "rules/parser/parse.h"
#include "rules/size.h"

const gt_ties *gt_policy_ties(const gt_policy *policy) {
    static const gt_ties none = {0};
    return gt_as_rules(policy) ? &((const gt_rules_policy *)policy)->ties : &none;
}

gt_status gt_rules_policy_bind(gt_policy *policy, const gt_spaces *spaces, const char *name,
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
        .policy = {.kind = &gt_rules_class,
                   .inputs = rules->inputs,
                   .memory = rules->memory,
                   .start = rules->start},
        .rules = rules,
    };
    GT_TRY(gt_rules_policy_bind(&wrapper->policy, spaces, "the model", error));
    GT_TRY(gt_ties_find(rules, arena, &wrapper->ties, error));
    *policy = &wrapper->policy;
    return GT_OK;
}

gt_status gt_rules_measure_shares(gt_model *model, const gt_samples *states, gt_error *error) {
    enum { SHARE_DIGITS = 3 };
    gt_rules *rules = gt_as_rules(model->policy);
    if (!rules || rules->memory > 0 || states->count == 0) {
        return GT_OK;
    }
    gt_profile profile;
    GT_TRY(gt_profile_init(&profile, rules, &model->arena, error));
    const gt_ties *ties = gt_policy_ties(model->policy);
    double values[GT_MAX_VARIABLES];
    for (int index = 0; index < states->count; index++) {
        const float *state = gt_sample_at(states, index);
        for (int i = 0; i < rules->inputs; i++) {
            values[i] = gt_ties_widen(ties, state[i]);
        }
        gt_rules_run(rules, values, &profile);
    }
    for (int index = 0; index < rules->statement_count; index++) {
        profile.visits[index] =
            gt_round_to_digits(profile.visits[index] / states->count, SHARE_DIGITS);
    }
    rules->shares = profile.visits;
    return GT_OK;
}

static gt_status read_shares(const json_t *object, gt_rules *rules, gt_arena *arena,
                             gt_error *error) {
    if (!json_object_get(object, "shares")) {
        return GT_OK;
    }
    const json_t *list = NULL;
    int count = rules->statement_count;
    GT_TRY(gt_json_read_list(object, "shares", count, count, &list, &count, error));
    double *shares = GT_NEW(arena, double, count);
    GT_TRY(gt_arena_check(arena, error));
    for (int index = 0; index < count; index++) {
        const json_t *share = json_array_get(list, (size_t)index);
        shares[index] = json_is_null(share) ? NAN : json_number_value(share);
        if (!(json_is_number(share) || json_is_null(share)) || shares[index] < 0 ||
            shares[index] > 1) {
            return GT_REFUSE(error, "\"shares\" must hold numbers from 0 to 1");
        }
    }
    rules->shares = shares;
    return GT_OK;
}

static gt_status read_support(const json_t *object, gt_rules *rules, gt_arena *arena,
                              gt_error *error) {
    const json_t *leaves = json_object_get(object, "leaves");
    if (!leaves) {
        return GT_OK;
    }
    gt_leaf_support *support = GT_NEW(arena, gt_leaf_support, rules->statement_count);
    GT_TRY(gt_arena_check(arena, error));
    size_t count = 0;
    for (int index = 0; index < rules->statement_count; index++) {
        if (rules->statements[index].kind != GT_RETURN) {
            continue;
        }
        const json_t *entry = json_array_get(leaves, count++);
        gt_leaf_support *leaf = &support[index];
        GT_TRY(gt_json_read_int(entry, "visits", 0, INT32_MAX, &leaf->visits, error));
        GT_TRY(gt_json_read_int(entry, "patients", 0, leaf->visits, &leaf->patients, error));
        GT_TRY(gt_json_read_int(entry, "action", 0, rules->outputs - 1, &leaf->action, error));
        leaf->taken = -1;
        if (json_object_get(entry, "taken")) {
            GT_TRY(gt_json_read_int(entry, "taken", 0, leaf->visits, &leaf->taken, error));
        }
        leaf->low = gt_json_get_number(entry, "low");
        leaf->high = gt_json_get_number(entry, "high");
    }
    rules->support = support;
    return GT_OK;
}

gt_status gt_rules_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                             gt_policy **policy, gt_error *error) {
    const json_t *lines = NULL;
    int count = 0;
    GT_TRY(gt_json_read_list(object, "lines", 1, GT_MAX_RULES_BYTES, &lines, &count, error));
    gt_text text = {0};
    for (size_t i = 0; i < (size_t)count; i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        /* A line that is no text becomes one that the parser refuses, with its number. */
        gt_text_add(&text, "%s\n", line ? line : "?");
        if (text.length > GT_MAX_RULES_BYTES) {
            break;
        }
    }
    gt_status status;
    if (text.length > GT_MAX_RULES_BYTES) {
        status = GT_REFUSE(error, "the rules are over the limit of 4 MiB");
    } else {
        status = gt_rules_policy_parse(&text, spaces, arena, policy, error);
    }
    gt_text_free(&text);
    GT_TRY(status);
    GT_TRY(read_support(object, gt_as_rules(*policy), arena, error));
    return read_shares(object, gt_as_rules(*policy), arena, error);
}
