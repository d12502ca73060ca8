#include "policy/wide_model.h"

#include "policy/remembering.h"
#include "policy/rules_file.h"
#include "rules/memory/join.h"
#include "rules/memory/split.h"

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

static gt_status to_model_with_shares(const gt_rules *rules, const gt_model *like, gt_model **model,
                                      gt_error *error) {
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
    const gt_rules *rules =
        gt_definitions_narrow_rules(definitions, gt_as_rules(wide->policy), &scratch);
    const gt_status status =
        rules ? to_model_with_shares(rules, &view, model, error) : GT_NO_MEMORY(error);
    gt_arena_free(&scratch);
    return status;
}

static gt_status split_soft_model(const gt_model *model, gt_arena *arena, const gt_memory **memory,
                                  gt_model **inner, gt_error *error) {
    const gt_remembering *remembering = gt_as_remembering(model->policy);
    json_t *object = gt_memory_to_json(remembering->memory, &model->spaces);
    gt_memory *copy = NULL;
    const gt_status status = gt_memory_from_json(object, &model->spaces, arena, &copy, error);
    json_decref(object);
    GT_TRY(status);
    *memory = copy;
    /* The outer model may have been adapted to another task since. */
    gt_model view = *remembering->inner;
    view.env = model->env;
    view.spaces = gt_memory_widen_spaces(copy, &model->spaces, arena);
    GT_TRY(gt_arena_check(arena, error));
    return gt_model_clone(&view, inner, error);
}

gt_status gt_model_split_memory(const gt_model *model, gt_arena *arena, const gt_memory **memory,
                                gt_model **inner, gt_error *error) {
    if (gt_as_remembering(model->policy)) {
        return split_soft_model(model, arena, memory, inner, error);
    }
    const gt_rules *rules = gt_as_rules(model->policy);
    if (!rules || !rules->start) {
        return gt_model_clone(model, inner, error);
    }
    gt_memory *split = NULL;
    gt_rules *wide = NULL;
    GT_TRY(gt_memory_split(rules, arena, &split, &wide, error));
    const gt_model like = {.env = model->env,
                           .spaces = gt_memory_widen_spaces(split, &model->spaces, arena)};
    GT_TRY(gt_arena_check(arena, error));
    *memory = split;
    return gt_rules_to_model(wide, &like, inner, error);
}

gt_status gt_model_join_memory(const gt_model *inner, const gt_memory *memory, gt_model **model,
                               gt_error *error) {
    if (!inner->policy->kind->is_hard) {
        return gt_remembering_create(inner, memory, model, error);
    }
    gt_model like = *inner;
    like.spaces.observation_count = memory->inputs;
    gt_arena scratch = {0};
    gt_rules *rules = NULL;
    gt_status status = gt_memory_join(memory, gt_as_rules(inner->policy), &scratch, &rules, error);
    if (status == GT_OK) {
        status = to_model_with_shares(rules, &like, model, error);
    }
    gt_arena_free(&scratch);
    return status;
}

/* Definitions and rules would read the true value, so their terms go. */
static void drop_terms(gt_rules *rules, int first_input, const bool *is_ignored, int count) {
    for (int i = 0; i < rules->term_count; i++) {
        const int input = rules->terms[i].variable - first_input;
        if (input >= 0 && input < count && is_ignored[input]) {
            rules->terms[i].weight = 0;
        }
    }
}

void gt_memory_forget_inputs(const gt_memory *memory, const bool *is_ignored) {
    if (is_ignored && memory && memory->size > 0) {
        drop_terms(memory->step, memory->size, is_ignored, memory->inputs);
    }
}

void gt_model_forget_inputs(gt_model *model, const bool *is_ignored, int count) {
    if (!is_ignored || gt_as_remembering(model->policy)) {
        return;
    }
    if (model->policy->kind->is_hard) {
        drop_terms(gt_as_rules(model->policy), model->policy->memory, is_ignored, count);
        return;
    }
    drop_terms(&model->definitions.builder.rules, 0, is_ignored, count);
    int order[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < gt_model_input_count(model); i++) {
        order[i] = i < count && is_ignored[i] ? GT_NONE : i;
        if (order[i] == GT_NONE) {
            model->mean[i] = 0;
        }
    }
    model->policy->kind->reorder(model->policy, order);
}
