/* One input through a multilayer perceptron, in double precision. */
#include "base/floats.h"
#include "policy/network/mlp_class.h"

/* The scratch memory is two buffers. Each hidden layer reads one and writes the other. */
void *gt_mlp_allocate_inference(const gt_policy *policy, gt_arena *arena) {
    (void)policy;
    return GT_NEW(arena, double, 2 * GT_MAX_WIDTH);
}

static double activate(gt_activation activation, double value) {
    return activation == GT_RELU ? fmax(value, 0) : tanh(value);
}

void gt_mlp_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                  double *output) {
    (void)mode; /* A network has no gates, so the inference modes are all the same. */
    const gt_mlp *mlp = (const gt_mlp *)policy;
    double *buffers = scratch;
    for (int index = 0; index < mlp->layout.hidden_layers; index++) {
        const gt_affine layer = mlp->layers[index];
        double *y = &buffers[index % 2 * GT_MAX_WIDTH];
        for (int unit = 0; unit < layer.outputs; unit++) {
            y[unit] = activate(mlp->layout.activation, gt_affine_at(layer, unit, x));
        }
        x = y;
    }
    for (int k = 0; k < policy->outputs; k++) {
        output[k] = gt_affine_at(mlp->layers[mlp->layout.hidden_layers], k, x);
    }
    if (mlp->layout.softmax) {
        gt_softmax(output, policy->outputs);
    }
}
