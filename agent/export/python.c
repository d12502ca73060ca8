/* A model as a Python module. A soft one does the library's own arithmetic in the same order, so
 * that it chooses the same actions. */
#include "base/source.h"
#include "export/definitions.h"
#include "export/export.h"
#include "policy/emit.h"
#include "policy/rules_file.h"
#include "policy/spec.h"
#include "rules/masks.h"
#include "rules/print.h"

#include <string.h>

static const char CONTINUOUS_ACTION[] =
    "tuple(min(max(centre + reach * score, low), high)\n"
    "                 for score, (centre, reach, low, high) in zip(scores, _ACTIONS))";

static const char DISCRETE_ACTION[] = "_ACTIONS[_argmax(scores)]";

static const char ALLOWED_ACTION[] = "_ACTIONS[_best_allowed(scores, allowed)]";

static const char BEST_ALLOWED_FUNCTION[] =
    "\n\n"
    "def _best_allowed(scores, allowed):\n"
    "    if allowed is not None and len(allowed) != len(scores):\n"
    "        raise ValueError(\"allowed needs a truth value for each action\")\n"
    "    candidates = [k for k in range(len(scores)) if allowed is None or allowed[k]]\n"
    "    if not candidates:\n"
    "        raise ValueError(\"no action is allowed\")\n"
    "    return max(candidates, key=lambda k: scores[k])\n";

static const char USE_WITH_STATE[] = "Start each episode with state = START,\n"
                                     "# and call action, state = policy(state, *observation).";

/* A kind that takes steps does so even if its memory is empty. */
static bool has_state(const gt_model *model) {
    return model->policy->memory > 0 || model->policy->kind->export_python_step;
}

/* Adds a line of _ACTIONS: a tuple, an action's number, or a continuous one's scaling and bounds.
 */
static void add_action(const gt_model *model, int action, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    if (spaces->tuple_length > 0) {
        gt_text_add(text, "    %s,\n", spaces->action_names[action]);
        return;
    }
    gt_text_add(text, "    ");
    if (spaces->continuous) {
        const int position = gt_model_input_count(model) + action;
        const float numbers[] = {model->mean[position], model->scale[position], spaces->low[action],
                                 spaces->high[action]};
        gt_emit_python_list(text, numbers, GT_COUNT(numbers));
    } else {
        gt_text_add(text, "%d", spaces->action_start + action);
    }
    gt_text_add(text, ",  # ");
    gt_text_add_comment(text, spaces->action_names[action]);
    gt_text_add(text, "\n");
}

static void add_constants(const gt_model *model, gt_text *text) {
    gt_text_add(text, "_MEAN = ");
    gt_emit_python_list(text, model->mean, gt_model_input_count(model));
    gt_text_add(text, "\n_SCALE = ");
    gt_emit_python_list(text, model->scale, gt_model_input_count(model));
    gt_text_add(text, "\n_ACTIONS = [\n");
    for (int action = 0; action < model->spaces.action_count; action++) {
        add_action(model, action, text);
    }
    gt_text_add(text, "]\n");
}

static void add_names(const char *const *names, int count, gt_text *text) {
    for (int i = 0; i < count; i++) {
        gt_text_add(text, "%s%s", i > 0 ? ", " : "", names[i]);
    }
}

static const char *action_expression(const gt_spaces *spaces) {
    if (spaces->continuous) {
        return CONTINUOUS_ACTION;
    }
    return spaces->has_action_masks ? ALLOWED_ACTION : DISCRETE_ACTION;
}

static const char *inputs_function(const gt_model *model) {
    return model->definitions.count > 0 ? "_inputs" : "_normalize";
}

/* The name of the state, which an observation may have taken. */
static const char *state_name(const char *const *arguments, int count) {
    for (int i = 0; i < count; i++) {
        if (strcmp(arguments[i], "state") == 0) {
            return "_state";
        }
    }
    return "state";
}

static void add_function_with_state(const gt_model *model, const char *const *arguments,
                                    gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    const int count = spaces->observation_count;
    const char *state = state_name(arguments, count);
    gt_text_add(text, "def policy(%s, ", state);
    add_names(arguments, count, text);
    gt_text_add(text, "%s):\n    scores, %s = _step(%s, %s(",
                spaces->has_action_masks ? ", " GT_MASK_ARGUMENT "=None" : "", state, state,
                inputs_function(model));
    add_names(arguments, count, text);
    gt_text_add(text, "))\n    return %s, %s\n", action_expression(spaces), state);
}

static void add_plain_function(const gt_model *model, const char *const *arguments, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    gt_print_def(text, arguments, spaces->observation_count, spaces->has_action_masks);
    gt_text_add(text, "    scores = _scores(%s(", inputs_function(model));
    add_names(arguments, spaces->observation_count, text);
    gt_text_add(text, "))\n    return %s\n", action_expression(spaces));
}

static void add_policy_function(const gt_model *model, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    gt_arena arena = {0};
    const int count = spaces->observation_count;
    const char *const *arguments = gt_variable_names(spaces->observation_names, count,
                                                     spaces->has_action_masks, false, &arena);
    if (arguments) {
        gt_text_add(text, "%s\n\n", spaces->has_action_masks ? BEST_ALLOWED_FUNCTION : "");
        if (has_state(model)) {
            add_function_with_state(model, arguments, text);
        } else {
            add_plain_function(model, arguments, text);
        }
    } else {
        text->failed = true;
    }
    gt_arena_free(&arena);
}

void gt_export_python(const gt_model *model, gt_mode mode, gt_text *text) {
    const gt_policy_class *kind = model->policy->kind;
    gt_rules_print_header(model, text);
    if (kind->is_hard) {
        kind->export_python(model, mode, text);
        return;
    }
    gt_text_add(text, "# A glasstree policy, ");
    gt_policy_name(model->policy, text);
    gt_text_add(text, ", in its %s mode. %s\nimport array\nimport math\n\n",
                gt_choice_word(GT_MODES, mode).text,
                has_state(model) ? USE_WITH_STATE : "Call policy(*observation).");
    add_constants(model, text);
    kind->export_python(model, mode, text);
    gt_emit_python_check(text);
    if (model->definitions.count > 0) {
        gt_export_definitions_python(model, text);
    }
    add_policy_function(model, text);
}
