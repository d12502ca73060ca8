/* Running rules, and walking through them. */
#include "rules/rules.h"

#include <string.h>

static inline double add_up(const gt_rules *rules, gt_sum sum, const double *values,
                            gt_profile *profile) {
    double total = 0;
    for (int at = sum.first; at < sum.first + sum.count; at++) {
        gt_term term = rules->terms[at];
        if (term.weight != 0) {
            total +=
                term.variable == GT_CONSTANT ? term.weight : term.weight * values[term.variable];
        }
        if (profile && (term.weight != 0 || term.variable == GT_CONSTANT)) {
            gt_moments_add(&profile->inputs[at],
                           term.variable == GT_CONSTANT ? total : values[term.variable]);
        }
    }
    return total;
}

double gt_sum_value(const gt_rules *rules, gt_sum sum, const double *values) {
    return add_up(rules, sum, values, NULL);
}

static bool holds(const gt_rules *rules, const gt_condition *condition, const double *values,
                  gt_profile *profile) {
    double left = add_up(rules, condition->left, values, profile);
    double right = add_up(rules, condition->right, values, profile);
    return gt_compare(left, condition->comparison, right);
}

static const gt_statement *run(const gt_rules *rules, int list, double *values,
                               gt_profile *profile) {
    for (int at = list; at != GT_NONE; at = rules->statements[at].next) {
        const gt_statement *statement = &rules->statements[at];
        if (profile) {
            profile->visits[at]++;
        }
        if (statement->kind == GT_RETURN) {
            return statement;
        }
        if (statement->kind == GT_ASSIGN) {
            values[statement->target] = add_up(rules, statement->value, values, profile);
            continue;
        }
        bool passed = true;
        for (int i = 0; passed && i < statement->conditions; i++) {
            passed = holds(rules, &rules->conditions[statement->condition + i], values, profile);
        }
        if (profile) {
            profile->passes[at] += passed;
        }
        const gt_statement *reached =
            run(rules, passed ? statement->then : statement->otherwise, values, profile);
        if (reached) {
            return reached;
        }
    }
    return NULL;
}

const gt_statement *gt_rules_run(const gt_rules *rules, double *values, gt_profile *profile) {
    return run(rules, rules->first, values, profile);
}

static double amount_of(const gt_rules *rules, const gt_statement *reached, int index,
                        const double *values, gt_profile *profile) {
    const gt_amount *amount = &rules->amounts[reached->amount + index];
    return gt_clamp(add_up(rules, amount->sum, values, profile), amount->low, amount->high);
}

void gt_rules_act(const gt_rules *rules, const float *observation, gt_profile *profile,
                  float *action) {
    double values[GT_MAX_VARIABLES];
    for (int i = 0; i < rules->policy.inputs; i++) {
        values[i] = observation[i];
    }
    const gt_statement *reached = gt_rules_run(rules, values, profile);
    *action = (float)reached->action;
    for (int k = 0; rules->amounts && k < rules->policy.outputs; k++) {
        action[k] = (float)amount_of(rules, reached, k, values, profile);
    }
}

gt_status gt_profile_init(gt_profile *profile, const gt_rules *rules, gt_arena *arena,
                          gt_error *error) {
    *profile = (gt_profile){
        .visits = GT_NEW(arena, double, rules->statement_count),
        .passes = GT_NEW(arena, double, rules->statement_count),
        .inputs = GT_NEW(arena, gt_moments, rules->term_count),
    };
    return gt_arena_check(arena, error);
}

void gt_rules_visit(const gt_rules *rules, int list, void (*visit)(void *context, int statement),
                    void *context) {
    for (int at = list; at != GT_NONE; at = rules->statements[at].next) {
        visit(context, at);
        if (rules->statements[at].kind == GT_IF) {
            gt_rules_visit(rules, rules->statements[at].then, visit, context);
            gt_rules_visit(rules, rules->statements[at].otherwise, visit, context);
        }
    }
}

bool gt_statement_sum(const gt_rules *rules, int statement, int index, gt_sum *sum) {
    const gt_statement *own = &rules->statements[statement];
    if (own->kind == GT_IF && index < 2 * own->conditions) {
        const gt_condition *condition = &rules->conditions[own->condition + index / 2];
        *sum = index % 2 ? condition->right : condition->left;
        return true;
    }
    if (own->kind == GT_RETURN && rules->amounts && index < rules->policy.outputs) {
        *sum = rules->amounts[own->amount + index].sum;
        return true;
    }
    *sum = own->value;
    return own->kind == GT_ASSIGN && index == 0;
}

typedef struct {
    const gt_rules *rules;
    bool *read;
} read_search;

static void mark_reads(void *context, int statement) {
    const read_search *search = context;
    gt_sum sum;
    for (int index = 0; gt_statement_sum(search->rules, statement, index, &sum); index++) {
        for (int at = sum.first; at < sum.first + sum.count; at++) {
            gt_term term = search->rules->terms[at];
            if (term.weight != 0 && term.variable != GT_CONSTANT) {
                search->read[term.variable] = true;
            }
        }
    }
}

void gt_rules_find_reads(const gt_rules *rules, bool *read) {
    memset(read, 0, (size_t)rules->variable_count * sizeof *read);
    gt_rules_visit(rules, rules->first, mark_reads, &(read_search){rules, read});
}

bool gt_rules_always_return(const gt_rules *rules, int list) {
    for (int at = list; at != GT_NONE; at = rules->statements[at].next) {
        const gt_statement *statement = &rules->statements[at];
        if (statement->kind == GT_RETURN ||
            (statement->kind == GT_IF && gt_rules_always_return(rules, statement->then) &&
             gt_rules_always_return(rules, statement->otherwise))) {
            return true;
        }
    }
    return false;
}

gt_term *gt_sum_only_variable(const gt_rules *rules, gt_sum sum) {
    gt_term *found = NULL;
    for (gt_term *term = &rules->terms[sum.first]; term < gt_sum_constant(rules, sum); term++) {
        if (term->weight != 0 && term->variable != GT_CONSTANT) {
            if (found) {
                return NULL;
            }
            found = term;
        }
    }
    return found;
}

gt_rules *gt_rules_clone(const gt_rules *rules, gt_arena *arena) {
    gt_rules *clone = GT_NEW(arena, gt_rules, 1);
    gt_rules made = *rules;
    made.statements = GT_NEW(arena, gt_statement, rules->statement_count);
    made.conditions = GT_NEW(arena, gt_condition, rules->condition_count);
    made.terms = GT_NEW(arena, gt_term, rules->term_count);
    if (arena->failed) {
        return NULL;
    }
    *clone = made;
    gt_rules_assign(clone, rules);
    return clone;
}

void gt_rules_assign(gt_rules *to, const gt_rules *from) {
    to->first = from->first;
    memcpy(to->statements, from->statements, (size_t)from->statement_count * sizeof(gt_statement));
    memcpy(to->conditions, from->conditions, (size_t)from->condition_count * sizeof(gt_condition));
    memcpy(to->terms, from->terms, (size_t)from->term_count * sizeof(gt_term));
}

static void reorder(gt_policy *policy, const int *order) {
    gt_rules *rules = (gt_rules *)policy;
    const char *names[GT_MAX_OBSERVATIONS];
    int place[GT_MAX_OBSERVATIONS] = {0};
    for (int i = 0; i < policy->inputs; i++) {
        names[i] = rules->names[order[i]];
        place[order[i]] = i;
    }
    memcpy(rules->names, names, (size_t)policy->inputs * sizeof *names);
    for (gt_term *term = rules->terms; term < rules->terms + rules->term_count; term++) {
        bool is_input = term->variable != GT_CONSTANT && term->variable < policy->inputs;
        term->variable = is_input ? place[term->variable] : term->variable;
    }
}

static void *allocate_inference(const gt_policy *policy, gt_arena *arena) {
    return GT_NEW(arena, double, ((const gt_rules *)policy)->variable_count);
}

/* Rules have one reading. */
static void read_rules(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                       double *output) {
    (void)mode;
    const gt_rules *rules = (const gt_rules *)policy;
    memcpy(scratch, x, (size_t)(policy->memory + policy->inputs) * sizeof *x);
    const gt_statement *reached = gt_rules_run(rules, scratch, NULL);
    for (int k = 0; k < policy->outputs; k++) {
        output[k] = rules->amounts       ? amount_of(rules, reached, k, scratch, NULL)
                    : policy->memory > 0 ? rules->terms[reached->value.first + k].weight
                                         : k == reached->action - rules->action_start;
    }
    if (policy->memory > 0) {
        output[policy->outputs] = reached->action;
    }
}

/* They do not learn by gradient: gt_soften() makes a cascade of them first. */
const gt_policy_class gt_rules_class = {
    .name = "rules",
    .to_json = gt_rules_to_json,
    .reorder = reorder,
    .allocate_inference = allocate_inference,
    .infer = read_rules,
};
