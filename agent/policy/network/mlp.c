/* Building, naming and storing a multilayer perceptron. */
#include "policy/network/mlp.h"

#include "policy/json.h"
#include "policy/network/mlp_class.h"
#include "policy/spec_syntax.h"

#include <math.h>
#include <string.h>

/* A layer of logits starts this much smaller, so that the first actions are nearly uniform. */
static const float LOGIT_GAIN = 0.01F;

gt_status gt_mlp_create(const gt_mlp_layout *layout, int inputs, int outputs, gt_arena *arena,
                        gt_policy **policy, gt_error *error) {
    gt_mlp *mlp = GT_NEW(arena, gt_mlp, 1);
    GT_TRY(gt_arena_check(arena, error));
    mlp->policy = (gt_policy){.kind = &gt_mlp_class, .inputs = inputs, .outputs = outputs};
    mlp->layout = *layout;

    int parameter_count = 0;
    for (int index = 0; index <= layout->hidden_layers; index++) {
        mlp->layers[index] = (gt_affine){
            .inputs = index > 0 ? layout->widths[index - 1] : inputs,
            .outputs = index < layout->hidden_layers ? layout->widths[index] : outputs,
            .biased = true,
        };
        parameter_count += gt_affine_size(mlp->layers[index]);
    }
    GT_TRY(gt_policy_allocate(&mlp->policy, parameter_count, arena, error));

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

void gt_mlp_randomize(gt_policy *policy, gt_random *random) {
    const gt_mlp *mlp = (const gt_mlp *)policy;
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        const gt_affine *layer = &mlp->layers[index];
        const bool gives_logits = index == mlp->layout.hidden_layers && mlp->layout.softmax;
        const float gain = gives_logits ? LOGIT_GAIN : 1;
        const float std = gain / sqrtf((float)layer->inputs);
        for (int unit = 0; unit < layer->outputs; unit++) {
            float *row = &layer->weights[unit * (1 + layer->inputs)];
            row[0] = 0;
            for (int i = 0; i < layer->inputs; i++) {
                row[1 + i] = std * gt_random_normal(random);
            }
        }
    }
}

void gt_mlp_reorder(gt_policy *policy, const int *order) {
    const gt_mlp *mlp = (const gt_mlp *)policy;
    gt_affine_reorder(mlp->layers[0], order);
}

gt_status gt_mlp_add_inputs(const gt_policy *policy, int inputs, gt_arena *arena, gt_policy **wider,
                            gt_error *error) {
    const gt_mlp *mlp = (const gt_mlp *)policy;
    GT_TRY(gt_mlp_create(&mlp->layout, inputs, policy->outputs, arena, wider, error));
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        gt_affine_copy_rows(((gt_mlp *)*wider)->layers[index], mlp->layers[index]);
    }
    return GT_OK;
}

bool gt_mlp_read_widths(const char *text, gt_mlp_layout *layout) {
    const char *cursor = text;
    do {
        if (layout->hidden_layers == GT_MAX_HIDDEN_LAYERS ||
            !gt_spec_read_count(&cursor, 1, GT_MAX_WIDTH, &layout->widths[layout->hidden_layers])) {
            return false;
        }
        layout->hidden_layers++;
    } while (gt_spec_accept(&cursor, "x"));
    return *cursor == '\0';
}

gt_status gt_mlp_from_spec(const gt_policy_request *request, gt_arena *arena, gt_policy **policy,
                           gt_error *error) {
    const gt_spaces *spaces = request->spaces;
    gt_mlp_layout layout = {.activation = GT_TANH, .softmax = !spaces->continuous};
    /* Training on sequences has no --activation. */
    if (!request->for_sequences) {
        layout.activation = (gt_activation)request->settings->activation;
    }
    const char *cursor = request->settings->spec;
    if (strcmp(cursor, "linear") == 0 ||
        (gt_spec_accept(&cursor, "mlp:") && gt_mlp_read_widths(cursor, &layout))) {
        return gt_mlp_create(&layout, spaces->observation_count, spaces->action_count, arena,
                             policy, error);
    }
    return GT_OK;
}

const char *gt_mlp_family(const gt_policy *policy) {
    const gt_mlp *mlp = (const gt_mlp *)policy;
    return mlp->layout.hidden_layers == 0 ? "linear" : "mlp";
}

void gt_mlp_print_shape(const gt_policy *policy, gt_text *text) {
    const gt_mlp *mlp = (const gt_mlp *)policy;
    for (int index = 0; index < mlp->layout.hidden_layers; index++) {
        gt_text_add(text, "%c%d", index == 0 ? ':' : 'x', mlp->layout.widths[index]);
    }
}

json_t *gt_mlp_to_json(const gt_policy *policy) {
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
    int layer_count = 0;
    const json_t *layers = NULL;
    GT_TRY(gt_json_read_choice(object, "activation", GT_ACTIVATIONS, &activation, error));
    GT_TRY(gt_json_read_list(object, "layers", 1, GT_MAX_HIDDEN_LAYERS + 1, &layers, &layer_count,
                             error));
    gt_mlp_layout layout = {
        .hidden_layers = layer_count - 1,
        .activation = (gt_activation)activation,
        .softmax = !spaces->continuous,
    };
    for (int index = 0; index < layout.hidden_layers; index++) {
        const json_t *units = NULL;
        GT_TRY(gt_json_read_list(json_array_get(layers, (size_t)index), "units", 1, GT_MAX_WIDTH,
                                 &units, &layout.widths[index], error));
    }
    GT_TRY(gt_mlp_create(&layout, spaces->observation_count, spaces->action_count, arena, policy,
                         error));
    const gt_mlp *mlp = (const gt_mlp *)*policy;
    for (int index = 0; index < layer_count; index++) {
        const gt_affine *layer = &mlp->layers[index];
        GT_TRY(gt_matrix_from_json(json_array_get(layers, (size_t)index), "units", layer->weights,
                                   layer->outputs, 1 + layer->inputs, error));
    }
    return GT_OK;
}
