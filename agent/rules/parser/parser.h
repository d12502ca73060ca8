/* What the parts of the recursive-descent parser share. parse.c reads statements, parse_returns.c
 * what follows `return`, parse_expressions.c sums, parse_tests.c tests, parse_masks.c what action
 * masks add, parse_state.c what a task's state adds, and parser.c single tokens. */
#ifndef GT_RULES_PARSER_PARSER_H
#define GT_RULES_PARSER_PARSER_H

#include "rules/builder.h"
#include "rules/parser/tokens.h"

#include <string.h>

/* A set of variables, one bit each. */
typedef struct {
    uint64_t bits[GT_MAX_VARIABLES / 64];
} gt_variable_set;

/* Python's compiler recurses once for each further term of a sum or factor of a product, and then
 * within each of them. An expression's height is the most steps that this can take. */
enum { GT_MAX_HEIGHT = 1500, GT_MAX_WAITING_TERMS = GT_MAX_HEIGHT + 1 };

/* A tuple of the state's size. Its numbers are the variables from `first` on. */
typedef struct {
    const gt_token *name;
    int first;
} gt_named_tuple;

enum { GT_MAX_NAMED_TUPLES = 8 };

typedef struct {
    const char *text;
    const gt_token *first_token;
    const gt_token *token; /* the next one to read */
    const char *where;
    gt_error *error;
    gt_arena *scratch; /* for what the rules do not keep */
    gt_rules_builder builder;
    gt_variable_set assigned; /* those that have a value on every path to here */
    int nesting;              /* blocks around the token */
    int chain;                /* tests around it, each elif included */
    bool has_returned;        /* whether a return has been read, which the others must resemble */

    int brackets;     /* sums around the token */
    gt_term *waiting; /* [GT_MAX_WAITING_TERMS]: a stack of the terms of unfinished sums */
    int waiting_count;
    int height; /* of the last expression, or part of one, that was read */

    bool is_imported[GT_OPERATOR_COUNT];
    const gt_token *calls[GT_OPERATOR_COUNT]; /* the last call of each function, or NULL */
    bool imports_pi, reads_pi;

    bool expects_state; /* whether the caller knows that the first argument is a task's state */
    bool has_start, state_is_tuple;
    bool state_is_named; /* whether its numbers have taken the names that it is unpacked into */
    gt_named_tuple tuples[GT_MAX_NAMED_TUPLES]; /* The first is the state that is handed in. */
    int tuple_count;
} gt_parser;

static inline bool gt_token_is(const gt_token *token, const char *word) {
    return token->length == (int)strlen(word) && strncmp(token->start, word, strlen(word)) == 0;
}

static inline bool gt_tokens_equal(const gt_token *first, const gt_token *second) {
    return first->length == second->length &&
           strncmp(first->start, second->start, (size_t)first->length) == 0;
}

static inline bool gt_token_ends_line(const gt_token *token) {
    return token->kind == GT_TOKEN_NEWLINE || token->kind == GT_TOKEN_END;
}

/* parser.c */

/* Whether it is an identifier that Python lets a variable have. */
bool gt_token_is_name(const gt_token *token);
/* 1 for an opening bracket, -1 for a closing one, and else 0. */
int gt_token_depth_change(const gt_token *token);

/* Moves past the next token if it is `word`, and says whether it was. */
bool gt_parser_accept(gt_parser *parser, const char *word);
/* Moves past a comma, and says whether another item of the tuple follows. */
bool gt_parser_tuple_continues(gt_parser *parser);

/* Both refuse the text, at the next token. */
gt_status gt_parser_refuse(const gt_parser *parser, const char *cause);
gt_status gt_parser_expected(const gt_parser *parser, const char *what);

/* Each moves past what it names, or refuses. */
gt_status gt_parse_word(gt_parser *parser, const char *word);
gt_status gt_parse_line_end(gt_parser *parser);
gt_status gt_parse_literal(gt_parser *parser, double *value);
/* An integer without a sign. `what` is for the message. */
gt_status gt_parse_index(gt_parser *parser, const char *what, int *index);

/* The variable of that name, or GT_NONE. */
int gt_parser_find(const gt_parser *parser, const gt_token *name);
bool gt_parser_is_assigned(const gt_parser *parser, int variable);
void gt_parser_mark_assigned(gt_parser *parser, int variable);

/* A copy of a variable's name, which lives with the rules. It refuses the names that masks need. */
gt_status gt_parser_copy_name(gt_parser *parser, const gt_token *token, const char **name);
gt_status gt_parser_add_variable(gt_parser *parser, const gt_token *name, int *variable);
/* The variable of that name, which is added if it is new. */
gt_status gt_parser_target(gt_parser *parser, const gt_token *name, int *variable);
gt_status gt_parser_refuse_mask_name(const gt_parser *parser);

/* parse_expressions.c */

gt_status gt_parse_sum(gt_parser *parser, gt_sum *sum);

/* parse_tests.c */

/* The token as a gt_comparison, or -1. */
int gt_token_comparison(const gt_token *token);
/* Adds its conditions to the builder's test. */
gt_status gt_parse_test(gt_parser *parser);

/* parse_masks.c */

/* Reads first_allowed(), which stands below the present function, and sets `*start` to its first
 * token. The parser stays where it is. */
gt_status gt_parse_mask_function(gt_parser *parser, const gt_token **start);
/* Reads a call of first_allowed(), after the word `return`. */
gt_status gt_parse_preferences(gt_parser *parser);

/* parse_state_numbers.c */

/* Whether any statement from `token` on assigns the name. */
bool gt_is_assigned_from(const gt_token *token, const gt_token *name);
/* Moves past True or False, and says whether one was there. */
bool gt_parser_accept_truth(gt_parser *parser, double *value);
const gt_named_tuple *gt_parser_find_tuple(const gt_parser *parser, const gt_token *name);
/* Whether the next token names START or a tuple. */
bool gt_parser_is_at_state(const gt_parser *parser);
/* Number `index` of what such a token names. */
gt_status gt_parser_state_number(const gt_parser *parser, const gt_token *name, int index,
                                 gt_term *term);
/* Reads such a token, and any index after it. */
gt_status gt_parse_state_number(gt_parser *parser, gt_term *term);

/* parse_state.c */

/* The comma, the closing bracket or the end of the line that ends the item at this token. */
const gt_token *gt_token_item_end(const gt_token *token);
bool gt_token_opens_tuple(const gt_token *token);

/* Starts at `START =`. */
gt_status gt_parse_start(gt_parser *parser);
/* Follows `def`, and gives rules without START a state of one number if their returns show one. */
void gt_parser_detect_state(gt_parser *parser);
/* Takes the next token for the argument that is a tuple, and stays there. */
gt_status gt_parse_tuple_argument(gt_parser *parser);

/* An assignment with a tuple on either side. */
bool gt_parser_is_at_tuple_assignment(const gt_parser *parser);
gt_status gt_parse_tuple_assignment(gt_parser *parser);

/* Starts after the comma that follows a leaf's action. */
gt_status gt_parse_next_state(gt_parser *parser);

/* parse_returns.c */

/* Starts after the word `return`. */
gt_status gt_parse_return(gt_parser *parser);

#endif
