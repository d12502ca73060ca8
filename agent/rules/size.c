/* What rules hold: their size, and the actions that they return. */
#include "rules/rules.h"

#include <string.h>

typedef struct {
    const gt_rules *rules;
    gt_size size;
    const gt_statement *least, *greatest; /* by the action that it returns */
} census;

static int count_numbers(const gt_rules *rules, gt_sum sum, bool constants_only) {
    int count = 0;
    for (int at = sum.first; at < sum.first + sum.count; at++) {
        count += rules->terms[at].weight != 0 &&
                 (!constants_only || rules->terms[at].variable == GT_CONSTANT);
    }
    return count;
}

static bool is_name(const gt_rules *rules, gt_sum sum) {
    const gt_term *term = gt_sum_only_variable(rules, sum);
    return term && term->weight == 1 && count_numbers(rules, sum, true) == 0;
}

bool gt_sum_is_number(const gt_rules *rules, gt_sum sum) {
    return count_numbers(rules, sum, false) == count_numbers(rules, sum, true);
}

static void count_statement(void *context, int at) {
    census *tally = context;
    const gt_rules *rules = tally->rules;
    const gt_statement *statement = &rules->statements[at];
    gt_sum sum;
    for (int index = 0; gt_statement_sum(rules, at, index, &sum); index++) {
        tally->size.numbers += is_name(rules, sum) ? 0 : count_numbers(rules, sum, false);
    }
    for (int i = 0; statement->kind == GT_IF && i < statement->conditions; i++) {
        const gt_condition *test = &rules->conditions[statement->condition + i];
        tally->size.conditions++;
        tally->size.oblique +=
            !(is_name(rules, test->left) && gt_sum_is_number(rules, test->right)) &&
            !(gt_sum_is_number(rules, test->left) && is_name(rules, test->right));
    }
    for (int k = 0; statement->kind == GT_RETURN && rules->amounts && k < rules->policy.outputs;
         k++) {
        const gt_amount *amount = &rules->amounts[statement->amount + k];
        const int bounds = (isfinite(amount->low) && amount->low != 0) +
                           (isfinite(amount->high) && amount->high != 0);
        tally->size.numbers += gt_sum_is_number(rules, amount->sum) ? 0 : bounds;
    }
    if (statement->kind == GT_RETURN) {
        tally->size.numbers += statement->value.count;
        tally->least = statement->action < tally->least->action ? statement : tally->least;
        tally->greatest = statement->action > tally->greatest->action ? statement : tally->greatest;
    }
}

static census take_census(const gt_rules *rules) {
    static const gt_statement HIGH = {.action = INT32_MAX};
    static const gt_statement LOW = {.action = INT32_MIN};
    census tally = {.rules = rules, .least = &HIGH, .greatest = &LOW};
    gt_rules_visit(rules, rules->first, count_statement, &tally);
    return tally;
}

gt_size gt_rules_size(const gt_rules *rules) {
    return take_census(rules).size;
}

/* Rules that return tuples of numbers, for a task whose actions those are, take their indices. */
static gt_status bind_tuples(gt_rules *rules, const gt_spaces *spaces, const char *name,
                             gt_error *error) {
    for (gt_statement *own = rules->statements; own < rules->statements + rules->statement_count;
         own++) {
        if (own->kind != GT_RETURN) {
            continue;
        }
        gt_text tuple = {0};
        for (int k = 0; k < rules->policy.outputs; k++) {
            gt_text_add(&tuple, k ? ", " : "(");
            gt_print_amount(&(gt_printer){rules, NULL, rules->names, false, &tuple},
                            &rules->amounts[own->amount + k], false);
        }
        gt_text_add(&tuple, rules->policy.outputs == 1 ? ",)" : ")");
        int index = 0;
        while (!tuple.failed && index < spaces->action_count &&
               strcmp(tuple.data, spaces->action_names[index]) != 0) {
            index++;
        }
        const gt_status status = gt_text_check(&tuple, error);
        gt_text_free(&tuple);
        GT_TRY(status);
        if (index == spaces->action_count) {
            return GT_REFUSE(
                error, "line %d returns none of the actions of %s, which are %s to %s; mend it",
                own->line, name, spaces->action_names[0], spaces->action_names[index - 1]);
        }
        own->action = spaces->action_start + index;
    }
    rules->amounts = NULL;
    return GT_OK;
}

gt_status gt_rules_bind(gt_rules *rules, const gt_spaces *spaces, const char *name,
                        gt_error *error) {
    GT_TRY(rules->amounts && spaces && spaces->parts ? bind_tuples(rules, spaces, name, error)
                                                     : GT_OK);
    const census tally = take_census(rules);
    rules->policy.parameter_count = tally.size.numbers;
    if (rules->amounts || (spaces && spaces->continuous && rules->policy.memory == 0)) {
        return !spaces || (spaces->continuous && rules->amounts &&
                           spaces->action_count == rules->policy.outputs)
                   ? GT_OK
                   : GT_REFUSE(error,
                               spaces->continuous
                                   ? "line %d must return a tuple, since %s takes %d amounts"
                                   : "line %d returns a tuple, but %s takes one of %d actions; "
                                     "return its number",
                               tally.least->line, name, spaces->action_count);
    }
    if (rules->policy.memory > 0) {
        return !spaces || spaces->action_count == rules->policy.outputs
                   ? GT_OK
                   : GT_REFUSE(
                         error, "line %d returns %d probabilities, but %s has %d actions; mend it",
                         tally.least->line, rules->policy.outputs, name, spaces->action_count);
    }
    const int first = spaces ? spaces->action_start : tally.least->action;
    const int last = spaces ? first + spaces->action_count - 1 : tally.greatest->action;
    const gt_statement *stray = tally.least->action < first ? tally.least : tally.greatest;
    if (stray->action < first || stray->action > last) {
        return GT_REFUSE(error, "line %d returns %d, but %s has the actions %d to %d; mend it",
                         stray->line, stray->action, name, first, last);
    }
    rules->action_start = first;
    rules->policy.outputs = last - first + 1;
    return GT_OK;
}
