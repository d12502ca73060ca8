#include "rules/tokens.h"

#include <string.h>

typedef struct {
    gt_token place; /* of the next character */
    int depth;      /* of brackets */
} scanner;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Letters outside ASCII are left out: a typeset minus or a no-break space would pass for one. */
static bool is_word(char c) {
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static void advance(scanner *state, int count) {
    gt_token *place = &state->place;
    for (; count > 0; count--) {
        char c = *place->start++;
        place->column += ((unsigned char)c & 0xc0) != 0x80;
        if (c == '\n' || (c == '\r' && *place->start != '\n')) {
            *place = (gt_token){.start = place->start,
                                .line = place->line + 1,
                                .column = 1,
                                .line_start = place->start};
        }
    }
}

/* 0 if it is never closed. */
static int string_length(const char *at) {
    int quotes = at[1] == at[0] && at[2] == at[0] ? 3 : 1;
    for (int i = quotes; at[i] && (quotes == 3 || at[i] != '\n');
         i += 1 + (at[i] == '\\' && at[i + 1])) {
        if (strncmp(at + i, at, (size_t)quotes) == 0) {
            return i + quotes;
        }
    }
    return 0;
}

static gt_token classify(gt_token token) {
    const char *at = token.start;
    token.length = 1;
    if (*at == '\n' || *at == '\r') {
        token.kind = GT_TOKEN_NEWLINE;
    } else if (*at == '"' || *at == '\'') {
        token.kind = GT_TOKEN_STRING;
        token.length = string_length(at);
    } else if (is_word(*at) || (*at == '.' && is_digit(at[1]))) {
        bool number = is_digit(*at) || *at == '.';
        token.kind = number ? GT_TOKEN_NUMBER : GT_TOKEN_NAME;
        for (at++;
             is_word(*at) ||
             (number && (*at == '.' || ((*at == '-' || *at == '+') && (at[-1] | 0x20) == 'e')));
             at++) {
            token.length++;
        }
    } else {
        token.kind = GT_TOKEN_SIGN;
        token.length += (strchr("<>=!+-*/", *at) && at[1] == '=') || strncmp(at, "**", 2) == 0 ||
                        strncmp(at, "->", 2) == 0;
        while (((unsigned char)at[token.length] & 0xc0) == 0x80) {
            token.length++;
        }
    }
    return token;
}

/* Counts the tokens, and stores them unless `tokens` is NULL. */
static gt_status scan(const char *text, const char *where, gt_token *tokens, int *count,
                      gt_error *error) {
    scanner state = {{.start = text, .line = 1, .column = 1, .line_start = text}, 0};
    bool in_line = false;
    for (*count = 0;;) {
        advance(&state, (int)strspn(state.place.start, " \t\f"));
        const char *at = state.place.start;
        advance(&state, *at == '#' ? (int)strcspn(at, "\r\n") : 0);
        at = state.place.start;
        if (in_line && *at == '\\' && (at[1] == '\n' || at[1] == '\r')) {
            advance(&state, 2 + (at[1] == '\r' && at[2] == '\n'));
            continue;
        }
        gt_token token = *at ? classify(state.place) : state.place;
        token.kind = *at ? token.kind : in_line ? GT_TOKEN_NEWLINE : GT_TOKEN_END;
        if (token.kind == GT_TOKEN_STRING && token.length == 0) {
            return GT_REFUSE(error, "%s:%d:%d: this quote is never closed", where, token.line,
                             token.column);
        }
        state.depth += (*at == '(') - (*at == ')');
        advance(&state, token.length);
        if (token.kind == GT_TOKEN_NEWLINE && *at && (!in_line || state.depth > 0)) {
            continue;
        }
        in_line = token.kind != GT_TOKEN_NEWLINE;
        if (tokens) {
            tokens[*count] = token;
        }
        ++*count;
        if (token.kind == GT_TOKEN_END) {
            return GT_OK;
        }
    }
}

gt_status gt_tokenize(const char *text, const char *where, gt_arena *arena, gt_token **tokens,
                      gt_error *error) {
    int n = 0;
    int *count = &n;
    enum { MOST_TOKENS = 1 << 20 };
    GT_TRY(scan(text, where, NULL, count, error));
    if (*count > MOST_TOKENS) {
        return GT_REFUSE(error, "%s: rules may have %d words and signs; make them shorter", where,
                         MOST_TOKENS);
    }
    *tokens = GT_NEW(arena, gt_token, *count);
    GT_TRY(gt_arena_check(arena, error));
    return scan(text, where, *tokens, count, error);
}
