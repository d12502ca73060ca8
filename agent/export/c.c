/* A model as one C99 file that allocates nothing. It does the library's own arithmetic in the same
 * order, so that it chooses the same actions. */
#include "base/source.h"
#include "export/c_entries.h"
#include "export/definitions.h"
#include "export/export.h"
#include "policy/emit.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"

static const char NO_CONTRACTION[] = "\n/* A fused multiply-add would round differently. */\n"
                                     "#if defined(__clang__) || !defined(__GNUC__)\n"
                                     "#pragma STDC FP_CONTRACT OFF\n"
                                     "#else\n"
                                     "#pragma GCC optimize(\"fp-contract=off\")\n"
                                     "#endif\n\n";

static const char COMPUTE_SCORES[] =
    " {\n"
    "    double x[INPUTS], scores[ACTIONS] = {0};\n"
    "    for (int i = 0; i < INPUTS; i++) x[i] = ((float)observation[i] - MEAN[i]) / SCALE[i];\n"
    "    score(x, scores);\n";

/* The same, for a model with definitions. Between the two comes what it does if one is not finite.
 */
static const char COMPUTE_DEFINITIONS[] =
    " {\n"
    "    double x[ALL_INPUTS], scores[ACTIONS] = {0};\n"
    "    for (int i = 0; i < INPUTS; i++) x[i] = (float)observation[i];\n"
    "    if (!define(x)) {\n";
static const char COMPUTE_SCORES_OF_DEFINITIONS[] =
    "    }\n"
    "    for (int i = 0; i < ALL_INPUTS; i++) x[i] = (x[i] - MEAN[i]) / SCALE[i];\n"
    "    score(x, scores);\n";

static const char WRITE_NAN[] = "        for (int k = 0; k < ACTIONS; k++) action[k] = NAN;\n"
                                "        return;\n";
static const char RETURN_NO_ACTION[] = "        return POLICY_NO_ACTION;\n";

static const char WRITE_CONTINUOUS_ACTION[] =
    "    (void)argmax;\n"
    "    for (int k = 0; k < ACTIONS; k++) {\n"
    "        const double value = MEAN[ALL_INPUTS + k] + SCALE[ALL_INPUTS + k] * scores[k];\n"
    "        action[k] = fmin(fmax(value, LOW[k]), HIGH[k]);\n"
    "    }\n";

static const char RETURN_DISCRETE_ACTION[] = "    return FIRST_ACTION + argmax(scores, ACTIONS);\n";

/* With masks the scores are probabilities, so none is negative. */
static const char RETURN_ALLOWED_ACTION[] =
    "    for (int a = 0; allowed && a < ACTIONS; a++) scores[a] = allowed[a] ? scores[a] : -1;\n"
    "    const int best = argmax(scores, ACTIONS);\n"
    "    return scores[best] < 0 ? POLICY_NO_ACTION : FIRST_ACTION + best;\n";

static void add_opening_comment(const gt_model *model, gt_mode mode, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    gt_text_add(text, "/* A glasstree policy: ");
    gt_policy_name(model->policy, text);
    if (model->env) {
        gt_text_add(text, " for ");
        gt_text_add_comment(text, model->env);
    }
    if (!model->policy->kind->is_hard) {
        gt_text_add(text, ", in its %s mode. Link with -lm", gt_choice_word(GT_MODES, mode).text);
    }
    gt_text_add(text, ".\n");
    for (int i = 0; i < spaces->observation_count; i++) {
        gt_text_add(text, " * observation[%d] is ", i);
        gt_text_add_comment(text, spaces->observation_names[i]);
        gt_text_add(text, ".\n");
    }
    for (int i = 0; model->policy->start && i < model->policy->memory; i++) {
        gt_text_add(text, " * state[%d] is %s.\n", i, gt_as_rules(model->policy)->names[i]);
    }
    if (model->schema && model->policy->memory > 0) {
        gt_text_add(
            text,
            " * It writes %s to prediction, and returns the next state, which starts at 0.\n"
            " * The Python rules' comments give the actions, the codes and the fills.\n",
            spaces->continuous ? "the action" : "the actions' probabilities");
    }
    gt_text_add(text, " */\n");
}

/* Adds the normalisation and the bounds of a continuous action. */
static void add_constants(const gt_model *model, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    const int inputs = gt_model_input_count(model);
    gt_text_add(text, "enum { ALL_INPUTS = %d, LINEAR_LEAVES = %d };\n", inputs,
                spaces->continuous ? 1 : 0);
    const int scaled_actions = spaces->continuous ? spaces->action_count : 0;
    gt_emit_c_vector(text, "MEAN", model->mean, inputs + scaled_actions);
    gt_emit_c_vector(text, "SCALE", model->scale, inputs + scaled_actions);
    if (spaces->continuous) {
        gt_emit_c_vector(text, "LOW", spaces->low, spaces->action_count);
        gt_emit_c_vector(text, "HIGH", spaces->high, spaces->action_count);
    }
}

static const char *action_statements(const gt_spaces *spaces) {
    if (spaces->continuous) {
        return WRITE_CONTINUOUS_ACTION;
    }
    return spaces->has_action_masks ? RETURN_ALLOWED_ACTION : RETURN_DISCRETE_ACTION;
}

/* Adds the class's score(), and around it choose(). */
static void add_soft_policy(const gt_model *model, gt_mode mode, gt_text *text) {
    add_constants(model, text);
    model->policy->kind->export_c(model, mode, text);
    if (model->definitions.count > 0) {
        gt_export_definitions_c(model, text);
        gt_text_add(text, "\n%s%s%s%s", gt_emit_c_signature(model), COMPUTE_DEFINITIONS,
                    model->spaces.continuous ? WRITE_NAN : RETURN_NO_ACTION,
                    COMPUTE_SCORES_OF_DEFINITIONS);
    } else {
        gt_text_add(text, "\n%s%s", gt_emit_c_signature(model), COMPUTE_SCORES);
    }
    gt_text_add(text, "%s}\n", action_statements(&model->spaces));
}

void gt_export_c(const gt_model *model, gt_mode mode, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    const gt_policy_class *kind = model->policy->kind;
    add_opening_comment(model, mode, text);
    gt_c_declare_entries(model, text);
    gt_text_add(text, "%s%s", kind->is_hard ? "" : "\n#include <math.h>\n", NO_CONTRACTION);
    gt_text_add(text, "enum { INPUTS = %d, ACTIONS = %d, FIRST_ACTION = %d };\n\n",
                spaces->observation_count, spaces->action_count, spaces->action_start);
    if (kind->is_hard) {
        kind->export_c(model, mode, text);
    } else {
        add_soft_policy(model, mode, text);
    }
    gt_c_define_entries(model, text);
}
