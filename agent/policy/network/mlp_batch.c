/* A multilayer perceptron over a tile, and its gradient. */
#include "policy/network/dense.h"
#include "policy/network/mlp_class.h"

typedef struct {
    gt_row *y;           /* [1 + outputs]: ones for the next layer's biases, then the activations */
    gt_row *d_y;         /* [outputs] */
    float *gradient;     /* accumulates the gradient if the layer uses OpenBLAS */
    gt_partial *partial; /* accumulates it otherwise */
} layer_scratch;

/* OpenBLAS does the layers between hidden units. The first and the last layer are too thin to repay
 * its packing of the matrices, and go through the kernel. */
static bool uses_blas(const gt_mlp *mlp, int index) {
    return index > 0 && index < mlp->layout.hidden_layers;
}

void *gt_mlp_allocate(const gt_policy *policy, gt_arena *arena) {
    const gt_mlp *mlp = (const gt_mlp *)policy;
    layer_scratch *scratch = GT_NEW(arena, layer_scratch, mlp->layout.hidden_layers + 1);
    if (!scratch) {
        return NULL;
    }
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        const gt_affine *layer = &mlp->layers[index];
        scratch[index].y = gt_dense_input(layer->outputs, arena);
        scratch[index].d_y = GT_NEW(arena, gt_row, layer->outputs);
        if (uses_blas(mlp, index)) {
            scratch[index].gradient = GT_NEW(arena, float, gt_affine_size(*layer));
        } else {
            scratch[index].partial = GT_NEW(arena, gt_partial, gt_affine_size(*layer));
        }
    }
    return scratch;
}

static gt_row *activations(const layer_scratch *layer) {
    return &layer->y[1];
}

void gt_mlp_prepare(gt_workspace *work) {
    (void)work; /* The layers read the parameters directly. */
}

void gt_mlp_forward(gt_workspace *work) {
    const gt_mlp *mlp = (const gt_mlp *)work->policy;
    const int last = mlp->layout.hidden_layers;
    layer_scratch *scratch = work->scratch;
    for (int index = 0; index <= last; index++) {
        const gt_affine *layer = &mlp->layers[index];
        const gt_row *x = index > 0 ? activations(&scratch[index - 1]) : work->input;
        gt_row *y = index < last ? activations(&scratch[index]) : work->output;
        if (uses_blas(mlp, index)) {
            gt_dense_forward(layer, scratch[index - 1].y, y);
        } else {
            work->kernel->affine_forward(layer, x, y);
        }
        if (index < last) {
            work->kernel->activate_forward(mlp->layout.activation, y, layer->outputs);
        }
    }
    if (mlp->layout.softmax) {
        work->kernel->softmax_forward(work->output, work->policy->outputs);
    }
}

void gt_mlp_backward(gt_workspace *work) {
    const gt_mlp *mlp = (const gt_mlp *)work->policy;
    const int last = mlp->layout.hidden_layers;
    layer_scratch *scratch = work->scratch;
    if (mlp->layout.softmax) {
        work->kernel->softmax_backward(work->output, work->d_output, work->policy->outputs);
    }
    for (int index = last; index >= 0; index--) {
        const gt_affine *layer = &mlp->layers[index];
        const gt_row *x = index > 0 ? activations(&scratch[index - 1]) : work->input;
        gt_row *d_x = index > 0 ? scratch[index - 1].d_y : NULL;
        gt_row *d_y = index < last ? scratch[index].d_y : work->d_output;
        if (index < last) {
            work->kernel->activate_backward(mlp->layout.activation, activations(&scratch[index]),
                                            d_y, layer->outputs);
        }
        if (uses_blas(mlp, index)) {
            gt_dense_backward(layer, scratch[index - 1].y, d_y, d_x, layer->inputs,
                              scratch[index].gradient);
            continue;
        }
        if (d_x) {
            work->kernel->copy(NULL, d_x, layer->inputs);
        }
        work->kernel->affine_backward(layer, x, d_y, d_x, scratch[index].partial);
    }
}

void gt_mlp_collect(gt_workspace *work, float *gradient) {
    const gt_mlp *mlp = (const gt_mlp *)work->policy;
    layer_scratch *scratch = work->scratch;
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        int size = gt_affine_size(mlp->layers[index]);
        if (uses_blas(mlp, index)) {
            gt_dense_collect(&mlp->layers[index], scratch[index].gradient, gradient);
        } else {
            work->kernel->collect(scratch[index].partial, gradient, size);
        }
        gradient += size;
    }
}
