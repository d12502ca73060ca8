/* A soft recurrent tree as Python: the numbers of its model file, and a reader of them. */
#include "data/arguments.h"
#include "export/export.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_file.h"
#include "rules/header.h"
#include "rules/rules.h"

static const char READER[] =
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

static void add_bounded(gt_text *text, const char *name, gt_range range) {
    gt_text_add(text, range.low < range.high ? "min(max(%s, %.17g), %.17g)" : "%s", name, range.low,
                range.high);
}

static void add_policy(const gt_model *model, const gt_arguments *arguments, gt_text *text) {
    const gt_schema *schema = model->schema;
    const int inputs = schema->input_count;
    gt_text_add(text, "\n\ndef _value(row):\n");
    if (model->spaces.continuous) {
        gt_text_add(text, "    return [%.17g + %.17g * math.tanh(row[0])]\n", model->mean[inputs],
                    GT_TANH_REACH * model->scale[inputs]);
    } else {
        gt_text_add(text, "    return _softmax(row)\n");
    }
    gt_text_add(text, "\n\ndef _bounded(value):\n    return ");
    add_bounded(text, "value", schema->action_range);
    gt_text_add(text, "\n\n\ndef _scaled(*x):\n    return [\n");
    for (int i = 0; i < inputs; i++) {
        const gt_input input = schema->inputs[i];
        char name[32];
        gt_format(name, sizeof name, input.level == GT_NUMERIC ? "x[%d]" : "(x[%d] == %d)", i,
                  input.level);
        gt_text_add(text, "        (");
        add_bounded(text, name,
                    input.kind == GT_INPUT_VALUE && input.column >= 0
                        ? schema->columns[input.column].range
                        : (gt_range){0});
        gt_text_add(text, " - %.17g) / %.17g,\n", model->mean[i], model->scale[i]);
    }
    gt_text_add(text, "    ]\n\n\ndef policy(state");
    for (int i = 0; i < arguments->schema.input_count; i++) {
        gt_text_add(text, ", %s", arguments->names[i]);
    }
    for (int i = 0; i < inputs; i++) {
        gt_text_add(text, "%s%s", i ? ", " : "):\n    return _step(state, _scaled(",
                    arguments->of_input[i]);
    }
    gt_text_add(text, "))\n");
}

gt_status gt_export_recurrent(const gt_model *model, gt_mode mode, gt_text *text, gt_error *error) {
    gt_arena arena = {0};
    gt_arguments arguments;
    const gt_status status = gt_arguments_list(&arguments, model->schema, NULL, &arena, error);
    if (status == GT_OK) {
        json_t *numbers = gt_recurrent_to_json(model->policy);
        gt_rules_print_header(model, text);
        gt_header_print_schema(&arguments.schema, arguments.names, text);
        gt_text_add(text,
                    "# A soft recurrent tree. Pass 0 as the state at a first visit, and then the "
                    "state that it returned.\n"
                    "import math\n\n_MODE = \"%s\"\n_POLICY = ",
                    gt_choice_word(GT_MODES, mode).text);
        gt_json_print(text, numbers, GT_DOUBLE_DIGITS);
        gt_text_add(text, "%s", READER);
        add_policy(model, &arguments, text);
        json_decref(numbers);
    }
    gt_arena_free(&arena);
    return status;
}
