/* From rules to text, as Python or as C. */
#include "base/source.h"
#include "rules/rules.h"

#include <string.h>

void gt_print_sum(const gt_printer *printer, gt_sum sum) {
    gt_text *text = printer->text;
    bool first = true;
    for (int at = sum.first; at < sum.first + sum.count; at++) {
        gt_term term = printer->rules->terms[at];
        if (term.weight == 0) {
            continue;
        }
        bool constant = term.variable == GT_CONSTANT;
        gt_text_add(text, "%s", term.weight < 0 ? (first ? "-" : " - ") : (first ? "" : " + "));
        if (constant || fabs(term.weight) != 1) {
            gt_text_add_number(text, fabs(term.weight));
            /* In C, whole numbers would add as ints. */
            bool whole = fabs(term.weight) < 1e15 && term.weight == floor(term.weight);
            gt_text_add(text, "%s%s", printer->as_c && whole ? ".0" : "", constant ? "" : " * ");
        }
        gt_text_add(text, "%s", constant ? "" : printer->names[term.variable]);
        first = false;
    }
    gt_text_add(text, "%s", first ? "0" : "");
}

void gt_print_test(const gt_printer *printer, const gt_statement *statement) {
    for (int i = 0; i < statement->conditions; i++) {
        const gt_condition *condition = &printer->rules->conditions[statement->condition + i];
        gt_text_add(printer->text, "%s", i == 0 ? "" : printer->as_c ? " && " : " and ");
        gt_print_sum(printer, condition->left);
        gt_text_add(printer->text, " %s ",
                    gt_choice_word(GT_COMPARISONS, (int)condition->comparison).text);
        gt_print_sum(printer, condition->right);
    }
}

void gt_print_amount(const gt_printer *printer, const gt_amount *amount, bool bare) {
    const char *prefix = printer->as_c ? "clip_" : "";
    const double bounds[] = {amount->low, amount->high};
    if (gt_sum_is_number(printer->rules, amount->sum)) {
        gt_text_add_number(printer->text, gt_clamp(gt_sum_value(printer->rules, amount->sum, NULL),
                                                   amount->low, amount->high));
        return;
    }
    for (int side = 1; !bare && side >= 0; side--) {
        if (isfinite(bounds[side])) {
            gt_text_add(printer->text, "%s%s(", prefix, side ? "min" : "max");
        }
    }
    gt_print_sum(printer, amount->sum);
    for (int side = 0; !bare && side < 2; side++) {
        if (isfinite(bounds[side])) {
            gt_text_add(printer->text, ", ");
            gt_text_add_number(printer->text, bounds[side]);
            gt_text_add(printer->text, ")");
        }
    }
}

/* Several amounts get a line each. */
static void print_amounts(const gt_printer *printer, const gt_statement *statement, int indent) {
    const int count = printer->rules->policy.outputs;
    gt_text *text = printer->text;
    gt_text_add(text, "%s", printer->as_c ? "" : count > 1 ? "return (\n" : "return (");
    for (int k = 0; k < count; k++) {
        if (printer->as_c) {
            gt_text_add(text, "action[%d] = (float)(", k);
        } else if (count > 1) {
            gt_text_add(text, "%*s", indent + 4, "");
        }
        gt_print_amount(printer, &printer->rules->amounts[statement->amount + k], false);
        gt_text_add(text, printer->as_c ? ");\n%*s" : ",", indent, "");
        if (!printer->as_c && count > 1) {
            gt_text_add(text, "%s", printer->spaces ? "  # " : "");
            gt_text_add_comment(text, printer->spaces ? printer->spaces->action_names[k] : "");
            gt_text_add(text, "\n");
        }
    }
    gt_text_add(text, "%*s%s\n", !printer->as_c && count > 1 ? indent : 0, "",
                printer->as_c ? "return;" : ")");
}

static void print_prediction(const gt_printer *printer, const gt_statement *statement) {
    const gt_sum values = statement->value;
    gt_text *text = printer->text;
    for (int k = 0; k < values.count; k++) {
        gt_text_add(text, printer->as_c ? "prediction[%d] = " : k ? ", " : "return (", k);
        gt_text_add_number(text, printer->rules->terms[values.first + k].weight);
        gt_text_add(text, "%s", printer->as_c ? "; " : values.count == 1 ? "," : "");
    }
    gt_text_add(text, printer->as_c ? "return %d;\n" : "), %d\n", statement->action);
}

static void print_return(const gt_printer *printer, int action) {
    char number[16];
    gt_format(number, sizeof number, "%d", action);
    const gt_spaces *spaces = printer->spaces;
    const char *name = spaces ? spaces->action_names[action - spaces->action_start] : number;
    const char *returned = spaces && spaces->parts && !printer->as_c ? name : number;
    gt_text_add(printer->text, "return %s%s", returned, printer->as_c ? ";" : "");
    if (strcmp(name, returned) != 0) {
        gt_text_add(printer->text, printer->as_c ? " /* " : "  # ");
        gt_text_add_comment(printer->text, name);
        gt_text_add(printer->text, "%s", printer->as_c ? " */" : "");
    }
    gt_text_add(printer->text, "\n");
}

static void print_if(const gt_printer *printer, const gt_statement *statement, int indent) {
    const gt_statement *all = printer->rules->statements;
    const bool as_c = printer->as_c;
    gt_text_add(printer->text, as_c ? "if (" : "if ");
    for (;;) {
        gt_print_test(printer, statement);
        gt_text_add(printer->text, as_c ? ") {\n" : ":\n");
        gt_print_list(printer, statement->then, indent + 4);
        int other = statement->otherwise;
        if (other == GT_NONE) {
            break;
        }
        gt_text_add(printer->text, "%*s", indent, "");
        if (all[other].kind != GT_IF || all[other].next != GT_NONE) {
            gt_text_add(printer->text, as_c ? "} else {\n" : "else:\n");
            gt_print_list(printer, other, indent + 4);
            break;
        }
        gt_text_add(printer->text, as_c ? "} else if (" : "elif ");
        statement = &all[other];
    }
    if (as_c) {
        gt_text_add(printer->text, "%*s}\n", indent, "");
    }
}

void gt_print_list(const gt_printer *printer, int list, int indent) {
    for (int at = list; at != GT_NONE; at = printer->rules->statements[at].next) {
        const gt_statement *statement = &printer->rules->statements[at];
        gt_text_add(printer->text, "%*s", indent, "");
        if (statement->kind == GT_IF) {
            print_if(printer, statement, indent);
        } else if (statement->kind == GT_RETURN && printer->rules->amounts) {
            print_amounts(printer, statement, indent);
        } else if (statement->kind == GT_RETURN && printer->rules->policy.memory > 0) {
            print_prediction(printer, statement);
        } else if (statement->kind == GT_RETURN) {
            print_return(printer, statement->action);
        } else {
            gt_text_add(printer->text, "%s = ", printer->names[statement->target]);
            gt_print_sum(printer, statement->value);
            gt_text_add(printer->text, printer->as_c ? ";\n" : "\n");
        }
    }
}

void gt_print_def(gt_text *text, const char *const *arguments, int count) {
    for (int i = 0; i < count; i++) {
        gt_text_add(text, "%s%s", i == 0 ? "def policy(" : ", ", arguments[i]);
    }
    gt_text_add(text, "):\n");
}

void gt_rules_print(const gt_rules *rules, const gt_spaces *spaces, gt_text *text) {
    gt_print_def(text, rules->names, rules->policy.memory + rules->policy.inputs);
    gt_print_list(&(gt_printer){rules, spaces, rules->names, false, text}, rules->first, 4);
}
