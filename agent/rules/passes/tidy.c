/* The edits that change no action. */
#include "rules/passes/edits.h"

/* A condition that is known to hold, or to fail, on the way to a statement. */
typedef struct fact {
    const gt_condition *condition;
    bool held;
    const struct fact *earlier;
} fact;

typedef struct {
    gt_rules *rules;
    bool read[GT_MAX_VARIABLES];
    bool changed;
} sweeper;

static bool same_sum(const gt_rules *rules, gt_sum a, gt_sum b) {
    const gt_term *x = &rules->terms[a.first];
    const gt_term *y = &rules->terms[b.first];
    for (;; x++, y++) {
        while (x->weight == 0 && x < gt_sum_constant(rules, a)) {
            x++;
        }
        while (y->weight == 0 && y < gt_sum_constant(rules, b)) {
            y++;
        }
        if (x->variable != y->variable || x->weight != y->weight || x->variable == GT_CONSTANT) {
            return x->variable == y->variable && x->weight == y->weight;
        }
    }
}

static bool same_list(const gt_rules *rules, int a, int b) {
    if (a == GT_NONE || b == GT_NONE) {
        return a == b;
    }
    const gt_statement *x = &rules->statements[a];
    const gt_statement *y = &rules->statements[b];
    bool same = x->kind == y->kind && x->leaf.action == y->leaf.action && x->target == y->target &&
                (x->kind != GT_IF || rules->conditions[x->first_condition].comparison ==
                                         rules->conditions[y->first_condition].comparison);
    gt_sum first;
    gt_sum second;
    for (int i = 0;
         same && gt_statement_sum(rules, a, i, &first) && gt_statement_sum(rules, b, i, &second);
         i++) {
        same = same_sum(rules, first, second);
    }
    return same && same_list(rules, x->then, y->then) &&
           same_list(rules, x->otherwise, y->otherwise) && same_list(rules, x->next, y->next);
}

static double threshold_of(const gt_rules *rules, const gt_condition *condition) {
    return gt_sum_constant(rules, condition->right)->weight;
}

/* 1 or 0 if the facts decide the condition, else -1. */
static int decide(const gt_rules *rules, const gt_condition *condition, const fact *known) {
    bool constant = true;
    for (int i = 0; i + 1 < condition->left.count; i++) {
        constant &= rules->terms[condition->left.first + i].weight == 0;
    }
    /* The least and the greatest that the left side can be. */
    double low = constant ? gt_sum_constant(rules, condition->left)->weight : -INFINITY;
    double high = constant ? low : INFINITY;
    for (; known; known = known->earlier) {
        if (same_sum(rules, known->condition->left, condition->left)) {
            gt_comparison comparison = known->condition->comparison;
            double bound = threshold_of(rules, known->condition);
            bool strict = (comparison == GT_BELOW || comparison == GT_ABOVE) == known->held;
            if ((comparison >= GT_ABOVE) == known->held) {
                low = fmax(low, strict ? nextafter(bound, INFINITY) : bound);
            } else {
                high = fmin(high, strict ? nextafter(bound, -INFINITY) : bound);
            }
        }
    }
    bool lowest = gt_compare(low, condition->comparison, threshold_of(rules, condition));
    return lowest == gt_compare(high, condition->comparison, threshold_of(rules, condition))
               ? lowest
               : -1;
}

void gt_rules_splice(gt_rules *rules, int *link, int list) {
    const int after = rules->statements[*link].next;
    for (*link = list; *link != GT_NONE;) {
        link = &rules->statements[*link].next;
    }
    *link = after;
}

static void sweep(sweeper *state, int *link, const fact *known) {
    gt_rules *rules = state->rules;
    while (*link != GT_NONE) {
        gt_statement *statement = &rules->statements[*link];
        int outcome = statement->kind == GT_ASSIGN && !state->read[statement->target] ? 1 : -1;
        if (statement->kind == GT_IF) {
            const gt_condition *condition = &rules->conditions[statement->first_condition];
            sweep(state, &statement->then, &(fact){condition, true, known});
            sweep(state, &statement->otherwise, &(fact){condition, false, known});
            outcome = same_list(rules, statement->then, statement->otherwise)
                          ? 1
                          : decide(rules, condition, known);
        }
        if (outcome < 0) {
            link = &statement->next;
        } else {
            gt_rules_splice(rules, link, outcome ? statement->then : statement->otherwise);
            state->changed = true;
        }
    }
}

void gt_rules_tidy(gt_rules *rules) {
    sweeper state = {.rules = rules, .changed = true};
    while (state.changed) {
        state.changed = false;
        gt_rules_find_reads(rules, state.read);
        sweep(&state, &rules->first, NULL);
    }
}

static void turn_round(void *context, int at) {
    gt_rules *rules = context;
    gt_statement *statement = &rules->statements[at];
    if (statement->kind == GT_IF && rules->statements[statement->then].kind == GT_IF &&
        rules->statements[statement->otherwise].kind != GT_IF) {
        const gt_comparison opposite[] = {GT_AT_LEAST, GT_ABOVE, GT_AT_MOST, GT_BELOW};
        gt_condition *condition = &rules->conditions[statement->first_condition];
        int then = statement->then;
        condition->comparison = opposite[condition->comparison];
        statement->then = statement->otherwise;
        statement->otherwise = then;
    }
}

gt_status gt_rules_polish(gt_rules *rules, gt_arena *arena, gt_error *error) {
    const char **names = GT_NEW(arena, const char *, rules->variable_count);
    GT_TRY(gt_arena_check(arena, error));
    sweeper state = {.rules = rules};
    gt_rules_find_reads(rules, state.read);
    for (int i = 0, next = 0; i < rules->variable_count; i++) {
        names[i] = rules->names[next];
        next += i < rules->inputs || state.read[i];
    }
    rules->names = names;
    gt_rules_visit(rules, rules->first, turn_round, rules);
    return GT_OK;
}
