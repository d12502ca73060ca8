/* Building, storing and reading a dense network. */
#include "policy/network/mlp.h"

#include "base/floats.h"
#include "tree/walk.h"

#include <string.h>

gt_status gt_mlp_create(const gt_mlp_layout *layout, int inputs, int outputs, gt_arena *arena,
                        gt_policy **policy, gt_error *error) {
    gt_mlp *mlp = GT_NEW(arena, gt_mlp, 1);
    GT_TRY(gt_arena_check(arena, error));
    mlp->policy = (gt_policy){.kind = &gt_mlp_class, .inputs = inputs, .outputs = outputs};
    mlp->layout = *layout;
    int count = 0;
    for (int index = 0; index <= layout->hidden_layers; index++) {
        int width = index < layout->hidden_layers ? layout->widths[index] : outputs;
        mlp->layers[index] = (gt_affine){inputs, width, true, NULL};
        count += width * (1 + inputs);
        inputs = width;
    }
    GT_TRY(gt_policy_allocate(&mlp->policy, count, arena, error));
    float *next = mlp->policy.parameters;
    for (int index = 0; index <= layout->hidden_layers; index++) {
        gt_affine *layer = &mlp->layers[index];
        layer->weights = next;
        gt_policy_mark_weights(&mlp->policy, *layer);
        next += gt_affine_size(*layer);
    }
    *policy = &mlp->policy;
    return GT_OK;
}

/* A policy's last layer starts small, so that its first actions are nearly uniform. */
static void randomize(gt_policy *policy, gt_random *random) {
    gt_mlp *mlp = (gt_mlp *)policy;
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        gt_affine *layer = &mlp->layers[index];
        bool gives_logits = index == mlp->layout.hidden_layers && mlp->layout.softmax;
        float spread = (gives_logits ? 0.01F : 1) / sqrtf((float)layer->inputs);
        for (int i = 0; i < gt_affine_size(*layer); i++) {
            bool is_bias = i % (1 + layer->inputs) == 0;
            layer->weights[i] = is_bias ? 0 : spread * gt_random_normal(random);
        }
    }
}

static void reorder(gt_policy *policy, const int *order) {
    gt_affine_reorder(((gt_mlp *)policy)->layers[0], order);
}

static json_t *to_json(const gt_policy *policy) {
    const gt_mlp *mlp = (const gt_mlp *)policy;
    json_t *layers = json_array();
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        const gt_affine *layer = &mlp->layers[index];
        json_t *units = gt_matrix_to_json(layer->weights, layer->outputs, 1 + layer->inputs);
        layers = gt_json_append(layers, json_pack("{so}", "units", units));
    }
    return json_pack("{ss ss so}", "kind", policy->kind->name, "activation",
                     gt_choice_word(GT_ACTIVATIONS, (int)mlp->layout.activation).text, "layers",
                     layers);
}

gt_status gt_mlp_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                           gt_policy **policy, gt_error *error) {
    int activation = 0;
    int count = 0;
    const json_t *layers = NULL;
    GT_TRY(gt_json_read_choice(object, "activation", GT_ACTIVATIONS, &activation, error));
    GT_TRY(
        gt_json_read_list(object, "layers", 1, GT_MAX_HIDDEN_LAYERS + 1, &layers, &count, error));
    gt_mlp_layout layout = {count - 1, {0}, (gt_activation)activation, !spaces->continuous};
    for (int index = 0; index < layout.hidden_layers; index++) {
        const json_t *units = NULL;
        GT_TRY(gt_json_read_list(json_array_get(layers, (size_t)index), "units", 1, GT_MAX_WIDTH,
                                 &units, &layout.widths[index], error));
    }
    GT_TRY(gt_mlp_create(&layout, spaces->observation_count, spaces->action_count, arena, policy,
                         error));
    for (int index = 0; index < count; index++) {
        const gt_affine *layer = &((gt_mlp *)*policy)->layers[index];
        GT_TRY(gt_matrix_from_json(json_array_get(layers, (size_t)index), "units", layer->weights,
                                   layer->outputs, 1 + layer->inputs, error));
    }
    return GT_OK;
}

static void *allocate_inference(const gt_policy *policy, gt_arena *arena) {
    (void)policy;
    return GT_NEW(arena, double, 2 * GT_MAX_WIDTH);
}

/* A network has no gates, so its three readings are one. */
static void read_network(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                         double *output) {
    (void)mode;
    const gt_mlp *mlp = (const gt_mlp *)policy;
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        const gt_affine *layer = &mlp->layers[index];
        bool hidden = index < mlp->layout.hidden_layers;
        double *y = hidden ? (double *)scratch + index % 2 * GT_MAX_WIDTH : output;
        for (int unit = 0; unit < layer->outputs; unit++) {
            y[unit] = gt_affine_at(*layer, unit, x);
            if (hidden) {
                y[unit] = mlp->layout.activation == GT_RELU ? fmax(y[unit], 0) : tanh(y[unit]);
            }
        }
        x = y;
    }
    if (mlp->layout.softmax) {
        gt_softmax(output, policy->outputs);
    }
}

const gt_policy_class gt_mlp_class = {
    .name = "mlp",
    .randomize = randomize,
    .to_json = to_json,
    .reorder = reorder,
    .allocate = gt_mlp_allocate,
    .prepare = gt_mlp_prepare,
    .forward = gt_mlp_forward,
    .backward = gt_mlp_backward,
    .collect = gt_mlp_collect,
    .allocate_inference = allocate_inference,
    .infer = read_network,
};
