#include "train/imitation/action_scale.h"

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

static void set_scale(gt_model *model, int dimension, float mean, float scale) {
    const int index = model->spaces.observation_count + dimension;
    const gt_cascade *cascade = gt_as_cascade(model->policy);
    if (cascade) {
        transform_leaves(cascade, dimension, (double)model->scale[index] / scale,
                         ((double)model->mean[index] - mean) / scale);
    }
    model->mean[index] = mean;
    model->scale[index] = scale;
}

void gt_action_scale_copy(gt_model *model, const gt_model *like) {
    const int inputs = like->spaces.observation_count;
    for (int k = 0; like->spaces.continuous && k < like->spaces.action_count; k++) {
        set_scale(model, k, like->mean[inputs + k], like->scale[inputs + k]);
    }
}

void gt_action_scale_fit(gt_model *model, const gt_samples *samples) {
    if (!model->spaces.continuous) {
        return;
    }
    for (int k = 0; k < model->spaces.action_count; k++) {
        gt_moments actions = {0};
        for (int i = 0; i < samples->count; i++) {
            const float *labels = &gt_sample_at(samples, i)[samples->inputs];
            gt_moments_add(&actions, labels[GT_SAMPLE_SCORES + k]);
        }
        set_scale(model, k, (float)gt_moments_centre(&actions), (float)gt_moments_scale(&actions));
    }
}
