/* A recurrent tree's part of a Python export: the numbers of its model file, and the code that
 * takes one step with them. */
#include "policy/emit.h"
#include "policy/model.h"
#include "policy/recurrent/class.h"

static const char STEP_FUNCTION[] =
    "\n\ndef _affine(row, x):\n"
    "    return row[0] + sum(weight * value for weight, value in zip(row[1:], x))\n"
    "\n\ndef _sigmoid(margin):\n"
    "    return 1 / (1 + math.exp(min(700, -margin)))\n"
    "\n\ndef _softmax(row):\n"
    "    odds = [math.exp(value - max(row)) for value in row]\n"
    "    return [value / sum(odds) for value in odds]\n"
    "\n\ndef _leaves(tree, h, z):\n"
    "    \"\"\"Each leaf's share in the result.\"\"\"\n"
    "    count = len(tree[\"children\"])\n"
    "    reach = [1.0] * (2 * count + 1)\n"
    "    for node, (first, second) in enumerate(tree[\"children\"]):\n"
    "        row = tree[\"gates\"][node]\n"
    "        terms = [_affine(row, h + z)]\n"
    "        if \"offsets\" in tree:  # a soft AND\n"
    "            own = zip(tree[\"offsets\"][node], row[1 + len(h):], z)\n"
    "            terms = [_affine(row, h)] + [b + w * value for b, w, value in own]\n"
    "        held = min(terms) > 0 if _MODE == \"hard\" else math.prod(map(_sigmoid, terms))\n"
    "        reach[first], reach[second] = reach[node] * held, reach[node] * (1 - held)\n"
    "    leaves = reach[count:]\n"
    "    best = leaves.index(max(leaves))\n"
    "    return leaves if _MODE == \"soft\" else [leaf == best for leaf in range(count + 1)]\n"
    "\n\ndef _history(tree, leaf, h, z):\n"
    "    kind = _POLICY[\"recurrence\"]\n"
    "    if kind == \"softmax\":\n"
    "        return _softmax(tree[\"history\"][leaf])\n"
    "    if kind == \"tanh\":\n"
    "        return [math.tanh(value) for value in tree[\"history\"][leaf]]\n"
    "    x = (h if \"matrix\" in kind else []) + (z if \"input\" in kind else [])\n"
    "    kept = tree[\"diagonal\"][leaf] if \"diagonal\" in kind else [0] * len(h)\n"
    "    rows = tree[\"map\"][leaf * len(h):]\n"
    "    return [math.tanh(_affine(row, x) + k * own) for row, k, own in zip(rows, kept, h)]\n"
    "\n\ndef _mix(shares, rows):\n"
    "    return tuple(sum(s * v for s, v in zip(shares, column)) for column in zip(*rows))\n"
    "\n\ndef _step(state, z):\n"
    "    h = list(state or [0] * _POLICY[\"units\"])\n"
    "    acting, keeping = _POLICY[\"trees\"][0], _POLICY[\"trees\"][-1]\n"
    "    result = _mix(_leaves(acting, h, z), map(_value, acting[\"actions\"]))\n"
    "    shares = _leaves(keeping, h, z) if h else []\n"
    "    histories = [_history(keeping, leaf, h, z) for leaf in range(len(shares))]\n"
    "    return tuple(map(_bounded, result)), _mix(shares, histories)\n";

/* Adds _value(), which turns a leaf's row into probabilities, or an action in the task's units. */
static void add_value_function(const gt_model *model, gt_text *text) {
    gt_text_add(text, "\n\ndef _value(row):\n");
    if (model->spaces.continuous) {
        const int position = model->spaces.observation_count;
        gt_text_add(text, "    return [%.17g + %.17g * math.tanh(row[0])]\n", model->mean[position],
                    GT_TANH_REACH * model->scale[position]);
    } else {
        gt_text_add(text, "    return _softmax(row)\n");
    }
}

static void add_numbers_and_step(const gt_model *model, gt_mode mode, gt_text *text) {
    gt_text_add(text, "_MODE = \"%s\"\n_POLICY = ", gt_choice_word(GT_MODES, mode).text);
    json_t *numbers = gt_recurrent_to_json(model->policy);
    gt_json_print(text, numbers, GT_DOUBLE_DIGITS);
    json_decref(numbers);
    gt_text_add(text, "%s", STEP_FUNCTION);
}

void gt_recurrent_export_python_step(const gt_model *model, gt_mode mode, gt_text *text) {
    gt_text_add(text, "# A soft recurrent tree. Pass 0 as the state at a first visit, and then the "
                      "state that it returned.\n"
                      "import math\n\n");
    add_numbers_and_step(model, mode, text);
    add_value_function(model, text);
}

/* On a task, the frame scales and clips a continuous action. */
void gt_recurrent_export_python(const gt_model *model, gt_mode mode, gt_text *text) {
    gt_text_add(text, "START = (0.0,) * %d\n", gt_as_recurrent(model->policy)->layout.units);
    add_numbers_and_step(model, mode, text);
    gt_text_add(text, "\n\ndef _bounded(value):\n    return value\n\n\ndef _value(row):\n");
    if (model->spaces.continuous) {
        gt_text_add(text, "    return [%g * math.tanh(value) for value in row]\n", GT_TANH_REACH);
    } else {
        gt_text_add(text, "    return _softmax(row)\n");
    }
    gt_emit_python_helpers(text);
}
