/* Rescaling a cascade that gt_soften() made of rules, so that it learns well. Its hard inference
 * stays the same. Such a cascade has one or two trees, and all its maps have biases. */
#include "policy/cascade/edit.h"
#include "policy/cascade/soften.h"
#include "tree/walk.h"

/* The mean absolute margin that each gate is given. The sigmoid of this is 0.9997. */
static const double TARGET_MARGIN = 8;

/* An output whose mean absolute value is no more than this counts as always 0. */
static const double NEGLIGIBLE = 1e-30;

/* Statistics over the states. All but the first are of absolute values. */
typedef struct {
    gt_moments *observations;     /* [inputs] */
    gt_moments *first_margins;    /* [gates] of the first tree */
    gt_moments *features;         /* [features], at the leaf that each state reaches */
    gt_moments *decision_margins; /* [gates] of the second tree */
} cascade_statistics;

/* Adds the absolute value of each output to `magnitudes`, and writes the outputs to y, if given. */
static void measure_map(gt_affine map, const double *x, gt_moments *magnitudes, double *y) {
    for (int k = 0; k < map.outputs; k++) {
        const double value = gt_affine_at(map, k, x);
        gt_moments_add(&magnitudes[k], fabs(value));
        if (y) {
            y[k] = value;
        }
    }
}

static void measure_cascade(const gt_cascade *cascade, const gt_samples *states,
                            const cascade_statistics *statistics) {
    const gt_stage *first = &cascade->stages[0];
    const int inputs = cascade->policy.inputs;
    double x[GT_MAX_OBSERVATIONS] = {0};
    double features[GT_MAX_FEATURES] = {0};
    for (int index = 0; index < states->count; index++) {
        const float *state = gt_sample_at(states, index);
        gt_moments_add_rows(statistics->observations, state, 1, inputs);
        for (int i = 0; i < inputs; i++) {
            x[i] = state[i];
        }
        measure_map(gt_stage_gates(first), x, statistics->first_margins, NULL);
        if (cascade->stage_count > 1) {
            const int leaf = gt_tree_walk(&first->tree, x);
            measure_map(gt_stage_map(first, leaf), x, statistics->features, features);
            measure_map(gt_stage_gates(gt_cascade_decision(cascade)), features,
                        statistics->decision_margins, NULL);
        }
    }
}

static double mean_magnitude(const gt_moments *magnitudes) {
    return magnitudes->mean > NEGLIGIBLE ? magnitudes->mean : 1;
}

/* Scales each row so that its output's mean magnitude becomes `target`. magnitudes: [outputs] */
static void scale_rows(gt_affine map, const gt_moments *magnitudes, double target) {
    const int width = 1 + map.inputs;
    for (int row = 0; row < map.outputs; row++) {
        const float factor = (float)(target / mean_magnitude(&magnitudes[row]));
        for (int column = 0; column < width; column++) {
            map.weights[row * width + column] *= factor;
        }
    }
}

/* Makes up for inputs that were divided by their mean magnitudes. magnitudes: [inputs] */
static void scale_columns(gt_affine map, const gt_moments *magnitudes) {
    for (int row = 0; row < map.outputs; row++) {
        float *weights = &map.weights[row * (1 + map.inputs) + 1];
        for (int i = 0; i < map.inputs; i++) {
            weights[i] *= (float)mean_magnitude(&magnitudes[i]);
        }
    }
}

static void rescale_cascade(const gt_cascade *cascade, const cascade_statistics *statistics) {
    const gt_stage *first = &cascade->stages[0];
    scale_rows(gt_stage_gates(first), statistics->first_margins, TARGET_MARGIN);
    if (cascade->stage_count == 1) {
        return;
    }
    for (int leaf = 0; leaf < first->tree.topology.leaves; leaf++) {
        scale_rows(gt_stage_map(first, leaf), statistics->features, 1);
    }
    const gt_affine decision_gates = gt_stage_gates(gt_cascade_decision(cascade));
    scale_rows(decision_gates, statistics->decision_margins, TARGET_MARGIN);
    scale_columns(decision_gates, statistics->features);
    scale_columns(gt_cascade_maps(cascade, 1), statistics->features);
}

static gt_status calibrate(gt_model *soft, const gt_samples *states, gt_arena *arena,
                           gt_error *error) {
    const gt_cascade *cascade = (const gt_cascade *)soft->policy;
    const int inputs = soft->policy->inputs;
    const cascade_statistics statistics = {
        .observations = GT_NEW(arena, gt_moments, inputs),
        .first_margins = GT_NEW(arena, gt_moments, cascade->stages[0].tree.topology.gates),
        .features = GT_NEW(arena, gt_moments, GT_MAX_FEATURES),
        .decision_margins =
            GT_NEW(arena, gt_moments, gt_cascade_decision(cascade)->tree.topology.gates),
    };
    float *mean = GT_NEW(arena, float, inputs);
    float *scale = GT_NEW(arena, float, inputs);
    GT_TRY(gt_arena_check(arena, error));

    measure_cascade(cascade, states, &statistics);
    rescale_cascade(cascade, &statistics);
    for (int i = 0; i < inputs; i++) {
        mean[i] = (float)statistics.observations[i].mean;
        scale[i] = (float)gt_moments_scale(&statistics.observations[i]);
    }
    gt_cascade_renormalize(soft, mean, scale);
    return GT_OK;
}

gt_status gt_soften_calibrate(gt_model *soft, const gt_samples *states, gt_error *error) {
    gt_arena arena = {0};
    const gt_status status = calibrate(soft, states, &arena, error);
    gt_arena_free(&arena);
    return status;
}
