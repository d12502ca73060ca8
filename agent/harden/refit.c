#include "harden/refit.h"

#include "base/floats.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/edit.h"
#include "policy/cascade/to_rules.h"
#include "policy/spec.h"

#include <string.h>

enum { MINIBATCH_TILES = 8, WARM_STARTS = 2 };
static const double RATE = 0.15;
/* Shares of the updates: a dense fit, then cutting, then sharpening. */
static const double DENSE = 0.05;
static const double CUTTING = 0.75;
/* The share of the cutting by which all cuts are made. The rest is for recovery. */
static const double CUT_BY = 0.8;
static const double GATE_PULL = 0.2;
static const double L1 = 5e-5;
static const double MERCY = 0.1;
/* A grown start has its shape, and needs time for its new gate and care for its last errors. */
static const double GROWN_DENSE = 0.25;
static const double GROWN_MERCY = 0.02;
static const double LAST_MERCY = 0.5;
static const double LAST_TEMPERATURE = 8;

typedef struct {
    gt_student student;
    gt_cascade *cascade;
    int level;
    bool grown;   /* whether it goes on from rules that already fit */
    bool *cut;    /* [parameters]: held at zero */
    bool *pooled; /* [parameters]: competes for the budget */
    int cuts_due, cuts_made;
    double pull;
} pruner;

static bool is_axis_aligned(const gt_cascade *cascade, int index, int level) {
    bool last = index + 1 == cascade->stage_count;
    return level == GT_HARDEN_AXIS || level == (last ? GT_HARDEN_DECISIONS : GT_HARDEN_FEATURES);
}

/* In each axis-aligned gate, holds the other weights within `bound` times the largest, and moves
 * them towards 0 by `step`. A bound of 0 marks them in `cut`, unless that is NULL. */
static void narrow_gates(gt_cascade *cascade, int level, float bound, float step, bool *cut) {
    for (int index = 0; index < cascade->stage_count; index++) {
        gt_affine gates = gt_stage_gates(&cascade->stages[index]);
        for (int gate = 0; is_axis_aligned(cascade, index, level) && gate < gates.outputs; gate++) {
            float *weights = &gates.weights[gate * (1 + gates.inputs) + 1];
            int best = 0;
            for (int i = 1; i < gates.inputs; i++) {
                best = fabsf(weights[i]) > fabsf(weights[best]) ? i : best;
            }
            for (int i = 0; i < gates.inputs; i++) {
                if (i != best) {
                    float size = fminf(fabsf(weights[i]) - step, bound * fabsf(weights[best]));
                    weights[i] = copysignf(fmaxf(0, size), weights[i]);
                }
                if (i != best && cut && bound == 0) {
                    cut[&weights[i] - cascade->policy.parameters] = true;
                }
            }
        }
    }
}

void gt_keep_largest_weights(gt_model *model, int level) {
    narrow_gates((gt_cascade *)model->policy, level, 0, 0, NULL);
}

/* Pulls the pool towards 0, the harder the further the cuts lag behind `due`, and cuts what
 * arrives. A weight that the loss needs pulls back, and the others have time to take over from one
 * that goes. */
static void shrink_pool(pruner *state, double due, double rate) {
    const gt_policy *policy = &state->cascade->policy;
    state->pull = gt_clamp(state->pull * (state->cuts_made < due ? 1.01 : 0.99), 1e-3, 100);
    const float step = (float)(state->pull * rate);
    for (int i = 0; state->cuts_made < state->cuts_due && i < policy->parameter_count; i++) {
        float *weight = &policy->parameters[i];
        if (state->pooled[i] && !state->cut[i]) {
            *weight -= GT_MIN(step, GT_MAX(-step, *weight));
            state->cut[i] = *weight == 0 && state->cuts_made < due;
            state->cuts_made += state->cut[i];
        }
    }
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
    double left = 1 - fmin(1, done / CUT_BY);
    narrow_gates(state->cascade, state->level, (float)(left * left), (float)(GATE_PULL * rate),
                 state->cut);
    shrink_pool(state, state->cuts_due * (1 - left * left), rate);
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
            state->pooled[at] =
                i >= gates.outputs * (1 + gates.inputs) || (oblique && policy->is_weight[at]);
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
    const int updates = plan->settings->harden.refit_updates;
    const double probability_floor = state->grown ? GROWN_MERCY : MERCY;
    const double l1 = state->grown ? L1 / 5 : L1;
    const int dense = (int)ceil((state->grown ? GROWN_DENSE : DENSE) * updates);
    const int cutting = (int)ceil((DENSE + CUTTING) * updates) - dense;
    const gt_schedule courses[] = {
        {dense, MINIBATCH_TILES, RATE, RATE, probability_floor, .l1 = l1},
        {cutting, MINIBATCH_TILES, RATE, RATE / 2, probability_floor, .l1 = l1,
         .after = after_cutting, .context = state},
        {updates - dense - cutting, MINIBATCH_TILES, RATE / 4, 0, LAST_MERCY,
         .after = after_sharpening, .context = state},
    };
    for (int i = 0; i < GT_COUNT(courses); i++) {
        double loss = 0;
        GT_TRY(gt_student_learn(&state->student, plan->lessons, &courses[i], plan->monitor, &loss,
                                error));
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
    gt_cascade_layout(cascade, layout);
    int gates = gt_policy_conditions(model->policy);
    while (gates > GT_MAX(1, most_gates)) {
        int index = (int)gt_random_below(random, (uint32_t)count);
        if (layout[index].gates > (index + 1 == count)) {
            layout[index].gates--;
            layout[index].children = NULL;
            gates--;
        }
    }
    return gt_cascade_model(model, layout, count, copy, error);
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
           (size_t)(last->mapped ? 0 : last->tree.topology.leaves * last->outputs) * sizeof(float));

    float mean[GT_MAX_OBSERVATIONS];
    float scale[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < model->policy->inputs; i++) {
        scale[i] = (float)gt_moments_scale(&observed[i]);
        mean[i] =
            fabs(observed[i].mean) > 2 * gt_moments_std(&observed[i]) ? (float)observed[i].mean : 0;
    }
    gt_cascade_renormalize(*shape, mean, scale);
    return GT_OK;
}

static gt_status enrol(pruner *state, const gt_refit_plan *plan, int index, gt_random random,
                       gt_error *error) {
    const gt_settings *settings = plan->settings;
    const int all = gt_policy_conditions(plan->shape->policy);
    const bool warm = plan->trained && index < WARM_STARTS;
    /* Every other start is smaller from the first. The rest have gates to spare, and are pruned. */
    int gates = index % 2 ? GT_MIN(all, settings->harden.max_conditions) : all;
    gates -= index % 2 ? (int)gt_random_below(&random, (uint32_t)gates * 2 / 3 + 1) : 0;
    gt_model *blank = NULL;
    gt_status status = warm ? GT_OK : blank_copy(plan->shape, gates, &random, &blank, error);
    if (status == GT_OK) {
        status = gt_student_open(&state->student, warm ? plan->shape : blank, plan->kernel, random,
                                 error);
    }
    gt_model_free(blank);
    GT_TRY(status);
    gt_policy *policy = state->student.model->policy;
    state->cascade = (gt_cascade *)policy;
    if (!warm) {
        policy->kind->randomize(policy, &state->student.random);
    }
    const double densities[] = {1, 0.7, 0.5};
    return fill_pool(state, settings->harden.max_numbers, densities[index % GT_COUNT(densities)],
                     error);
}

static gt_status graduate(pruner *state, gt_status status, const gt_refit_plan *plan,
                          gt_arena *arena, gt_rules **rules, gt_error *error) {
    status = status == GT_OK ? run_courses(state, plan, error) : status;
    status =
        status == GT_OK ? gt_cascade_to_rules(state->student.model, arena, rules, error) : status;
    gt_student_close(&state->student);
    return status;
}

gt_status gt_refit(const gt_refit_plan *plan, int index, gt_random random, gt_arena *arena,
                   gt_rules **rules, gt_error *error) {
    pruner state = {.level = plan->settings->harden.level};
    return graduate(&state, enrol(&state, plan, index, random, error), plan, arena, rules, error);
}

gt_status gt_refit_grown(const gt_refit_plan *plan, const gt_model *grown, gt_random random,
                         gt_arena *arena, gt_rules **rules, gt_error *error) {
    pruner state = {.level = plan->settings->harden.level, .grown = true};
    gt_status status = gt_student_open(&state.student, grown, plan->kernel, random, error);
    if (status == GT_OK) {
        state.cascade = (gt_cascade *)state.student.model->policy;
        status = fill_pool(&state, plan->settings->harden.max_numbers, 1, error);
    }
    return graduate(&state, status, plan, arena, rules, error);
}
