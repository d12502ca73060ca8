#include "rules/c_operators.h"

#include <math.h>
#include <string.h>

/* Like Python's min() and max(), these keep a first argument that is NaN. */
static const char CLIP_MIN[] =
    "static double clip_min(double a, double b) { return b < a ? b : a; }\n";
static const char CLIP_MAX[] =
    "static double clip_max(double a, double b) { return b > a ? b : a; }\n";

static const char IS_INFINITE[] = "static int is_infinite(double x) {\n"
                                  "    return x > 1.7976931348623157e308 || x < "
                                  "-1.7976931348623157e308;\n"
                                  "}\n";

typedef struct {
    const gt_rules *rules;
    bool *is_used; /* [GT_OPERATOR_COUNT] */
} bound_search;

static void mark_bounds(void *context, int index) {
    const bound_search *search = context;
    const gt_rules *rules = search->rules;
    const gt_statement *statement = &rules->statements[index];
    if (statement->kind != GT_RETURN || rules->leaf_kind != GT_RETURNS_EXPRESSIONS) {
        return;
    }
    for (int k = 0; k < rules->outputs; k++) {
        const gt_expression *expression = gt_leaf_expression(rules, &statement->leaf, k);
        if (!gt_sum_is_number(rules, expression->sum)) {
            search->is_used[GT_OP_MAX] |= isfinite(expression->low) != 0;
            search->is_used[GT_OP_MIN] |= isfinite(expression->high) != 0;
        }
    }
}

/* In C the exponent of a power is an argument too. */
static bool takes_two(gt_operator kind) {
    return gt_operators[kind].arity == 2 || kind == GT_OP_POWER;
}

/* C allows this in place of <math.h>, whose many macros could clash with the rules' names. */
static void declare_math_functions(const bool *is_used, gt_text *text) {
    const char *comment = "/* These are in <math.h>. Link with -lm. */\n";
    for (gt_operator kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (is_used[kind] && gt_operators[kind].c && !gt_is_min_or_max(kind)) {
            gt_text_add(text, "%sdouble (%s)(double%s);\n", comment, gt_operators[kind].c,
                        takes_two(kind) ? ", double" : "");
            comment = "";
        }
    }
}

static void define_checked(gt_operator kind, gt_text *text) {
    const gt_operator_info *info = &gt_operators[kind];
    gt_text_add(text, "static double %s(double x, %sint *is_undefined) {\n", info->checked_c,
                takes_two(kind) ? "double y, " : "");
    if (info->c) {
        gt_text_add(text, "    const double result = %s(x%s);\n", info->c,
                    takes_two(kind) ? ", y" : "");
    } else {
        gt_text_add(text, "    const double result = x %s y;\n", info->python);
    }
    gt_text_add(text, "    if (%s) *is_undefined = 1;\n    return result;\n}\n",
                info->c_fault_test);
}

static void define_checked_functions(const gt_rules *rules, gt_text *text) {
    bool can_raise[GT_OPERATOR_COUNT];
    gt_rules_find_raising_operators(rules, can_raise);
    bool has_is_infinite = false;
    for (gt_operator kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (!can_raise[kind]) {
            continue;
        }
        if (!has_is_infinite && strstr(gt_operators[kind].c_fault_test, "is_infinite")) {
            gt_text_add(text, "%s", IS_INFINITE);
            has_is_infinite = true;
        }
        define_checked(kind, text);
    }
}

void gt_print_c_operators(const gt_rules *rules, gt_text *text) {
    bool is_used[GT_OPERATOR_COUNT];
    gt_rules_find_operators(rules, is_used);
    gt_rules_visit(rules, rules->first, mark_bounds,
                   &(bound_search){.rules = rules, .is_used = is_used});
    const size_t length_before = text->length;
    declare_math_functions(is_used, text);
    gt_text_add(text, "%s%s", is_used[GT_OP_MIN] ? CLIP_MIN : "",
                is_used[GT_OP_MAX] ? CLIP_MAX : "");
    define_checked_functions(rules, text);
    gt_text_add(text, "%s", text->length > length_before ? "\n" : "");
}
