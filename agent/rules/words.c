#include "rules/words.h"

#include "base/floats.h"
#include "base/source.h"
#include "rules/evaluate.h"
#include "rules/state_comments.h"

#include <ctype.h>
#include <math.h>

enum { INDENT = 2 };

/* Of three or more actions, those below this probability are not mentioned. */
static const double LEAST_MENTIONED = 0.05;

static void add(const gt_printer *printer, const char *words) {
    gt_text_add(printer->text, "%s", words);
}

/* An action that has only a number is "action 1". */
static void add_action(const gt_printer *printer, int index) {
    const char *name = printer->spaces->action_names[index];
    double number = 0;
    const bool is_number = gt_parse_number(name, &number) || name[0] == '(';
    add(printer, is_number ? "action " : "\"");
    gt_text_add_comment(printer->text, name);
    add(printer, is_number ? "" : "\"");
}

static const gt_leaf_support *support_of(const gt_printer *printer, int statement) {
    return printer->rules->support ? &printer->rules->support[statement] : NULL;
}

static void add_any_interval(const gt_printer *printer, int statement, int action) {
    const gt_leaf_support *support = support_of(printer, statement);
    if (!support || support->action != action || (support->taken < 0 && isnan(support->low))) {
        return;
    }
    add(printer, " (");
    if (support->taken >= 0) {
        gt_text_add(printer->text, "recorded at %d of %d%s", support->taken, support->visits,
                    isnan(support->low) ? "" : ", ");
    }
    if (!isnan(support->low)) {
        add(printer, "95% interval ");
        gt_print_support_interval(support, !printer->spaces->continuous, printer->text);
    }
    add(printer, ")");
}

static void add_choice(const gt_printer *printer, const gt_leaf *leaf) {
    const gt_rules *rules = printer->rules;
    add(printer, "choose ");
    for (int rank = 0; rank <= leaf->fallback_count; rank++) {
        add(printer, rank > 0 ? ", or if that is not allowed " : "");
        add_action(printer, gt_leaf_preference(rules, leaf, rank) - printer->spaces->action_start);
    }
}

/* Of two actions, the second's probability says it all. */
static void add_probabilities(const gt_printer *printer, int statement) {
    const int count = printer->rules->outputs;
    double outputs[GT_MAX_ACTIONS] = {0};
    gt_leaf_outputs(printer->rules, &printer->rules->statements[statement].leaf, NULL, outputs);
    const int first = count == 2 ? 1 : gt_argmax(outputs, count);
    add(printer, "the chance of ");
    add_action(printer, first);
    gt_text_add(printer->text, " is %.4g%%", 100 * outputs[first]);
    add_any_interval(printer, statement, first);
    for (int action = 0; count > 2 && action < count; action++) {
        if (action != first && outputs[action] >= LEAST_MENTIONED) {
            add(printer, ", and of ");
            add_action(printer, action);
            gt_text_add(printer->text, " %.4g%%", 100 * outputs[action]);
        }
    }
}

static void add_bound(const gt_printer *printer, const char *words, double bound) {
    if (isfinite(bound)) {
        add(printer, words);
        gt_text_add_number(printer->text, bound);
    }
}

static void add_continuous_action(const gt_printer *printer, int statement) {
    const gt_rules *rules = printer->rules;
    for (int k = 0; k < rules->outputs; k++) {
        const gt_expression *expression =
            gt_leaf_expression(rules, &rules->statements[statement].leaf, k);
        add(printer, k > 0 ? ", and " : "");
        add(printer, printer->schema ? "the expected " : "set ");
        gt_text_add_comment(printer->text, printer->spaces->action_names[k]);
        add(printer, printer->schema ? " is " : " to ");
        gt_print_expression(printer, expression, true);
        if (!gt_sum_is_number(rules, expression->sum)) {
            add_bound(printer, " but at least ", expression->low);
            add_bound(printer, isfinite(expression->low) ? " and at most " : " but at most ",
                      expression->high);
        }
        add_any_interval(printer, statement, k);
    }
}

static bool reads_numbered_state(const gt_rules *rules) {
    return gt_rules_are_state_machine(rules) && gt_rules_count_reads(rules, 0) > 0;
}

static void add_next_state(const gt_printer *printer, const gt_leaf *leaf) {
    const gt_rules *rules = printer->rules;
    if (reads_numbered_state(rules)) {
        gt_text_add(printer->text, ", and the next state is %d", leaf->next_state);
    }
    for (int i = 0; rules->start && i < rules->memory; i++) {
        const gt_sum value = gt_leaf_update(rules, leaf, i);
        if (!gt_sum_is_name(rules, value) || gt_sum_only_term(rules, value)->variable != i) {
            gt_text_add(printer->text, "; at the next step %s is ", printer->names[i]);
            gt_print_sum(printer, value);
        }
    }
}

/* Ends a sentence with what an assignment or a return does. */
static void add_outcome(const gt_printer *printer, int index) {
    const gt_rules *rules = printer->rules;
    const gt_statement *statement = &rules->statements[index];
    if (statement->kind == GT_ASSIGN) {
        gt_text_add(printer->text, "let %s be ", printer->names[statement->target]);
        gt_print_sum(printer, statement->value);
        add(printer, ".\n");
        return;
    }
    if (rules->leaf_kind == GT_RETURNS_ACTION) {
        add_choice(printer, &statement->leaf);
    } else if (rules->leaf_kind == GT_RETURNS_DISTRIBUTION) {
        add_probabilities(printer, index);
    } else {
        add_continuous_action(printer, index);
    }
    add_next_state(printer, &statement->leaf);
    if (rules->support) {
        add(printer, ". This rests on ");
        gt_print_support_counts(support_of(printer, index), printer->text);
    }
    add(printer, ".\n");
}

/* Whether the list is a return, or a test that has such a list on each side. */
static bool is_tree(const gt_rules *rules, int list) {
    if (list == GT_NONE || rules->statements[list].kind != GT_IF) {
        return list != GT_NONE && rules->statements[list].kind == GT_RETURN;
    }
    const gt_statement *test = &rules->statements[list];
    return is_tree(rules, test->then) &&
           is_tree(rules, test->otherwise == GT_NONE ? test->next : test->otherwise);
}

static void add_leaves(const gt_printer *printer, int list, const gt_branch *path) {
    const gt_statement *statement = &printer->rules->statements[list];
    if (statement->kind == GT_RETURN) {
        add(printer, path ? "If " : "At every visit");
        gt_print_path(printer, path);
        add(printer, ", ");
        add_outcome(printer, list);
        return;
    }
    const gt_fork fork = {.statement = statement, .path = path};
    const int otherwise = statement->otherwise == GT_NONE ? statement->next : statement->otherwise;
    add_leaves(printer, statement->then, &(gt_branch){.fork = &fork, .held = true});
    add_leaves(printer, otherwise, &(gt_branch){.fork = &fork, .held = false});
}

static void add_outline(const gt_printer *printer, int list, int indent);

/* A branch of one assignment or return goes on in the same sentence. */
static void add_branch(const gt_printer *printer, int list, int indent) {
    const gt_statement *statements = printer->rules->statements;
    if (list == GT_NONE) {
        add(printer, ", go on.\n");
    } else if (statements[list].kind != GT_IF && statements[list].next == GT_NONE) {
        add(printer, ", ");
        add_outcome(printer, list);
    } else {
        add(printer, ":\n");
        add_outline(printer, list, indent + INDENT);
    }
}

static void add_tests(const gt_printer *printer, const gt_statement *test, int indent) {
    add(printer, "If ");
    gt_print_test(printer, test);
    add_branch(printer, test->then, indent);
    while (gt_list_is_elif(printer->rules, test->otherwise)) {
        test = &printer->rules->statements[test->otherwise];
        gt_text_add(printer->text, "%*sOtherwise, if ", indent, "");
        gt_print_test(printer, test);
        add_branch(printer, test->then, indent);
    }
    if (test->otherwise != GT_NONE) {
        gt_text_add(printer->text, "%*sOtherwise", indent, "");
        add_branch(printer, test->otherwise, indent);
    }
}

static void add_outline(const gt_printer *printer, int list, int indent) {
    const gt_rules *rules = printer->rules;
    gt_text *text = printer->text;
    bool may_have_returned = false;
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        gt_text_add(text, "%*s%s", indent, "", may_have_returned ? "Failing that, " : "");
        const size_t start = text->length;
        if (statement->kind == GT_IF) {
            add_tests(printer, statement, indent);
        } else {
            add_outcome(printer, index);
        }
        if (!text->failed) {
            const unsigned char first = (unsigned char)text->data[start];
            text->data[start] = (char)(may_have_returned ? tolower(first) : toupper(first));
        }
        may_have_returned = gt_statement_can_return(rules, statement);
    }
}

static void add_preamble(const gt_printer *printer) {
    const gt_rules *rules = printer->rules;
    if (reads_numbered_state(rules)) {
        add(printer, "The state is 0 at a patient's first visit, and each visit sets the next.\n");
    }
    for (int i = 0; rules->start && i < rules->memory; i++) {
        gt_text_add(printer->text, "At the first step, %s is ", printer->names[i]);
        gt_text_add_number(printer->text, rules->start[i]);
        add(printer, ".\n");
    }
    if (rules->has_masks) {
        add(printer, "Where no action that is named is allowed, choose the lowest that is.\n");
    }
}

/* What to call each variable. Returns NULL if the arena fails. */
static const char *const *name_variables(const gt_rules *rules, const gt_schema *schema,
                                         gt_arena *arena) {
    const char **names = GT_NEW(arena, const char *, rules->variable_count);
    for (int i = 0; names && i < rules->variable_count; i++) {
        const int input = i - rules->memory;
        names[i] = rules->names[i];
        if (input < 0 && gt_rules_are_state_machine(rules)) {
            names[i] = "the state";
        } else if (schema && input >= 0 && input < rules->inputs) {
            const char *meaning = gt_input_describe(schema, schema->inputs[input], arena);
            gt_text one_line = {0};
            gt_text_add_comment(&one_line, meaning ? meaning : "");
            names[i] = one_line.data ? gt_arena_copy(arena, one_line.data) : names[i];
            gt_text_free(&one_line);
        }
    }
    return arena->failed ? NULL : names;
}

void gt_rules_to_words(const gt_rules *rules, const gt_spaces *spaces, const gt_schema *schema,
                       gt_text *text) {
    gt_arena arena = {0};
    const gt_printer printer = {.rules = rules,
                                .spaces = spaces,
                                .schema = schema,
                                .names = name_variables(rules, schema, &arena),
                                .wording = GT_AS_WORDS,
                                .text = text};
    if (!printer.names) {
        text->failed = true;
    } else if (schema && is_tree(rules, rules->first)) {
        add_preamble(&printer);
        add_leaves(&printer, rules->first, NULL);
    } else {
        add_preamble(&printer);
        add_outline(&printer, rules->first, 0);
    }
    gt_arena_free(&arena);
}
