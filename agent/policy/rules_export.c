#include "policy/rules_export.h"

#include "policy/emit.h"
#include "policy/rules_policy.h"
#include "rules/c_operators.h"
#include "rules/masks.h"
#include "rules/print.h"

#include <string.h>

static const char FIRST_ALLOWED[] =
    "/* The first preferred action that is allowed, or else the lowest one that is. */\n"
    "static int first_allowed(const unsigned char *allowed, int count, const int *preferred) {\n"
    "    for (int i = 0; i < count; i++) {\n"
    "        if (!allowed || allowed[preferred[i] - FIRST_ACTION]) return preferred[i];\n"
    "    }\n"
    "    for (int a = 0; a < ACTIONS; a++) {\n"
    "        if (allowed[a]) return FIRST_ACTION + a;\n"
    "    }\n"
    "    return POLICY_NO_ACTION;\n"
    "}\n\n";

void gt_rules_export_python(const gt_model *model, gt_mode mode, gt_text *text) {
    (void)mode;
    gt_rules_print_for_table(gt_as_rules(model->policy), &model->spaces, model->schema, text);
}

/* The variables are the state, if there is one, then the inputs, then those that rules assign. */
static void declare_variables(const gt_rules *rules, const char *const *names, gt_text *text) {
    bool is_read[GT_MAX_VARIABLES];
    gt_rules_find_reads(rules, is_read);
    for (int i = 0; i < rules->variable_count; i++) {
        const int input = i - rules->memory;
        if (input < 0 && rules->start) {
            gt_text_add(text, "    double %s = policy_state[%d];\n", names[i], i);
        } else if (input < 0) {
            gt_text_add(text, "    double %s = last_state;\n", names[i]);
        } else if (input < rules->inputs) {
            gt_text_add(text, "    double %s = observation[%d];\n", names[i], input);
        } else {
            gt_text_add(text, "    double %s = 0;\n", names[i]);
        }
        if (!is_read[i]) {
            gt_text_add(text, "    (void)%s;\n", names[i]);
        }
    }
}

/* Rules that can raise an exception in Python run in this function, which choose() calls. */
static void add_checked_signature(const gt_model *model, gt_text *text) {
    const char *signature = gt_emit_c_signature(model);
    const char *name = strstr(signature, "choose(");
    const char *parameters = strchr(name, '(') + 1;
    gt_text_add(text, "%.*srun_rules(int *is_undefined, %s", (int)(name - signature), signature,
                parameters);
}

static void add_checked_call(const gt_rules *rules, gt_text *text) {
    const char *state = rules->start ? "policy_state, " : "";
    if (gt_rules_are_state_machine(rules)) {
        gt_text_add(text,
                    "    const int next_state = run_rules(&is_undefined, last_state, observation, "
                    "prediction);\n"
                    "    if (is_undefined) fill_with_nan(prediction, ACTIONS);\n"
                    "    return is_undefined ? last_state : next_state;\n");
    } else if (rules->leaf_kind == GT_RETURNS_EXPRESSIONS) {
        gt_text_add(text,
                    "    run_rules(&is_undefined, %sobservation, action);\n"
                    "    if (is_undefined) fill_with_nan(action, ACTIONS);\n",
                    state);
    } else {
        gt_text_add(text,
                    "    const int chosen = run_rules(&is_undefined, %sobservation%s);\n"
                    "    return is_undefined ? POLICY_NO_ACTION : chosen;\n",
                    state, rules->has_masks ? ", allowed" : "");
    }
}

static void add_checked_choose(const gt_model *model, gt_text *text) {
    const gt_rules *rules = gt_as_rules(model->policy);
    if (rules->leaf_kind != GT_RETURNS_ACTION) {
        gt_text_add(text, "\nstatic void fill_with_nan(double *values, int count);\n");
    }
    gt_text_add(text,
                "\n/* There is no action where Python would raise an exception. */\n"
                "%s {\n    int is_undefined = 0;\n",
                gt_emit_c_signature(model));
    add_checked_call(rules, text);
    gt_text_add(text, "}\n");
}

void gt_rules_export_c(const gt_model *model, gt_mode mode, gt_text *text) {
    (void)mode;
    const gt_rules *rules = gt_as_rules(model->policy);
    gt_print_c_operators(rules, text);
    if (rules->has_masks) {
        gt_text_add(text, "%s", FIRST_ALLOWED);
    }
    const bool can_raise = gt_rules_can_raise(rules);
    if (can_raise) {
        add_checked_signature(model, text);
    } else {
        gt_text_add(text, "%s", gt_emit_c_signature(model));
    }
    gt_text_add(text, " {\n");
    if (rules->inputs == 0) {
        gt_text_add(text, "    (void)observation;\n");
    }
    gt_arena arena = {0};
    const char *const *names =
        gt_variable_names(rules->names, rules->variable_count, rules->has_masks, true, &arena);
    if (names) {
        const gt_printer printer = {.rules = rules,
                                    .spaces = &model->spaces,
                                    .schema = model->schema,
                                    .names = names,
                                    .as_c = true,
                                    .text = text};
        declare_variables(rules, names, text);
        gt_print_list(&printer, rules->first, 4);
    } else {
        text->failed = true;
    }
    gt_text_add(text, "}\n");
    gt_arena_free(&arena);
    if (can_raise) {
        add_checked_choose(model, text);
    }
}
