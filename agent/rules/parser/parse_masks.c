/* Parsing what rules with action masks add: the function first_allowed(), and the calls of it. */
#include "rules/masks.h"
#include "rules/parser/parser.h"

static const char AS_PRINTED[] =
    "first_allowed must stay as glasstree prints it, apart from its actions; restore it";

/* An integer, with or without a minus. */
static gt_status parse_integer(gt_parser *parser, int *value) {
    const bool is_negative = gt_parser_accept(parser, "-");
    GT_TRY(gt_parse_index(parser, "an action's number", value));
    if (is_negative) {
        *value = -*value;
    }
    return GT_OK;
}

/* Reads a tuple of integers, and gives it as the task names it, such as "(1, 0)". */
static gt_status parse_tuple(gt_parser *parser, const char **name) {
    gt_arena *arena = parser->builder.arena;
    GT_TRY(gt_parse_word(parser, "("));
    const char *numbers = "";
    int count = 0;
    do {
        int number = 0;
        GT_TRY(parse_integer(parser, &number));
        numbers = gt_arena_format(arena, "%s%s%d", numbers, count > 0 ? ", " : "", number);
        GT_TRY(gt_arena_check(arena, parser->error));
        count++;
    } while (count < GT_MAX_ACTIONS && gt_parser_tuple_continues(parser));
    if (count == 1 && !gt_token_is(parser->token - 1, ",")) {
        return gt_parser_expected(parser, "a comma, as a tuple of one has");
    }
    *name = gt_arena_format(arena, "(%s%s)", numbers, count == 1 ? "," : "");
    GT_TRY(gt_arena_check(arena, parser->error));
    return gt_parse_word(parser, ")");
}

static int find_tuple(const char *const *tuples, int count, const char *name) {
    for (int index = 0; index < count; index++) {
        if (strcmp(tuples[index], name) == 0) {
            return index;
        }
    }
    return GT_NONE;
}

static gt_status parse_all_tuples(gt_parser *parser) {
    const char **tuples = GT_NEW(parser->builder.arena, const char *, GT_MAX_ACTIONS);
    GT_TRY(gt_arena_check(parser->builder.arena, parser->error));
    GT_TRY(gt_parse_word(parser, "("));
    int count = 0;
    do {
        GT_TRY(parse_tuple(parser, &tuples[count]));
        if (find_tuple(tuples, count, tuples[count]) != GT_NONE) {
            return gt_parser_refuse(parser, "this action is listed twice; drop one");
        }
        count++;
    } while (count < GT_MAX_ACTIONS && gt_parser_tuple_continues(parser));
    if (count == 1 && !gt_token_is(parser->token - 1, ",")) {
        return gt_parser_expected(parser, "a comma, as a tuple of one has");
    }
    gt_builder_use_masks(&parser->builder, 0, count);
    parser->builder.rules.tuples = tuples;
    return gt_parse_word(parser, ")");
}

/* What follows `actions =`: range(6), range(-1, 2), or a tuple of tuples. */
static gt_status parse_all_actions(gt_parser *parser) {
    if (!gt_parser_accept(parser, "range")) {
        return parse_all_tuples(parser);
    }
    int start = 0;
    int end = 0;
    GT_TRY(gt_parse_word(parser, "("));
    GT_TRY(parse_integer(parser, &end));
    if (gt_parser_accept(parser, ",")) {
        start = end;
        GT_TRY(parse_integer(parser, &end));
    }
    if (end <= start || end - start > GT_MAX_ACTIONS) {
        return gt_parser_refuse(parser, "the range must hold 1 to 1024 actions; mend it");
    }
    gt_builder_use_masks(&parser->builder, start, end - start);
    return gt_parse_word(parser, ")");
}

/* Whether the tokens are the same word, and are indented alike if they start their lines. Strings
 * do not change what the function returns, so any will do. */
static bool is_same_token(const gt_token *found, const gt_token *expected) {
    if (found->kind != expected->kind) {
        return false;
    }
    const size_t indent = (size_t)(expected->start - expected->line_start);
    const bool starts_line = strspn(expected->line_start, " ") == indent;
    if (starts_line && ((size_t)(found->start - found->line_start) != indent ||
                        strspn(found->line_start, " ") != indent)) {
        return false;
    }
    return found->kind == GT_TOKEN_STRING || found->kind == GT_TOKEN_NEWLINE ||
           (found->length == expected->length &&
            strncmp(found->start, expected->start, (size_t)found->length) == 0);
}

/* Moves past the tokens of `text`, up to the end of its last line. */
static gt_status parse_fixed_text(gt_parser *parser, const char *text) {
    gt_token *expected = NULL;
    GT_TRY(gt_tokenize(text, parser->where, parser->scratch, &expected, parser->error));
    for (; expected[1].kind != GT_TOKEN_END; expected++) {
        if (!is_same_token(parser->token, expected)) {
            return gt_parser_refuse(parser, AS_PRINTED);
        }
        parser->token++;
    }
    return GT_OK;
}

gt_status gt_parse_mask_function(gt_parser *parser, const gt_token **start) {
    const gt_token *resume = parser->token;
    const gt_token *token = resume;
    while (token->kind != GT_TOKEN_END && !gt_token_is(token, "def")) {
        token++;
    }
    if (token->kind == GT_TOKEN_END) {
        return gt_parser_refuse(parser, "rules that take allowed need the function first_allowed "
                                        "below them; copy it from docs/rules.md");
    }
    *start = token;
    parser->token = token;
    GT_TRY(parse_fixed_text(parser, GT_MASK_FUNCTION_START));
    GT_TRY(parse_all_actions(parser));
    GT_TRY(gt_parse_line_end(parser));
    GT_TRY(parse_fixed_text(parser, GT_MASK_FUNCTION_END));
    GT_TRY(gt_parse_line_end(parser));
    if (parser->token->kind != GT_TOKEN_END) {
        return gt_parser_expected(parser, "nothing after first_allowed");
    }
    parser->token = resume;
    return GT_OK;
}

/* One of the actions that first_allowed() lists. A tuple is given as its index. */
static gt_status parse_preference(gt_parser *parser, int *action) {
    const gt_rules *rules = &parser->builder.rules;
    const gt_token *start = parser->token;
    if (rules->tuples) {
        const char *name = "";
        GT_TRY(parse_tuple(parser, &name));
        *action = find_tuple(rules->tuples, rules->outputs, name);
    } else {
        GT_TRY(parse_integer(parser, action));
    }
    if (*action < rules->action_start || *action >= rules->action_start + rules->outputs) {
        parser->token = start;
        return gt_parser_refuse(parser, "this is none of the actions of first_allowed; mend it");
    }
    return GT_OK;
}

gt_status gt_parse_preferences(gt_parser *parser) {
    if (!gt_parser_accept(parser, GT_MASK_FUNCTION)) {
        return gt_parser_refuse(parser, "this return would ignore the mask; write it as "
                                        "return first_allowed(allowed, ACTION, ...)");
    }
    GT_TRY(gt_parse_word(parser, "("));
    GT_TRY(gt_parse_word(parser, GT_MASK_ARGUMENT));
    GT_TRY(gt_parse_word(parser, ","));
    int actions[GT_MAX_ACTIONS];
    bool is_listed[GT_MAX_ACTIONS] = {0};
    int count = 0;
    do {
        const gt_token *start = parser->token;
        int action = 0;
        GT_TRY(parse_preference(parser, &action));
        const int index = action - parser->builder.rules.action_start;
        if (is_listed[index]) {
            parser->token = start;
            return gt_parser_refuse(parser, "this action is listed twice; drop one");
        }
        is_listed[index] = true;
        actions[count++] = action;
    } while (gt_parser_tuple_continues(parser));
    gt_builder_return_preferences(&parser->builder, actions, count);
    return gt_parse_word(parser, ")");
}
