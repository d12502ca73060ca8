#include "policy/emit.h"

static const char PYTHON_HELPERS[] =
    "\n\n"
    "def _dot(total, weights, x):\n"
    "    for weight, value in zip(weights, x):\n"
    "        total += weight * value\n"
    "    return total\n"
    "\n\n"
    "def _argmax(values):\n"
    "    return values.index(max(values))\n"
    "\n\n"
    "def _normalize(*observation):\n"
    "    _check(observation)\n"
    "    floats = array.array(\"f\", observation)  # It learnt on float32.\n"
    "    return [(value - mean) / scale for value, mean, scale in zip(floats, _MEAN, _SCALE)]\n";

static const char PYTHON_CHECK[] =
    "\n\n"
    "def _check(values):\n"
    "    if not all(abs(float(value)) <= 3.4028234663852886e38 for value in values):\n"
    "        raise ValueError(f\"the observation {values} must be finite as float32\")\n";

static const char C_HELPERS[] =
    "\n/* row: a constant, then the weights */\n"
    "static double affine(const double *row, const double *x, int count) {\n"
    "    double sum = row[0];\n"
    "    for (int i = 0; i < count; i++) sum += row[1 + i] * x[i];\n"
    "    return sum;\n"
    "}\n\n"
    "static int argmax(const double *values, int count) {\n"
    "    int best = 0;\n"
    "    for (int i = 1; i < count; i++) best = values[i] > values[best] ? i : best;\n"
    "    return best;\n"
    "}\n";

static int row_width(gt_affine map) {
    return map.biased ? 1 + map.inputs : map.inputs;
}

void gt_emit_numbers(gt_text *text, const double *values, int count) {
    for (int i = 0; i < count; i++) {
        if (i > 0) {
            gt_text_add(text, ", ");
        }
        gt_text_add_number(text, values[i]);
    }
}

static void add_floats(gt_text *text, const float *values, int count) {
    for (int i = 0; i < count; i++) {
        if (i > 0) {
            gt_text_add(text, ", ");
        }
        gt_text_add_number(text, values[i]);
    }
}

void gt_emit_python_list(gt_text *text, const float *values, int count) {
    gt_text_add(text, "[");
    add_floats(text, values, count);
    gt_text_add(text, "]");
}

void gt_emit_python_matrix(gt_text *text, gt_affine map, int indent) {
    const int width = row_width(map);
    gt_text_add(text, "[\n");
    for (int row = 0; row < map.outputs; row++) {
        gt_text_add(text, "%*s%s", indent + 4, "", map.biased ? "[" : "[0, ");
        add_floats(text, &map.weights[row * width], width);
        gt_text_add(text, "],\n");
    }
    gt_text_add(text, "%*s],\n", indent, "");
}

void gt_emit_python_helpers(gt_text *text) {
    gt_text_add(text, "%s", PYTHON_HELPERS);
}

void gt_emit_python_check(gt_text *text) {
    gt_text_add(text, "%s", PYTHON_CHECK);
}

static void add_c_row(gt_text *text, const char *prefix, const float *values, int count) {
    gt_text_add(text, "   %s", prefix);
    for (int i = 0; i < count; i++) {
        gt_text_add(text, " ");
        gt_text_add_number(text, values[i]);
        gt_text_add(text, ",");
    }
    gt_text_add(text, "\n");
}

void gt_emit_c_vector(gt_text *text, const char *name, const float *values, int count) {
    gt_text_add(text, "static const double %s[] = {\n", name);
    add_c_row(text, "", values, count);
    gt_text_add(text, "};\n");
}

void gt_emit_c_matrix(gt_text *text, const char *name, int index, gt_affine map) {
    const int width = row_width(map);
    gt_text_add(text, "static const double %s_%d[] = {\n", name, index);
    for (int row = 0; row < map.outputs; row++) {
        add_c_row(text, map.biased ? "" : " 0,", &map.weights[row * width], width);
    }
    if (map.outputs == 0) {
        gt_text_add(text, "    0,\n"); /* C allows no empty array. */
    }
    gt_text_add(text, "};\n");
}

void gt_emit_c_helpers(gt_text *text) {
    gt_text_add(text, "%s", C_HELPERS);
}

const char *gt_emit_c_signature(const gt_model *model) {
    if (model->policy->start && model->spaces.continuous) {
        return "static void choose(double *policy_state, const double *observation, double "
               "*action)";
    }
    if (model->policy->start && model->spaces.has_action_masks) {
        return "static int choose(double *policy_state, const double *observation, "
               "const unsigned char *allowed)";
    }
    if (model->policy->start) {
        return "static int choose(double *policy_state, const double *observation)";
    }
    if (model->policy->memory > 0) {
        return "static int choose(int last_state, const double *observation, double *prediction)";
    }
    if (model->spaces.continuous) {
        return "static void choose(const double *observation, double *action)";
    }
    if (model->spaces.has_action_masks) {
        return "static int choose(const double *observation, const unsigned char *allowed)";
    }
    return "static int choose(const double *observation)";
}
