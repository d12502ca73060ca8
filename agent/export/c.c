/* A model as one C99 file that allocates nothing. It does the library's own arithmetic in the same
 * order. Rules become plain ifs, and a soft model tables with a small reader. */
#include "base/source.h"
#include "export/export.h"
#include "policy/cascade/cascade.h"
#include "policy/network/mlp.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rules/print.h"
#include "rules/rules.h"

#include <string.h>

static const char NO_CONTRACTION[] = "\n/* A fused multiply-add would round otherwise. */\n"
                                     "#if defined(__clang__) || !defined(__GNUC__)\n"
                                     "#pragma STDC FP_CONTRACT OFF\n"
                                     "#else\n"
                                     "#pragma GCC optimize(\"fp-contract=off\")\n"
                                     "#endif\n\n";

static const char ARITHMETIC[] =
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

static const char ROUTE[] =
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

static const char LIKELIEST[] =
    "    const int best = argmax(reach + t->gates, t->gates + 1);\n"
    "    for (int leaf = 0; leaf <= t->gates; leaf++) reach[t->gates + leaf] = leaf == best;\n";

static const char CASCADE[] =
    "}\n\n"
    "static void visit(int index, const double *x, const double *before, double weight,\n"
    "                  double *scores) {\n"
    "    const struct tree *t = &TREES[index];\n"
    "    double reach[MOST_NODES], features[MOST_FEATURES] = {0};\n"
    "    route(t, x, reach);\n"
    "    for (int k = 0; k < t->joined; k++) features[k] = before[k];\n"
    "    for (int leaf = 0; leaf <= t->gates; leaf++) {\n"
    "        const double share = weight * reach[t->gates + leaf];\n"
    "        if (share == 0) continue;\n"
    "        if (!LAWS && (TREE_COUNT == 1 || index + 1 == TREE_COUNT)) {\n"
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

static const char SOFT_POLICY[] =
    " {\n"
    "    double x[INPUTS], scores[ACTIONS] = {0};\n"
    "    for (int i = 0; i < INPUTS; i++) x[i] = (observation[i] - MEAN[i]) / SCALE[i];\n"
    "    score(x, scores);\n";

static const char AMOUNTS[] =
    "    (void)argmax;\n"
    "    for (int k = 0; k < ACTIONS; k++) {\n"
    "        const double amount = MEAN[INPUTS + k] + SCALE[INPUTS + k] * scores[k];\n"
    "        action[k] = (float)fmin(fmax(amount, LOW[k]), HIGH[k]);\n"
    "    }\n";

static const char CLIPS[] = "#define clip_min(a, b) ((a) < (b) ? (a) : (b))\n"
                            "#define clip_max(a, b) ((a) > (b) ? (a) : (b))\n\n";

static const char *signature_of(const gt_model *model) {
    return model->policy->memory > 0
               ? "int policy(int last_state, const double *observation, double *prediction)"
           : model->spaces.continuous ? "void policy(const float *observation, float *action)"
           : model->spaces.parts      ? "static int choose(const float *observation)"
                                      : "int policy(const float *observation)";
}

/* Every row gets a constant. A last 0 keeps the table from being empty. */
static void add_table(gt_text *text, const char *name, int index, gt_affine map, bool constants) {
    gt_text_add(text,
                index < 0 ? "static const double %s[] = {\n" : "static const double %s_%d[] = {\n",
                name, index);
    for (int row = 0; row < map.outputs; row++) {
        gt_text_add(text, "   %s", constants && !map.biased ? " 0," : "");
        for (int i = 0; i < map.biased + map.inputs; i++) {
            gt_text_add(text, " ");
            gt_text_add_number(text, map.weights[row * (map.biased + map.inputs) + i]);
            gt_text_add(text, ",");
        }
        gt_text_add(text, "\n");
    }
    gt_text_add(text, "%s};\n", map.outputs ? "" : "    0,\n");
}

static void add_stage(gt_text *text, const gt_cascade *cascade, int index) {
    const gt_stage *stage = &cascade->stages[index];
    const gt_topology *shape = &stage->tree.topology;
    gt_text_add(text, "static const int CHILDREN_%d[] = {", index);
    for (int gate = 0; gate < shape->gates; gate++) {
        gt_text_add(text, "%s%d, %d", gate ? ", " : "", shape->children[gate].first,
                    shape->children[gate].second);
    }
    gt_text_add(text, "%s};\n", shape->gates ? "" : "0");
    add_table(text, "GATES", index, gt_stage_gates(stage), true);
    if (stage->mapped) {
        add_table(text, "LEAVES", index, gt_cascade_maps(cascade, index), true);
        return;
    }
    gt_text_add(text, "static const double LEAVES_%d[] = {\n", index);
    for (int leaf = 0; leaf < shape->leaves; leaf++) {
        gt_text_add(text, "    ");
        gt_export_distribution(stage, leaf, text);
        gt_text_add(text, ",\n");
    }
    gt_text_add(text, "};\n");
}

static void add_cascade(gt_text *text, const gt_cascade *cascade, gt_mode mode) {
    int nodes = 1;
    int features = 1;
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        nodes = GT_MAX(nodes, stage->tree.topology.nodes);
        features = GT_MAX(features, stage->joined + stage->outputs);
        add_stage(text, cascade, index);
    }
    gt_text_add(text, "\n#define TEMPERATURE ");
    gt_text_add_number(text, cascade->stages[0].tree.temperature);
    gt_text_add(text,
                "\nenum { TREE_COUNT = %d, MOST_NODES = %d, MOST_FEATURES = %d };\n"
                "static const struct tree {\n"
                "    int gates, inputs, outputs;\n"
                "    int joined; /* features from the trees that it stands beside */\n"
                "    const int *children;\n"
                "    const double *gate, *leaf;\n"
                "} TREES[] = {\n",
                cascade->stage_count, nodes, features);
    for (int i = 0; i < cascade->stage_count; i++) {
        const gt_stage *stage = &cascade->stages[i];
        gt_text_add(text, "    {%d, %d, %d, %d, CHILDREN_%d, GATES_%d, LEAVES_%d},\n",
                    stage->tree.topology.gates, stage->tree.inputs, stage->outputs, stage->joined,
                    i, i, i);
    }
    gt_text_add(text, "};\n%s%s%s    }\n%s%s", ARITHMETIC, ROUTE,
                mode == GT_MODE_HARD ? HARD_GATE : SOFT_GATE,
                mode == GT_MODE_LIKELIEST ? LIKELIEST : "", CASCADE);
}

static void add_network(gt_text *text, const gt_mlp *mlp) {
    const int last = mlp->layout.hidden_layers;
    for (int index = 0; index <= last; index++) {
        add_table(text, "LAYER", index, mlp->layers[index], true);
    }
    gt_text_add(text, "%s\nstatic void score(const double *x0, double *x%d) {\n", ARITHMETIC,
                last + 1);
    for (int index = 0; index <= last; index++) {
        const gt_affine *layer = &mlp->layers[index];
        if (index < last) {
            gt_text_add(text, "    double x%d[%d];\n", index + 1, layer->outputs);
        }
        gt_text_add(
            text,
            "    for (int u = 0; u < %d; u++) x%d[u] = %saffine(LAYER_%d + u * %d, x%d, %d));\n",
            layer->outputs, index + 1,
            index == last                       ? "("
            : mlp->layout.activation == GT_RELU ? "fmax(0, "
                                                : "tanh(",
            index, 1 + layer->inputs, index, layer->inputs);
    }
    gt_text_add(text, "}\n");
}

static void add_soft(gt_text *text, const gt_model *model, gt_mode mode) {
    const gt_spaces *spaces = &model->spaces;
    const int inputs = spaces->observation_count;
    const int amounts = spaces->continuous ? spaces->action_count : 0;
    gt_text_add(
        text,
        "#include <math.h>\n%senum { INPUTS = %d, ACTIONS = %d, FIRST_ACTION = %d, LAWS = %d };\n",
        NO_CONTRACTION, inputs, spaces->action_count, spaces->action_start, spaces->continuous);
    add_table(text, "MEAN", -1, (gt_affine){inputs + amounts, 1, false, model->mean}, false);
    add_table(text, "SCALE", -1, (gt_affine){inputs + amounts, 1, false, model->scale}, false);
    if (spaces->continuous) {
        add_table(text, "LOW", -1, (gt_affine){amounts, 1, false, (float *)spaces->low}, false);
        add_table(text, "HIGH", -1, (gt_affine){amounts, 1, false, (float *)spaces->high}, false);
    }
    if (model->policy->kind == &gt_cascade_class) {
        add_cascade(text, (const gt_cascade *)model->policy, mode);
    } else {
        add_network(text, (const gt_mlp *)model->policy);
    }
    gt_text_add(text, "\n%s%s%s}\n", signature_of(model), SOFT_POLICY,
                spaces->continuous ? AMOUNTS
                                   : "    return FIRST_ACTION + argmax(scores, ACTIONS);\n");
}

static void add_rules(gt_text *text, const gt_model *model) {
    const gt_rules *rules = gt_as_rules(model->policy);
    gt_arena arena = {0};
    const char *const *names = gt_identifiers(rules->names, rules->variable_count, true, &arena);
    bool read[GT_MAX_VARIABLES];
    gt_rules_find_reads(rules, read);
    text->failed |= !names;
    gt_text_add(text, "%s%s%s {\n%s", NO_CONTRACTION,
                rules->leaf_kind == GT_RETURNS_EXPRESSIONS && rules->memory == 0 ? CLIPS : "",
                signature_of(model), rules->inputs > 0 ? "" : "    (void)observation;\n");
    for (int i = 0; names && i < rules->variable_count; i++) {
        const int input = i - rules->memory;
        gt_text_add(text,
                    input < 0               ? "    double %s = last_state;\n"
                    : input < rules->inputs ? "    double %s = observation[%d];\n"
                                            : "    double %s = 0;\n",
                    names[i], input);
        if (!read[i]) {
            gt_text_add(text, "    (void)%s;\n", names[i]);
        }
    }
    if (names) {
        gt_print_list(&(gt_printer){rules, &model->spaces, names, true, text}, rules->first, 4);
    }
    gt_text_add(text, "}\n");
    gt_arena_free(&arena);
}

static void add_tuples(gt_text *text, const gt_spaces *spaces) {
    const char *signature = "void policy(const float *observation, float *action)";
    gt_text_add(text, "\nstatic const float TUPLES[][%d] = {\n", spaces->parts);
    for (int i = 0; i < spaces->action_count; i++) {
        const char *numbers = spaces->action_names[i] + 1;
        gt_text_add(text, "    {%.*s},\n", (int)strcspn(numbers, ")"), numbers);
    }
    gt_text_add(text,
                "};\n\n%s;\n%s {\n    const float *tuple = TUPLES[choose(observation) - (%d)];\n"
                "    for (int k = 0; k < %d; k++) action[k] = tuple[k];\n}\n",
                signature, signature, spaces->action_start, spaces->parts);
}

void gt_export_c(const gt_model *model, gt_mode mode, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    const bool hard = model->policy->kind == &gt_rules_class;
    gt_text_add(text, "/* A glasstree policy: ");
    gt_policy_name(model->policy, text);
    gt_text_add(text, "%s", model->env ? " for " : "");
    gt_text_add_comment(text, model->env ? model->env : "");
    if (!hard) {
        gt_text_add(text, ", in its %s reading. Link with -lm",
                    gt_choice_word(GT_MODES, mode).text);
    }
    gt_text_add(text, ".\n");
    for (int i = 0; i < spaces->observation_count; i++) {
        gt_text_add(text, " * observation[%d] is ", i);
        gt_text_add_comment(text, spaces->observation_names[i]);
        gt_text_add(text, ".\n");
    }
    if (model->policy->memory > 0) {
        gt_text_add(
            text,
            " * It writes %s to prediction, and returns the next state, which starts at 0.\n"
            " * The Python rules' comments give the actions, the codes and the fills.\n",
            spaces->continuous ? "the amount" : "the actions' probabilities");
    }
    gt_text_add(text, " */\n%s;\n", signature_of(model));
    if (hard) {
        add_rules(text, model);
    } else {
        add_soft(text, model, mode);
    }
    if (spaces->parts) {
        add_tuples(text, spaces);
    }
}
