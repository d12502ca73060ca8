/* Printing sums and tests, with the fewest brackets that keep the order of their operations. */
#include "rules/evaluate.h"
#include "rules/print.h"

/* Larger whole numbers are printed with an exponent. */
static const double LONGEST_INTEGER = 1e15;

static bool is_product(const gt_operation *operation) {
    return operation && (operation->kind == GT_OP_MULTIPLY || operation->kind == GT_OP_DIVIDE);
}

/* Whether a sum needs no brackets as a factor: it is one name, call, power or positive number. */
static bool is_factor(const gt_rules *rules, gt_sum sum) {
    const gt_term *term = gt_sum_only_term(rules, sum);
    if (!term) {
        return gt_sum_count_terms(rules, sum) == 0;
    }
    if (term->variable == GT_CONSTANT) {
        return term->weight > 0;
    }
    return term->weight == 1 && !is_product(gt_term_operation(rules, *term));
}

static void print_operand(const gt_printer *printer, gt_sum sum, bool is_bare) {
    gt_text_add(printer->text, "%s", is_bare ? "" : "(");
    gt_print_sum(printer, sum);
    gt_text_add(printer->text, "%s", is_bare ? "" : ")");
}

/* In Python, min(min(a, b), c) is printed as min(a, b, c). */
static void print_arguments(const gt_printer *printer, const gt_operation *call) {
    const gt_operation *inner = gt_sum_only_operation(printer->rules, call->operands[0]);
    if (!printer->as_c && gt_is_min_or_max(call->kind) && inner && inner->kind == call->kind) {
        print_arguments(printer, inner);
    } else {
        gt_print_sum(printer, call->operands[0]);
    }
    if (gt_operation_arity(call) == 2) {
        gt_text_add(printer->text, ", ");
        gt_print_sum(printer, call->operands[1]);
    } else if (call->kind == GT_OP_POWER) {
        gt_text_add(printer->text, ", %d", call->exponent);
    }
}

void gt_print_operation(const gt_printer *printer, const gt_operation *operation) {
    const gt_rules *rules = printer->rules;
    const gt_operator_info *info = &gt_operators[operation->kind];
    const gt_sum first = operation->operands[0];
    if (printer->as_c && gt_operation_can_raise(rules, operation)) {
        gt_text_add(printer->text, "%s(", info->checked_c);
        print_arguments(printer, operation);
        gt_text_add(printer->text, ", is_undefined)");
    } else if (printer->as_c ? info->c != NULL : info->is_call) {
        gt_print_words(printer, info->python, info->c);
        gt_text_add(printer->text, "(");
        print_arguments(printer, operation);
        gt_text_add(printer->text, ")");
    } else if (is_product(operation)) {
        const gt_term *term = gt_sum_only_term(rules, first);
        print_operand(printer, first, is_factor(rules, first) || (term && term->weight > 0));
        gt_text_add(printer->text, " %s ", info->python);
        print_operand(printer, operation->operands[1], is_factor(rules, operation->operands[1]));
    } else if (operation->kind == GT_OP_POWER) {
        const gt_operation *base = gt_sum_only_operation(rules, first);
        print_operand(printer, first,
                      is_factor(rules, first) && !(base && base->kind == GT_OP_POWER));
        gt_text_add(printer->text, " ** %d", operation->exponent);
    } else {
        print_operand(printer, first, false);
    }
}

static void print_magnitude(const gt_printer *printer, double magnitude) {
    gt_text_add_number(printer->text, magnitude);
    /* C would compute with whole numbers as ints. */
    if (printer->as_c && magnitude < LONGEST_INTEGER && magnitude == floor(magnitude)) {
        gt_text_add(printer->text, ".0");
    }
}

/* Prints a term without its sign. */
static void print_term(const gt_printer *printer, gt_term term) {
    const double magnitude = fabs(term.weight);
    if (term.variable == GT_CONSTANT) {
        print_magnitude(printer, magnitude);
        return;
    }
    if (magnitude != 1) {
        print_magnitude(printer, magnitude);
        gt_text_add(printer->text, " * ");
    }
    const gt_operation *operation = gt_term_operation(printer->rules, term);
    if (!operation) {
        gt_text_add(printer->text, "%s", printer->names[term.variable]);
        return;
    }
    const bool is_bare = magnitude == 1 || !is_product(operation);
    gt_text_add(printer->text, "%s", is_bare ? "" : "(");
    gt_print_operation(printer, operation);
    gt_text_add(printer->text, "%s", is_bare ? "" : ")");
}

void gt_print_sum(const gt_printer *printer, gt_sum sum) {
    bool is_empty = true;
    for (int i = 0; i < sum.count; i++) {
        const gt_term term = printer->rules->terms[sum.first + i];
        if (term.weight == 0) {
            continue;
        }
        if (!is_empty) {
            gt_text_add(printer->text, term.weight < 0 ? " - " : " + ");
        } else if (term.weight < 0) {
            gt_text_add(printer->text, "-");
        }
        print_term(printer, term);
        is_empty = false;
    }
    if (is_empty) {
        gt_text_add(printer->text, "0");
    }
}

static void print_comparison_and_right(const gt_printer *printer, const gt_condition *condition) {
    const char *words = "is below|is at most|is above|is at least|is|is not";
    const char *choices = printer->wording == GT_AS_WORDS ? words : GT_COMPARISONS;
    gt_text_add(printer->text, " %s ", gt_choice_word(choices, (int)condition->comparison).text);
    gt_print_sum(printer, condition->right);
}

void gt_print_condition(const gt_printer *printer, const gt_condition *condition) {
    if (printer->wording != GT_AS_CODE && gt_print_category(printer, condition)) {
        return;
    }
    gt_print_sum(printer, condition->left);
    print_comparison_and_right(printer, condition);
}

static bool is_chained(const gt_printer *printer, const gt_statement *test, int index) {
    return !printer->as_c && printer->wording != GT_AS_WORDS &&
           gt_condition_continues_chain(printer->rules, test, index);
}

/* Prints the conditions from `first` up to `end`. `outer_level` is that which joins them to the
 * rest of the test, or GT_NONE. C compilers ask for brackets around an `and` within an `or`. */
static void print_conditions(const gt_printer *printer, const gt_statement *test, int first,
                             int end, int outer_level) {
    const gt_condition *conditions = gt_statement_condition(printer->rules, test, 0);
    if (end - first == 1) {
        if (is_chained(printer, test, first)) {
            print_comparison_and_right(printer, &conditions[first]);
        } else {
            gt_print_condition(printer, &conditions[first]);
        }
        return;
    }
    const int level = gt_conditions_top_level(&conditions[first], end - first);
    const bool is_or = gt_level_is_or(level);
    const bool is_bracketed = outer_level != GT_NONE && is_or != gt_level_is_or(outer_level) &&
                              (is_or || printer->as_c || printer->wording == GT_AS_WORDS);
    gt_text_add(printer->text, "%s", is_bracketed ? "(" : "");
    int part = first;
    for (int index = first + 1; index < end; index++) {
        if (conditions[index].level != level) {
            continue;
        }
        print_conditions(printer, test, part, index, level);
        if (is_or) {
            gt_print_words(printer, " or ", " || ");
        } else if (!is_chained(printer, test, index)) {
            gt_print_words(printer, " and ", " && ");
        }
        part = index;
    }
    print_conditions(printer, test, part, end, level);
    gt_text_add(printer->text, "%s", is_bracketed ? ")" : "");
}

void gt_print_test(const gt_printer *printer, const gt_statement *statement) {
    print_conditions(printer, statement, 0, statement->condition_count, GT_NONE);
}

static void print_bound(const gt_printer *printer, double bound) {
    gt_text_add(printer->text, ", ");
    gt_text_add_number(printer->text, bound);
    gt_text_add(printer->text, ")");
}

void gt_print_expression(const gt_printer *printer, const gt_expression *expression, bool bare) {
    if (gt_sum_is_number(printer->rules, expression->sum)) {
        gt_text_add_number(printer->text, gt_expression_value(printer->rules, expression, NULL));
        return;
    }
    const bool has_low = !bare && isfinite(expression->low);
    const bool has_high = !bare && isfinite(expression->high);
    if (has_high) {
        gt_print_words(printer, "min(", "clip_min(");
    }
    if (has_low) {
        gt_print_words(printer, "max(", "clip_max(");
    }
    gt_print_sum(printer, expression->sum);
    if (has_low) {
        print_bound(printer, expression->low);
    }
    if (has_high) {
        print_bound(printer, expression->high);
    }
}
