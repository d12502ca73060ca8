/* A multilayer perceptron over a tile, and its gradient. */
#include "policy/network/dense.h"
#include "policy/network/mlp_class.h"

typedef struct {
    gt_row *y;               /* [outputs]: the activations */
    gt_row *d_y;             /* [outputs] */
    gt_dense_gradient dense; /* accumulates the gradient of a wide layer */
    gt_partial *partial;     /* accumulates that of a thin one */
} layer_scratch;

/* A layer with few inputs or few outputs does not repay the transposing of its inputs. Its gradient
 * is small enough to be summed lane by lane, as a tree's is. */
static bool is_wide(const gt_affine *layer) {
    enum { MIN_WIDTH = 8 };
    return layer->inputs >= MIN_WIDTH && layer->outputs >= MIN_WIDTH;
}

void *gt_mlp_allocate(const gt_policy *policy, gt_arena *arena) {
    const gt_mlp *mlp = (const gt_mlp *)policy;
    layer_scratch *scratch = GT_NEW(arena, layer_scratch, mlp->layout.hidden_layers + 1);
    if (!scratch) {
        return NULL;
    }
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        const gt_affine *layer = &mlp->layers[index];
        scratch[index].y = GT_NEW(arena, gt_row, layer->outputs);
        scratch[index].d_y = GT_NEW(arena, gt_row, layer->outputs);
        if (is_wide(layer)) {
            scratch[index].dense = gt_dense_allocate(layer, arena);
        } else {
            scratch[index].partial = GT_NEW(arena, gt_partial, gt_affine_size(*layer));
        }
    }
    return scratch;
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
        const gt_row *x = index > 0 ? scratch[index - 1].y : work->input;
        gt_row *y = index < last ? scratch[index].y : work->output;
        gt_dense_forward(work->kernel, layer, x, y, work->used_lanes);
        if (index < last) {
            work->kernel->activate_forward(mlp->layout.activation, y, layer->outputs,
                                           work->used_lanes);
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
        const gt_row *x = index > 0 ? scratch[index - 1].y : work->input;
        gt_row *d_y = index < last ? scratch[index].d_y : work->d_output;
        if (index < last) {
            work->kernel->activate_backward(mlp->layout.activation, scratch[index].y, d_y,
                                            layer->outputs);
        }
        if (is_wide(layer)) {
            gt_dense_backward_weights(work->kernel, layer, x, d_y, &scratch[index].dense);
        } else {
            work->kernel->affine_backward(layer, x, d_y, NULL, scratch[index].partial);
        }
        if (index > 0) {
            gt_dense_backward_inputs(work->kernel, layer, d_y, scratch[index - 1].d_y,
                                     layer->inputs);
        }
    }
}

void gt_mlp_collect(gt_workspace *work, float *gradient) {
    const gt_mlp *mlp = (const gt_mlp *)work->policy;
    layer_scratch *scratch = work->scratch;
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        int size = gt_affine_size(mlp->layers[index]);
        if (is_wide(&mlp->layers[index])) {
            gt_dense_collect(&mlp->layers[index], &scratch[index].dense, gradient);
        } else {
            work->kernel->collect(scratch[index].partial, gradient, size);
        }
        gradient += size;
    }
}
