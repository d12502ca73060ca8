/* Parsing sums and tests. */
#include "rules/parser.h"

enum { LONGEST_QUOTED_NAME = 60 };

static bool is_sign(const gt_token *token) {
    return gt_token_is(token, "+") || gt_token_is(token, "-");
}

static gt_status parse_variable(gt_parser *parser, int *variable) {
    const gt_token *token = parser->token;
    if (gt_token_is(token + 1, "(")) {
        return gt_parser_refuse(parser, "rules call no function; write it with if and else");
    }
    *variable = gt_parser_find(parser, token);
    const char *fault = NULL;
    if (*variable == GT_NONE) {
        fault = "is neither an argument nor assigned above; check its spelling";
    } else if (!gt_parser_is_assigned(parser, *variable)) {
        fault = "is not assigned on every path to here; assign it in each branch";
    }
    if (fault) {
        char cause[160];
        gt_format(cause, sizeof cause, "%.*s %s", GT_MIN(token->length, LONGEST_QUOTED_NAME),
                  token->start, fault);
        return gt_parser_refuse(parser, cause);
    }
    parser->token++;
    return GT_OK;
}

/* Multiplies `term` by a number or a name, with any signs before it. A term has one of each at
 * most. */
static gt_status parse_factor(gt_parser *parser, gt_term *term, bool *has_number) {
    for (; is_sign(parser->token); parser->token++) {
        if (gt_token_is(parser->token, "-")) {
            term->weight = -term->weight;
        }
    }
    const bool has_variable = term->variable != GT_CONSTANT;
    if (parser->token->kind == GT_TOKEN_NUMBER && !*has_number) {
        double value = 0;
        GT_TRY(gt_parse_literal(parser, &value));
        term->weight *= value;
        *has_number = true;
        return GT_OK;
    }
    if (gt_token_is_name(parser->token) && !has_variable) {
        return parse_variable(parser, &term->variable);
    }
    if (*has_number) {
        return gt_parser_expected(parser, "a name");
    }
    if (has_variable) {
        return gt_parser_expected(parser, "a number, since rules are linear");
    }
    return gt_parser_expected(parser, "a number or a name");
}

gt_status gt_parse_sum(gt_parser *parser, gt_sum *sum) {
    const bool is_bracketed = gt_parser_accept(parser, "(");
    do {
        gt_term term = {.variable = GT_CONSTANT, .weight = 1};
        bool has_number = false;
        GT_TRY(parse_factor(parser, &term, &has_number));
        if (gt_parser_accept(parser, "*")) {
            GT_TRY(parse_factor(parser, &term, &has_number));
        }
        gt_builder_term(&parser->builder, term.variable, term.weight);
    } while (is_sign(parser->token));
    *sum = gt_builder_end_sum(&parser->builder);
    if (is_bracketed) {
        return gt_parse_word(parser, ")");
    }
    return GT_OK;
}

/* The token as a gt_comparison, or -1. */
static int comparison_of(const gt_token *token) {
    char sign[4];
    gt_format(sign, sizeof sign, "%.*s", token->length, token->start);
    return gt_choice_index(GT_COMPARISONS, sign);
}

/* Whether the token is a bracket that holds a comparison, and not just a sum. */
static bool opens_test(const gt_token *token) {
    if (!gt_token_is(token, "(")) {
        return false;
    }
    int depth = 1;
    for (token++; depth > 0 && !gt_token_ends_line(token); token++) {
        if (comparison_of(token) >= 0) {
            return true;
        }
        depth += gt_token_depth_change(token);
    }
    return false;
}

static gt_status parse_condition(gt_parser *parser) {
    if (parser->builder.rules.condition_count == GT_MAX_CONDITIONS) {
        return gt_parser_refuse(parser, "rules may have 4096 conditions; make them shorter");
    }
    gt_sum left;
    GT_TRY(gt_parse_sum(parser, &left));
    const int comparison = comparison_of(parser->token);
    if (comparison < 0) {
        return gt_parser_expected(parser, "<, <=, >, >= or ==");
    }
    parser->token++;
    gt_sum right;
    GT_TRY(gt_parse_sum(parser, &right));
    if (comparison_of(parser->token) >= 0) {
        return gt_parser_refuse(parser, "a condition is one comparison; join two with and");
    }
    gt_builder_condition(&parser->builder, left, (gt_comparison)comparison, right);
    return GT_OK;
}

/* Brackets change nothing among conditions that only `and` joins. `depth` counts those around. */
static gt_status parse_conjunction(gt_parser *parser, int depth) {
    do {
        if (depth < GT_MAX_NESTING && opens_test(parser->token)) {
            parser->token++;
            GT_TRY(parse_conjunction(parser, depth + 1));
            GT_TRY(gt_parse_word(parser, ")"));
        } else {
            GT_TRY(parse_condition(parser));
        }
    } while (gt_parser_accept(parser, "and"));
    return GT_OK;
}

gt_status gt_parse_test(gt_parser *parser) {
    return parse_conjunction(parser, 0);
}
