/* From text to rules, without running it. What it accepts means the same in Python. */
#include "rules/parser.h"

enum { MAX_CHAIN = 500 };

static int new_statement(gt_parser *state, gt_statement_kind kind) {
    gt_rules *rules = state->rules;
    rules->statements[rules->statement_count] = (gt_statement){
        kind, .next = GT_NONE, .line = state->token->line, .then = GT_NONE, .otherwise = GT_NONE};
    return rules->statement_count++;
}

static gt_status parse_simple(gt_parser *state, int *at) {
    const gt_token *name = state->token;
    *at = new_statement(state, gt_token_is(name, "return") ? GT_RETURN : GT_ASSIGN);
    gt_statement *statement = &state->rules->statements[*at];
    if (gt_parser_accept(state, "return")) {
        return gt_parse_return(state, statement);
    }
    GT_TRY(gt_token_is_name(name) ? GT_OK
                                  : gt_parser_expected(state, "if, return or an assignment"));
    state->token++;
    GT_TRY(gt_parse_word(state, "="));
    GT_TRY(gt_parse_sum(state, &statement->value));
    GT_TRY(gt_parser_define(state, name, &statement->target));
    return gt_parse_line_end(state);
}

static int indent_of(const gt_token *token) {
    return token->kind == GT_TOKEN_END ? -1 : (int)(token->start - token->line_start);
}

/* Whether `inner` is indented as `outer` is, or starts so and goes further. */
static bool shares_indent(const gt_token *inner, const gt_token *outer) {
    return indent_of(inner) >= indent_of(outer) &&
           strncmp(inner->line_start, outer->line_start, (size_t)indent_of(outer)) == 0;
}

static bool is_aligned(const gt_token *token, const gt_token *other) {
    return indent_of(token) == indent_of(other) && shares_indent(token, other);
}

static gt_status parse_block(gt_parser *state, const gt_token *owner, int *list);

/* Starts at `if` or `elif`. */
static gt_status parse_if(gt_parser *state, int *at) {
    gt_rules *rules = state->rules;
    const gt_token *keyword = state->token;
    GT_TRY(++state->chain <= MAX_CHAIN
               ? GT_OK
               : gt_parser_refuse(state, "500 tests may lead to a line; split the chain"));
    *at = new_statement(state, GT_IF);
    gt_statement *statement = &rules->statements[*at];
    state->token++;
    statement->condition = rules->condition_count;
    GT_TRY(gt_parse_test(state, 0));
    statement->conditions = rules->condition_count - statement->condition;

    gt_assigned other = state->known;
    GT_TRY(parse_block(state, keyword, &statement->then));
    gt_assigned after_then = state->known;
    state->known = other;
    if (is_aligned(state->token, keyword) && gt_token_is(state->token, "elif")) {
        GT_TRY(parse_if(state, &statement->otherwise));
    } else if (is_aligned(state->token, keyword) && gt_parser_accept(state, "else")) {
        GT_TRY(parse_block(state, keyword, &statement->otherwise));
    }
    for (int i = 0; i < GT_COUNT(other.bits); i++) {
        state->known.bits[i] &= after_then.bits[i];
    }
    state->chain--;
    return GT_OK;
}

static void skip_docstring(gt_parser *state) {
    if (state->token->kind == GT_TOKEN_STRING && state->token[1].kind == GT_TOKEN_NEWLINE) {
        state->token += 2;
    }
}

/* Starts at the colon of the line that `owner` begins. */
static gt_status parse_block(gt_parser *state, const gt_token *owner, int *list) {
    GT_TRY(gt_parse_word(state, ":"));
    if (state->token->kind != GT_TOKEN_NEWLINE) {
        return parse_simple(state, list);
    }
    const gt_token *first = ++state->token;
    if (indent_of(first) <= indent_of(owner) || !shares_indent(first, owner)) {
        return gt_parser_expected(state, "an indented line");
    }
    GT_TRY(++state->nesting <= GT_MAX_NESTING
               ? GT_OK
               : gt_parser_refuse(state, "rules may nest 90 deep; use elif"));
    while (indent_of(state->token) > indent_of(owner)) {
        if (!is_aligned(state->token, first)) {
            return gt_parser_refuse(state, "this line is indented unlike its block; line it up");
        }
        if (state->token == first && gt_token_is(owner, "def") && first->kind == GT_TOKEN_STRING) {
            skip_docstring(state);
            GT_TRY(state->token == first ? gt_parser_expected(state, "if, return or an assignment")
                                         : GT_OK);
            continue;
        }
        GT_TRY(gt_token_is(state->token, "if") ? parse_if(state, list) : parse_simple(state, list));
        list = &state->rules->statements[*list].next;
    }
    state->nesting--;
    return GT_OK;
}

static gt_status parse_function(gt_parser *state) {
    gt_rules *rules = state->rules;
    skip_docstring(state);
    const gt_token *keyword = state->token;
    GT_TRY(gt_token_is(keyword, "def") && indent_of(keyword) == 0
               ? GT_OK
               : gt_parser_expected(state, "def policy(...):"));
    state->token++;
    GT_TRY(gt_parse_word(state, "policy"));
    GT_TRY(gt_parse_word(state, "("));
    do {
        int variable = 0;
        GT_TRY(gt_token_is_name(state->token) ? GT_OK
                                              : gt_parser_expected(state, "an argument's name"));
        if (gt_parser_find(state, state->token) != GT_NONE ||
            rules->variable_count == GT_MAX_OBSERVATIONS) {
            return gt_parser_refuse(state,
                                    "arguments must have different names, and may number 1024");
        }
        GT_TRY(gt_parser_define(state, state->token++, &variable));
    } while (gt_parser_accept(state, ",") && !gt_token_is(state->token, ")"));
    rules->policy.inputs = rules->variable_count;
    GT_TRY(gt_parse_word(state, ")"));
    GT_TRY(parse_block(state, keyword, &rules->first));
    rules->policy.inputs -= rules->policy.memory;
    GT_TRY(state->token->kind == GT_TOKEN_END
               ? GT_OK
               : gt_parser_expected(state, "nothing after the function"));
    if (!gt_rules_always_return(rules, rules->first)) {
        state->token--;
        return gt_parser_refuse(
            state, "policy can get here without an action; add an else, or a last return");
    }
    return GT_OK;
}

static gt_status parse(gt_parser *state) {
    const int tokens = state->tokens;
    gt_arena *arena = state->arena;
    gt_rules *rules = state->rules = GT_NEW(arena, gt_rules, 1);
    GT_TRY(gt_arena_check(arena, state->error));
    /* A statement takes two tokens or more, a condition three, and a sum one for each term. */
    *rules = (gt_rules){
        .policy.kind = &gt_rules_class,
        .first = GT_NONE,
        .names = GT_NEW(arena, const char *, GT_MIN(tokens, GT_MAX_VARIABLES)),
        .statements = GT_NEW(arena, gt_statement, tokens / 2 + 1),
        .conditions = GT_NEW(arena, gt_condition, tokens / 3 + 1),
        .terms = GT_NEW(arena, gt_term, tokens + 1),
    };
    GT_TRY(gt_arena_check(arena, state->error));
    GT_TRY(parse_function(state));
    return gt_rules_bind(rules, NULL, NULL, NULL);
}

gt_status gt_rules_parse(const char *text, const char *where, gt_arena *arena, gt_rules **rules,
                         gt_error *error) {
    gt_arena scratch = {0};
    gt_token *tokens = NULL;
    int count = 0;
    gt_status status = gt_tokenize(text, where, &scratch, &tokens, &count, error);
    gt_parser state = {
        .token = tokens, .where = where, .arena = arena, .error = error, .tokens = count};
    status = status == GT_OK ? parse(&state) : status;
    *rules = state.rules;
    gt_arena_free(&scratch);
    return status;
}
