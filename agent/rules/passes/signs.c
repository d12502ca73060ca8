#include "rules/passes/signs.h"

#include <math.h>

enum { MAX_FLOOR_DEPTH = 2 };

static double sum_floor(const gt_definitions *definitions, gt_sum sum, int depth);

static double operation_floor(const gt_definitions *definitions, const gt_operation *operation,
                              int depth) {
    const gt_sum first = operation->operands[0];
    const gt_sum last = operation->operands[gt_operation_arity(operation) - 1];
    switch (operation->kind) {
    case GT_OP_BRACKETS:
        return sum_floor(definitions, first, depth);
    case GT_OP_ABS:
        return fmax(0, sum_floor(definitions, first, depth));
    case GT_OP_SQRT:
        return sqrt(fmax(0, sum_floor(definitions, first, depth)));
    case GT_OP_POWER:
        if (operation->exponent % 2 != 0) {
            return -INFINITY;
        }
        if (operation->exponent < 0) {
            return 0;
        }
        return pow(fmax(0, sum_floor(definitions, first, depth)), operation->exponent);
    case GT_OP_MAX:
        return fmax(sum_floor(definitions, first, depth), sum_floor(definitions, last, depth));
    case GT_OP_MULTIPLY:
        return gt_sums_equal(gt_definitions_rules(definitions), first, last) ? 0 : -INFINITY;
    default:
        return -INFINITY;
    }
}

/* A number that a sum never falls below, which is -INFINITY if none is evident. It looks
 * into definitions `depth` deep. */
static double sum_floor(const gt_definitions *definitions, gt_sum sum, int depth) {
    const gt_rules *rules = gt_definitions_rules(definitions);
    double total = 0;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = rules->terms[i];
        const gt_operation *operation = gt_term_operation(rules, term);
        if (term.variable == GT_CONSTANT || term.weight == 0) {
            total += term.weight;
        } else if (term.weight > 0 && operation) {
            total += term.weight * operation_floor(definitions, operation, depth);
        } else if (term.weight > 0 && term.variable >= definitions->inputs && depth > 0) {
            const gt_sum value =
                gt_definition_value(definitions, term.variable - definitions->inputs);
            total += term.weight * sum_floor(definitions, value, depth - 1);
        } else {
            return -INFINITY;
        }
    }
    return total;
}

bool gt_is_never_negative(const gt_definitions *definitions, gt_sum sum) {
    return sum_floor(definitions, sum, MAX_FLOOR_DEPTH) >= 0;
}

bool gt_is_never_zero(const gt_definitions *definitions, gt_sum sum) {
    const double least = sum_floor(definitions, sum, MAX_FLOOR_DEPTH);
    return least > 0 || (least < 0 && gt_sum_is_number(gt_definitions_rules(definitions), sum));
}
