#include "policy/wide_model.h"

#include "policy/rules_file.h"

#include <string.h>

static gt_status widen_rules(const gt_model *model, const gt_definitions *definitions,
                             const gt_model *like, gt_arena *scratch, gt_model **wide,
                             gt_error *error) {
    const gt_rules *rules = gt_as_rules(model->policy);
    const gt_rules *widened = gt_definitions_widen_rules(definitions, rules, scratch);
    GT_TRY(gt_arena_check(scratch, error));
    GT_TRY(gt_rules_to_model(widened, like, wide, error));
    gt_rules_take_lines(gt_as_rules((*wide)->policy), rules);
    return GT_OK;
}

/* The new inputs get weights of 0, and no normalisation. */
static gt_status widen_soft_model(const gt_model *model, const gt_model *like, gt_model **wide,
                                  gt_error *error) {
    const gt_policy *policy = model->policy;
    const int inputs = like->spaces.observation_count;
    if (!policy->kind->add_inputs) {
        return GT_REFUSE(error, "this kind of policy takes no further inputs; leave --define out");
    }
    gt_model *created = NULL;
    GT_TRY(gt_model_create(like->env, &like->spaces, &created, error));
    const gt_status status =
        policy->kind->add_inputs(policy, inputs, &created->arena, &created->policy, error);
    if (status != GT_OK) {
        gt_model_free(created);
        return status;
    }
    const size_t input_bytes = (size_t)policy->inputs * sizeof(float);
    const size_t action_bytes = (size_t)model->spaces.action_count * sizeof(float);
    memcpy(created->mean, model->mean, input_bytes);
    memcpy(created->scale, model->scale, input_bytes);
    memcpy(&created->mean[inputs], &model->mean[policy->inputs], action_bytes);
    memcpy(&created->scale[inputs], &model->scale[policy->inputs], action_bytes);
    created->mode = model->mode;
    *wide = created;
    return GT_OK;
}

gt_status gt_model_to_wide(const gt_model *model, const gt_definitions *definitions,
                           gt_model **wide, gt_error *error) {
    gt_arena scratch = {0};
    const gt_model like = {
        .env = model->env,
        .spaces = gt_definitions_widen_spaces(definitions, &model->spaces, &scratch),
    };
    gt_status status = gt_arena_check(&scratch, error);
    if (status == GT_OK && model->policy->kind->is_hard) {
        status = widen_rules(model, definitions, &like, &scratch, wide, error);
    } else if (status == GT_OK) {
        status = widen_soft_model(model, &like, wide, error);
    }
    gt_arena_free(&scratch);
    return status;
}

/* Printing keeps the order of the statements, and a model's rules are numbered in that order. */
typedef struct {
    const double *from;
    double *to;
} share_copier;

static void copy_share(void *context, int statement) {
    share_copier *copier = context;
    *copier->to++ = copier->from[statement];
}

static gt_status narrow_rules(const gt_model *like, const gt_definitions *definitions,
                              gt_arena *scratch, gt_model **model, gt_error *error) {
    const gt_rules *rules =
        gt_definitions_narrow_rules(definitions, gt_as_rules(like->policy), scratch);
    GT_TRY(gt_arena_check(scratch, error));
    GT_TRY(gt_rules_to_model(rules, like, model, error));
    if (!rules->shares) {
        return GT_OK;
    }
    gt_rules *parsed = gt_as_rules((*model)->policy);
    double *shares = GT_NEW(&(*model)->arena, double, parsed->statement_count);
    if (!shares) {
        gt_model_free(*model);
        *model = NULL;
        return GT_NO_MEMORY(error);
    }
    gt_rules_visit(rules, rules->first, copy_share,
                   &(share_copier){.from = rules->shares, .to = shares});
    parsed->shares = shares;
    return GT_OK;
}

gt_status gt_model_to_narrow(const gt_model *wide, const gt_definitions *definitions,
                             gt_model **model, gt_error *error) {
    gt_model view = *wide;
    view.spaces.observation_count = definitions->inputs;
    if (!wide->policy->kind->is_hard) {
        view.definitions = *definitions;
        return gt_model_clone(&view, model, error);
    }
    gt_arena scratch = {0};
    const gt_status status = narrow_rules(&view, definitions, &scratch, model, error);
    gt_arena_free(&scratch);
    return status;
}
