#include "rules/state_comments.h"

#include <string.h>

enum { MAX_STATES = 64 };

/* A state that more paths lead to is described by the tests that they all share. */
enum { MAX_LISTED_PATHS = 3 };

/* In place of a next state: the returns give different ones. */
enum { SEVERAL_STATES = -2 };

/* The paths to one state are walked twice: to count them, and then to print them. */
typedef struct {
    gt_printer printer;
    gt_path_walker walker;
    int state;
    bool is_printing;
    int path_count, printed_count;
} state_describer;

/* What the returns in a list give as their next state. */
typedef struct {
    const gt_rules *rules;
    int wanted;
    bool has_wanted;
    int only; /* the one state that all give, or SEVERAL_STATES, or GT_NONE without a return */
} next_states;

static void note_next_state(void *context, int index) {
    next_states *states = context;
    const gt_statement *statement = &states->rules->statements[index];
    if (statement->kind != GT_RETURN) {
        return;
    }
    const int state = statement->leaf.next_state;
    if (state == states->wanted) {
        states->has_wanted = true;
    }
    if (states->only == GT_NONE) {
        states->only = state;
    } else if (states->only != state) {
        states->only = SEVERAL_STATES;
    }
}

static next_states find_next_states(const state_describer *describer, int list) {
    const gt_rules *rules = describer->printer.rules;
    next_states states = {.rules = rules, .wanted = describer->state, .only = GT_NONE};
    gt_rules_visit(rules, list, note_next_state, &states);
    return states;
}

/* The variable of a test that is just `name == number`, or GT_NONE. */
static int equated_variable(const gt_rules *rules, const gt_statement *test) {
    const gt_condition *condition = gt_statement_condition(rules, test, 0);
    const gt_term *term = gt_sum_only_variable(rules, condition->left);
    if (term && test->condition_count == 1 && condition->comparison == GT_EQUAL &&
        gt_sum_is_number(rules, condition->right)) {
        return term->variable;
    }
    return GT_NONE;
}

/* Whether the variable is an input that is always 0 or 1. */
static bool is_flag(const gt_rules *rules, int variable) {
    if (variable == GT_NONE || variable < rules->memory) {
        return false;
    }
    const char *name = rules->names[variable];
    const char *suffix = strrchr(name, '_');
    return (suffix && strcmp(suffix, "_missing") == 0) ||
           (strcmp(name, "previous_action") == 0 && rules->outputs == 2);
}

static void print_failed_test(const gt_printer *printer, const gt_statement *test) {
    const gt_rules *rules = printer->rules;
    gt_condition condition = *gt_statement_condition(rules, test, 0);
    const int variable = equated_variable(rules, test);
    if (test->condition_count > 1) {
        gt_text_add(printer->text, "not (");
        gt_print_test(printer, test);
        gt_text_add(printer->text, ")");
    } else if (is_flag(rules, variable)) {
        const int other_value = gt_sum_constant(rules, condition.right)->weight == 0 ? 1 : 0;
        gt_text_add(printer->text, "%s == %d", rules->names[variable], other_value);
    } else {
        condition.comparison = gt_comparison_negate(condition.comparison);
        gt_print_condition(printer, &condition);
    }
}

/* Prints a path's tests from the first on, and returns whether it printed any. A later test fixes
 * the value of the variable `fixed`, so there is no need to say which values it does not have. */
static bool print_path(const gt_printer *printer, const gt_branch *branch, int fixed) {
    if (!branch) {
        return false;
    }
    const gt_statement *test = branch->fork->statement;
    const int variable = equated_variable(printer->rules, test);
    const bool fixes_variable = branch->held && variable != GT_NONE;
    const bool has_printed =
        print_path(printer, branch->fork->path, fixes_variable ? variable : fixed);
    if (!branch->held && variable != GT_NONE && variable == fixed) {
        return has_printed;
    }
    if (has_printed) {
        gt_text_add(printer->text, " and ");
    }
    if (branch->held) {
        const int level = gt_conditions_top_level(gt_statement_condition(printer->rules, test, 0),
                                                  test->condition_count);
        gt_text_add(printer->text, "%s", gt_level_is_or(level) ? "(" : "");
        gt_print_test(printer, test);
        gt_text_add(printer->text, "%s", gt_level_is_or(level) ? ")" : "");
    } else {
        print_failed_test(printer, test);
    }
    return true;
}

void gt_print_path(const gt_printer *printer, const gt_branch *path) {
    print_path(printer, path, GT_NONE);
}

static void print_line(state_describer *describer, const char *lead, const gt_branch *path) {
    gt_text *text = describer->printer.text;
    if (describer->printed_count == 0) {
        gt_text_add(text, "# state %d follows %s", describer->state, lead);
    } else {
        gt_text_add(text, "#   or ");
    }
    describer->printed_count++;
    gt_print_path(&describer->printer, path);
    gt_text_add(text, "\n");
}

/* Takes note of a path that has come to `list`. Returns whether its next state is still open. */
static bool arrive(state_describer *describer, int list, const gt_branch *path) {
    const int state = find_next_states(describer, list).only;
    if (state == describer->state && describer->is_printing) {
        print_line(describer, path ? "" : "every visit", path);
    } else if (state == describer->state) {
        describer->path_count++;
    }
    return state == SEVERAL_STATES;
}

static gt_status visit_fork(void *context, const gt_fork *fork) {
    state_describer *describer = context;
    const gt_statement *test = fork->statement;
    const int otherwise = test->otherwise == GT_NONE ? test->next : test->otherwise;
    if (describer->is_printing && describer->path_count > MAX_LISTED_PATHS &&
        find_next_states(describer, test->then).has_wanted &&
        find_next_states(describer, otherwise).has_wanted) {
        if (fork->path) {
            print_line(describer, "some visits with ", fork->path);
        }
        return GT_OK;
    }
    if (arrive(describer, test->then, &(gt_branch){.fork = fork, .held = true})) {
        GT_TRY(gt_walk_branch(&describer->walker, fork, true));
    }
    if (arrive(describer, otherwise, &(gt_branch){.fork = fork, .held = false})) {
        GT_TRY(gt_walk_branch(&describer->walker, fork, false));
    }
    return GT_OK;
}

static void walk_paths(state_describer *describer) {
    const int first = describer->printer.rules->first;
    if (arrive(describer, first, NULL)) {
        gt_walk(&describer->walker, first, GT_NONE,
                (gt_path_visitor){.context = describer, .fork = visit_fork});
    }
}

void gt_rules_describe_states(const gt_rules *rules, gt_text *text) {
    if (!gt_rules_are_state_machine(rules)) {
        return;
    }
    gt_arena arena = {0};
    gt_path_walker walker;
    if (gt_walker_open(&walker, rules, 0, 0, &arena, NULL) != GT_OK) {
        text->failed = true;
    }
    for (int state = 1; state < MAX_STATES && !arena.failed; state++) {
        state_describer describer = {
            .printer = {.rules = rules, .names = rules->names, .text = text},
            .walker = walker,
            .state = state,
        };
        walk_paths(&describer);
        if (describer.path_count > 0) {
            describer.is_printing = true;
            walk_paths(&describer);
        }
    }
    gt_arena_free(&arena);
}
