#include "rules/algebra.h"

#include <math.h>

static gt_symbolic of_term(gt_symbolic_term term, gt_arena *arena) {
    gt_symbolic_term *copy = GT_NEW(arena, gt_symbolic_term, 1);
    if (!copy) {
        return gt_symbolic_number(0);
    }
    *copy = term;
    return (gt_symbolic){.terms = copy, .count = 1};
}

gt_symbolic gt_symbolic_variable(int variable, gt_arena *arena) {
    return of_term((gt_symbolic_term){.weight = 1, .variable = variable}, arena);
}

static bool is_one_term(gt_symbolic sum) {
    return sum.count == 1 && sum.constant == 0;
}

static int compare_numbers(double first, double second) {
    if (first == second) {
        return 0;
    }
    return first < second ? -1 : 1;
}

/* It ignores their weights. */
static int compare_terms(const gt_symbolic_term *a, const gt_symbolic_term *b) {
    if (a->variable != GT_OPERATION && b->variable != GT_OPERATION) {
        return a->variable - b->variable;
    }
    if (a->variable != b->variable) {
        return a->variable == GT_OPERATION ? 1 : -1;
    }
    int order = a->kind != b->kind ? (int)a->kind - (int)b->kind : a->exponent - b->exponent;
    for (int k = 0; order == 0 && k < GT_MAX_OPERANDS; k++) {
        order = gt_symbolic_compare(a->operands[k], b->operands[k]);
    }
    return order;
}

/* Longer sums come first where they start alike, and so numbers come last. */
int gt_symbolic_compare(gt_symbolic first, gt_symbolic second) {
    for (int i = 0; i < GT_MIN(first.count, second.count); i++) {
        int order = compare_terms(&first.terms[i], &second.terms[i]);
        if (order == 0) {
            order = compare_numbers(first.terms[i].weight, second.terms[i].weight);
        }
        if (order != 0) {
            return order;
        }
    }
    if (first.count != second.count) {
        return second.count - first.count;
    }
    return compare_numbers(first.constant, second.constant);
}

int gt_symbolic_depth(gt_symbolic sum) {
    int depth = 0;
    for (int i = 0; i < sum.count; i++) {
        for (int k = 0; sum.terms[i].variable == GT_OPERATION && k < GT_MAX_OPERANDS; k++) {
            const int term_depth = 1 + gt_symbolic_depth(sum.terms[i].operands[k]);
            depth = GT_MAX(depth, term_depth);
        }
    }
    return depth;
}

double gt_symbolic_weight_of(gt_symbolic sum, const gt_symbolic_term *like) {
    for (int i = 0; i < sum.count; i++) {
        if (compare_terms(&sum.terms[i], like) == 0) {
            return sum.terms[i].weight;
        }
    }
    return 0;
}

/* Where the operands have numbers of their own, a weight outside would be one number too many. */
static gt_symbolic_term move_weight_inside(gt_symbolic_term term, gt_arena *arena) {
    if (term.variable != GT_OPERATION || fabs(term.weight) == 1 ||
        gt_operators[term.kind].scaled_operands == 0 ||
        (is_one_term(term.operands[0]) && !gt_is_min_or_max(term.kind))) {
        return term;
    }
    for (int k = 0; k < gt_operators[term.kind].scaled_operands; k++) {
        term.operands[k] = gt_symbolic_scale(term.operands[k], fabs(term.weight), arena);
    }
    term.weight = copysign(1, term.weight);
    return term;
}

gt_symbolic gt_symbolic_add(gt_symbolic first, double factor, gt_symbolic second, gt_arena *arena) {
    gt_symbolic_term *terms = GT_NEW(arena, gt_symbolic_term, first.count + second.count);
    gt_symbolic sum = {.terms = terms, .constant = first.constant + factor * second.constant};
    int i = 0;
    int j = 0;
    while (terms && (i < first.count || j < second.count)) {
        int order = i < first.count ? -1 : 1;
        if (i < first.count && j < second.count) {
            order = compare_terms(&first.terms[i], &second.terms[j]);
        }
        gt_symbolic_term term = order <= 0 ? first.terms[i] : second.terms[j];
        term.weight = order <= 0 ? first.terms[i++].weight : 0;
        if (order >= 0) {
            term.weight += factor * second.terms[j++].weight;
        }
        if (term.weight != 0) {
            terms[sum.count++] = move_weight_inside(term, arena);
        }
    }
    return sum;
}

gt_symbolic gt_symbolic_scale(gt_symbolic sum, double factor, gt_arena *arena) {
    return gt_symbolic_add(gt_symbolic_number(0), factor, sum, arena);
}

static gt_symbolic of_operation(gt_operator kind, gt_symbolic first, gt_symbolic second,
                                double weight, gt_arena *arena) {
    const gt_symbolic_term term = {
        .weight = weight, .variable = GT_OPERATION, .kind = kind, .operands = {first, second}};
    return of_term(move_weight_inside(term, arena), arena);
}

/* Divides a sum by its first weight if `wholly`, or else by that weight's sign. Returns the
 * divisor. */
static double take_factor(gt_symbolic *sum, bool wholly, gt_arena *arena) {
    if (sum->count == 0) { /* The arena has failed, or a weight has underflowed. */
        return 1;
    }
    const double factor = wholly ? sum->terms[0].weight : copysign(1, sum->terms[0].weight);
    const gt_symbolic_term first = sum->terms[0];
    gt_symbolic rest = {
        .terms = sum->terms + 1, .count = sum->count - 1, .constant = sum->constant};
    /* Multiplying by a reciprocal might miss 1 by a bit. */
    gt_symbolic_term divided = first;
    divided.weight = first.weight / factor;
    *sum = gt_symbolic_add(of_term(divided, arena), 1 / factor, rest, arena);
    return factor;
}

static gt_symbolic multiply(gt_symbolic first, gt_symbolic second, gt_arena *arena) {
    if (second.count == 0) {
        return gt_symbolic_scale(first, second.constant, arena);
    }
    if (first.count == 0) {
        return gt_symbolic_scale(second, first.constant, arena);
    }
    double weight = take_factor(&first, true, arena);
    weight *= take_factor(&second, true, arena);
    /* A sum in brackets comes first, then a product, so that the rest needs no brackets. */
    bool swaps = gt_symbolic_compare(first, second) > 0;
    if (is_one_term(first) != is_one_term(second)) {
        swaps = is_one_term(first);
    } else if (first.count > 0 && second.count > 0 &&
               (first.terms[0].variable == GT_OPERATION) !=
                   (second.terms[0].variable == GT_OPERATION)) {
        swaps = !swaps;
    }
    return of_operation(GT_OP_MULTIPLY, swaps ? second : first, swaps ? first : second, weight,
                        arena);
}

/* Whether it is a positive multiple of abs(). */
static bool is_magnitude(gt_symbolic sum) {
    return is_one_term(sum) && sum.terms[0].variable == GT_OPERATION &&
           sum.terms[0].kind == GT_OP_ABS && sum.terms[0].weight > 0;
}

static gt_symbolic magnitude(gt_symbolic sum, gt_arena *arena) {
    const double weight = fabs(take_factor(&sum, is_one_term(sum), arena));
    if (is_magnitude(sum)) {
        return gt_symbolic_scale(sum, weight, arena);
    }
    return of_operation(GT_OP_ABS, sum, gt_symbolic_number(0), weight, arena);
}

static gt_symbolic extreme(gt_operator kind, gt_symbolic first, gt_symbolic second,
                           gt_arena *arena) {
    const int order = gt_symbolic_compare(first, second);
    if (order > 0) {
        return extreme(kind, second, first, arena);
    }
    if (order == 0) {
        return first;
    }
    if (is_magnitude(first) && second.count == 0 && second.constant <= 0) {
        return kind == GT_OP_MAX ? first : second;
    }
    return of_operation(kind, first, second, 1, arena);
}

gt_symbolic gt_symbolic_operate(gt_operator kind, gt_symbolic first, gt_symbolic second,
                                gt_arena *arena) {
    if (gt_operators[kind].arity == 1 && kind != GT_OP_POWER) {
        second = gt_symbolic_number(0);
    }
    if (first.count == 0 && second.count == 0) {
        bool is_undefined = false;
        const double value =
            gt_operator_apply(kind, first.constant, second.constant, &is_undefined);
        /* Only an edit can leave such an operation, and any number serves to evaluate that edit. */
        return gt_symbolic_number(isfinite(value) ? value : 0);
    }
    switch (kind) {
    case GT_OP_BRACKETS:
        return first;
    case GT_OP_MULTIPLY:
        return multiply(first, second, arena);
    case GT_OP_ABS:
        return magnitude(first, arena);
    case GT_OP_MIN:
    case GT_OP_MAX:
        return extreme(kind, first, second, arena);
    case GT_OP_DIVIDE:
        if (second.count == 0 || (first.count == 0 && first.constant == 0)) {
            return gt_symbolic_scale(first, second.constant == 0 ? 0 : 1 / second.constant, arena);
        }
        break;
    case GT_OP_POWER:
        /* A product runs in SIMD lanes, and a power does not. */
        if (second.constant == 2 && is_one_term(first) && first.terms[0].variable >= 0) {
            return multiply(first, first, arena);
        }
        return of_term((gt_symbolic_term){.weight = 1,
                                          .variable = GT_OPERATION,
                                          .kind = kind,
                                          .exponent = (int)second.constant,
                                          .operands = {first}},
                       arena);
    default:
        break;
    }
    return of_operation(kind, first, second, 1, arena);
}

static gt_symbolic read_factor(const gt_rules *rules, gt_term term, const gt_symbolic *values,
                               gt_arena *arena) {
    const gt_operation *operation = gt_term_operation(rules, term);
    if (!operation) {
        return values ? values[term.variable] : gt_symbolic_variable(term.variable, arena);
    }
    const gt_symbolic first = gt_symbolic_read(rules, operation->operands[0], values, arena);
    const gt_symbolic second = gt_operation_arity(operation) == 2
                                   ? gt_symbolic_read(rules, operation->operands[1], values, arena)
                                   : gt_symbolic_number(operation->exponent);
    return gt_symbolic_operate(operation->kind, first, second, arena);
}

/* It adds the two halves, since adding term by term would take the square of their number. */
gt_symbolic gt_symbolic_read(const gt_rules *rules, gt_sum sum, const gt_symbolic *values,
                             gt_arena *arena) {
    if (sum.count > 1) {
        const int half = sum.count / 2;
        const gt_sum first = {.first = sum.first, .count = half};
        const gt_sum second = {.first = sum.first + half, .count = sum.count - half};
        return gt_symbolic_add(gt_symbolic_read(rules, first, values, arena), 1,
                               gt_symbolic_read(rules, second, values, arena), arena);
    }
    const gt_term term = rules->terms[sum.first];
    if (term.variable == GT_CONSTANT || term.weight == 0) {
        return gt_symbolic_number(term.weight);
    }
    return gt_symbolic_scale(read_factor(rules, term, values, arena), term.weight, arena);
}

gt_symbolic gt_symbolic_margin(const gt_rules *rules, const gt_condition *condition,
                               const gt_symbolic *values, gt_arena *arena) {
    const gt_symbolic left = gt_symbolic_read(rules, condition->left, values, arena);
    const gt_symbolic right = gt_symbolic_read(rules, condition->right, values, arena);
    if (gt_comparison_is_less(condition->comparison)) {
        return gt_symbolic_add(right, -1, left, arena);
    }
    return gt_symbolic_add(left, -1, right, arena);
}

static gt_term write_term(gt_symbolic_term term, gt_rules_builder *builder, gt_arena *scratch) {
    if (term.variable != GT_OPERATION) {
        return gt_variable_term(term.variable, term.weight);
    }
    if (term.kind == GT_OP_MULTIPLY) {
        term.operands[0] = gt_symbolic_scale(term.operands[0], fabs(term.weight), scratch);
        term.weight = copysign(1, term.weight);
    }
    gt_operation operation = {.kind = term.kind, .exponent = term.exponent};
    for (int k = 0; k < gt_operators[term.kind].arity; k++) {
        operation.operands[k] = gt_symbolic_write(term.operands[k], builder);
    }
    gt_term written = gt_builder_operation(builder, operation);
    written.weight *= term.weight;
    return written;
}

gt_sum gt_symbolic_write(gt_symbolic sum, gt_rules_builder *builder) {
    gt_arena scratch = {0};
    gt_term *terms = GT_NEW(&scratch, gt_term, sum.count + 1);
    gt_sum written = {0};
    if (terms) {
        for (int i = 0; i < sum.count; i++) {
            terms[i] = write_term(sum.terms[i], builder, &scratch);
        }
        terms[sum.count] = gt_constant_term(sum.constant + 0.0); /* This turns -0.0 into 0. */
        written = gt_builder_sum(builder, terms, sum.count + 1);
    }
    builder->arena->failed = builder->arena->failed || scratch.failed;
    gt_arena_free(&scratch);
    return written;
}
