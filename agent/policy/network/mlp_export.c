/* A multilayer perceptron's part of a Python or C export. The scores are the last layer's outputs
 * with no softmax, which would not change their order. With action masks it can, since the
 * probabilities of all allowed actions may round to 0, so then it is applied. A network has one
 * inference mode. */
#include "policy/emit.h"
#include "policy/network/mlp_class.h"

static const char PYTHON_SOFTMAX[] = "\n\n"
                                     "def _softmax(logits):\n"
                                     "    highest = max(logits)\n"
                                     "    odds = [math.exp(logit - highest) for logit in logits]\n"
                                     "    total = _dot(0.0, odds, [1.0] * len(odds))\n"
                                     "    return [value / total for value in odds]\n";

static const char C_SOFTMAX[] =
    "\nstatic void softmax(double *values) {\n"
    "    const double highest = values[argmax(values, ACTIONS)];\n"
    "    double total = 0;\n"
    "    for (int a = 0; a < ACTIONS; a++) total += values[a] = exp(values[a] - highest);\n"
    "    for (int a = 0; a < ACTIONS; a++) values[a] /= total;\n"
    "}\n";

void gt_mlp_export_python(const gt_model *model, gt_mode mode, gt_text *text) {
    (void)mode;
    const gt_mlp *mlp = (const gt_mlp *)model->policy;
    gt_text_add(text, "# A unit is [bias, weights...].\n_LAYERS = [\n");
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        gt_text_add(text, "    ");
        gt_emit_python_matrix(text, mlp->layers[index], 4);
    }
    gt_text_add(text, "]\n");
    gt_emit_python_helpers(text);
    const bool has_masks = model->spaces.has_action_masks;
    if (has_masks) {
        gt_text_add(text, "%s", PYTHON_SOFTMAX);
    }
    gt_text_add(text,
                "\n\n"
                "def _scores(x):\n"
                "    for layer in _LAYERS[:-1]:\n"
                "        x = [%s_dot(unit[0], unit[1:], x)) for unit in layer]\n"
                "    return %s[_dot(unit[0], unit[1:], x) for unit in _LAYERS[-1]]%s\n",
                mlp->layout.activation == GT_RELU ? "max(0.0, " : "math.tanh(",
                has_masks ? "_softmax(" : "", has_masks ? ")" : "");
}

/* Adds the loop that computes x1 from x0, and so on. */
static void add_c_layer(const gt_mlp *mlp, int index, gt_text *text) {
    const gt_affine *layer = &mlp->layers[index];
    const char *activation_call = "(";
    if (index < mlp->layout.hidden_layers) {
        activation_call = mlp->layout.activation == GT_RELU ? "fmax(0, " : "tanh(";
        gt_text_add(text, "    double x%d[%d];\n", index + 1, layer->outputs);
    }
    gt_text_add(
        text, "    for (int u = 0; u < %d; u++) x%d[u] = %saffine(LAYER_%d + u * %d, x%d, %d));\n",
        layer->outputs, index + 1, activation_call, index, 1 + layer->inputs, index, layer->inputs);
}

void gt_mlp_export_c(const gt_model *model, gt_mode mode, gt_text *text) {
    (void)mode;
    const gt_mlp *mlp = (const gt_mlp *)model->policy;
    const int layer_count = mlp->layout.hidden_layers + 1;
    for (int index = 0; index < layer_count; index++) {
        gt_emit_c_matrix(text, "LAYER", index, mlp->layers[index]);
    }
    gt_emit_c_helpers(text);
    if (model->spaces.has_action_masks) {
        gt_text_add(text, "%s", C_SOFTMAX);
    }
    gt_text_add(text, "\nstatic void score(const double *x0, double *x%d) {\n", layer_count);
    for (int index = 0; index < layer_count; index++) {
        add_c_layer(mlp, index, text);
    }
    if (model->spaces.has_action_masks) {
        gt_text_add(text, "    softmax(x%d);\n", layer_count);
    }
    gt_text_add(text, "}\n");
}
