#include "policy/actor.h"

#include "base/floats.h"
#include "policy/rules_policy.h"
#include "rules/print.h"

#include <string.h>

/* With more ties than this, looking each input up among them beats comparing it with them all. */
enum { MAX_LANE_TIES = 128 };
enum { MAX_LISTED_INPUTS = 24 };

/* Whether what the model's rules return for an observation is the task's action, as it stands. */
static bool acts_by_rules_alone(const gt_model *model) {
    const gt_rules *rules = gt_as_rules(model->policy);
    if (!rules || rules->memory || rules->leaf_kind == GT_RETURNS_DISTRIBUTION) {
        return false;
    }
    for (int i = 0; i < rules->inputs; i++) {
        if (model->mean[i] != 0 || model->scale[i] != 1) {
            return false;
        }
    }
    return rules->has_masks == model->spaces.has_action_masks;
}

static void open_lanes(gt_actor *actor, gt_arena *arena) {
    const gt_rules *rules = gt_as_rules(actor->model->policy);
    const gt_ties *ties = gt_policy_ties(actor->model->policy);
    if (actor->slots > 1 && acts_by_rules_alone(actor->model) && ties->count <= MAX_LANE_TIES) {
        gt_rule_lanes_open(&actor->lanes, &rules, 1, arena);
        actor->lanes.ties = *ties;
    }
}

gt_status gt_actor_open(gt_actor *actor, const gt_model *model, gt_mode mode, int slots,
                        gt_arena *arena, gt_error *error) {
    const gt_policy *policy = model->policy;
    double *input = GT_NEW(arena, double, policy->memory + policy->inputs);
    *actor = (gt_actor){
        .model = model,
        .mode = gt_model_mode(model, mode),
        .slots = slots,
        .memories = GT_NEW(arena, double, (size_t)slots *(size_t)policy->memory),
        .outputs = GT_NEW(arena, double, model->spaces.action_count + policy->memory),
        .scratch = policy->kind->allocate_inference(policy, arena),
        .undefined = GT_NONE,
        .undefined_inputs = GT_NEW(arena, double, policy->inputs),
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int slot = 0; slot < slots; slot++) {
        gt_actor_reset(actor, slot);
    }
    actor->x = input + policy->memory;
    const gt_rules *rules = gt_as_rules(policy);
    if (rules && gt_rules_can_raise(rules)) {
        actor->checked_values = GT_NEW(arena, double, rules->variable_count);
    } else {
        open_lanes(actor, arena);
    }
    return gt_arena_check(arena, error);
}

void gt_actor_reset(gt_actor *actor, int slot) {
    gt_model_start_state(actor->model, gt_actor_memory(actor, slot));
}

static void compute_definitions(gt_actor *actor, int slot) {
    const gt_model *model = actor->model;
    const int undefined = gt_definitions_compute(&model->definitions, actor->x);
    if (undefined == GT_NONE) {
        return;
    }
    const int inputs = gt_model_input_count(model);
    if (actor->undefined == GT_NONE) {
        actor->undefined = undefined;
        actor->fault_slot = slot;
        memcpy(actor->undefined_inputs, actor->x, (size_t)inputs * sizeof *actor->x);
    }
    for (int i = model->definitions.inputs; i < inputs; i++) {
        if (!(fabs(actor->x[i]) <= FLT_MAX)) {
            actor->x[i] = model->mean[i];
        }
    }
}

int gt_actor_decide(gt_actor *actor, int slot, const uint8_t *allowed) {
    const gt_model *model = actor->model;
    const gt_policy *policy = model->policy;
    if (model->definitions.count > 0) {
        compute_definitions(actor, slot);
    }
    for (int i = 0; i < gt_model_input_count(model); i++) {
        actor->x[i] = (actor->x[i] - model->mean[i]) / model->scale[i];
    }
    double *memory = gt_actor_memory(actor, slot);
    double *input = actor->x - policy->memory;
    for (int i = 0; i < policy->memory; i++) {
        input[i] = memory[i];
    }
    if (actor->checked_values && !gt_actor_has_fault(actor)) {
        actor->fault_slot = slot;
        memcpy(actor->checked_values, input,
               (size_t)(policy->memory + policy->inputs) * sizeof *input);
        actor->fault = gt_rules_find_fault(gt_as_rules(policy), actor->checked_values);
    }
    policy->kind->infer(policy, actor->mode, actor->scratch, input, actor->outputs);
    for (int i = 0; i < policy->memory; i++) {
        memory[i] = actor->outputs[policy->outputs + i];
    }
    /* Rules give a continuous action in the task's own units, and a soft policy a scaled one. */
    if (model->spaces.continuous && !policy->kind->is_hard) {
        for (int k = 0; k < policy->outputs; k++) {
            actor->outputs[k] = gt_model_unscale_action(model, k, actor->outputs[k]);
        }
    }
    if (allowed && model->spaces.has_action_masks) {
        if (policy->kind->apply_mask) {
            policy->kind->apply_mask(policy, actor->scratch, allowed, actor->outputs);
        } else {
            gt_probabilities_mask(actor->outputs, allowed, model->spaces.action_count);
        }
    }
    return gt_argmax(actor->outputs, model->spaces.action_count);
}

int gt_actor_act(gt_actor *actor, int slot, const float *observation, const uint8_t *allowed) {
    const gt_ties *ties = gt_policy_ties(actor->model->policy);
    for (int i = 0; i < actor->model->spaces.observation_count; i++) {
        actor->x[i] = gt_ties_widen(ties, observation[i]);
    }
    return gt_actor_decide(actor, slot, allowed);
}

int gt_actor_act_double(gt_actor *actor, int slot, const double *observation,
                        const uint8_t *allowed) {
    const gt_model *model = actor->model;
    const bool learnt_on_floats = !model->policy->kind->is_hard && !model->schema;
    for (int i = 0; i < model->spaces.observation_count; i++) {
        actor->x[i] = learnt_on_floats ? (float)observation[i] : observation[i];
    }
    return gt_actor_decide(actor, slot, allowed);
}

gt_status gt_actor_check(const gt_actor *actor, gt_error *error) {
    if (actor->undefined != GT_NONE) {
        return gt_definition_refuse(&actor->model->definitions, actor->undefined,
                                    actor->undefined_inputs, error);
    }
    if (!actor->fault.operation) {
        return GT_OK;
    }
    const gt_rules *rules = gt_as_rules(actor->model->policy);
    gt_text text = {0};
    gt_print_operation(&(gt_printer){.rules = rules, .names = rules->names, .text = &text},
                       actor->fault.operation);
    const gt_status status = GT_REFUSE(
        error, "line %d of the rules %s, in %.120s; guard it with a test, or with min() or max()",
        actor->fault.line, gt_operators[actor->fault.operation->kind].fault,
        text.data ? text.data : "");
    gt_text_free(&text);
    return status;
}

gt_status gt_actor_refuse_step(const gt_actor *actor, int64_t seed, int steps,
                               const float *observation, gt_error *error) {
    const gt_spaces *spaces = &actor->model->spaces;
    gt_error cause = {0};
    const gt_status status = gt_actor_check(actor, &cause);
    gt_text inputs = {0};
    /* The message about a definition lists its inputs already. */
    const int count = actor->undefined == GT_NONE ? spaces->observation_count : 0;
    for (int i = 0; i < GT_MIN(count, MAX_LISTED_INPUTS); i++) {
        gt_text_add(&inputs, ", %s%s = %.9g", i == 0 ? "where " : "", spaces->observation_names[i],
                    observation[i]);
    }
    gt_error_set(error, "%s. It happened at step %d of the episode with seed %lld%s%s",
                 cause.message, steps + 1, (long long)seed, inputs.data ? inputs.data : "",
                 count > MAX_LISTED_INPUTS ? ", ..." : "");
    gt_text_free(&inputs);
    return status;
}

static void act_in_lanes(const gt_actor *actor, int count, const float *observations,
                         const uint8_t *allowed, const int *episode_steps, float *actions) {
    const gt_spaces *spaces = &actor->model->spaces;
    for (int first = 0; first < count; first += GT_RULE_LANES) {
        const int rows = GT_MIN(GT_RULE_LANES, count - first);
        gt_lane_inputs inputs;
        gt_lane_inputs_point(&inputs, actor->lanes.shape, first, rows, observations, allowed);
        for (int lane = 0; lane < rows; lane++) {
            inputs.active |= (episode_steps[first + lane] != GT_SLOT_RESTS ? 1U : 0U) << lane;
        }
        if (inputs.active) {
            gt_rule_lanes_act(&actor->lanes, &inputs, &actions[first * gt_action_width(spaces)]);
        }
    }
}

void gt_actor_act_batch(gt_actor *actor, int count, const float *observations,
                        const uint8_t *allowed, const int *episode_steps, float *actions) {
    if (actor->lanes.kernel) {
        act_in_lanes(actor, count, observations, allowed, episode_steps, actions);
        return;
    }
    const gt_spaces *spaces = &actor->model->spaces;
    const int action_width = gt_action_width(spaces);
    for (int slot = 0; slot < count; slot++) {
        if (episode_steps[slot] == GT_SLOT_RESTS) {
            continue;
        }
        if (episode_steps[slot] == 0) {
            gt_actor_reset(actor, slot);
        }
        const uint8_t *mask = allowed ? &allowed[slot * spaces->action_count] : NULL;
        gt_actor_act(actor, slot, &observations[slot * spaces->observation_count], mask);
        gt_action_choose(spaces, actor->outputs, &actions[slot * action_width]);
    }
}
