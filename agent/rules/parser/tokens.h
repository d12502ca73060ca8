/* The words of a rules text, as Python splits them. */
#ifndef GT_RULES_PARSER_TOKENS_H
#define GT_RULES_PARSER_TOKENS_H

#include "base/arena.h"

typedef enum {
    GT_TOKEN_NAME,
    GT_TOKEN_NUMBER,
    GT_TOKEN_SIGN, /* an operator or a bracket */
    GT_TOKEN_STRING,
    GT_TOKEN_NEWLINE, /* none comes inside brackets, or from a blank line */
    GT_TOKEN_END
} gt_token_kind;

typedef struct {
    gt_token_kind kind;
    const char *start;
    int length;
    int line, column; /* from 1; a column counts characters */
    const char *line_start;
} gt_token;

/* The list ends with GT_TOKEN_NEWLINE, unless it is empty, and then GT_TOKEN_END. */
gt_status gt_tokenize(const char *text, const char *where, gt_arena *arena, gt_token **tokens,
                      gt_error *error);

#endif
