/* A soft model as Python: its numbers as tables, then the arithmetic of the library's own reading
 * in the same order. */
#include "base/source.h"
#include "export/export.h"
#include "policy/cascade/cascade.h"
#include "policy/network/mlp.h"
#include "policy/rules_file.h"
#include "policy/spec.h"
#include "rules/rules.h"

static const char ARITHMETIC[] = "\n\n"
                                 "def _dot(total, weights, x):\n"
                                 "    for weight, value in zip(weights, x):\n"
                                 "        total += weight * value\n"
                                 "    return total\n"
                                 "\n\n"
                                 "def _argmax(values):\n"
                                 "    return values.index(max(values))\n"
                                 "\n\n"
                                 "def _normalize(*observation):\n"
                                 "    return [(float(value) - mean) / scale\n"
                                 "            for value, mean, scale in zip(observation, _MEAN, "
                                 "_SCALE)]\n";

static const char REACH[] =
    "\n\n"
    "def _reach(tree, x):\n"
    "    \"\"\"The probability of each leaf.\"\"\"\n"
    "    gates = tree[\"gates\"]\n"
    "    reach = [1.0] * (2 * len(gates) + 1)\n"
    "    for node, (first, second) in enumerate(tree[\"children\"]):\n"
    "        margin = _dot(gates[node][0], gates[node][1:], x)\n"
    "        odds = math.exp(max(-700.0, min(700.0, -_TEMPERATURE * margin)))\n"
    "        reach[first] = reach[node] / (1 + odds)\n"
    "        reach[second] = reach[first] * odds\n"
    "    return reach[len(gates):]\n";

static const char *const LEAVES[] = {
    [GT_MODE_SOFT] = "    return enumerate(_reach(tree, x))\n",
    [GT_MODE_LIKELIEST] = "    return [(_argmax(_reach(tree, x)), 1.0)]\n",
    [GT_MODE_HARD] = "    gates, node = tree[\"gates\"], 0\n"
                     "    while node < len(gates):\n"
                     "        first, second = tree[\"children\"][node]\n"
                     "        node = first if _dot(gates[node][0], gates[node][1:], x) > 0 else "
                     "second\n"
                     "    return [(node - len(gates), 1.0)]\n",
};

static const char CASCADE[] =
    "\n\n"
    "def _visit(index, x, before, weight, scores):\n"
    "    tree = _TREES[index]\n"
    "    for leaf, share in _leaves(tree, x):\n"
    "        if \"actions\" in tree:\n"
    "            for action, probability in enumerate(tree[\"actions\"][leaf]):\n"
    "                scores[action] += weight * share * probability\n"
    "            continue\n"
    "        features = before + [_dot(row[0], row[1:], x) for row in tree[\"maps\"][leaf]]\n"
    "        if tree is _TREES[-1]:\n"
    "            for k, amount in enumerate(features):\n"
    "                scores[k] += weight * share * amount\n"
    "        elif _TREES[index + 1][\"beside\"]:\n"
    "            _visit(index + 1, x, features, weight * share, scores)\n"
    "        else:\n"
    "            _visit(index + 1, features, [], weight * share, scores)\n"
    "\n\n"
    "def _scores(x):\n"
    "    scores = [0.0] * len(_ACTIONS)\n"
    "    _visit(0, x, [], 1.0, scores)\n"
    "    return scores\n";

static void add_numbers(gt_text *text, const char *opening, const float *values, int count) {
    for (int i = 0; i < count; i++) {
        gt_text_add(text, "%s", i == 0 ? opening : ", ");
        gt_text_add_number(text, values[i]);
    }
    gt_text_add(text, "]");
}

/* One row a line, each with its constant first. */
static void add_matrix(gt_text *text, gt_affine map, int indent) {
    const int width = map.biased + map.inputs;
    gt_text_add(text, "[\n");
    for (int row = 0; row < map.outputs; row++) {
        gt_text_add(text, "%*s", indent + 4, "");
        add_numbers(text, map.biased ? "[" : "[0, ", &map.weights[row * width], width);
        gt_text_add(text, ",\n");
    }
    gt_text_add(text, "%*s],\n", indent, "");
}

void gt_export_distribution(const gt_stage *stage, int leaf, gt_text *text) {
    double probabilities[GT_MAX_ACTIONS];
    gt_stage_distribution(stage, leaf, probabilities);
    for (int action = 0; action < stage->outputs; action++) {
        gt_text_add(text, "%s", action == 0 ? "" : ", ");
        gt_text_add_number(text, probabilities[action]);
    }
}

static void add_leaves(gt_text *text, const gt_stage *stage, bool logits) {
    gt_text_add(text, "        \"%s\": [\n", logits ? "actions" : "maps");
    for (int leaf = 0; leaf < stage->tree.topology.leaves; leaf++) {
        gt_text_add(text, "%12s", "");
        if (!logits) {
            add_matrix(text, gt_stage_map(stage, leaf), 12);
            continue;
        }
        gt_text_add(text, "[");
        gt_export_distribution(stage, leaf, text);
        gt_text_add(text, "],\n");
    }
    gt_text_add(text, "        ],\n");
}

static void add_cascade(gt_text *text, const gt_cascade *cascade, gt_mode mode) {
    gt_text_add(text, "_TEMPERATURE = ");
    gt_text_add_number(text, cascade->stages[0].tree.temperature);
    gt_text_add(text, "\n# A row is [bias, weights...]. Nodes past the last gate are leaves.\n"
                      "_TREES = [\n");
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        const gt_topology *shape = &stage->tree.topology;
        gt_text_add(text, "    {\n        \"beside\": %s,\n        \"children\": [",
                    stage->beside ? "True" : "False");
        for (int gate = 0; gate < shape->gates; gate++) {
            gt_text_add(text, "%s(%d, %d)", gate ? ", " : "", shape->children[gate].first,
                        shape->children[gate].second);
        }
        gt_text_add(text, "],\n        \"gates\": ");
        add_matrix(text, gt_stage_gates(stage), 8);
        add_leaves(text, stage, !stage->mapped);
        gt_text_add(text, "    },\n");
    }
    gt_text_add(text,
                "]\n%s%s\n\ndef _leaves(tree, x):\n"
                "    \"\"\"The leaves that count, each with its share.\"\"\"\n%s%s",
                ARITHMETIC, mode == GT_MODE_HARD ? "" : REACH, LEAVES[mode], CASCADE);
}

static void add_network(gt_text *text, const gt_mlp *mlp) {
    gt_text_add(text, "# A unit is [bias, weights...].\n_LAYERS = [\n");
    for (int index = 0; index <= mlp->layout.hidden_layers; index++) {
        gt_text_add(text, "    ");
        add_matrix(text, mlp->layers[index], 4);
    }
    gt_text_add(text,
                "]\n%s\n\n"
                "def _scores(x):\n"
                "    for layer in _LAYERS[:-1]:\n"
                "        x = [%s_dot(unit[0], unit[1:], x)) for unit in layer]\n"
                "    return [_dot(unit[0], unit[1:], x) for unit in _LAYERS[-1]]\n",
                ARITHMETIC, mlp->layout.activation == GT_RELU ? "max(0.0, " : "math.tanh(");
}

static void add_arguments(gt_text *text, const gt_spaces *spaces) {
    gt_arena arena = {0};
    const char *const *names =
        gt_identifiers(spaces->observation_names, spaces->observation_count, false, &arena);
    text->failed |= !names;
    for (int i = 0; names && i < spaces->observation_count; i++) {
        gt_text_add(text, "%s%s", i ? ", " : "", names[i]);
    }
    gt_arena_free(&arena);
}

void gt_export_python(const gt_model *model, gt_mode mode, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    gt_rules_print_header(model, text);
    gt_text_add(text, "# A glasstree policy, ");
    gt_policy_name(model->policy, text);
    gt_text_add(text, ", in its %s reading. Call policy(*observation).\nimport math\n\n_MEAN = ",
                gt_choice_word(GT_MODES, mode).text);
    add_numbers(text, "[", model->mean, spaces->observation_count);
    gt_text_add(text, "\n_SCALE = ");
    add_numbers(text, "[", model->scale, spaces->observation_count);
    gt_text_add(text, "\n_ACTIONS = [\n");
    for (int action = 0; action < spaces->action_count; action++) {
        const int at = spaces->observation_count + action;
        if (spaces->continuous) { /* its centre, its reach and its bounds */
            add_numbers(text, "    [",
                        (float[]){model->mean[at], model->scale[at], spaces->low[action],
                                  spaces->high[action]},
                        4);
        }
        if (spaces->parts) {
            gt_text_add(text, "    %s,\n", spaces->action_names[action]);
            continue;
        }
        gt_text_add(text, spaces->continuous ? ",  # " : "    %d,  # ",
                    spaces->action_start + action);
        gt_text_add_comment(text, spaces->action_names[action]);
        gt_text_add(text, "\n");
    }
    gt_text_add(text, "]\n");

    if (model->policy->kind == &gt_cascade_class) {
        add_cascade(text, (const gt_cascade *)model->policy, mode);
    } else {
        add_network(text, (const gt_mlp *)model->policy);
    }

    gt_text_add(text, "\n\ndef policy(");
    add_arguments(text, spaces);
    gt_text_add(text, "):\n    scores = _scores(_normalize(");
    add_arguments(text, spaces);
    gt_text_add(
        text, "))\n    return %s\n",
        spaces->continuous
            ? "tuple(min(max(centre + reach * score, low), high)\n"
              "                 for score, (centre, reach, low, high) in zip(scores, _ACTIONS))"
            : "_ACTIONS[_argmax(scores)]");
}
