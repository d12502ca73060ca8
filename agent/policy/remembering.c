#include "policy/remembering.h"

#include "policy/actor.h"
#include "policy/model_file.h"
#include "policy/spec.h"
#include "rules/bind.h"
#include "rules/memory/join.h"

#include <string.h>

static const gt_policy *inner_policy(const gt_policy *policy) {
    return gt_as_remembering(policy)->inner->policy;
}

static const char *family(const gt_policy *policy) {
    return gt_policy_family(inner_policy(policy));
}

static void print_shape(const gt_policy *policy, gt_text *text) {
    const gt_policy *inner = inner_policy(policy);
    if (inner->kind->print_shape) {
        inner->kind->print_shape(inner, text);
    }
}

static int count_conditions(const gt_policy *policy) {
    return gt_policy_conditions(inner_policy(policy));
}

/* ---- The file ---- */

static json_t *to_json(const gt_policy *policy) {
    const gt_remembering *remembering = gt_as_remembering(policy);
    return json_pack("{ss so so}", "kind", policy->kind->name, "memory",
                     gt_memory_to_json(remembering->memory, &remembering->inner->spaces), "model",
                     gt_model_to_json(remembering->inner));
}

/* The inner model then lives in the arena, and is not to be freed. */
static gt_status read_inner(const json_t *object, gt_arena *arena, gt_model *inner,
                            gt_error *error) {
    gt_model *read = NULL;
    GT_TRY(gt_model_from_json(object, &read, error));
    gt_arena_adopt(arena, &read->arena);
    *inner = *read;
    gt_model_free(read);
    return GT_OK;
}

static bool fits(const gt_model *inner, const gt_memory *memory, const gt_spaces *spaces) {
    return !inner->policy->kind->is_hard && inner->policy->memory == 0 && !inner->schema &&
           inner->spaces.observation_count == memory->inputs + memory->feature_count &&
           inner->spaces.action_count == spaces->action_count &&
           inner->spaces.action_start == spaces->action_start &&
           inner->spaces.continuous == spaces->continuous;
}

static gt_status from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                           gt_policy **policy, gt_error *error) {
    gt_remembering *read = GT_NEW(arena, gt_remembering, 1);
    gt_model *inner = GT_NEW(arena, gt_model, 1);
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_memory_from_json(json_object_get(object, "memory"), spaces, arena, &read->memory,
                               error));
    GT_TRY(read_inner(json_object_get(object, "model"), arena, inner, error));
    if (!fits(inner, read->memory, spaces)) {
        return GT_REFUSE(error, "\"model\" does not fit \"memory\" and \"actions\"");
    }
    read->inner = inner;
    read->policy = *inner->policy;
    read->policy.kind = &gt_remembering_class;
    read->policy.inputs = spaces->observation_count;
    read->policy.memory = read->memory->size;
    read->policy.start = read->memory->start;
    *policy = &read->policy;
    return GT_OK;
}

static void reorder(gt_policy *policy, const int *order) {
    const gt_remembering *remembering = gt_as_remembering(policy);
    const int size = policy->memory;
    int step_order[GT_MAX_OBSERVATIONS];
    int inner_order[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < size + policy->inputs; i++) {
        step_order[i] = i < size ? i : size + order[i - size];
    }
    for (int i = 0; i < remembering->inner->spaces.observation_count; i++) {
        inner_order[i] = i < policy->inputs ? order[i] : i;
    }
    gt_rules_reorder(remembering->memory->step, step_order);
    gt_model_reorder(remembering->inner, inner_order);
}

gt_status gt_remembering_create(const gt_model *inner, const gt_memory *memory, gt_model **model,
                                gt_error *error) {
    gt_remembering view = {.policy = {.kind = &gt_remembering_class, .memory = memory->size},
                           .memory = (gt_memory *)memory,
                           .inner = (gt_model *)inner};
    gt_spaces spaces = inner->spaces;
    spaces.observation_count = memory->inputs;
    gt_model *outer = NULL;
    GT_TRY(gt_model_create(inner->env, &spaces, &outer, error));
    /* The inner model gives actions in the task's own units. */
    for (int k = 0; k < spaces.action_count; k++) {
        outer->mean[memory->inputs + k] = 0;
        outer->scale[memory->inputs + k] = 1;
    }
    outer->mode = inner->mode;
    outer->policy = &view.policy;
    const gt_status status = gt_model_clone(outer, model, error);
    gt_model_free(outer);
    return status;
}

/* ---- Acting ---- */

typedef struct {
    gt_actor actor;
    double *values; /* [the step's variable_count] */
} inference_scratch;

static void *allocate_inference(const gt_policy *policy, gt_arena *arena) {
    const gt_remembering *remembering = gt_as_remembering(policy);
    inference_scratch *scratch = GT_NEW(arena, inference_scratch, 1);
    double *values = GT_NEW(arena, double, remembering->memory->step->variable_count);
    if (arena->failed || gt_actor_open(&scratch->actor, remembering->inner, GT_MODE_DEFAULT, 1,
                                       arena, NULL) != GT_OK) {
        return NULL;
    }
    scratch->values = values;
    return scratch;
}

static void infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                  double *output) {
    const gt_memory *memory = gt_as_remembering(policy)->memory;
    inference_scratch *inference = scratch;
    gt_actor *actor = &inference->actor;
    double *values = inference->values;
    memcpy(values, x, (size_t)memory->step->inputs * sizeof *x);
    gt_rules_run(memory->step, values, NULL);
    memcpy(actor->x, &x[memory->size], (size_t)memory->inputs * sizeof *x);
    for (int i = 0; i < memory->feature_count; i++) {
        actor->x[memory->inputs + i] = values[gt_memory_feature(memory, i)];
    }
    actor->mode = mode;
    gt_actor_decide(actor, 0, NULL);
    memcpy(output, actor->outputs, (size_t)policy->outputs * sizeof *output);

    const gt_spaces *spaces = &actor->model->spaces;
    float action[GT_MAX_ACTIONS];
    gt_action_choose(spaces, actor->outputs, action);
    for (int i = 0; i < memory->size; i++) {
        const gt_sum next = gt_memory_result(memory, memory->feature_count + i);
        output[policy->outputs + i] = gt_sum_value(memory->step, next, values) +
                                      gt_memory_action_effect(memory, spaces, i, action);
    }
}

static gt_status to_rules(const gt_model *model, gt_arena *arena, gt_rules **rules,
                          gt_error *error) {
    const gt_remembering *remembering = gt_as_remembering(model->policy);
    const gt_policy_class *kind = remembering->inner->policy->kind;
    if (!kind->to_rules) {
        return GT_REFUSE(error, "a network has no rules; make some with `glasstree harden`");
    }
    gt_rules *wide = NULL;
    GT_TRY(kind->to_rules(remembering->inner, arena, &wide, error));
    GT_TRY(gt_rules_bind(wide, &model->spaces, "the model", error));
    return gt_memory_join(remembering->memory, wide, arena, rules, error);
}

const gt_policy_class gt_remembering_class = {
    .name = "remembering",
    .table_use = GT_TABLE_FORBIDDEN,
    .family = family,
    .print_shape = print_shape,
    .count_conditions = count_conditions,
    .to_json = to_json,
    .from_json = from_json,
    .reorder = reorder,
    .allocate_inference = allocate_inference,
    .infer = infer,
    .to_rules = to_rules,
};
