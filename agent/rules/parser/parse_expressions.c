/* Parsing sums, with Python's order of operations. A number times one factor is a term's weight,
 * and every other product is an operation, so that both round as they do in Python. */
#include "rules/evaluate.h"
#include "rules/parser/parser.h"

#include <math.h>

enum { LONGEST_QUOTED_NAME = 60, MAX_EXPONENT = 64, MAX_SIGNS = 4 };

static const double PI = 3.14159265358979323846;

static bool is_sign(const gt_token *token) {
    return gt_token_is(token, "+") || gt_token_is(token, "-");
}

static gt_status refuse_name(const gt_parser *parser, const char *fault) {
    char cause[256];
    gt_format(cause, sizeof cause, "%.*s %s", GT_MIN(parser->token->length, LONGEST_QUOTED_NAME),
              parser->token->start, fault);
    return gt_parser_refuse(parser, cause);
}

static gt_status parse_variable(gt_parser *parser, gt_term *term) {
    const int variable = gt_parser_find(parser, parser->token);
    if (variable != GT_NONE && gt_parser_is_assigned(parser, variable)) {
        *term = gt_variable_term(variable, 1);
    } else if (variable != GT_NONE) {
        return refuse_name(parser,
                           "is not assigned on every path to here; assign it in each branch");
    } else if (parser->imports_pi && gt_token_is(parser->token, "pi")) {
        parser->reads_pi = true;
        *term = gt_constant_term(PI);
    } else if (gt_token_is(parser->token + 1, ".")) {
        return refuse_name(parser, "cannot be used with a dot; write `from math import sin` above "
                                   "def, and then sin(x)");
    } else {
        return refuse_name(parser, "is neither an argument nor assigned above; check its spelling");
    }
    parser->token++;
    return GT_OK;
}

static bool holds_only_numbers(const gt_rules *rules, const gt_operation *operation) {
    for (int k = 0; k < gt_operation_arity(operation); k++) {
        if (gt_sum_reads(rules, operation->operands[k], GT_ANY_VARIABLE)) {
            return false;
        }
    }
    return true;
}

/* As gt_operation_depth(), but the calls that max(a, b, c) becomes count once. */
static int nesting_of(const gt_rules *rules, const gt_operation *operation) {
    int nesting = 1;
    for (int k = 0; k < gt_operation_arity(operation); k++) {
        const gt_sum operand = operation->operands[k];
        const gt_operation *only = gt_sum_only_operation(rules, operand);
        const bool is_same_call =
            k == 0 && gt_is_min_or_max(operation->kind) && only && only->kind == operation->kind;
        for (int i = operand.first; i < operand.first + operand.count; i++) {
            const gt_operation *inner = gt_term_operation(rules, rules->terms[i]);
            if (inner) {
                const int around_inner = nesting_of(rules, inner) + (is_same_call ? 0 : 1);
                nesting = GT_MAX(nesting, around_inner);
            }
        }
    }
    return nesting;
}

static gt_status refuse_length(const gt_parser *parser) {
    return gt_parser_refuse(parser, "this expression is too long; give a part of it a name");
}

/* Refuses an operation that Python could never compute. */
static gt_status add_operation(gt_parser *parser, gt_operation operation, gt_term *term) {
    const gt_rules *rules = &parser->builder.rules;
    GT_TRY(gt_arena_check(parser->builder.arena, parser->error));
    if (gt_operation_depth(rules, &operation) > GT_MAX_OPERATION_DEPTH ||
        nesting_of(rules, &operation) > GT_MAX_OPERATION_NESTING) {
        return gt_parser_refuse(parser, "this expression is too deep; give a part of it a name");
    }
    const gt_sum divisor = operation.operands[1];
    if (operation.kind == GT_OP_DIVIDE && !gt_sum_reads(rules, divisor, GT_ANY_VARIABLE) &&
        gt_sum_value(rules, divisor, NULL) == 0) {
        return gt_parser_refuse(parser, "this divides by 0; mend the divisor");
    }
    if (holds_only_numbers(rules, &operation) &&
        !isfinite(gt_operation_value(rules, &operation, NULL))) {
        return gt_parser_refuse(parser, "the numbers before this have no finite result; mend them");
    }
    *term = gt_builder_operation(&parser->builder, operation);
    return gt_arena_check(parser->builder.arena, parser->error);
}

/* The sum that holds just this term. Its brackets, if it has any, are then not needed. */
static gt_sum sum_of(gt_parser *parser, gt_term term) {
    const gt_operation *operation = gt_term_operation(&parser->builder.rules, term);
    if (operation && operation->kind == GT_OP_BRACKETS && term.weight == 1) {
        return operation->operands[0];
    }
    return gt_builder_sum(&parser->builder, &term, 1);
}

static gt_status parse_terms(gt_parser *parser, gt_term **terms, int *count);

gt_status gt_parse_sum(gt_parser *parser, gt_sum *sum) {
    gt_term *terms = NULL;
    int count = 0;
    GT_TRY(parse_terms(parser, &terms, &count));
    *sum = count == 1 ? sum_of(parser, terms[0]) : gt_builder_sum(&parser->builder, terms, count);
    return gt_arena_check(parser->builder.arena, parser->error);
}

/* Starts after the opening bracket. Around one term, brackets say nothing that the term does not.
 */
static gt_status parse_brackets(gt_parser *parser, gt_term *term) {
    gt_term *terms = NULL;
    int count = 0;
    GT_TRY(parse_terms(parser, &terms, &count));
    /* Zeros are not printed, so they must not be what keeps the brackets. */
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (terms[i].weight != 0) {
            terms[kept++] = terms[i];
        }
    }
    count = kept;
    *term = count > 0 ? terms[0] : gt_constant_term(0);
    if (count > 1) {
        const gt_sum sum = gt_builder_sum(&parser->builder, terms, count);
        GT_TRY(
            add_operation(parser, (gt_operation){.kind = GT_OP_BRACKETS, .operands = {sum}}, term));
    }
    return gt_parse_word(parser, ")");
}

static gt_status parse_function_name(gt_parser *parser, gt_operator *kind) {
    for (*kind = 0; *kind < GT_OPERATOR_COUNT; ++*kind) {
        const gt_operator_info *info = &gt_operators[*kind];
        if (!info->is_call || !gt_token_is(parser->token, info->python)) {
            continue;
        }
        if (info->needs_import && !parser->is_imported[*kind]) {
            char fault[96];
            gt_format(fault, sizeof fault, "is not imported; add `from math import %s` above def",
                      info->python);
            return refuse_name(parser, fault);
        }
        parser->calls[*kind] = parser->token;
        parser->token++;
        return GT_OK;
    }
    return refuse_name(parser, "is no function of rules, which have abs, min, max, sqrt, sin, cos "
                               "and atan2");
}

/* min(a, b, c) becomes min(min(a, b), c). */
static gt_status parse_call(gt_parser *parser, gt_term *term) {
    gt_operation call = {0};
    GT_TRY(parse_function_name(parser, &call.kind));
    GT_TRY(gt_parse_word(parser, "("));
    GT_TRY(gt_parse_sum(parser, &call.operands[0]));
    int height = parser->height;
    if (gt_operation_arity(&call) == 2) {
        GT_TRY(gt_parse_word(parser, ","));
        GT_TRY(gt_parse_sum(parser, &call.operands[1]));
        height = GT_MAX(height, parser->height);
    }
    GT_TRY(add_operation(parser, call, term));
    while (gt_parser_tuple_continues(parser)) {
        if (!gt_is_min_or_max(call.kind)) {
            return gt_parser_expected(parser, "no further argument");
        }
        call.operands[0] = sum_of(parser, *term);
        GT_TRY(gt_parse_sum(parser, &call.operands[1]));
        height = GT_MAX(height, parser->height);
        GT_TRY(add_operation(parser, call, term));
    }
    parser->height = height;
    return gt_parse_word(parser, ")");
}

static gt_status parse_atom(gt_parser *parser, gt_term *term) {
    parser->height = 0;
    if (parser->token->kind == GT_TOKEN_NUMBER) {
        *term = gt_constant_term(0);
        return gt_parse_literal(parser, &term->weight);
    }
    if (gt_parser_accept(parser, "(")) {
        return parse_brackets(parser, term);
    }
    *term = gt_constant_term(0);
    if (parser->builder.rules.start && gt_parser_accept_truth(parser, &term->weight)) {
        return GT_OK;
    }
    if (!gt_token_is_name(parser->token)) {
        return gt_parser_expected(parser, "a number or a name");
    }
    if (gt_parser_is_at_state(parser)) {
        return gt_parse_state_number(parser, term);
    }
    if (gt_token_is(parser->token + 1, "(")) {
        return parse_call(parser, term);
    }
    return parse_variable(parser, term);
}

static gt_status parse_exponent(gt_parser *parser, int *exponent) {
    const gt_token *start = parser->token;
    const bool is_bracketed = gt_parser_accept(parser, "(");
    const int sign = gt_parser_accept(parser, "-") ? -1 : 1;
    double size = 0;
    if (gt_parse_literal(parser, &size) != GT_OK || size != floor(size) || size > MAX_EXPONENT ||
        (is_bracketed && !gt_parser_accept(parser, ")")) || gt_token_is(parser->token, "**")) {
        parser->token = start;
        return gt_parser_refuse(parser, "an exponent must be a whole number from -64 to 64; for a "
                                        "root, use sqrt");
    }
    *exponent = sign * (int)size;
    return GT_OK;
}

/* Any signs, an atom, and any exponent. */
static gt_status parse_factor(gt_parser *parser, gt_term *term) {
    int sign = 1;
    for (int count = 0; is_sign(parser->token); count++) {
        if (count == MAX_SIGNS) {
            return gt_parser_expected(parser, "a number or a name");
        }
        sign *= gt_token_is(parser->token, "-") ? -1 : 1;
        parser->token++;
    }
    GT_TRY(parse_atom(parser, term));
    if (gt_parser_accept(parser, "**")) {
        gt_operation power = {.kind = GT_OP_POWER, .operands = {sum_of(parser, *term)}};
        GT_TRY(parse_exponent(parser, &power.exponent));
        GT_TRY(add_operation(parser, power, term));
    }
    term->weight *= sign;
    return GT_OK;
}

static bool is_unweighted(gt_term term) {
    return term.variable != GT_CONSTANT && fabs(term.weight) == 1;
}

/* Whether Python may raise an exception anywhere within the term. */
static bool can_raise(const gt_rules *rules, gt_term term) {
    const gt_operation *operation = gt_term_operation(rules, term);
    for (int k = 0; operation && k < gt_operation_arity(operation); k++) {
        const gt_sum operand = operation->operands[k];
        for (int i = operand.first; i < operand.first + operand.count; i++) {
            if (can_raise(rules, rules->terms[i])) {
                return true;
            }
        }
    }
    return operation && gt_operation_can_raise(rules, operation);
}

/* Makes `term` its own product with, or quotient by, `factor`. */
static gt_status combine(gt_parser *parser, gt_term *term, gt_operator kind, gt_term factor) {
    /* A term whose weight is 0 is not computed, so 0 times what can raise stays an operation. */
    const gt_rules *rules = &parser->builder.rules;
    const bool has_zero = term->weight == 0 || factor.weight == 0;
    if (kind == GT_OP_MULTIPLY && has_zero && !can_raise(rules, *term) &&
        !can_raise(rules, factor)) {
        *term = gt_constant_term(0);
        return GT_OK;
    }
    const bool may_be_weight = kind == GT_OP_MULTIPLY && !has_zero;
    if (may_be_weight && term->variable == GT_CONSTANT && is_unweighted(factor)) {
        factor.weight *= term->weight;
        *term = factor;
        return GT_OK;
    }
    if (may_be_weight && factor.variable == GT_CONSTANT && is_unweighted(*term)) {
        term->weight *= factor.weight;
        return GT_OK;
    }
    /* A sign rounds nothing, so it can move to the front. */
    const bool is_negative = (term->weight < 0) != (factor.weight < 0);
    term->weight = fabs(term->weight);
    factor.weight = fabs(factor.weight);
    gt_operation operation = {.kind = kind};
    operation.operands[0] = sum_of(parser, *term);
    operation.operands[1] = sum_of(parser, factor);
    GT_TRY(add_operation(parser, operation, term));
    term->weight = is_negative ? -1 : 1;
    return GT_OK;
}

static gt_status parse_product(gt_parser *parser, gt_term *term) {
    GT_TRY(parse_factor(parser, term));
    int steps = 0;
    int highest = parser->height;
    while (gt_token_is(parser->token, "*") || gt_token_is(parser->token, "/")) {
        const gt_operator kind = gt_token_is(parser->token, "*") ? GT_OP_MULTIPLY : GT_OP_DIVIDE;
        parser->token++;
        gt_term factor = {0};
        GT_TRY(parse_factor(parser, &factor));
        GT_TRY(combine(parser, term, kind, factor));
        highest = GT_MAX(highest, parser->height);
        steps++;
    }
    parser->height = highest + steps;
    return GT_OK;
}

/* The terms wait on the parser's stack, since the sums within them must be built first. They are
 * valid until it reads on. */
static gt_status parse_terms(gt_parser *parser, gt_term **terms, int *count) {
    if (parser->brackets == GT_MAX_BRACKETS) {
        return gt_parser_refuse(parser, "brackets may nest 100 deep; give a part a name");
    }
    parser->brackets++;
    const int first = parser->waiting_count;
    int highest = 0;
    do {
        gt_term term = {0};
        GT_TRY(parse_product(parser, &term));
        highest = GT_MAX(highest, parser->height);
        parser->height = highest + parser->waiting_count - first;
        if (parser->height > GT_MAX_HEIGHT || parser->waiting_count == GT_MAX_WAITING_TERMS) {
            return refuse_length(parser);
        }
        parser->waiting[parser->waiting_count++] = term;
    } while (is_sign(parser->token));
    *terms = &parser->waiting[first];
    *count = parser->waiting_count - first;
    parser->waiting_count = first;
    parser->brackets--;
    return GT_OK;
}
