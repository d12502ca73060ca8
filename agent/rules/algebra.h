/* Sums as values that can be added, scaled and operated on, for the passes that rewrite rules.
 * Every result is in a normal form: no brackets, like terms merged, terms in the order of their
 * variables with operations last, and numbers folded. That changes how a sum rounds.
 *
 * Values are never changed once made. If the arena fails they are wrong, so check it at the end. */
#ifndef GT_RULES_ALGEBRA_H
#define GT_RULES_ALGEBRA_H

#include "rules/builder.h"

typedef struct gt_symbolic_term gt_symbolic_term;

typedef struct {
    const gt_symbolic_term *terms;
    int count;
    double constant;
} gt_symbolic;

struct gt_symbolic_term {
    double weight;
    int variable; /* or GT_OPERATION, with the fields below */
    gt_operator kind;
    int exponent;
    gt_symbolic operands[GT_MAX_OPERANDS];
};

static inline gt_symbolic gt_symbolic_number(double value) {
    return (gt_symbolic){.constant = value};
}

/* Term number `index` by itself. */
static inline gt_symbolic gt_symbolic_part(gt_symbolic sum, int index) {
    return (gt_symbolic){.terms = &sum.terms[index], .count = 1};
}

gt_symbolic gt_symbolic_variable(int variable, gt_arena *arena);
gt_symbolic gt_symbolic_scale(gt_symbolic sum, double factor, gt_arena *arena);

/* first + factor * second */
gt_symbolic gt_symbolic_add(gt_symbolic first, double factor, gt_symbolic second, gt_arena *arena);

/* `second` is a power's exponent, and is ignored by the other operators of one operand. */
gt_symbolic gt_symbolic_operate(gt_operator kind, gt_symbolic first, gt_symbolic second,
                                gt_arena *arena);

/* A total order, as for qsort(). */
int gt_symbolic_compare(gt_symbolic first, gt_symbolic second);

/* How deep its operations nest. It is 0 if it has none. */
int gt_symbolic_depth(gt_symbolic sum);

/* The weight of the term of `sum` that differs from `like` at most in its weight, or 0. */
double gt_symbolic_weight_of(gt_symbolic sum, const gt_symbolic_term *like);

/* Reads a sum of the rules. values: [variable_count], what to put in place of each variable, or
 * NULL to leave them */
gt_symbolic gt_symbolic_read(const gt_rules *rules, gt_sum sum, const gt_symbolic *values,
                             gt_arena *arena);

/* Reads left - right, or the reverse for < and <=, so that the condition holds above 0. */
gt_symbolic gt_symbolic_margin(const gt_rules *rules, const gt_condition *condition,
                               const gt_symbolic *values, gt_arena *arena);

/* Builds it as a sum. A product's weight goes to its first factor, so that it needs no brackets. */
gt_sum gt_symbolic_write(gt_symbolic sum, gt_rules_builder *builder);

#endif
