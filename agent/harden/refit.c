#include "harden/refit.h"

#include "base/floats.h"
#include "policy/cascade.h"
#include "policy/soften.h"
#include "policy/spec.h"

#include <string.h>

enum { MINIBATCH_TILES = 8, WARM_STARTS = 2 };
static const double RATE = 0.03;
/* Shares of the updates: a dense fit, then cutting, then sharpening. */
static const double DENSE = 0.25;
static const double CUTTING = 0.45;
static const double LAST_TEMPERATURE = 8;

typedef struct {
    gt_student student;
    gt_cascade *cascade;
    int level;
    bool *cut;    /* [parameters]: held at zero */
    bool *pooled; /* [parameters]: competes for the budget */
    int cuts_due, cuts_made;
} pruner;

static bool is_axis_aligned(const gt_cascade *cascade, int index, int level) {
    bool last = index + 1 == cascade->stage_count;
    return level == GT_HARDEN_AXIS || level == (last ? GT_HARDEN_DECISIONS : GT_HARDEN_FEATURES);
}

/* What the loss would gain without a parameter, with Adam's second moment for the curvature. With
 * no Adam, its size. */
static double saliency(const gt_policy *policy, const gt_adam *adam, const float *parameter) {
    return (double)*parameter * *parameter * (adam ? adam->square[parameter - policy->parameters] : 1);
}

/* In each axis-aligned gate, moves every weight but the most salient towards 0 by `step`. */
static void shrink_gates(gt_cascade *cascade, const gt_adam *adam, int level, float step, bool *cut) {
    const gt_policy *policy = &cascade->policy;
    for (int index = 0; index < cascade->stage_count; index++) {
        gt_affine gates = gt_stage_gates(&cascade->stages[index]);
        for (int gate = 0; is_axis_aligned(cascade, index, level) && gate < gates.outputs; gate++) {
            float *weights = &gates.weights[gate * (1 + gates.inputs) + 1];
            int best = 0;
            for (int i = 1; i < gates.inputs; i++) {
                best = saliency(policy, adam, &weights[i]) > saliency(policy, adam, &weights[best]) ? i : best;
            }
            for (int i = 0; i < gates.inputs; i++) {
                weights[i] -= i == best ? 0 : GT_MIN(step, GT_MAX(-step, weights[i]));
                if (cut && i != best) {
                    cut[&weights[i] - policy->parameters] = true;
                }
            }
        }
    }
}

void gt_keep_largest_weights(gt_model *model, int level) {
    shrink_gates((gt_cascade *)model->policy, NULL, level, INFINITY, NULL);
}

static void cut_least_salient(pruner *state) {
    const gt_policy *policy = &state->cascade->policy;
    int least = 0;
    double lowest = INFINITY;
    for (int i = 0; i < policy->parameter_count; i++) {
        double value = saliency(policy, &state->student.adam, &policy->parameters[i]);
        if (state->pooled[i] && !state->cut[i] && value < lowest) {
            least = i;
            lowest = value;
        }
    }
    state->cut[least] = true;
    state->cuts_made++;
}

static void hold_cuts(pruner *state) {
    gt_policy *policy = &state->cascade->policy;
    for (int i = 0; i < policy->parameter_count; i++) {
        policy->parameters[i] = state->cut[i] ? 0 : policy->parameters[i];
    }
}

/* Most cuts come early, while there is much to spare. */
static void after_cutting(void *context, double done, double rate) {
    pruner *state = context;
    shrink_gates(state->cascade, &state->student.adam, state->level,
                 (float)(2 * rate * done * done * done), NULL);
    while (state->cuts_made < state->cuts_due * (1 - pow(1 - fmin(1, done / 0.9), 2))) {
        cut_least_salient(state);
    }
    hold_cuts(state);
}

static void after_sharpening(void *context, double done, double rate) {
    (void)rate;
    pruner *state = context;
    for (int index = 0; index < state->cascade->stage_count; index++) {
        state->cascade->stages[index].tree.temperature = (float)pow(LAST_TEMPERATURE, done);
    }
    hold_cuts(state);
}

/* Feature maps and oblique gates share a budget of numbers. */
static gt_status fill_pool(pruner *state, int max_numbers, double density, gt_error *error) {
    const gt_cascade *cascade = state->cascade;
    const gt_policy *policy = &cascade->policy;
    state->cut = GT_NEW(&state->student.arena, bool, policy->parameter_count);
    state->pooled = GT_NEW(&state->student.arena, bool, policy->parameter_count);
    GT_TRY(gt_arena_check(&state->student.arena, error));
    int pool = 0;
    int rows = 0;
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_affine gates = gt_stage_gates(&cascade->stages[index]);
        const gt_affine maps = gt_cascade_maps(cascade, index);
        const bool oblique = !is_axis_aligned(cascade, index, state->level);
        /* A stage's maps follow its gates. */
        for (int i = 0; i < (gates.outputs + maps.outputs) * (1 + gates.inputs); i++) {
            int64_t at = gates.weights - policy->parameters + i;
            state->pooled[at] = i >= gates.outputs * (1 + gates.inputs) || (oblique && policy->is_weight[at]);
            pool += state->pooled[at];
        }
        max_numbers -= gates.outputs;
        rows += maps.outputs + (oblique ? gates.outputs : 0);
    }
    double kept = fmax(density * fmin(pool, max_numbers), fmin(2 * rows, max_numbers));
    state->cuts_due = (int)gt_clamp(pool - kept, 0, pool - GT_MIN(pool, 1));
    return GT_OK;
}

static gt_status run_courses(pruner *state, const gt_refit_plan *plan, gt_error *error) {
    const int updates = plan->settings->refit_updates;
    const int dense = (int)ceil(DENSE * updates);
    const int cutting = (int)ceil(CUTTING * updates);
    const gt_course courses[] = {
        {dense, MINIBATCH_TILES, RATE, RATE, gt_imitation_loss, .l1 = 1e-5},
        {cutting, MINIBATCH_TILES, RATE, RATE / 2, gt_imitation_loss, .l1 = 1e-5,
         .after = after_cutting, .context = state},
        {updates - dense - cutting, MINIBATCH_TILES, RATE / 2, 0, gt_disagreement_loss,
         .after = after_sharpening, .context = state},
    };
    for (int i = 0; i < GT_COUNT(courses); i++) {
        double loss = 0;
        GT_TRY(gt_student_learn(&state->student, plan->lessons, &courses[i], plan->monitor, &loss, error));
        if (courses[i].after == after_cutting) {
            shrink_gates(state->cascade, &state->student.adam, state->level, INFINITY, state->cut);
        }
    }
    return GT_OK;
}

/* A cascade like `model` with constants in its maps, and zeros for parameters. Its trees lose gates
 * at random until they have no more than `most_gates`. */
static gt_status blank_copy(const gt_model *model, int most_gates, gt_random *random,
                            gt_model **copy, gt_error *error) {
    const gt_cascade *cascade = (const gt_cascade *)model->policy;
    const int count = cascade->stage_count;
    gt_stage_layout layout[GT_MAX_TREES] = {{0}};
    int gates = 0;
    for (int index = 0; index < count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        const gt_topology *shape = &stage->tree.topology;
        layout[index] = (gt_stage_layout){shape->gates, shape->children, stage->outputs, stage->beside, true};
        gates += shape->gates;
    }
    while (gates > GT_MAX(1, most_gates)) {
        int index = (int)gt_random_below(random, (uint32_t)count);
        if (layout[index].gates > (index + 1 == count)) {
            layout[index].gates--;
            layout[index].children = NULL;
            gates--;
        }
    }
    GT_TRY(gt_model_create(model->env, &model->spaces, copy, error));
    gt_model_assign_normalization(*copy, model);
    return gt_cascade_create(layout, count, model->policy->inputs, model->policy->outputs, 1,
                             &(*copy)->arena, &(*copy)->policy, error);
}

gt_status gt_refit_shape(const gt_model *model, const gt_moments *observed, gt_model **shape,
                         gt_error *error) {
    GT_TRY(blank_copy(model, INT32_MAX, NULL, shape, error));
    const gt_cascade *from = (const gt_cascade *)model->policy;
    const gt_cascade *to = (const gt_cascade *)(*shape)->policy;
    for (int index = 0; index < from->stage_count; index++) {
        const gt_stage *stage = &from->stages[index];
        const gt_affine gates = gt_stage_gates(stage);
        const gt_affine maps = gt_cascade_maps(from, index);
        for (int i = 0; i < gates.outputs * (1 + gates.inputs); i++) {
            to->stages[index].tree.gates[i] = stage->tree.temperature * gates.weights[i];
        }
        for (int row = 0; row < maps.outputs; row++) {
            memcpy(&to->stages[index].leaves[row * (1 + maps.inputs) + !maps.biased],
                   &maps.weights[row * (maps.biased + maps.inputs)],
                   (size_t)(maps.biased + maps.inputs) * sizeof(float));
        }
    }
    const gt_stage *last = gt_cascade_decision(from);
    memcpy(gt_cascade_decision(to)->leaves, last->leaves,
           (size_t)(last->tree.topology.leaves * last->outputs) * sizeof(float));

    float mean[GT_MAX_OBSERVATIONS];
    float scale[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < model->policy->inputs; i++) {
        scale[i] = (float)gt_moments_scale(&observed[i]);
        mean[i] = fabs(observed[i].mean) > 2 * gt_moments_spread(&observed[i]) ? (float)observed[i].mean : 0;
    }
    gt_cascade_renormalize(*shape, mean, scale);
    return GT_OK;
}

static gt_status enrol(pruner *state, const gt_refit_plan *plan, int index, gt_random random,
                       gt_error *error) {
    const gt_settings *settings = plan->settings;
    const int all = gt_policy_conditions(plan->shape->policy);
    const bool warm = plan->trained && index < WARM_STARTS;
    /* Every other start is smaller than it may be. */
    int gates = GT_MIN(all, settings->max_conditions);
    gates -= index % 2 ? (int)gt_random_below(&random, (uint32_t)gates * 2 / 3 + 1) : 0;
    gt_model *blank = NULL;
    gt_status status = warm ? GT_OK : blank_copy(plan->shape, gates, &random, &blank, error);
    if (status == GT_OK) {
        status = gt_student_open(&state->student, warm ? plan->shape : blank, plan->kernel, random, error);
    }
    gt_model_free(blank);
    GT_TRY(status);
    gt_policy *policy = state->student.model->policy;
    state->cascade = (gt_cascade *)policy;
    if (!warm) {
        policy->kind->randomize(policy, &state->student.random);
    }
    const double densities[] = {1, 0.7, 0.5};
    return fill_pool(state, settings->max_numbers, densities[index % GT_COUNT(densities)], error);
}

gt_status gt_refit(const gt_refit_plan *plan, int index, gt_random random, gt_arena *arena,
                   gt_rules **rules, gt_error *error) {
    pruner state = {.level = plan->settings->harden};
    gt_status status = enrol(&state, plan, index, random, error);
    status = status == GT_OK ? run_courses(&state, plan, error) : status;
    status = status == GT_OK ? gt_rules_transcribe(state.student.model, arena, rules, error) : status;
    gt_student_close(&state.student);
    return status;
}
