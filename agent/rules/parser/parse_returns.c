/* Parsing what follows `return`, which has one of these forms:
 *
 *     2                                    a discrete action
 *     first_allowed(allowed, 2, 1)         an order of preference, in rules with masks
 *     (min(max(3 * x, -2), 2), 0.5)        a continuous action
 *     (0.9, 0.1), 1                        probabilities, and the next state
 *     (2.5,), 1      or      2.5, 1        one constant, such as a dose, and the next state
 *
 * In rules with memory for a task, any of the first three is followed by the next state. */
#include "base/floats.h"
#include "rules/evaluate.h"
#include "rules/masks.h"
#include "rules/parser/parser.h"

#include <math.h>

/* Probabilities that were rounded by hand may miss a sum of 1 by this much. */
static const double SUM_TOLERANCE = 0.02;

static gt_status parse_signed_number(gt_parser *parser, double *value) {
    const bool is_negative = gt_parser_accept(parser, "-");
    GT_TRY(gt_parse_literal(parser, value));
    if (is_negative) {
        *value = -*value;
    }
    return GT_OK;
}

/* Whether a number, with or without a minus, starts at the token and `word` follows it. */
static bool is_number_before(const gt_token *token, const char *word) {
    if (gt_token_is(token, "-")) {
        token++;
    }
    return token->kind == GT_TOKEN_NUMBER && gt_token_is(token + 1, word);
}

/* Reads a sum. Calls of min() and max() around it whose other argument is a number become its
 * bounds. Of two numbers, the second is the bound. */
static gt_status parse_expression(gt_parser *parser, gt_expression *expression) {
    const gt_rules *rules = &parser->builder.rules;
    *expression = (gt_expression){.low = -INFINITY, .high = INFINITY};
    GT_TRY(gt_parse_sum(parser, &expression->sum));
    for (;;) {
        const gt_operation *clip = gt_sum_only_operation(rules, expression->sum);
        if (!clip || !gt_is_min_or_max(clip->kind)) {
            return GT_OK;
        }
        const int bound_index = gt_sum_is_number(rules, clip->operands[1]) ? 1 : 0;
        if (!gt_sum_is_number(rules, clip->operands[bound_index])) {
            return GT_OK;
        }
        /* The outer call wins where two bounds cross. */
        const double bound = gt_clamp(gt_sum_value(rules, clip->operands[bound_index], NULL),
                                      expression->low, expression->high);
        if (clip->kind == GT_OP_MIN) {
            expression->high = bound;
        } else {
            expression->low = bound;
        }
        expression->sum = clip->operands[1 - bound_index];
    }
}

/* Whether the token is a bracket that closes at the end of the line. */
static bool is_whole_line_tuple(const gt_token *token) {
    if (!gt_token_is(token, "(")) {
        return false;
    }
    int depth = 0;
    do {
        depth += gt_token_depth_change(token);
        token++;
    } while (depth > 0 && !gt_token_ends_line(token));
    return gt_token_is(token - 1, ")") && gt_token_ends_line(token);
}

static gt_status refuse_shape(gt_parser *parser, const gt_token *start) {
    parser->token = start;
    return gt_parser_refuse(parser,
                            "this return is unlike the first; give every return the same shape");
}

static gt_status parse_continuous_action(gt_parser *parser) {
    const gt_rules *rules = &parser->builder.rules;
    const gt_token *start = parser->token;
    if (parser->has_returned && rules->leaf_kind != GT_RETURNS_EXPRESSIONS) {
        return refuse_shape(parser, start);
    }
    parser->token++;
    int count = 0;
    do {
        gt_expression expression;
        GT_TRY(parse_expression(parser, &expression));
        gt_builder_expression(&parser->builder, expression);
        count++;
    } while (gt_parser_tuple_continues(parser));
    if (count == 1 && !gt_token_is(parser->token - 1, ",")) {
        return gt_parser_expected(parser, "a comma, as a tuple of one has");
    }
    if (parser->has_returned && count != rules->outputs) {
        return refuse_shape(parser, start);
    }
    gt_builder_return_values(&parser->builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
    return gt_parse_word(parser, ")");
}

/* The numbers before the next state. Several are probabilities. */
static gt_status parse_prediction(gt_parser *parser, int *count) {
    const gt_token *start = parser->token;
    const bool is_bracketed = gt_parser_accept(parser, "(");
    double total = 0;
    bool has_negative = false;
    *count = 0;
    do {
        double value = 0;
        GT_TRY(parse_signed_number(parser, &value));
        gt_builder_number(&parser->builder, value);
        total += value;
        has_negative = has_negative || value < 0;
        ++*count;
    } while (*count < GT_MAX_ACTIONS && is_bracketed && gt_parser_tuple_continues(parser));
    if (is_bracketed) {
        GT_TRY(gt_parse_word(parser, ")"));
    }
    if (*count > 1 && (has_negative || fabs(total - 1) > SUM_TOLERANCE)) {
        parser->token = start;
        return gt_parser_refuse(parser,
                                "probabilities must lie from 0 to 1 and add up to 1; mend them");
    }
    return GT_OK;
}

static gt_status parse_prediction_and_state(gt_parser *parser) {
    const gt_rules *rules = &parser->builder.rules;
    const gt_token *start = parser->token;
    int count = 0;
    GT_TRY(parse_prediction(parser, &count));
    if (!gt_parser_accept(parser, ",")) {
        return gt_parser_expected(parser, "a comma and the next state");
    }
    if (parser->has_returned && (rules->memory == 0 || count != rules->outputs)) {
        return refuse_shape(parser, start);
    }
    int next_state = 0;
    GT_TRY(gt_parse_index(parser, "the next state's number", &next_state));
    const gt_leaf_kind kind = count > 1 ? GT_RETURNS_DISTRIBUTION : GT_RETURNS_EXPRESSIONS;
    gt_builder_return_values(&parser->builder, kind, next_state);
    return GT_OK;
}

static gt_status parse_discrete_action(gt_parser *parser) {
    if (parser->has_returned && parser->builder.rules.leaf_kind != GT_RETURNS_ACTION) {
        return refuse_shape(parser, parser->token);
    }
    const bool is_negative = gt_parser_accept(parser, "-");
    int action = 0;
    GT_TRY(gt_parse_index(parser, "an action's number", &action));
    gt_builder_return_action(&parser->builder, is_negative ? -action : action, GT_NONE);
    return GT_OK;
}

static gt_status parse_action(gt_parser *parser) {
    const gt_rules *rules = &parser->builder.rules;
    const gt_token *start = parser->token;
    if (rules->has_masks) {
        return gt_parse_preferences(parser);
    }
    if (gt_token_is(start, GT_MASK_FUNCTION)) {
        return gt_parser_refuse(parser, "first_allowed needs a mask; add allowed=None as the last "
                                        "argument of policy");
    }
    if (rules->start ? gt_token_is(start, "(") : is_whole_line_tuple(start) && rules->memory == 0) {
        return parse_continuous_action(parser);
    }
    if (rules->start && start->kind == GT_TOKEN_NAME) {
        return gt_parser_refuse(parser, "a discrete action must be a number, so return each in a "
                                        "branch of its own; a continuous one is a tuple, as (x,)");
    }
    if (!rules->start && (gt_token_is(start, "(") || is_number_before(start, ","))) {
        return parse_prediction_and_state(parser);
    }
    return parse_discrete_action(parser);
}

static gt_status parse_action_and_state(gt_parser *parser) {
    const bool is_bracketed = is_whole_line_tuple(parser->token) &&
                              gt_token_opens_tuple(parser->token) &&
                              !gt_token_is(gt_token_item_end(parser->token + 1) + 1, ")");
    parser->token += is_bracketed ? 1 : 0;
    GT_TRY(parse_action(parser));
    if (!gt_parser_accept(parser, ",")) {
        return gt_parser_expected(parser, "a comma and the next state");
    }
    GT_TRY(gt_parse_next_state(parser));
    if (gt_parser_tuple_continues(parser) && !gt_token_ends_line(parser->token)) {
        return gt_parser_refuse(parser, "return just an action and a state; several numbers of a "
                                        "state go in brackets, and START is then a tuple");
    }
    return is_bracketed ? gt_parse_word(parser, ")") : GT_OK;
}

gt_status gt_parse_return(gt_parser *parser) {
    if (parser->builder.rules.start) {
        GT_TRY(parse_action_and_state(parser));
    } else {
        GT_TRY(parse_action(parser));
    }
    parser->has_returned = true;
    /* No path goes on from here, so this branch cannot leave a variable unassigned. */
    memset(&parser->assigned, 0xff, sizeof parser->assigned);
    return gt_parse_line_end(parser);
}
