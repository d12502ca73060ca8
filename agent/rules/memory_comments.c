#include "rules/memory_comments.h"

#include "base/floats.h"
#include "base/source.h"
#include "rules/evaluate.h"
#include "rules/state_comments.h"

#include <string.h>

enum { MAX_VALUES = 8, MAX_LISTED_SOURCES = 3 };

/* A source of a number of the state is a statement that gives it a constant or an input. */
typedef struct {
    gt_printer printer;
    int cell;
    bool is_carrier[GT_MAX_VARIABLES]; /* whether the variable's value may become the number's */
    bool has_grown;
    bool is_computed; /* whether it may get any other value than a source's */
    double values[MAX_VALUES];
    int value_count;
    int input_count; /* of the sources that give an input */

    double described; /* the constant whose line is under way */
    int listed;
    bool has_listed_action[GT_MAX_ACTIONS];
} state_number;

/* ---- Finding the sources ---- */

static bool gives_value(const state_number *number, const gt_statement *statement, gt_sum *value) {
    if (statement->kind == GT_RETURN) {
        *value = gt_leaf_update(number->printer.rules, &statement->leaf, number->cell);
        return true;
    }
    *value = statement->value;
    return statement->kind == GT_ASSIGN && number->is_carrier[statement->target];
}

static int lone_variable(const gt_rules *rules, gt_sum sum) {
    return gt_sum_is_name(rules, sum) ? gt_sum_only_variable(rules, sum)->variable : GT_NONE;
}

static bool is_input(const gt_rules *rules, int variable) {
    return variable >= rules->memory && variable < gt_rules_argument_count(rules) &&
           gt_rules_count_assignments(rules, variable) == 0;
}

static void add_value(state_number *number, double value) {
    for (int i = 0; i < number->value_count; i++) {
        if (number->values[i] == value) {
            return;
        }
    }
    if (number->value_count == MAX_VALUES) {
        number->is_computed = true;
    } else {
        number->values[number->value_count++] = value;
    }
}

static void survey_statement(void *context, int index) {
    state_number *number = context;
    const gt_rules *rules = number->printer.rules;
    gt_sum value;
    if (!gives_value(number, &rules->statements[index], &value)) {
        return;
    }
    const int variable = lone_variable(rules, value);
    if (gt_sum_is_number(rules, value)) {
        add_value(number, gt_sum_value(rules, value, NULL));
    } else if (is_input(rules, variable)) {
        number->input_count++;
    } else if (variable == number->cell || variable >= gt_rules_argument_count(rules)) {
        number->has_grown |= !number->is_carrier[variable];
        number->is_carrier[variable] = true;
    } else {
        number->is_computed = true;
    }
}

/* Calls `visit` on each statement that gives the number a value, with the tests that lead there. */
typedef void (*source_visitor)(state_number *number, const gt_statement *statement, gt_sum value,
                               const gt_branch *path);

static void visit_sources(state_number *number, int list, const gt_branch *path,
                          source_visitor visit) {
    const gt_rules *rules = number->printer.rules;
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        gt_sum value;
        if (gives_value(number, statement, &value)) {
            visit(number, statement, value, path);
        }
        if (statement->kind != GT_IF) {
            continue;
        }
        const gt_fork fork = {.statement = statement, .path = path};
        const gt_branch failed = {.fork = &fork, .held = false};
        visit_sources(number, statement->then, &(gt_branch){.fork = &fork, .held = true}, visit);
        visit_sources(number, statement->otherwise, &failed, visit);
        if (gt_rules_always_return(rules, statement->then)) {
            visit_sources(number, statement->next, &failed, visit);
            return;
        }
    }
}

/* ---- Printing ---- */

/* Whether all the leaves with this one's action give the same next value. */
static bool follows_action(const state_number *number, const gt_statement *leaf, gt_sum value) {
    const gt_rules *rules = number->printer.rules;
    if (leaf->kind != GT_RETURN || rules->leaf_kind != GT_RETURNS_ACTION || rules->has_masks) {
        return false;
    }
    for (int index = 0; index < rules->statement_count; index++) {
        const gt_statement *other = &rules->statements[index];
        if (other->kind == GT_RETURN && other->leaf.action == leaf->leaf.action &&
            !gt_sums_equal(rules, value, gt_leaf_update(rules, &other->leaf, number->cell))) {
            return false;
        }
    }
    return true;
}

/* Starts the next way to the described constant, and says whether there is room for it. */
static bool begin_source(state_number *number) {
    const int earlier = number->listed++;
    if (earlier == MAX_LISTED_SOURCES) {
        gt_text_add(number->printer.text, ", or in other ways");
    } else if (earlier < MAX_LISTED_SOURCES) {
        gt_text_add(number->printer.text, "%s", earlier > 0 ? ", or " : " ");
    }
    return earlier < MAX_LISTED_SOURCES;
}

static void print_constant_source(state_number *number, const gt_statement *statement, gt_sum value,
                                  const gt_branch *path) {
    const gt_printer *printer = &number->printer;
    if (!gt_sum_is_number(printer->rules, value) ||
        gt_sum_value(printer->rules, value, NULL) != number->described) {
        return;
    }
    if (follows_action(number, statement, value)) {
        const int action = statement->leaf.action - printer->spaces->action_start;
        if (!number->has_listed_action[action] && begin_source(number)) {
            gt_text_add(printer->text, "after \"");
            gt_text_add_comment(printer->text, printer->spaces->action_names[action]);
            gt_text_add(printer->text, "\"");
        }
        number->has_listed_action[action] = true;
    } else if (begin_source(number)) {
        gt_text_add(printer->text, "after %s", path ? "" : "a step that sets no other");
        gt_print_path(printer, path);
    }
}

static void describe_constants(state_number *number) {
    const gt_rules *rules = number->printer.rules;
    gt_text *text = number->printer.text;
    gt_sort(number->values, number->value_count);
    for (int i = 0; i < number->value_count; i++) {
        number->described = number->values[i];
        number->listed = 0;
        gt_text_add(text, "# %s ", rules->names[number->cell]);
        gt_text_add_number(text, number->described);
        gt_text_add(text, ":");
        if (number->described == rules->start[number->cell] && begin_source(number)) {
            gt_text_add(text, "at the start");
        }
        visit_sources(number, rules->first, NULL, print_constant_source);
        gt_text_add(text, "\n");
    }
}

static void print_input_source(state_number *number, const gt_statement *statement, gt_sum value,
                               const gt_branch *path) {
    (void)statement;
    const gt_printer *printer = &number->printer;
    const int variable = lone_variable(printer->rules, value);
    if (is_input(printer->rules, variable)) {
        gt_text_add(printer->text, "# %s is %s at the last step%s", printer->names[number->cell],
                    printer->names[variable], path ? " with " : "");
        gt_print_path(printer, path);
        gt_text_add(printer->text, "\n");
    }
}

static void describe_number(state_number *number) {
    const gt_rules *rules = number->printer.rules;
    add_value(number, rules->start[number->cell]);
    do {
        number->has_grown = false;
        number->input_count = 0;
        gt_rules_visit(rules, rules->first, survey_statement, number);
    } while (number->has_grown && !number->is_computed);
    if (number->is_computed) {
        return;
    }
    const bool name_says_so = strncmp(rules->names[number->cell], "last_", strlen("last_")) == 0;
    if (number->input_count == 0 && number->value_count > 1) {
        describe_constants(number);
    } else if (number->input_count == 1 && number->value_count == 1 && !name_says_so) {
        visit_sources(number, rules->first, NULL, print_input_source);
    }
}

void gt_rules_describe_memory(const gt_rules *rules, const gt_spaces *spaces, gt_text *text) {
    for (int cell = 0; rules->start && cell < rules->memory; cell++) {
        describe_number(&(state_number){
            .printer = {.rules = rules, .spaces = spaces, .names = rules->names, .text = text},
            .cell = cell});
    }
}
