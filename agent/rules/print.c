#include "rules/print.h"

#include "base/source.h"
#include "rules/masks.h"

#include <math.h>
#include <string.h>

enum { INDENT = 4 };

static void print_indent(const gt_printer *printer, int indent) {
    gt_text_add(printer->text, "%*s", indent, "");
}

static void print_value(const gt_printer *printer, const gt_leaf *leaf, int index) {
    gt_print_expression(printer, gt_leaf_expression(printer->rules, leaf, index), false);
}

void gt_print_tuple(const gt_printer *printer, const gt_leaf *leaf) {
    const int count = printer->rules->outputs;
    for (int k = 0; k < count; k++) {
        gt_text_add(printer->text, k == 0 ? "(" : ", ");
        print_value(printer, leaf, k);
    }
    gt_text_add(printer->text, count == 1 ? ",)" : ")");
}

/* The next state of a leaf in rules with a `start`, as Python: one number, or a tuple. */
static void print_next_state(const gt_printer *printer, const gt_leaf *leaf) {
    const gt_rules *rules = printer->rules;
    gt_text_add(printer->text, "%s", rules->memory > 1 ? "(" : "");
    for (int i = 0; i < rules->memory; i++) {
        gt_text_add(printer->text, "%s", i > 0 ? ", " : "");
        gt_print_sum(printer, gt_leaf_update(rules, leaf, i));
    }
    gt_text_add(printer->text, "%s", rules->memory > 1 ? ")" : "");
}

/* What follows the action in Python. */
static void print_any_next_state(const gt_printer *printer, const gt_leaf *leaf) {
    if (printer->rules->start && !printer->as_c) {
        gt_text_add(printer->text, ", ");
        print_next_state(printer, leaf);
    } else if (leaf->next_state != GT_NONE) {
        gt_text_add(printer->text, ", %d", leaf->next_state);
    }
}

/* In C the next state is written to `policy_state`, on lines before the action's. */
static void print_c_updates(const gt_printer *printer, const gt_leaf *leaf, int indent) {
    for (int i = 0; i < printer->rules->memory; i++) {
        print_indent(printer, indent);
        gt_text_add(printer->text, "policy_state[%d] = ", i);
        gt_print_sum(printer, gt_leaf_update(printer->rules, leaf, i));
        gt_text_add(printer->text, ";\n");
    }
}

/* Each dimension of a continuous action gets a line, with its name. */
static void print_tall_tuple(const gt_printer *printer, const gt_leaf *leaf, int indent) {
    gt_text_add(printer->text, "(\n");
    for (int k = 0; k < printer->rules->outputs; k++) {
        print_indent(printer, indent + INDENT);
        print_value(printer, leaf, k);
        gt_text_add(printer->text, ",");
        if (printer->spaces) {
            gt_text_add(printer->text, "  # ");
            gt_text_add_comment(printer->text, printer->spaces->action_names[k]);
        }
        gt_text_add(printer->text, "\n");
    }
    print_indent(printer, indent);
    gt_text_add(printer->text, ")");
}

/* The name of a leaf's discrete action, or NULL where there is none or it is just the number. */
static const char *action_name(const gt_printer *printer, const gt_leaf *leaf) {
    const gt_spaces *spaces = printer->spaces;
    if (!spaces || printer->rules->leaf_kind != GT_RETURNS_ACTION) {
        return NULL;
    }
    char number[16];
    gt_format(number, sizeof number, "%d", leaf->action);
    const char *name = spaces->action_names[leaf->action - spaces->action_start];
    return strcmp(name, number) == 0 ? NULL : name;
}

/* Adds a comment with the names of a leaf's preferences, if the first has a name. */
static void print_preference_names(const gt_printer *printer, const gt_leaf *leaf) {
    if (!action_name(printer, leaf)) {
        return;
    }
    const gt_spaces *spaces = printer->spaces;
    gt_print_words(printer, "  # ", " /* ");
    for (int rank = 0; rank <= leaf->fallback_count; rank++) {
        const int index = gt_leaf_preference(printer->rules, leaf, rank) - spaces->action_start;
        gt_text_add(printer->text, "%s", rank > 0 ? ", else " : "");
        gt_text_add_comment(printer->text, spaces->action_names[index]);
    }
    gt_print_words(printer, "", " */");
}

/* The return of rules with masks. C's first_allowed() takes the number of preferences too. */
static void print_masked_return(const gt_printer *printer, const gt_leaf *leaf) {
    const gt_spaces *spaces = printer->spaces;
    const bool as_tuples = !printer->as_c && spaces && spaces->tuple_length > 0;
    gt_text_add(printer->text, "return %s(%s, ", GT_MASK_FUNCTION, GT_MASK_ARGUMENT);
    if (printer->as_c) {
        gt_text_add(printer->text, "%d, (const int[]){", 1 + leaf->fallback_count);
    }
    for (int rank = 0; rank <= leaf->fallback_count; rank++) {
        const int action = gt_leaf_preference(printer->rules, leaf, rank);
        gt_text_add(printer->text, "%s", rank > 0 ? ", " : "");
        if (as_tuples) {
            gt_text_add(printer->text, "%s", spaces->action_names[action - spaces->action_start]);
        } else {
            gt_text_add(printer->text, "%d", action);
        }
    }
    gt_print_words(printer, ")", "});");
    print_any_next_state(printer, leaf);
    if (!as_tuples) {
        print_preference_names(printer, leaf);
    }
    gt_text_add(printer->text, "\n");
}

static void print_python_return(const gt_printer *printer, int statement, int indent) {
    const gt_rules *rules = printer->rules;
    const gt_leaf *leaf = &rules->statements[statement].leaf;
    const char *name = action_name(printer, leaf);
    const bool name_is_tuple = name && printer->spaces->tuple_length;
    gt_text_add(printer->text, "return ");
    if (name_is_tuple) {
        gt_text_add(printer->text, "%s", name);
    } else if (rules->leaf_kind == GT_RETURNS_ACTION) {
        gt_text_add(printer->text, "%d", leaf->action);
    } else if (rules->leaf_kind == GT_RETURNS_EXPRESSIONS && rules->outputs > 1) {
        print_tall_tuple(printer, leaf, indent);
    } else {
        gt_print_tuple(printer, leaf);
    }
    print_any_next_state(printer, leaf);
    if (!name_is_tuple) {
        print_preference_names(printer, leaf);
    }
    gt_print_support_comment(printer, statement);
    gt_text_add(printer->text, "\n");
}

/* The exported function returns a discrete action, writes a continuous one to `action`, or with
 * memory writes to `prediction` and returns the next state. */
static void print_c_return(const gt_printer *printer, const gt_leaf *leaf, int indent) {
    const gt_rules *rules = printer->rules;
    if (rules->leaf_kind == GT_RETURNS_ACTION) {
        gt_text_add(printer->text, "return %d;", leaf->action);
        print_preference_names(printer, leaf);
        gt_text_add(printer->text, "\n");
    } else if (leaf->next_state != GT_NONE) {
        for (int k = 0; k < rules->outputs; k++) {
            gt_text_add(printer->text, "prediction[%d] = ", k);
            print_value(printer, leaf, k);
            gt_text_add(printer->text, "; ");
        }
        gt_text_add(printer->text, "return %d;\n", leaf->next_state);
    } else {
        for (int k = 0; k < rules->outputs; k++) {
            gt_text_add(printer->text, "action[%d] = ", k);
            print_value(printer, leaf, k);
            gt_text_add(printer->text, ";\n");
            print_indent(printer, indent);
        }
        gt_text_add(printer->text, "return;\n");
    }
}

/* Ends the line that opens a branch, with its share of the steps if that is known. `test` is
 * NULL for an `else`. */
static void open_branch(const gt_printer *printer, const gt_statement *test, int list) {
    gt_print_words(printer, ":", " {");
    if (test) {
        gt_print_category_comment(printer, test);
    }
    if (printer->rules->shares && list != GT_NONE && !isnan(printer->rules->shares[list])) {
        const double percent = 100 * printer->rules->shares[list];
        gt_print_words(printer, "  # ", " /* ");
        if (percent < 1) {
            gt_text_add(printer->text, "under 1%% of steps");
        } else {
            gt_text_add(printer->text, "%.0f%% of steps", percent);
        }
        gt_print_words(printer, "", " */");
    }
    gt_text_add(printer->text, "\n");
}

/* Prints a test and the list that it guards. */
static void print_branch(const gt_printer *printer, const gt_statement *statement, int indent) {
    gt_print_test(printer, statement);
    gt_print_words(printer, "", ")");
    open_branch(printer, statement, statement->then);
    gt_print_list(printer, statement->then, indent + INDENT);
    /* A pass may leave a branch empty. Python needs a statement there, and rules have no `pass`. */
    if (statement->then == GT_NONE && !printer->as_c) {
        print_indent(printer, indent + INDENT);
        gt_text_add(printer->text, "%s = %s\n", printer->names[0], printer->names[0]);
    }
}

static void print_if(const gt_printer *printer, const gt_statement *statement, int indent) {
    gt_print_words(printer, "if ", "if (");
    print_branch(printer, statement, indent);
    while (gt_list_is_elif(printer->rules, statement->otherwise)) {
        statement = &printer->rules->statements[statement->otherwise];
        print_indent(printer, indent);
        gt_print_words(printer, "elif ", "} else if (");
        print_branch(printer, statement, indent);
    }
    if (statement->otherwise != GT_NONE) {
        print_indent(printer, indent);
        gt_print_words(printer, "else", "} else");
        open_branch(printer, NULL, statement->otherwise);
        gt_print_list(printer, statement->otherwise, indent + INDENT);
    }
    if (printer->as_c) {
        print_indent(printer, indent);
        gt_text_add(printer->text, "}\n");
    }
}

void gt_print_list(const gt_printer *printer, int list, int indent) {
    const gt_statement *statements = printer->rules->statements;
    for (int index = list; index != GT_NONE; index = statements[index].next) {
        const gt_statement *statement = &statements[index];
        if (statement->kind == GT_RETURN && printer->as_c && printer->rules->start) {
            print_c_updates(printer, &statement->leaf, indent);
        }
        print_indent(printer, indent);
        if (statement->kind == GT_IF) {
            print_if(printer, statement, indent);
        } else if (statement->kind == GT_ASSIGN) {
            gt_text_add(printer->text, "%s = ", printer->names[statement->target]);
            gt_print_sum(printer, statement->value);
            gt_print_words(printer, "\n", ";\n");
        } else if (printer->rules->has_masks) {
            print_masked_return(printer, &statement->leaf);
        } else if (printer->as_c) {
            print_c_return(printer, &statement->leaf, indent);
        } else {
            print_python_return(printer, index, indent);
        }
    }
}

void gt_print_def(gt_text *text, const char *const *arguments, int count, bool has_masks) {
    gt_text_add(text, "def policy(");
    for (int i = 0; i < count; i++) {
        gt_text_add(text, "%s%s", i > 0 ? ", " : "", arguments[i]);
    }
    gt_text_add(text, "%s):\n", has_masks ? ", " GT_MASK_ARGUMENT "=None" : "");
}

static void print_import(const gt_rules *rules, gt_text *text) {
    bool is_used[GT_OPERATOR_COUNT];
    gt_rules_find_operators(rules, is_used);
    bool has_import = false;
    for (int kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (is_used[kind] && gt_operators[kind].needs_import) {
            gt_text_add(text, "%s%s", has_import ? ", " : "from math import ",
                        gt_operators[kind].python);
            has_import = true;
        }
    }
    if (has_import) {
        gt_text_add(text, "%s", rules->start ? "\n\n" : "\n\n\n");
    }
}

static void print_start(const gt_rules *rules, gt_text *text) {
    gt_text_add(text, "START = %s", rules->memory > 1 ? "(" : "");
    for (int i = 0; i < rules->memory; i++) {
        gt_text_add(text, "%s", i > 0 ? ", " : "");
        gt_text_add_number(text, rules->start[i]);
    }
    gt_text_add(text, "%s\n\n\n", rules->memory > 1 ? ")" : "");
}

/* A state of several numbers is one argument, which the first line unpacks. */
static void print_def_with_tuple(const gt_rules *rules, gt_text *text) {
    char state[24] = "state";
    for (int number = 2; gt_rules_have_name(rules, state); number++) {
        gt_format(state, sizeof state, "state%d", number);
    }
    const char *arguments[1 + GT_MAX_OBSERVATIONS] = {state};
    memcpy(&arguments[1], &rules->names[rules->memory], (size_t)rules->inputs * sizeof *arguments);
    gt_print_def(text, arguments, 1 + rules->inputs, rules->has_masks);
    for (int i = 0; i < rules->memory; i++) {
        gt_text_add(text, "%s%s", i > 0 ? ", " : "    ", rules->names[i]);
    }
    gt_text_add(text, " = %s\n", state);
}

void gt_rules_print(const gt_rules *rules, const gt_spaces *spaces, gt_text *text) {
    gt_rules_print_for_table(rules, spaces, NULL, text);
}

void gt_rules_print_for_table(const gt_rules *rules, const gt_spaces *spaces,
                              const gt_schema *schema, gt_text *text) {
    print_import(rules, text);
    if (rules->start) {
        print_start(rules, text);
    }
    if (rules->memory > 1) {
        print_def_with_tuple(rules, text);
    } else {
        gt_print_def(text, rules->names, gt_rules_argument_count(rules), rules->has_masks);
    }
    const gt_printer printer = {
        .rules = rules, .spaces = spaces, .schema = schema, .names = rules->names, .text = text};
    gt_print_list(&printer, rules->first, INDENT);
    if (rules->has_masks) {
        gt_print_mask_function(rules, spaces, text);
    }
}
