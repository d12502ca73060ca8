/* What a reader of rules for visits sees besides the code: categories, counts and intervals. */
#include "base/source.h"
#include "rules/evaluate.h"
#include "rules/print.h"

#include <math.h>

/* A condition that tells one value of an argument from all its others. */
typedef struct {
    int variable;
    gt_input input;
    int code;
    bool is_equal;
} category_test;

/* How many codes an input has, or 0 if it is a quantity. */
static int count_codes(const gt_printer *printer, gt_input input) {
    if (input.kind == GT_INPUT_MISSING) {
        return 2;
    }
    if (input.kind != GT_INPUT_VALUE) {
        return 0;
    }
    if (input.column == GT_ACTION_COLUMN) {
        return printer->spaces->continuous ? 0 : printer->spaces->action_count;
    }
    return printer->schema->columns[input.column].level_count;
}

static bool find_category_test(const gt_printer *printer, const gt_condition *condition,
                               category_test *test) {
    const gt_rules *rules = printer->rules;
    if (!printer->schema || gt_comparison_is_order(condition->comparison) ||
        !gt_sum_is_name(rules, condition->left) || !gt_sum_is_number(rules, condition->right)) {
        return false;
    }
    const int variable = gt_sum_only_term(rules, condition->left)->variable;
    const int input = variable - rules->memory;
    if (input < 0 || input >= rules->inputs || gt_rules_count_assignments(rules, variable) > 0) {
        return false;
    }
    const double code = gt_sum_value(rules, condition->right, NULL);
    if (code != floor(code) || code < 0 ||
        code >= count_codes(printer, printer->schema->inputs[input])) {
        return false;
    }
    *test = (category_test){.variable = variable,
                            .input = printer->schema->inputs[input],
                            .code = (int)code,
                            .is_equal = condition->comparison == GT_EQUAL};
    return true;
}

static const char *category_name(const gt_printer *printer, const category_test *test) {
    if (test->input.column == GT_ACTION_COLUMN) {
        return printer->spaces->action_names[test->code];
    }
    return printer->schema->columns[test->input.column].levels[test->code];
}

/* Whether the code stands for anything but its own number. */
static bool has_word(const gt_printer *printer, const category_test *test) {
    if (test->input.kind == GT_INPUT_MISSING) {
        return false;
    }
    const char *name = category_name(printer, test);
    double number = 0;
    return *name && !(gt_parse_number(name, &number) && number == test->code);
}

bool gt_print_category(const gt_printer *printer, const gt_condition *condition) {
    category_test test;
    if (!find_category_test(printer, condition, &test)) {
        return false;
    }
    const bool as_words = printer->wording == GT_AS_WORDS;
    if (as_words && test.input.kind == GT_INPUT_MISSING) {
        const bool is_missing = test.is_equal == (test.code == 1);
        gt_text_add_comment(printer->text, printer->schema->columns[test.input.column].name);
        gt_text_add(printer->text, " is %smeasured at this visit", is_missing ? "not " : "");
        return true;
    }
    const bool is_action = test.input.column == GT_ACTION_COLUMN;
    if (!has_word(printer, &test) && !(as_words && is_action)) {
        return false;
    }
    if (is_action && !test.is_equal && printer->spaces->action_count == 2) {
        test.is_equal = true;
        test.code = 1 - test.code;
    }
    gt_text_add(printer->text, "%s %s %s", printer->names[test.variable],
                as_words && is_action ? "was" : "is", test.is_equal ? "" : "not ");
    gt_text_add_comment(printer->text, category_name(printer, &test));
    return true;
}

void gt_print_category_comment(const gt_printer *printer, const gt_statement *test) {
    bool has_comment = false;
    for (int index = 0; index < test->condition_count; index++) {
        const gt_condition *condition = gt_statement_condition(printer->rules, test, index);
        category_test category;
        if (!find_category_test(printer, condition, &category) || !has_word(printer, &category)) {
            continue;
        }
        if (has_comment) {
            gt_text_add(printer->text, "; ");
        } else {
            gt_print_words(printer, "  # ", " /* ");
        }
        has_comment = true;
        gt_print_category(printer, condition);
    }
    if (has_comment) {
        gt_print_words(printer, "", " */");
    }
}

void gt_print_support_counts(const gt_leaf_support *support, gt_text *text) {
    gt_text_add(text, "%d visit%s of %d patient%s", support->visits,
                support->visits == 1 ? "" : "s", support->patients,
                support->patients == 1 ? "" : "s");
}

void gt_print_support_interval(const gt_leaf_support *support, bool as_percent, gt_text *text) {
    if (as_percent) {
        gt_text_add(text, "%.4g%% to %.4g%%", 100 * support->low, 100 * support->high);
    } else {
        gt_text_add(text, "%g to %g", support->low, support->high);
    }
}

void gt_print_support_comment(const gt_printer *printer, int statement) {
    if (!printer->rules->support || !printer->spaces) {
        return;
    }
    const gt_leaf_support *support = &printer->rules->support[statement];
    gt_text_add(printer->text, "  # ");
    gt_print_support_counts(support, printer->text);
    if (support->taken >= 0) {
        gt_text_add(printer->text, "; %d took action ", support->taken);
        gt_text_add_comment(printer->text, printer->spaces->action_names[support->action]);
    }
    if (isnan(support->low)) {
        return;
    }
    gt_text_add(printer->text, "; 95%% interval ");
    gt_print_support_interval(support, false, printer->text);
    if (support->taken < 0 && !printer->spaces->continuous) {
        gt_text_add(printer->text, " for ");
        gt_text_add_comment(printer->text, printer->spaces->action_names[support->action]);
    }
}
