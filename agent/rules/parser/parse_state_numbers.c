/* Parsing the numbers that a task's state adds to expressions: state[0], START and True. */
#include "rules/parser/parser.h"

bool gt_is_assigned_from(const gt_token *token, const gt_token *name) {
    bool is_in_statement = false;
    for (; token->kind != GT_TOKEN_END; token++) {
        if (is_in_statement && gt_token_is(token, "=")) {
            return true;
        }
        is_in_statement = (is_in_statement || gt_tokens_equal(token, name)) &&
                          !gt_token_ends_line(token) && !gt_token_is(token, ":");
    }
    return false;
}

bool gt_parser_accept_truth(gt_parser *parser, double *value) {
    *value = gt_token_is(parser->token, "True") ? 1 : 0;
    return gt_parser_accept(parser, "True") || gt_parser_accept(parser, "False");
}

static bool is_start(const gt_parser *parser, const gt_token *token) {
    return parser->has_start && gt_token_is(token, "START") &&
           gt_parser_find(parser, token) == GT_NONE && !gt_is_assigned_from(token, token);
}

const gt_named_tuple *gt_parser_find_tuple(const gt_parser *parser, const gt_token *name) {
    for (int i = 0; i < parser->tuple_count; i++) {
        if (gt_tokens_equal(parser->tuples[i].name, name)) {
            return &parser->tuples[i];
        }
    }
    return NULL;
}

bool gt_parser_is_at_state(const gt_parser *parser) {
    return gt_parser_find_tuple(parser, parser->token) || is_start(parser, parser->token);
}

gt_status gt_parser_state_number(const gt_parser *parser, const gt_token *name, int index,
                                 gt_term *term) {
    const gt_named_tuple *tuple = gt_parser_find_tuple(parser, name);
    if (!tuple) {
        *term = gt_constant_term(parser->builder.rules.start[index]);
        return GT_OK;
    }
    if (!gt_parser_is_assigned(parser, tuple->first + index)) {
        return gt_parser_refuse(
            parser, "this tuple is not assigned on every path to here; assign it in each branch");
    }
    *term = gt_variable_term(tuple->first + index, 1);
    return GT_OK;
}

gt_status gt_parse_state_number(gt_parser *parser, gt_term *term) {
    const gt_token *name = parser->token;
    int index = 0;
    if (parser->state_is_tuple && !gt_token_is(name + 1, "[")) {
        return gt_parser_refuse(parser, "this is a tuple; take one of its numbers, as in state[0], "
                                        "or unpack it, as in a, b = state");
    }
    parser->token++;
    if (parser->state_is_tuple) {
        parser->token++;
        GT_TRY(gt_parse_index(parser, "a place in the state, from 0", &index));
        if (index >= parser->builder.rules.memory) {
            parser->token--;
            return gt_parser_refuse(parser, "the state has no such number; add it to START");
        }
        GT_TRY(gt_parse_word(parser, "]"));
    }
    return gt_parser_state_number(parser, name, index, term);
}
