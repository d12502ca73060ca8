/* The parser's steps over single tokens, its variables and its messages. */
#include "rules/parser/parser.h"

#include "base/source.h"
#include "rules/masks.h"

enum { LONGEST_QUOTE = 40 };

/* What to write in place of Python that rules do not have. */
static const struct {
    const char *token;
    const char *hint;
} HINTS[] = {
    {"^", "; write a power as x ** 2"},
    {"%", "; rules have no remainder"},
    {"if", "; write it with if and else on lines of their own"},
    {"+=", "; write x = x + y"},
    {"-=", "; write x = x - y"},
    {"*=", "; write x = x * y"},
    {"[", "; give each number of the observation its own argument. A state of several numbers "
          "needs a tuple such as START = (0, 0) above def"},
    {"import", "; rules have only `from math import ...`. If this is a soft model's export, use "
               "its model.json"},
};

bool gt_token_is_name(const gt_token *token) {
    char word[16]; /* longer than any keyword */
    gt_format(word, sizeof word, "%.*s", token->length, token->start);
    return token->kind == GT_TOKEN_NAME && !gt_is_python_keyword(word) &&
           !gt_token_is(token, "__debug__");
}

int gt_token_depth_change(const gt_token *token) {
    if (gt_token_is(token, "(")) {
        return 1;
    }
    return gt_token_is(token, ")") ? -1 : 0;
}

bool gt_parser_accept(gt_parser *parser, const char *word) {
    if (!gt_token_is(parser->token, word)) {
        return false;
    }
    parser->token++;
    return true;
}

bool gt_parser_tuple_continues(gt_parser *parser) {
    return gt_parser_accept(parser, ",") && !gt_token_is(parser->token, ")");
}

gt_status gt_parser_refuse(const gt_parser *parser, const char *cause) {
    return GT_REFUSE(parser->error, "%s:%d:%d: %s", parser->where, parser->token->line,
                     parser->token->column, cause);
}

static const char *hint_for(const gt_token *token) {
    for (int i = 0; i < GT_COUNT(HINTS); i++) {
        if (gt_token_is(token, HINTS[i].token)) {
            return HINTS[i].hint;
        }
    }
    return "";
}

gt_status gt_parser_expected(const gt_parser *parser, const char *what) {
    const gt_token *token = parser->token;
    char cause[320];
    if (gt_token_ends_line(token)) {
        gt_format(cause, sizeof cause, "expected %s before the end of the %s", what,
                  token->kind == GT_TOKEN_END ? "text" : "line");
    } else {
        gt_format(cause, sizeof cause, "expected %s, but found \"%.*s\"%s", what,
                  GT_MIN(token->length, LONGEST_QUOTE), token->start, hint_for(token));
    }
    return gt_parser_refuse(parser, cause);
}

gt_status gt_parse_word(gt_parser *parser, const char *word) {
    if (gt_parser_accept(parser, word)) {
        return GT_OK;
    }
    char quoted[16];
    gt_format(quoted, sizeof quoted, "\"%s\"", word);
    return gt_parser_expected(parser, quoted);
}

gt_status gt_parse_line_end(gt_parser *parser) {
    if (parser->token->kind != GT_TOKEN_NEWLINE) {
        return gt_parser_expected(parser, "the end of the line");
    }
    parser->token++;
    return GT_OK;
}

/* Python refuses an integer such as 07, lest it be taken for octal. */
static bool has_leading_zero(const char *digits) {
    const bool is_all_zeros = digits[strspn(digits, "0")] == '\0';
    return digits[0] == '0' && !is_all_zeros && !strpbrk(digits, ".eE");
}

gt_status gt_parse_literal(gt_parser *parser, double *value) {
    const gt_token *token = parser->token;
    char digits[64];
    const size_t length = gt_format(digits, sizeof digits, "%.*s", token->length, token->start);
    if (token->kind != GT_TOKEN_NUMBER || length >= sizeof digits || has_leading_zero(digits) ||
        !gt_parse_number(digits, value)) {
        return gt_parser_expected(parser, "a finite decimal number");
    }
    parser->token++;
    return GT_OK;
}

gt_status gt_parse_index(gt_parser *parser, const char *what, int *index) {
    const gt_token *token = parser->token;
    double number = 0;
    if (gt_parse_literal(parser, &number) != GT_OK || number > GT_MAX_ACTION_START ||
        (int)strspn(token->start, "0123456789") != token->length) {
        parser->token = token;
        return gt_parser_expected(parser, what);
    }
    *index = (int)number;
    return GT_OK;
}

int gt_parser_find(const gt_parser *parser, const gt_token *name) {
    const gt_rules *rules = &parser->builder.rules;
    for (int variable = 0; variable < rules->variable_count; variable++) {
        if (gt_token_is(name, rules->names[variable])) {
            return variable;
        }
    }
    return GT_NONE;
}

gt_status gt_parser_refuse_mask_name(const gt_parser *parser) {
    return gt_parser_refuse(
        parser, "rules with masks need the names allowed and first_allowed; rename the variable");
}

gt_status gt_parser_copy_name(gt_parser *parser, const gt_token *token, const char **name) {
    if (parser->builder.rules.has_masks &&
        (gt_token_is(token, GT_MASK_ARGUMENT) || gt_token_is(token, GT_MASK_FUNCTION))) {
        parser->token = token;
        return gt_parser_refuse_mask_name(parser);
    }
    *name = gt_arena_format(parser->builder.arena, "%.*s", token->length, token->start);
    return gt_arena_check(parser->builder.arena, parser->error);
}

gt_status gt_parser_add_variable(gt_parser *parser, const gt_token *name, int *variable) {
    if (parser->builder.rules.variable_count == GT_MAX_VARIABLES) {
        return gt_parser_refuse(parser, "rules may have 2048 names; use some again");
    }
    const char *copy = NULL;
    GT_TRY(gt_parser_copy_name(parser, name, &copy));
    *variable = gt_builder_feature(&parser->builder, copy);
    return gt_arena_check(parser->builder.arena, parser->error);
}

gt_status gt_parser_target(gt_parser *parser, const gt_token *name, int *variable) {
    *variable = gt_parser_find(parser, name);
    return *variable == GT_NONE ? gt_parser_add_variable(parser, name, variable) : GT_OK;
}

bool gt_parser_is_assigned(const gt_parser *parser, int variable) {
    return (parser->assigned.bits[variable / 64] >> (variable % 64) & 1) != 0;
}

void gt_parser_mark_assigned(gt_parser *parser, int variable) {
    parser->assigned.bits[variable / 64] |= UINT64_C(1) << (variable % 64);
}
