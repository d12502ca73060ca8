#include "policy/cascade/edit.h"

#include "policy/cascade/class.h"

#include <string.h>

/* Rewrites a biased map that reads inputs as the model normalises them, to read them under
 * `mean` and `scale`. */
static void renormalize_rows(gt_affine map, const gt_model *model, const float *mean,
                             const float *scale) {
    for (int output = 0; output < map.outputs; output++) {
        float *row = &map.weights[output * (1 + map.inputs)];
        double bias = row[0];
        for (int i = 0; i < map.inputs; i++) {
            bias += row[1 + i] * ((double)mean[i] - model->mean[i]) / model->scale[i];
            row[1 + i] *= scale[i] / model->scale[i];
        }
        row[0] = (float)bias;
    }
}

void gt_cascade_renormalize(gt_model *model, const float *mean, const float *scale) {
    const gt_cascade *cascade = (const gt_cascade *)model->policy;
    for (int index = 0; gt_cascade_reads_input(cascade, index); index++) {
        renormalize_rows(gt_stage_gates(&cascade->stages[index]), model, mean, scale);
        renormalize_rows(gt_cascade_maps(cascade, index), model, mean, scale);
    }
    memcpy(model->mean, mean, (size_t)model->policy->inputs * sizeof *mean);
    memcpy(model->scale, scale, (size_t)model->policy->inputs * sizeof *scale);
}

void gt_cascade_layout(const gt_cascade *cascade, gt_stage_layout *layout) {
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        const gt_topology *shape = &stage->tree.topology;
        layout[index] = (gt_stage_layout){
            .gates = shape->gates,
            .children = shape->children,
            .features = stage->outputs,
            .beside = stage->beside,
            .biased = true,
            .linear_leaves = stage->mapped,
        };
    }
}

gt_status gt_cascade_model(const gt_model *like, const gt_stage_layout *layout, int stage_count,
                           gt_model **model, gt_error *error) {
    GT_TRY(gt_model_create(like->env, &like->spaces, model, error));
    gt_model_assign_normalization(*model, like);
    const float temperature = 1;
    return gt_cascade_create(layout, stage_count, like->spaces.observation_count,
                             like->spaces.action_count, temperature, &(*model)->arena,
                             &(*model)->policy, error);
}

gt_status gt_cascade_add_inputs(const gt_policy *policy, int inputs, gt_arena *arena,
                                gt_policy **wider, gt_error *error) {
    const gt_cascade *cascade = gt_as_cascade(policy);
    gt_stage_layout layout[GT_MAX_TREES];
    gt_cascade_layout(cascade, layout);
    for (int index = 0; index < cascade->stage_count; index++) {
        layout[index].biased = cascade->stages[index].biased;
    }
    GT_TRY(gt_cascade_create(layout, cascade->stage_count, inputs, policy->outputs,
                             cascade->stages[0].tree.temperature, arena, wider, error));
    const gt_cascade *copy = gt_as_cascade(*wider);
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        gt_affine_copy_rows(gt_stage_gates(&copy->stages[index]), gt_stage_gates(stage));
        gt_affine_copy_rows(gt_cascade_maps(copy, index), gt_cascade_maps(cascade, index));
        if (!stage->mapped) {
            memcpy(copy->stages[index].leaves, stage->leaves,
                   (size_t)stage->tree.topology.leaves * (size_t)stage->outputs * sizeof(float));
        }
    }
    return GT_OK;
}
