/* A dense network over a tile. OpenBLAS does the layers between hidden units. The first and the
 * last are too thin to repay its packing, and go through the kernel. */
#include "policy/network/dense.h"
#include "policy/network/mlp_class.h"

typedef struct {
    gt_row *y;           /* [1 + outputs]: a row of ones for the next layer's bias, then its own */
    gt_row *d_y;         /* [outputs] */
    gt_partial *partial; /* a thin layer's gradient */
    float *gradient;     /* a dense layer's gradient */
} layer_scratch;

static bool is_dense(const gt_mlp *mlp, int index) {
    return index > 0 && index < mlp->layout.hidden_layers;
}

void *gt_mlp_allocate(const gt_policy *policy, gt_arena *arena) {
    const gt_mlp *mlp = (const gt_mlp *)policy;
    layer_scratch *scratch = GT_NEW(arena, layer_scratch, mlp->layout.hidden_layers + 1);
    for (int index = 0; !arena->failed && index <= mlp->layout.hidden_layers; index++) {
        const gt_affine *layer = &mlp->layers[index];
        bool dense = is_dense(mlp, index);
        scratch[index] = (layer_scratch){
            .y = gt_dense_input(layer->outputs, arena),
            .d_y = GT_NEW(arena, gt_row, layer->outputs),
            .partial = GT_NEW(arena, gt_partial, dense ? 0 : gt_affine_size(*layer)),
            .gradient = GT_NEW(arena, float, dense ? gt_affine_size(*layer) : 0),
        };
    }
    return scratch;
}

void gt_mlp_prepare(gt_workspace *work) {
    (void)work; /* the layers read the parameters as they lie */
}

void gt_mlp_forward(gt_workspace *work) {
    const gt_mlp *mlp = (const gt_mlp *)work->policy;
    const int last = mlp->layout.hidden_layers;
    layer_scratch *scratch = work->scratch;
    for (int index = 0; index <= last; index++) {
        const gt_affine *layer = &mlp->layers[index];
        const gt_row *x = index > 0 ? scratch[index - 1].y + 1 : work->input;
        gt_row *y = index < last ? scratch[index].y + 1 : work->output;
        if (is_dense(mlp, index)) {
            gt_dense_forward(layer, x - 1, y);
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
        const gt_row *x = index > 0 ? scratch[index - 1].y + 1 : work->input;
        gt_row *d_x = index > 0 ? scratch[index - 1].d_y : NULL;
        gt_row *d_y = index < last ? scratch[index].d_y : work->d_output;
        if (index < last) {
            work->kernel->activate_backward(mlp->layout.activation, scratch[index].y + 1, d_y,
                                            layer->outputs);
        }
        if (is_dense(mlp, index)) {
            gt_dense_backward(layer, x - 1, d_y, d_x, layer->inputs, scratch[index].gradient);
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
        if (is_dense(mlp, index)) {
            gt_dense_collect(&mlp->layers[index], scratch[index].gradient, gradient);
        } else {
            work->kernel->collect(scratch[index].partial, gradient, size);
        }
        gradient += size;
    }
}
