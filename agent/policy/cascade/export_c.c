/* A cascade's part of a C export: its trees as arrays, and the code that infers with them. */
#include "policy/cascade/class.h"
#include "policy/emit.h"

/* route() is put together from these four, according to the inference mode. */
static const char ROUTE_START[] =
    "\n/* The share of each node in the result. */\n"
    "static void route(const struct tree *t, const double *x, double *reach) {\n"
    "    reach[0] = 1;\n"
    "    for (int n = 0; n < t->gates; n++) {\n"
    "        const int first = t->children[2 * n], second = t->children[2 * n + 1];\n"
    "        const double margin = affine(t->gate + n * (1 + t->inputs), x, t->inputs);\n";

static const char SOFT_GATE[] =
    "        const double odds = exp(fmax(-700, fmin(700, -TEMPERATURE * margin)));\n"
    "        reach[first] = reach[n] / (1 + odds);\n"
    "        reach[second] = reach[first] * odds;\n";

static const char HARD_GATE[] = "        reach[first] = margin > 0 ? reach[n] : 0;\n"
                                "        reach[second] = reach[n] - reach[first];\n";

static const char KEEP_LIKELIEST_LEAF[] =
    "    const int best = argmax(reach + t->gates, t->gates + 1);\n"
    "    for (int leaf = 0; leaf <= t->gates; leaf++) reach[t->gates + leaf] = leaf == best;\n";

static const char SCORE_FUNCTION[] =
    "static void visit(int index, const double *x, const double *before, double weight,\n"
    "                  double *scores) {\n"
    "    const struct tree *t = &TREES[index];\n"
    "    double reach[MOST_NODES], features[MOST_FEATURES] = {0};\n"
    "    route(t, x, reach);\n"
    "    for (int k = 0; k < t->joined; k++) features[k] = before[k];\n"
    "    for (int leaf = 0; leaf <= t->gates; leaf++) {\n"
    "        const double share = weight * reach[t->gates + leaf];\n"
    "        if (share == 0) continue;\n"
    "        if (!LINEAR_LEAVES && (TREE_COUNT == 1 || index + 1 == TREE_COUNT)) {\n"
    "            for (int a = 0; a < ACTIONS; a++) scores[a] += share * t->leaf[leaf * ACTIONS + "
    "a];\n"
    "            continue;\n"
    "        }\n"
    "        for (int k = 0; k < t->outputs; k++) {\n"
    "            const double *row = t->leaf + (leaf * t->outputs + k) * (1 + t->inputs);\n"
    "            features[t->joined + k] = affine(row, x, t->inputs);\n"
    "        }\n"
    "        if (TREE_COUNT == 1 || index + 1 == TREE_COUNT) {\n"
    "            for (int a = 0; a < ACTIONS; a++) scores[a] += share * features[a];\n"
    "            continue;\n"
    "        }\n"
    "        visit(index + 1, t[1].joined ? x : features, features, share, scores);\n"
    "    }\n"
    "}\n\n"
    "static void score(const double *x, double *scores) {\n"
    "    visit(0, x, x, 1, scores);\n"
    "}\n";

static void add_children(const gt_topology *shape, int index, gt_text *text) {
    gt_text_add(text, "static const int CHILDREN_%d[] = {", index);
    for (int gate = 0; gate < shape->gates; gate++) {
        gt_text_add(text, "%s%d, %d", gate > 0 ? ", " : "", shape->children[gate].first,
                    shape->children[gate].second);
    }
    if (shape->gates == 0) {
        gt_text_add(text, "0"); /* C allows no empty array. */
    }
    gt_text_add(text, "};\n");
}

static void add_distributions(const gt_stage *stage, int index, gt_text *text) {
    gt_text_add(text, "static const double LEAVES_%d[] = {\n", index);
    for (int leaf = 0; leaf < stage->tree.topology.leaves; leaf++) {
        double probabilities[GT_MAX_ACTIONS];
        gt_stage_distribution(stage, leaf, probabilities);
        gt_text_add(text, "    ");
        gt_emit_numbers(text, probabilities, stage->outputs);
        gt_text_add(text, ",\n");
    }
    gt_text_add(text, "};\n");
}

static void add_stage_arrays(const gt_cascade *cascade, int index, gt_text *text) {
    const gt_stage *stage = &cascade->stages[index];
    add_children(&stage->tree.topology, index, text);
    gt_emit_c_matrix(text, "GATES", index, gt_stage_gates(stage));
    if (stage->mapped) {
        gt_emit_c_matrix(text, "LEAVES", index, gt_cascade_maps(cascade, index));
    } else {
        add_distributions(stage, index, text);
    }
}

/* Adds TREES, which ties each stage's arrays together, and the sizes of the buffers. */
static void add_tree_table(const gt_cascade *cascade, gt_text *text) {
    int max_nodes = 1;
    int max_features = 1;
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        max_nodes = GT_MAX(max_nodes, stage->tree.topology.nodes);
        max_features = GT_MAX(max_features, stage->joined + stage->outputs);
    }
    gt_text_add(text,
                "\nenum { TREE_COUNT = %d, MOST_NODES = %d, MOST_FEATURES = %d };\n"
                "static const struct tree {\n"
                "    int gates, inputs, outputs;\n"
                "    int joined; /* features from the trees that it stands beside */\n"
                "    const int *children;\n"
                "    const double *gate, *leaf;\n"
                "} TREES[] = {\n",
                cascade->stage_count, max_nodes, max_features);
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        gt_text_add(text, "    {%d, %d, %d, %d, CHILDREN_%d, GATES_%d, LEAVES_%d},\n",
                    stage->tree.topology.gates, stage->tree.inputs, stage->outputs, stage->joined,
                    index, index, index);
    }
    gt_text_add(text, "};\n");
}

static void add_route_function(gt_mode mode, gt_text *text) {
    gt_text_add(text, "%s%s    }\n", ROUTE_START, mode == GT_MODE_HARD ? HARD_GATE : SOFT_GATE);
    if (mode == GT_MODE_LIKELIEST) {
        gt_text_add(text, "%s", KEEP_LIKELIEST_LEAF);
    }
    gt_text_add(text, "}\n\n");
}

void gt_cascade_export_c(const gt_model *model, gt_mode mode, gt_text *text) {
    const gt_cascade *cascade = (const gt_cascade *)model->policy;
    for (int index = 0; index < cascade->stage_count; index++) {
        add_stage_arrays(cascade, index, text);
    }
    gt_text_add(text, "\n#define TEMPERATURE ");
    gt_text_add_number(text, cascade->stages[0].tree.temperature);
    add_tree_table(cascade, text);
    gt_emit_c_helpers(text);
    add_route_function(mode, text);
    gt_text_add(text, "%s", SCORE_FUNCTION);
}
