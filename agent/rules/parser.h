/* What the three parts of the rules parser share: expressions, returns and statements. */
#ifndef GT_RULES_PARSER_H
#define GT_RULES_PARSER_H

#include "rules/rules.h"
#include "rules/tokens.h"

#include <string.h>

enum { GT_MAX_NESTING = 90 };

/* The variables that have a value on every way to a statement. */
typedef struct {
    uint64_t bits[GT_MAX_VARIABLES / 64];
} gt_assigned;

typedef struct {
    const gt_token *token;
    const char *where;
    gt_rules *rules;
    gt_arena *arena;
    gt_error *error;
    gt_assigned known;
    int nesting, chain; /* of blocks, and of elifs too, which Python nests */
    int returns, amount_count, tokens;
} gt_parser;

static inline bool gt_token_is(const gt_token *token, const char *word) {
    return token->length == (int)strlen(word) && strncmp(token->start, word, strlen(word)) == 0;
}

static inline bool gt_parser_accept(gt_parser *state, const char *word) {
    bool found = gt_token_is(state->token, word);
    state->token += found;
    return found;
}

/* parse_expressions.c */
bool gt_token_is_name(const gt_token *token);
/* Both refuse, at the present token. */
gt_status gt_parser_refuse(const gt_parser *state, const char *cause);
gt_status gt_parser_expected(const gt_parser *state, const char *what);
/* The variable of that name, or GT_NONE. */
int gt_parser_find(const gt_parser *state, const gt_token *token);
gt_status gt_parser_define(gt_parser *state, const gt_token *name, int *variable);
gt_status gt_parse_word(gt_parser *state, const char *word);
gt_status gt_parse_line_end(gt_parser *state);
gt_status gt_parse_literal(gt_parser *state, double *value);
gt_status gt_parse_sum(gt_parser *state, gt_sum *sum);
gt_status gt_parse_test(gt_parser *state, int depth);

/* parse_returns.c. Starts after `return`. */
gt_status gt_parse_return(gt_parser *state, gt_statement *statement);

#endif
