#include "train/action_scale.h"

#include "policy/cascade/cascade.h"

/* Turns one output of every linear leaf into `factor` times itself plus `offset`. */
static void transform_leaves(const gt_cascade *cascade, int dimension, double factor,
                             double offset) {
    const gt_stage *stage = gt_cascade_decision(cascade);
    for (int leaf = 0; leaf < stage->tree.topology.leaves; leaf++) {
        const gt_affine map = gt_stage_map(stage, leaf);
        float *row = &map.weights[dimension * (1 + map.inputs)];
        row[0] = (float)(factor * row[0] + offset);
        for (int i = 1; i <= map.inputs; i++) {
            row[i] = (float)(factor * row[i]);
        }
    }
}

void gt_action_scale_fit(gt_model *model, const gt_samples *samples) {
    if (!model->spaces.continuous) {
        return;
    }
    const gt_cascade *cascade = gt_as_cascade(model->policy);
    float *means = &model->mean[samples->inputs];
    float *scales = &model->scale[samples->inputs];
    for (int k = 0; k < model->spaces.action_count; k++) {
        gt_moments actions = {0};
        for (int i = 0; i < samples->count; i++) {
            const float *labels = &gt_sample_at(samples, i)[samples->inputs];
            gt_moments_add(&actions, labels[GT_SAMPLE_SCORES + k]);
        }
        const float mean = (float)gt_moments_centre(&actions);
        const float scale = (float)gt_moments_scale(&actions);
        if (cascade) {
            transform_leaves(cascade, k, (double)scales[k] / scale,
                             ((double)means[k] - mean) / scale);
        }
        means[k] = mean;
        scales[k] = scale;
    }
}
