#include "rules/state_comments.h"

#include "rules/evaluate.h"

#include <string.h>

enum { MAX_STATES = 64 };

/* A state that more paths lead to is described by the tests that they all share. */
enum { MAX_LISTED_PATHS = 32 };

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
    condition.comparison = gt_comparison_negate(condition.comparison);
    const int variable = equated_variable(rules, test);
    if (test->condition_count > 1) {
        gt_text_add(printer->text, "not (");
        gt_print_test(printer, test);
        gt_text_add(printer->text, ")");
    } else if (is_flag(rules, variable)) {
        const int other_value = gt_sum_constant(rules, condition.right)->weight == 0 ? 1 : 0;
        if (!gt_print_category(printer, &condition)) {
            gt_text_add(printer->text, "%s == %d", printer->names[variable], other_value);
        }
    } else {
        gt_print_condition(printer, &condition);
    }
}

/* What a branch says of one variable that nothing assigns: `variable comparison number`. */
typedef struct {
    int variable; /* GT_NONE if it says anything else */
    gt_comparison comparison;
    double number;
} variable_bound;

static variable_bound bound_of(const gt_rules *rules, const gt_branch *branch) {
    const gt_statement *test = branch->fork->statement;
    const gt_condition *condition = gt_statement_condition(rules, test, 0);
    if (test->condition_count > 1 || !gt_sum_is_name(rules, condition->left) ||
        !gt_sum_is_number(rules, condition->right)) {
        return (variable_bound){.variable = GT_NONE};
    }
    const int variable = gt_sum_only_term(rules, condition->left)->variable;
    return (variable_bound){
        .variable = gt_rules_count_assignments(rules, variable) == 0 ? variable : GT_NONE,
        .comparison =
            branch->held ? condition->comparison : gt_comparison_negate(condition->comparison),
        .number = gt_sum_value(rules, condition->right, NULL),
    };
}

static bool implies(variable_bound later, variable_bound earlier) {
    if (later.variable == GT_NONE || later.variable != earlier.variable) {
        return false;
    }
    const bool is_same_way =
        gt_comparison_is_order(later.comparison) && gt_comparison_is_order(earlier.comparison) &&
        gt_comparison_is_less(later.comparison) == gt_comparison_is_less(earlier.comparison);
    return (is_same_way || later.comparison == GT_EQUAL) &&
           gt_compare(later.number, earlier.comparison, earlier.number);
}

/* Prints the tests of the path that ends in `last`, from the first as far as `branch`. Returns
 * whether it printed any. */
static bool print_path(const gt_printer *printer, const gt_branch *branch, const gt_branch *last) {
    if (!branch) {
        return false;
    }
    const gt_statement *test = branch->fork->statement;
    const bool has_printed = print_path(printer, branch->fork->path, last);
    const variable_bound bound = bound_of(printer->rules, branch);
    for (const gt_branch *later = last; later != branch; later = later->fork->path) {
        if (implies(bound_of(printer->rules, later), bound)) {
            return has_printed;
        }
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
    print_path(printer, path, path);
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
        print_line(describer, fork->path ? "some visits with " : "some visits", fork->path);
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

void gt_rules_describe_states(const gt_rules *rules, const gt_spaces *spaces,
                              const gt_schema *schema, gt_text *text) {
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
            .printer = {.rules = rules,
                        .spaces = spaces,
                        .schema = schema,
                        .names = rules->names,
                        .wording = GT_WITH_CATEGORIES,
                        .text = text},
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
