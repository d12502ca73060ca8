#include "rules/parser/tokens.h"

#include <string.h>

enum { MAX_TOKENS = 1 << 20 };

typedef struct {
    gt_token position; /* of the next character */
    int bracket_depth;
    bool is_in_line; /* whether the line has had a token */
} token_scanner;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Letters outside ASCII are left out: a typeset minus or a no-break space would pass for one. */
static bool is_word_character(char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_line_break(char c) {
    return c == '\n' || c == '\r';
}

/* Whether the byte is not the first of its character in UTF-8. */
static bool is_continuation_byte(char c) {
    return ((unsigned char)c & 0xc0) == 0x80;
}

static void advance(token_scanner *scanner, int bytes) {
    gt_token *position = &scanner->position;
    for (int i = 0; i < bytes; i++) {
        const char c = *position->start;
        position->start++;
        if (c == '\n' || (c == '\r' && *position->start != '\n')) {
            position->line++;
            position->column = 1;
            position->line_start = position->start;
        } else if (!is_continuation_byte(c)) {
            position->column++;
        }
    }
}

/* Skips spaces, a comment, and a backslash that joins the next line to this one. */
static void skip_blanks(token_scanner *scanner) {
    for (;;) {
        advance(scanner, (int)strspn(scanner->position.start, " \t\f"));
        if (*scanner->position.start == '#') {
            advance(scanner, (int)strcspn(scanner->position.start, "\r\n"));
        }
        const char *next = scanner->position.start;
        if (!scanner->is_in_line || next[0] != '\\' || !is_line_break(next[1])) {
            return;
        }
        advance(scanner, next[1] == '\r' && next[2] == '\n' ? 3 : 2);
    }
}

/* With its quotes, or 0 if it is never closed. */
static int string_length(const char *start) {
    const bool is_triple = start[1] == start[0] && start[2] == start[0];
    const int quotes = is_triple ? 3 : 1;
    for (int i = quotes; start[i] != '\0' && (is_triple || start[i] != '\n'); i++) {
        if (strncmp(start + i, start, (size_t)quotes) == 0) {
            return i + quotes;
        }
        if (start[i] == '\\' && start[i + 1] != '\0') {
            i++;
        }
    }
    return 0;
}

static int name_length(const char *start) {
    int length = 1;
    while (is_word_character(start[length])) {
        length++;
    }
    return length;
}

/* It takes in any letters, so that the parser refuses 0x10 or 2x as a whole. */
static int number_length(const char *start) {
    for (int length = 1;; length++) {
        const char c = start[length];
        const bool follows_e = start[length - 1] == 'e' || start[length - 1] == 'E';
        const bool is_exponent_sign = follows_e && (c == '-' || c == '+');
        if (!is_word_character(c) && c != '.' && !is_exponent_sign) {
            return length;
        }
    }
}

/* Python's operators of two characters, or else any one character. */
static int sign_length(const char *start) {
    int length = 1;
    if ((strchr("<>=!+-*/", start[0]) && start[1] == '=') || strncmp(start, "**", 2) == 0 ||
        strncmp(start, "->", 2) == 0) {
        length = 2;
    }
    while (is_continuation_byte(start[length])) {
        length++;
    }
    return length;
}

static gt_token peek(const token_scanner *scanner) {
    gt_token token = scanner->position;
    const char *start = token.start;
    if (*start == '\0') {
        token.kind = scanner->is_in_line ? GT_TOKEN_NEWLINE : GT_TOKEN_END;
    } else if (is_line_break(*start)) {
        token.kind = GT_TOKEN_NEWLINE;
        token.length = 1;
    } else if (*start == '"' || *start == '\'') {
        token.kind = GT_TOKEN_STRING;
        token.length = string_length(start);
    } else if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
        token.kind = GT_TOKEN_NUMBER;
        token.length = number_length(start);
    } else if (is_word_character(*start)) {
        token.kind = GT_TOKEN_NAME;
        token.length = name_length(start);
    } else {
        token.kind = GT_TOKEN_SIGN;
        token.length = sign_length(start);
    }
    return token;
}

static gt_token next_token(token_scanner *scanner) {
    for (;;) {
        skip_blanks(scanner);
        const gt_token token = peek(scanner);
        advance(scanner, token.length);
        if (*token.start == '(') {
            scanner->bracket_depth++;
        } else if (*token.start == ')') {
            scanner->bracket_depth--;
        }
        const bool ends_no_statement = !scanner->is_in_line || scanner->bracket_depth > 0;
        if (!is_line_break(*token.start) || !ends_no_statement) {
            scanner->is_in_line = token.kind != GT_TOKEN_NEWLINE;
            return token;
        }
    }
}

/* Counts the tokens, and stores them unless `tokens` is NULL. */
static gt_status scan(const char *text, const char *where, gt_token *tokens, int *count,
                      gt_error *error) {
    token_scanner scanner = {
        .position = {.start = text, .line = 1, .column = 1, .line_start = text}};
    *count = 0;
    gt_token token;
    do {
        token = next_token(&scanner);
        if (token.kind == GT_TOKEN_STRING && token.length == 0) {
            return GT_REFUSE(error, "%s:%d:%d: this quote is never closed", where, token.line,
                             token.column);
        }
        if (tokens) {
            tokens[*count] = token;
        }
        ++*count;
    } while (token.kind != GT_TOKEN_END);
    return GT_OK;
}

gt_status gt_tokenize(const char *text, const char *where, gt_arena *arena, gt_token **tokens,
                      gt_error *error) {
    int count = 0;
    GT_TRY(scan(text, where, NULL, &count, error));
    if (count > MAX_TOKENS) {
        return GT_REFUSE(error, "%s: rules may have %d words and signs; make them shorter", where,
                         MAX_TOKENS);
    }
    *tokens = GT_NEW(arena, gt_token, count);
    GT_TRY(gt_arena_check(arena, error));
    return scan(text, where, *tokens, &count, error);
}
