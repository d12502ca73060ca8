/* Parsing the test of an `if`. A `not` is worked into the conditions below it, and a chain such as
 * a < b < c becomes two conditions. */
#include "rules/parser/parser.h"

int gt_token_comparison(const gt_token *token) {
    char sign[4];
    gt_format(sign, sizeof sign, "%.*s", token->length, token->start);
    return gt_choice_index(GT_COMPARISONS, sign);
}

/* Whether the token is a bracket that holds a test, and not just a sum. */
static bool opens_test(const gt_token *token) {
    if (!gt_token_is(token, "(")) {
        return false;
    }
    int depth = 1;
    for (token++; depth > 0 && !gt_token_ends_line(token); token++) {
        if (gt_token_comparison(token) >= 0 || gt_token_is(token, "or") ||
            gt_token_is(token, "and") || gt_token_is(token, "not")) {
            return true;
        }
        depth += gt_token_depth_change(token);
    }
    return false;
}

static bool ends_condition(const gt_token *token) {
    return gt_token_is(token, "or") || gt_token_is(token, "and") || gt_token_is(token, ":") ||
           gt_token_is(token, ")");
}

static gt_status parse_chain(gt_parser *parser) {
    gt_sum left;
    GT_TRY(gt_parse_sum(parser, &left));
    /* In rules with memory a number may be a flag, as in `if is_on:`. */
    const bool is_flag = ends_condition(parser->token) && parser->builder.rules.start;
    if (is_flag && parser->builder.rules.condition_count < GT_MAX_CONDITIONS) {
        gt_builder_condition(&parser->builder, left, GT_UNEQUAL,
                             gt_builder_constant(&parser->builder, 0));
        return gt_arena_check(parser->builder.arena, parser->error);
    }
    if (ends_condition(parser->token)) {
        return gt_parser_refuse(parser, "expected <, <=, >, >=, == or !=, since a number alone is "
                                        "no test; compare it, as in x != 0");
    }
    if (gt_token_comparison(parser->token) < 0) {
        return gt_parser_expected(parser, "<, <=, >, >=, == or !=");
    }
    for (;;) {
        if (parser->builder.rules.condition_count == GT_MAX_CONDITIONS) {
            return gt_parser_refuse(parser, "rules may have 4096 conditions; make them shorter");
        }
        const gt_comparison comparison = (gt_comparison)gt_token_comparison(parser->token);
        const gt_token *right_start = ++parser->token;
        gt_sum right;
        GT_TRY(gt_parse_sum(parser, &right));
        gt_builder_condition(&parser->builder, left, comparison, right);
        if (gt_token_comparison(parser->token) < 0) {
            return gt_arena_check(parser->builder.arena, parser->error);
        }
        /* Passes change sums in place, so each condition gets its own copy of the middle one. */
        parser->token = right_start;
        GT_TRY(gt_parse_sum(parser, &left));
    }
}

static gt_status parse_joined(gt_parser *parser, bool by_or, int depth);

/* `depth` counts the brackets and `not`s around it. */
static gt_status parse_negation(gt_parser *parser, int depth) {
    if (depth > GT_MAX_TEST_DEPTH) {
        return gt_parser_refuse(parser, "a test may nest 30 deep; split it into several");
    }
    gt_rules *rules = &parser->builder.rules;
    if (gt_parser_accept(parser, "not")) {
        const int first = rules->condition_count;
        GT_TRY(parse_negation(parser, depth + 1));
        gt_conditions_negate(&rules->conditions[first], rules->condition_count - first);
        return GT_OK;
    }
    if (!opens_test(parser->token)) {
        return parse_chain(parser);
    }
    parser->token++;
    GT_TRY(parse_joined(parser, true, depth + 1));
    return gt_parse_word(parser, ")");
}

static gt_status parse_part(gt_parser *parser, bool of_or, int depth) {
    return of_or ? parse_joined(parser, false, depth) : parse_negation(parser, depth);
}

/* Reads parts that are joined by `or`, or else by `and`. */
static gt_status parse_joined(gt_parser *parser, bool by_or, int depth) {
    gt_rules *rules = &parser->builder.rules;
    const int first = rules->condition_count;
    GT_TRY(parse_part(parser, by_or, depth));
    while (gt_parser_accept(parser, by_or ? "or" : "and")) {
        const int middle = rules->condition_count;
        GT_TRY(parse_part(parser, by_or, depth));
        gt_conditions_join(&rules->conditions[first], middle - first,
                           rules->condition_count - first, by_or);
    }
    return GT_OK;
}

gt_status gt_parse_test(gt_parser *parser) {
    return parse_joined(parser, true, 0);
}
