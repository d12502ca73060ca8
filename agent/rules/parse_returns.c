/* What rules return: an action, a tuple of amounts, or a prediction with the next state. */
#include "rules/parser.h"

/* Probabilities that were rounded by hand may miss 1 by this much. */
static const double SUM_SLACK = 0.02;
static const char UNLIKE[] = "this return is unlike the first; give every return the same shape";

static gt_status parse_signed(gt_parser *state, double *value) {
    const bool minus = gt_parser_accept(state, "-");
    GT_TRY(gt_parse_literal(state, value));
    *value = minus ? -*value : *value;
    return GT_OK;
}

/* `(0.9, 0.1),` or, for an amount, `(2.5,),` or `2.5,` */
static gt_status parse_prediction(gt_parser *state, gt_sum *values) {
    gt_rules *rules = state->rules;
    const gt_token *start = state->token;
    const bool bracketed = gt_parser_accept(state, "(");
    double total = 0;
    bool negative = false;
    values->first = rules->term_count;
    do {
        double value = 0;
        GT_TRY(parse_signed(state, &value));
        rules->terms[rules->term_count++] = (gt_term){GT_CONSTANT, value};
        total += value;
        negative |= value < 0;
    } while (++values->count < GT_MAX_ACTIONS && bracketed && gt_parser_accept(state, ",") &&
             !gt_token_is(state->token, ")"));
    GT_TRY(bracketed ? gt_parse_word(state, ")") : GT_OK);
    if (values->count > 1 && (negative || fabs(total - 1) > SUM_SLACK)) {
        state->token = start;
        return gt_parser_refuse(state,
                                "probabilities must lie from 0 to 1 and add up to 1; mend them");
    }
    return gt_parser_accept(state, ",") ? GT_OK
                                        : gt_parser_expected(state, "a comma and the next state");
}

/* What follows a number with its sign, or NULL if none starts here. */
static const gt_token *past_number(const gt_token *token) {
    token += gt_token_is(token, "-");
    return token->kind == GT_TOKEN_NUMBER ? token + 1 : NULL;
}

/* A sum, within min() and max() whose other argument is a number. */
static gt_status parse_amount(gt_parser *state, gt_amount *amount, int depth) {
    const bool is_min = gt_token_is(state->token, "min");
    if ((!is_min && !gt_token_is(state->token, "max")) || !gt_token_is(state->token + 1, "(") ||
        depth == 2) {
        return gt_parse_sum(state, &amount->sum);
    }
    state->token += 2;
    const gt_token *comma = past_number(state->token);
    /* Of two numbers, the first is the amount, as a constant law is printed. */
    const bool bound_first = comma && gt_token_is(comma, ",") &&
                             !(past_number(comma + 1) && gt_token_is(past_number(comma + 1), ")"));
    double bound = 0;
    GT_TRY(bound_first ? parse_signed(state, &bound) : parse_amount(state, amount, depth + 1));
    GT_TRY(gt_parse_word(state, ","));
    GT_TRY(bound_first ? parse_amount(state, amount, depth + 1) : parse_signed(state, &bound));
    amount->low = (is_min ? fmin : fmax)(amount->low, bound);
    amount->high = (is_min ? fmin : fmax)(amount->high, bound);
    return gt_parse_word(state, ")");
}

static gt_status parse_amounts(gt_parser *state, gt_statement *statement) {
    gt_rules *rules = state->rules;
    const gt_token *start = state->token++;
    if (state->returns++ == 0) {
        rules->amounts = GT_NEW(state->arena, gt_amount, state->tokens / 2);
        GT_TRY(gt_arena_check(state->arena, state->error));
    }
    statement->amount = state->amount_count;
    for (bool more = rules->amounts; more;
         more = gt_parser_accept(state, ",") && !gt_token_is(state->token, ")")) {
        gt_amount *amount = &rules->amounts[state->amount_count++];
        *amount = (gt_amount){.low = -INFINITY, .high = INFINITY};
        GT_TRY(parse_amount(state, amount, 0));
    }
    const int count = state->amount_count - statement->amount;
    GT_TRY(count != 1 || gt_token_is(state->token - 1, ",")
               ? GT_OK
               : gt_parser_expected(state, "a comma, as a tuple of one has"));
    if (!rules->amounts || (state->returns > 1 && count != rules->policy.outputs)) {
        state->token = start;
        return gt_parser_refuse(state, UNLIKE);
    }
    rules->policy.outputs = count;
    memset(&state->known, 0xff, sizeof state->known);
    GT_TRY(gt_parse_word(state, ")"));
    return gt_parse_line_end(state);
}

/* Whether the line ends with the bracket that starts here. */
static bool is_tuple(const gt_token *token) {
    int depth = 0;
    do {
        depth += gt_token_is(token, "(") - gt_token_is(token, ")");
    } while ((++token)->kind < GT_TOKEN_NEWLINE && depth > 0);
    return gt_token_is(token - 1, ")") && token->kind >= GT_TOKEN_NEWLINE;
}

gt_status gt_parse_return(gt_parser *state, gt_statement *statement) {
    gt_policy *policy = &state->rules->policy;
    const gt_token *start = state->token;

    if (gt_token_is(start, "(") && is_tuple(start) && policy->memory == 0) {
        return parse_amounts(state, statement);
    }
    if (gt_token_is(start, "(") || (past_number(start) && gt_token_is(past_number(start), ","))) {
        GT_TRY(parse_prediction(state, &statement->value));
    }
    if (state->returns++ > 0 &&
        (statement->value.count != policy->outputs || state->rules->amounts)) {
        state->token = start;
        return gt_parser_refuse(state, UNLIKE);
    }
    policy->outputs = statement->value.count;
    policy->memory = policy->outputs > 0;
    bool negative = !policy->memory && gt_parser_accept(state, "-");
    const gt_token *token = state->token;
    double number = 0;
    if (gt_parse_literal(state, &number) != GT_OK || number > GT_MAX_ACTION_START ||
        (int)strspn(token->start, "0123456789") != token->length) {
        state->token = token;
        return gt_parser_expected(state, policy->memory ? "the next state's number"
                                                        : "an action's number");
    }
    statement->action = (int)(negative ? -number : number);
    memset(&state->known, 0xff, sizeof state->known); /* nothing after it is reached */
    return gt_parse_line_end(state);
}
