/* Naming the states of recurrent rules by how they are reached. */
#include "rules/state_comments.h"
#include "rules/print.h"
#include "rules/rules.h"

#include <string.h>

enum { MOST_STATES = 64, MOST_WAYS = 3, SEVERAL = -2 };

typedef struct way {
    const gt_statement *test;
    bool held;
    const struct way *before;
} way;

typedef struct {
    gt_printer printer;
    int state;
    int ways;  /* to it, counted on a first pass */
    int shown; /* of those, on the second */
} search;

/* The one next state of every return in the list, or SEVERAL, or GT_NONE. */
static int only_state(const gt_rules *rules, int list) {
    int found = GT_NONE;
    for (int at = list; at != GT_NONE; at = rules->statements[at].next) {
        const gt_statement *statement = &rules->statements[at];
        const bool is_test = statement->kind == GT_IF;
        const int own[] = {statement->kind == GT_RETURN ? statement->leaf.next_state : GT_NONE,
                           is_test ? only_state(rules, statement->then) : GT_NONE,
                           is_test ? only_state(rules, statement->otherwise) : GT_NONE};
        for (int i = 0; i < GT_COUNT(own); i++) {
            found = own[i] == GT_NONE || own[i] == found ? found
                    : found == GT_NONE                   ? own[i]
                                                         : SEVERAL;
        }
    }
    return found;
}

/* The variable of a lone `name == number`, or GT_NONE. */
static int equated(const gt_rules *rules, const gt_statement *test) {
    const gt_condition *condition = &rules->conditions[test->first_condition];
    const gt_term *term = gt_sum_only_variable(rules, condition->left);
    return term && test->condition_count == 1 && condition->comparison == GT_EQUAL ? term->variable
                                                                                   : GT_NONE;
}

static void print_failed(const gt_printer *printer, const gt_statement *test) {
    const char *const opposites[] = {">=", ">", "<=", "<", "!="};
    const gt_rules *rules = printer->rules;
    const gt_condition *condition = &rules->conditions[test->first_condition];
    const char *name = equated(rules, test) > 0 ? rules->names[equated(rules, test)] : "";
    const char *suffix = strrchr(name, '_');
    if (test->condition_count > 1) {
        gt_text_add(printer->text, "not (");
        gt_print_test(printer, test);
        gt_text_add(printer->text, ")");
    } else if ((suffix && strcmp(suffix, "_missing") == 0) ||
               (strcmp(name, "previous_action") == 0 && rules->outputs == 2)) {
        gt_text_add(printer->text, "%s == %d", name,
                    gt_sum_constant(rules, condition->right)->weight == 0);
    } else {
        gt_print_sum(printer, condition->left);
        gt_text_add(printer->text, " %s ", opposites[condition->comparison]);
        gt_print_sum(printer, condition->right);
    }
}

/* `known` is a variable that a later test equates, which makes what it is not needless. */
static bool print_way(const gt_printer *printer, const way *step, int known) {
    const int variable = step ? equated(printer->rules, step->test) : GT_NONE;
    const bool begun = step && print_way(printer, step->before,
                                         step->held && variable != GT_NONE ? variable : known);
    if (!step || (!step->held && variable != GT_NONE && variable == known)) {
        return begun;
    }
    gt_text_add(printer->text, "%s", begun ? " and " : "");
    (step->held ? gt_print_test : print_failed)(printer, step->test);
    return true;
}

static bool returns_state(const gt_rules *rules, int list, int state) {
    bool found = false;
    for (int at = list; at != GT_NONE; at = rules->statements[at].next) {
        const gt_statement *own = &rules->statements[at];
        found |= own->kind == GT_RETURN ? own->leaf.next_state == state
                                        : returns_state(rules, own->then, state) ||
                                              returns_state(rules, own->otherwise, state);
    }
    return found;
}

/* Of too many ways, it gives only the tests that all share. */
static void find_ways(search *own, int list, const way *here, bool printing) {
    const gt_rules *rules = own->printer.rules;
    const int state = only_state(rules, list);
    while (state == SEVERAL && rules->statements[list].kind == GT_ASSIGN) {
        list = rules->statements[list].next;
    }
    const gt_statement *test =
        state == SEVERAL && rules->statements[list].kind == GT_IF ? &rules->statements[list] : NULL;
    const int otherwise = !test                        ? GT_NONE
                          : test->otherwise == GT_NONE ? test->next
                                                       : test->otherwise;
    const bool parts = test && printing && own->ways > MOST_WAYS &&
                       returns_state(rules, test->then, own->state) &&
                       returns_state(rules, otherwise, own->state);
    own->ways += state == own->state && !printing;
    if (printing && (state == own->state || (parts && here))) {
        gt_text_add(own->printer.text, own->shown++ ? "#   or " : "# state %d follows %s",
                    own->state,
                    parts  ? "some visits with "
                    : here ? ""
                           : "every visit");
        print_way(&own->printer, here, GT_NONE);
        gt_text_add(own->printer.text, "\n");
    } else if (test && !parts) {
        find_ways(own, test->then, &(way){test, true, here}, printing);
        find_ways(own, otherwise, &(way){test, false, here}, printing);
    }
}

void gt_rules_describe_states(const gt_rules *rules, gt_text *text) {
    for (int state = 1; rules->memory > 0 && state < MOST_STATES; state++) {
        search own = {{rules, NULL, rules->names, false, text}, state};
        find_ways(&own, rules->first, NULL, false);
        find_ways(&own, rules->first, NULL, own.ways > 0);
    }
}
