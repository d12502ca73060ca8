#include "policy/rules_export.h"

#include "policy/emit.h"
#include "policy/rules_policy.h"
#include "rules/masks.h"
#include "rules/print.h"

/* Like Python's min() and max(), these keep a first argument that is NaN. */
static const char CLIP_MACROS[] = "#define clip_min(a, b) ((b) < (a) ? (b) : (a))\n"
                                  "#define clip_max(a, b) ((b) > (a) ? (b) : (a))\n\n";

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
    gt_rules_print(gt_as_rules(model->policy), &model->spaces, text);
}

/* The variables are the state, if there is one, then the inputs, then those that rules assign. */
static void declare_variables(const gt_rules *rules, const char *const *names, gt_text *text) {
    bool is_read[GT_MAX_VARIABLES];
    gt_rules_find_reads(rules, is_read);
    for (int i = 0; i < rules->variable_count; i++) {
        const int input = i - rules->memory;
        if (input < 0) {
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

void gt_rules_export_c(const gt_model *model, gt_mode mode, gt_text *text) {
    (void)mode;
    const gt_rules *rules = gt_as_rules(model->policy);
    if (rules->leaf_kind == GT_RETURNS_EXPRESSIONS && rules->memory == 0) {
        gt_text_add(text, "%s", CLIP_MACROS);
    }
    if (rules->has_masks) {
        gt_text_add(text, "%s", FIRST_ALLOWED);
    }
    gt_text_add(text, "%s {\n", gt_emit_c_signature(model));
    if (rules->inputs == 0) {
        gt_text_add(text, "    (void)observation;\n");
    }
    gt_arena arena = {0};
    const char *const *names =
        gt_variable_names(rules->names, rules->variable_count, rules->has_masks, true, &arena);
    if (names) {
        const gt_printer printer = {
            .rules = rules, .spaces = &model->spaces, .names = names, .as_c = true, .text = text};
        declare_variables(rules, names, text);
        gt_print_list(&printer, rules->first, 4);
    } else {
        text->failed = true;
    }
    gt_text_add(text, "}\n");
    gt_arena_free(&arena);
}
