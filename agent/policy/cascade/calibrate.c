/* Giving softened rules their scales. */
#include "policy/cascade/edit.h"
#include "policy/cascade/soften.h"
#include "tree/walk.h"

/* The mean size of a gate's margin. */
static const double SHARPNESS = 8;

/* sizes: [rows of the map] */
static void measure(gt_affine map, const double *x, gt_moments *sizes, double *y) {
    for (int k = 0; k < map.outputs; k++) {
        const double value = gt_affine_at(map, k, x);
        gt_moments_add(&sizes[k], fabs(value));
        if (y) {
            y[k] = value;
        }
    }
}

static double size_of(const gt_moments *sizes) {
    return sizes->mean > 1e-30 ? sizes->mean : 1;
}

static void scale_rows(gt_affine map, const gt_moments *sizes, int period, double target) {
    for (int i = 0; i < gt_affine_size(map); i++) {
        map.weights[i] *= (float)(target / size_of(&sizes[i / (1 + map.inputs) % period]));
    }
}

/* Makes up for features that were divided by their sizes. */
static void scale_columns(gt_affine map, const gt_moments *sizes) {
    for (int i = 0; i < gt_affine_size(map); i++) {
        const int column = i % (1 + map.inputs);
        map.weights[i] *= column > 0 ? (float)size_of(&sizes[column - 1]) : 1;
    }
}

static gt_status calibrate(gt_model *soft, const gt_samples *states, gt_arena *arena,
                           gt_error *error) {
    const gt_cascade *cascade = (const gt_cascade *)soft->policy;
    const gt_stage *first = &cascade->stages[0];
    const gt_affine last = gt_stage_gates(gt_cascade_decision(cascade));
    const bool single = cascade->stage_count == 1;
    const int inputs = soft->policy->inputs;
    gt_moments *observed = GT_NEW(arena, gt_moments, inputs);
    gt_moments *margins = GT_NEW(arena, gt_moments, first->tree.topology.gates);
    gt_moments *features = GT_NEW(arena, gt_moments, GT_MAX_FEATURES);
    gt_moments *decisions = GT_NEW(arena, gt_moments, last.outputs);
    gt_model measured = {.spaces = soft->spaces,
                         .mean = GT_NEW(arena, float, inputs),
                         .scale = GT_NEW(arena, float, inputs)};
    GT_TRY(gt_arena_check(arena, error));
    double x[GT_MAX_OBSERVATIONS] = {0};
    double f[GT_MAX_FEATURES] = {0};
    for (int index = 0; index < states->count; index++) {
        const float *state = gt_sample_at(states, index);
        gt_moments_add_rows(observed, state, 1, inputs);
        for (int i = 0; i < inputs; i++) {
            x[i] = state[i];
        }
        measure(gt_stage_gates(first), x, margins, NULL);
        if (!single) {
            measure(gt_stage_map(first, gt_tree_walk(&first->tree, x)), x, features, f);
            measure(last, f, decisions, NULL);
        }
    }
    scale_rows(gt_stage_gates(first), margins, GT_MAX_GATES, SHARPNESS);
    if (!single) {
        scale_rows(gt_cascade_maps(cascade, 0), features, first->outputs, 1);
        scale_rows(last, decisions, GT_MAX_GATES, SHARPNESS);
        scale_columns(last, features);
        scale_columns(gt_cascade_maps(cascade, 1), features);
    }
    gt_model_fit_normalization(&measured, observed);
    gt_cascade_renormalize(soft, measured.mean, measured.scale);
    return GT_OK;
}

gt_status gt_soften_calibrate(gt_model *soft, const gt_samples *states, gt_error *error) {
    gt_arena arena = {0};
    gt_status status = calibrate(soft, states, &arena, error);
    gt_arena_free(&arena);
    return status;
}
