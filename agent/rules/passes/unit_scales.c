#include "rules/passes/unit_scales.h"

#include <math.h>

/* The members of the groups are numbered: first this one, whose scale is fixed, then each variable,
 * then each sum by its first term. */
enum { FIXED = 0 };

typedef struct {
    gt_rules *rules;
    int *parents;    /* [members]: a union-find forest */
    double *factors; /* [members]: of each root, or 0 until it is chosen */
    int *units;      /* [members]: the term of each root that becomes 1, or GT_NONE */
} scale_groups;

static int variable_member(int variable) {
    return 1 + variable;
}

static int sum_member(const scale_groups *groups, gt_sum sum) {
    return 1 + groups->rules->variable_count + sum.first;
}

static int root_of(const scale_groups *groups, int member) {
    while (groups->parents[member] != member) {
        groups->parents[member] = groups->parents[groups->parents[member]];
        member = groups->parents[member];
    }
    return member;
}

/* The lower root stays one, so that FIXED always does. */
static void unite(const scale_groups *groups, int first, int second) {
    const int a = root_of(groups, first);
    const int b = root_of(groups, second);
    groups->parents[GT_MAX(a, b)] = GT_MIN(a, b);
}

/* The member whose scale is that of what the term multiplies. */
static int factor_member(const scale_groups *groups, gt_term term) {
    const gt_operation *operation = gt_term_operation(groups->rules, term);
    if (operation && gt_operators[operation->kind].scaled_operands > 0) {
        return sum_member(groups, operation->operands[0]);
    }
    return term.variable >= 0 ? variable_member(term.variable) : FIXED;
}

static void group_terms(void *context, gt_sum sum) {
    const scale_groups *groups = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = groups->rules->terms[i];
        const gt_operation *operation = gt_term_operation(groups->rules, term);
        const int factor = factor_member(groups, term);
        for (int k = 0; operation && k < gt_operation_arity(operation); k++) {
            const bool is_scaled = k < gt_operators[operation->kind].scaled_operands;
            unite(groups, sum_member(groups, operation->operands[k]), is_scaled ? factor : FIXED);
        }
        const bool is_argument =
            term.variable >= 0 && term.variable < gt_rules_argument_count(groups->rules);
        if (fabs(term.weight) == 1 && factor != FIXED && !is_argument) {
            unite(groups, sum_member(groups, sum), factor);
        }
    }
}

static void group_statement(void *context, int index) {
    const scale_groups *groups = context;
    const gt_rules *rules = groups->rules;
    const gt_statement *statement = &rules->statements[index];
    gt_sum sum;
    for (int i = 0; gt_statement_sum(rules, index, i, &sum); i++) {
        int partner = FIXED;
        if (statement->kind == GT_ASSIGN) {
            partner = variable_member(statement->target);
        } else if (statement->kind == GT_IF) {
            /* Rounding would break an equality. */
            const gt_condition *condition = gt_statement_condition(rules, statement, i / 2);
            if (gt_comparison_is_order(condition->comparison)) {
                partner = sum_member(groups, condition->left);
            }
        }
        unite(groups, sum_member(groups, sum), partner);
    }
}

/* A group that has no factor yet is left with 1, since others are about to depend on it. */
static double settled_factor(const scale_groups *groups, int member) {
    double *factor = &groups->factors[root_of(groups, member)];
    if (*factor == 0) {
        *factor = 1;
    }
    return *factor;
}

static void choose_factor(void *context, gt_sum sum) {
    const scale_groups *groups = context;
    const int root = root_of(groups, sum_member(groups, sum));
    for (int i = sum.first; i < sum.first + sum.count && groups->factors[root] == 0; i++) {
        const gt_term term = groups->rules->terms[i];
        const int factor = factor_member(groups, term);
        if (term.weight != 0 && term.variable != GT_CONSTANT && root_of(groups, factor) != root) {
            groups->factors[root] = settled_factor(groups, factor) / fabs(term.weight);
            groups->units[root] = i;
        }
    }
}

static void scale_terms(void *context, gt_sum sum) {
    const scale_groups *groups = context;
    const int member = sum_member(groups, sum);
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        gt_term *term = &groups->rules->terms[i];
        if (groups->units[root_of(groups, member)] == i) {
            term->weight = copysign(1, term->weight);
        } else {
            term->weight *= settled_factor(groups, member) /
                            settled_factor(groups, factor_member(groups, *term));
        }
    }
}

gt_status gt_rules_use_unit_scales(gt_rules *rules, gt_error *error) {
    gt_arena arena = {0};
    const int members = 1 + rules->variable_count + rules->term_count;
    scale_groups groups = {.rules = rules,
                           .parents = GT_NEW(&arena, int, members),
                           .factors = GT_NEW(&arena, double, members),
                           .units = GT_NEW(&arena, int, members)};
    const gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        for (int member = 0; member < members; member++) {
            groups.parents[member] = member <= gt_rules_argument_count(rules) ? FIXED : member;
            groups.units[member] = GT_NONE;
        }
        groups.factors[FIXED] = 1;
        gt_rules_visit(rules, rules->first, group_statement, &groups);
        gt_rules_visit_sums(rules, group_terms, &groups);
        gt_rules_visit_sums(rules, choose_factor, &groups);
        gt_rules_visit_sums(rules, scale_terms, &groups);
    }
    gt_arena_free(&arena);
    return status;
}
