#include "rules/bind.h"

#include "rules/print.h"

#include <string.h>

/* The returns with the lowest and the highest action, each the first of its kind in the text. A
 * message about all returns names the lowest. */
typedef struct {
    const gt_rules *rules;
    const gt_statement *lowest, *highest;
} extreme_returns;

static void compare_return(void *context, int index) {
    extreme_returns *extremes = context;
    const gt_statement *statement = &extremes->rules->statements[index];
    if (statement->kind != GT_RETURN) {
        return;
    }
    if (!extremes->lowest || statement->leaf.action < extremes->lowest->leaf.action) {
        extremes->lowest = statement;
    }
    if (!extremes->highest || statement->leaf.action > extremes->highest->leaf.action) {
        extremes->highest = statement;
    }
}

/* Sets `*action` to the index of the action whose name is the leaf's tuple, or to GT_NONE. */
static gt_status find_tuple(const gt_rules *rules, const gt_leaf *leaf, const gt_spaces *spaces,
                            int *action, gt_error *error) {
    gt_text tuple = {0};
    const gt_printer printer = {.rules = rules, .names = rules->names, .text = &tuple};
    gt_print_tuple(&printer, leaf);
    const gt_status status = gt_text_check(&tuple, error);
    *action = GT_NONE;
    for (int index = 0; status == GT_OK && index < spaces->action_count; index++) {
        if (strcmp(tuple.data, spaces->action_names[index]) == 0) {
            *action = index;
            break;
        }
    }
    gt_text_free(&tuple);
    return status;
}

/* In a MultiDiscrete or MultiBinary space each action is named by a tuple, such as (1, 0). The
 * parser takes that for a continuous action, so here it becomes the action's index. */
static gt_status bind_tuples(gt_rules *rules, const gt_spaces *spaces, const char *name,
                             gt_error *error) {
    for (int index = 0; index < rules->statement_count; index++) {
        gt_statement *statement = &rules->statements[index];
        if (statement->kind != GT_RETURN) {
            continue;
        }
        int action = GT_NONE;
        GT_TRY(find_tuple(rules, &statement->leaf, spaces, &action, error));
        if (action == GT_NONE) {
            return GT_REFUSE(
                error, "line %d returns none of the actions of %s, which are %s to %s; mend it",
                statement->line, name, spaces->action_names[0],
                spaces->action_names[spaces->action_count - 1]);
        }
        statement->leaf.action = spaces->action_start + action;
    }
    rules->leaf_kind = GT_RETURNS_ACTION;
    return GT_OK;
}

static gt_status bind_discrete(gt_rules *rules, const extreme_returns *extremes,
                               const gt_spaces *spaces, const char *name, gt_error *error) {
    const int first = spaces->action_start;
    const int last = first + spaces->action_count - 1;
    if (rules->has_masks &&
        (rules->action_start != first || rules->outputs != spaces->action_count)) {
        return GT_REFUSE(error,
                         "first_allowed has the actions %d to %d, but %s has %d to %d; mend its "
                         "line `actions =`",
                         rules->action_start, rules->action_start + rules->outputs - 1, name, first,
                         last);
    }
    const gt_statement *stray = NULL;
    if (extremes->lowest->leaf.action < first) {
        stray = extremes->lowest;
    } else if (extremes->highest->leaf.action > last) {
        stray = extremes->highest;
    }
    if (stray) {
        return GT_REFUSE(error, "line %d returns %d, but %s has the actions %d to %d; mend it",
                         stray->line, stray->leaf.action, name, first, last);
    }
    rules->action_start = first;
    rules->outputs = spaces->action_count;
    return GT_OK;
}

gt_status gt_rules_bind(gt_rules *rules, const gt_spaces *spaces, const char *name,
                        gt_error *error) {
    if (spaces->tuple_length && rules->leaf_kind == GT_RETURNS_EXPRESSIONS &&
        !gt_rules_are_state_machine(rules)) {
        GT_TRY(bind_tuples(rules, spaces, name, error));
    }
    extreme_returns extremes = {.rules = rules};
    gt_rules_visit(rules, rules->first, compare_return, &extremes);
    const int line = extremes.lowest->line;
    const bool returns_action = rules->leaf_kind == GT_RETURNS_ACTION;

    if (gt_rules_are_state_machine(rules)) {
        if (rules->outputs != spaces->action_count) {
            return GT_REFUSE(error,
                             "line %d returns %d probabilities, but %s has %d actions; mend it",
                             line, rules->outputs, name, spaces->action_count);
        }
        return GT_OK;
    }
    if (spaces->continuous) {
        if (returns_action || rules->outputs != spaces->action_count) {
            return GT_REFUSE(error,
                             "line %d must return a tuple, since %s takes %d continuous actions",
                             line, name, spaces->action_count);
        }
        return GT_OK;
    }
    if (!returns_action) {
        return GT_REFUSE(
            error, "line %d returns a tuple, but %s takes one of %d actions; return its number%s",
            line, name, spaces->action_count,
            rules->memory == 0 && rules->outputs == 2
                ? ". If the second is a state, write START = 0 above def"
                : "");
    }
    return bind_discrete(rules, &extremes, spaces, name, error);
}
