/* A cascade's part of a Python export: its trees as data, and the code that infers with them. */
#include "policy/cascade/class.h"
#include "policy/emit.h"

static const char REACH_FUNCTION[] =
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

/* The body of _leaves() in each inference mode. */
static const char *const LEAVES_BODIES[] = {
    [GT_MODE_SOFT] = "    return enumerate(_reach(tree, x))\n",
    [GT_MODE_LIKELIEST] = "    return [(_argmax(_reach(tree, x)), 1.0)]\n",
    [GT_MODE_HARD] = "    gates, node = tree[\"gates\"], 0\n"
                     "    while node < len(gates):\n"
                     "        first, second = tree[\"children\"][node]\n"
                     "        node = first if _dot(gates[node][0], gates[node][1:], x) > 0 else "
                     "second\n"
                     "    return [(node - len(gates), 1.0)]\n",
};

static const char SCORES_FUNCTION[] =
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
    "            for k, value in enumerate(features):\n"
    "                scores[k] += weight * share * value\n"
    "        elif _TREES[index + 1][\"beside\"]:\n"
    "            _visit(index + 1, x, features, weight * share, scores)\n"
    "        else:\n"
    "            _visit(index + 1, features, [], weight * share, scores)\n"
    "\n\n"
    "def _scores(x):\n"
    "    scores = [0.0] * len(_ACTIONS)\n"
    "    _visit(0, x, [], 1.0, scores)\n"
    "    return scores\n";

/* The columns at which a tree's keys and its leaves start. */
enum { KEY_INDENT = 8, LEAF_INDENT = 12 };

static void add_distribution(const gt_stage *stage, int leaf, gt_text *text) {
    double probabilities[GT_MAX_ACTIONS];
    gt_stage_distribution(stage, leaf, probabilities);
    gt_text_add(text, "[");
    gt_emit_numbers(text, probabilities, stage->outputs);
    gt_text_add(text, "],\n");
}

static void add_leaves(const gt_stage *stage, gt_text *text) {
    gt_text_add(text, "        \"%s\": [\n", stage->mapped ? "maps" : "actions");
    for (int leaf = 0; leaf < stage->tree.topology.leaves; leaf++) {
        gt_text_add(text, "%*s", LEAF_INDENT, "");
        if (stage->mapped) {
            gt_emit_python_matrix(text, gt_stage_map(stage, leaf), LEAF_INDENT);
        } else {
            add_distribution(stage, leaf, text);
        }
    }
    gt_text_add(text, "        ],\n");
}

static void add_tree(const gt_stage *stage, gt_text *text) {
    const gt_topology *shape = &stage->tree.topology;
    gt_text_add(text, "    {\n        \"beside\": %s,\n        \"children\": [",
                stage->beside ? "True" : "False");
    for (int gate = 0; gate < shape->gates; gate++) {
        gt_text_add(text, "%s(%d, %d)", gate > 0 ? ", " : "", shape->children[gate].first,
                    shape->children[gate].second);
    }
    gt_text_add(text, "],\n        \"gates\": ");
    gt_emit_python_matrix(text, gt_stage_gates(stage), KEY_INDENT);
    add_leaves(stage, text);
    gt_text_add(text, "    },\n");
}

void gt_cascade_export_python(const gt_model *model, gt_mode mode, gt_text *text) {
    const gt_cascade *cascade = (const gt_cascade *)model->policy;
    gt_text_add(text, "_TEMPERATURE = ");
    gt_text_add_number(text, cascade->stages[0].tree.temperature);
    gt_text_add(text, "\n# A row is [bias, weights...]. Nodes past the last gate are leaves.\n"
                      "_TREES = [\n");
    for (int index = 0; index < cascade->stage_count; index++) {
        add_tree(&cascade->stages[index], text);
    }
    gt_text_add(text, "]\n");

    gt_emit_python_helpers(text);
    if (mode != GT_MODE_HARD) {
        gt_text_add(text, "%s", REACH_FUNCTION);
    }
    gt_text_add(text,
                "\n\ndef _leaves(tree, x):\n"
                "    \"\"\"The leaves that count, each with its share.\"\"\"\n%s",
                LEAVES_BODIES[mode]);
    gt_text_add(text, "%s", SCORES_FUNCTION);
}
