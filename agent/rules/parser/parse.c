#include "rules/parser/parse.h"

#include "rules/masks.h"
#include "rules/parser/parser.h"

static const char A_STATEMENT[] = "if, return or an assignment";

/* `sign` is what starts a type hint at this place. */
static gt_status check_no_type_hint(const gt_parser *parser, const char *sign) {
    if (gt_token_is(parser->token, sign)) {
        return gt_parser_refuse(parser, "rules have no type hints; remove this one");
    }
    return GT_OK;
}

static gt_status parse_assignment(gt_parser *parser) {
    const gt_token *target = parser->token;
    if (!gt_token_is_name(target)) {
        return gt_parser_expected(parser, A_STATEMENT);
    }
    parser->token++;
    GT_TRY(check_no_type_hint(parser, ":"));
    GT_TRY(gt_parse_word(parser, "="));
    gt_sum value;
    GT_TRY(gt_parse_sum(parser, &value));

    int variable = 0;
    GT_TRY(gt_parser_target(parser, target, &variable));
    gt_parser_mark_assigned(parser, variable);
    gt_builder_assign(&parser->builder, variable, value);
    return gt_parse_line_end(parser);
}

/* A statement that takes one line. */
static gt_status parse_simple_statement(gt_parser *parser) {
    parser->builder.line = parser->token->line;
    if (gt_parser_accept(parser, "return")) {
        return gt_parse_return(parser);
    }
    if (parser->builder.rules.start && gt_parser_is_at_tuple_assignment(parser)) {
        return gt_parse_tuple_assignment(parser);
    }
    return parse_assignment(parser);
}

/* The token must start its line. The end of the text closes every block. */
static int indent_of(const gt_token *token) {
    return token->kind == GT_TOKEN_END ? -1 : (int)(token->start - token->line_start);
}

/* Whether the indentation of `inner` starts with that of `outer`, tab for tab and space for space.
 */
static bool shares_indent(const gt_token *inner, const gt_token *outer) {
    return indent_of(inner) >= indent_of(outer) &&
           strncmp(inner->line_start, outer->line_start, (size_t)indent_of(outer)) == 0;
}

static bool is_aligned(const gt_token *token, const gt_token *other) {
    return indent_of(token) == indent_of(other) && shares_indent(token, other);
}

static gt_status parse_block(gt_parser *parser, const gt_token *owner);

/* Starts at `if` or `elif`. */
static gt_status parse_if(gt_parser *parser) {
    const gt_token *keyword = parser->token;
    if (parser->chain == GT_MAX_CHAIN) {
        return gt_parser_refuse(parser, "500 tests may lead to a line; split the chain");
    }
    parser->chain++;
    parser->token++;
    GT_TRY(gt_parse_test(parser));
    parser->builder.line = keyword->line;
    const int statement = gt_builder_if(&parser->builder);

    const gt_variable_set assigned_before = parser->assigned;
    GT_TRY(parse_block(parser, keyword));
    const gt_variable_set assigned_by_then = parser->assigned;

    parser->assigned = assigned_before;
    gt_builder_else(&parser->builder, statement);
    if (is_aligned(parser->token, keyword) && gt_token_is(parser->token, "elif")) {
        GT_TRY(parse_if(parser));
    } else if (is_aligned(parser->token, keyword) && gt_parser_accept(parser, "else")) {
        GT_TRY(parse_block(parser, keyword));
    }
    gt_builder_end_if(&parser->builder, statement);

    /* Afterwards a variable has a value only if both branches give it one. */
    for (int i = 0; i < GT_COUNT(assigned_by_then.bits); i++) {
        parser->assigned.bits[i] &= assigned_by_then.bits[i];
    }
    parser->chain--;
    return GT_OK;
}

static void skip_docstring(gt_parser *parser) {
    if (parser->token->kind == GT_TOKEN_STRING && parser->token[1].kind == GT_TOKEN_NEWLINE) {
        parser->token += 2;
    }
}

/* Starts at the colon of the line that begins with `owner`. */
static gt_status parse_block(gt_parser *parser, const gt_token *owner) {
    GT_TRY(gt_parse_word(parser, ":"));
    if (parser->token->kind != GT_TOKEN_NEWLINE) {
        return parse_simple_statement(parser);
    }
    parser->token++;
    const gt_token *first = parser->token;
    if (indent_of(first) <= indent_of(owner) || !shares_indent(first, owner)) {
        return gt_parser_expected(parser, "an indented line");
    }
    if (parser->nesting == GT_MAX_NESTING) {
        return gt_parser_refuse(parser, "rules may nest 90 deep; use elif");
    }
    parser->nesting++;
    if (gt_token_is(owner, "def")) {
        skip_docstring(parser);
    }
    while (indent_of(parser->token) > indent_of(owner)) {
        if (!is_aligned(parser->token, first)) {
            return gt_parser_refuse(parser, "this line is indented unlike its block; line it up");
        }
        if (gt_token_is(parser->token, "if")) {
            GT_TRY(parse_if(parser));
        } else {
            GT_TRY(parse_simple_statement(parser));
        }
    }
    parser->nesting--;
    return GT_OK;
}

/* Whether `allowed=` or `*, allowed=` starts at the token. */
static bool starts_mask_argument(const gt_token *token) {
    if (gt_token_is(token, "*") && gt_token_is(token + 1, ",")) {
        token += 2;
    }
    return gt_token_is(token, GT_MASK_ARGUMENT) && gt_token_is(token + 1, "=");
}

/* Reads `allowed=None`, which is the last argument. */
static gt_status parse_mask_argument(gt_parser *parser) {
    const gt_rules *rules = &parser->builder.rules;
    for (int variable = 0; variable < rules->variable_count; variable++) {
        if (gt_is_mask_name(rules->names[variable])) {
            return gt_parser_refuse_mask_name(parser);
        }
    }
    while (!gt_parser_accept(parser, "=")) {
        parser->token++;
    }
    GT_TRY(gt_parse_word(parser, "None"));
    gt_parser_accept(parser, ",");
    return gt_parse_word(parser, ")");
}

static gt_status add_argument(gt_parser *parser) {
    if (parser->state_is_tuple && parser->builder.argument_count == 0) {
        return gt_parse_tuple_argument(parser);
    }
    const char *name = NULL;
    GT_TRY(gt_parser_copy_name(parser, parser->token, &name));
    gt_parser_mark_assigned(parser, gt_builder_argument(&parser->builder, name));
    return gt_arena_check(parser->builder.arena, parser->error);
}

static gt_status parse_arguments(gt_parser *parser, bool *has_masks) {
    GT_TRY(gt_parse_word(parser, "("));
    do {
        if (parser->builder.argument_count > 0 && starts_mask_argument(parser->token)) {
            *has_masks = true;
            return parse_mask_argument(parser);
        }
        if (!gt_token_is_name(parser->token)) {
            return gt_parser_expected(parser, "an argument's name");
        }
        if (gt_parser_find(parser, parser->token) != GT_NONE ||
            gt_parser_find_tuple(parser, parser->token) ||
            parser->builder.argument_count == GT_MAX_OBSERVATIONS) {
            return gt_parser_refuse(parser,
                                    "arguments must have different names, and may number 1024");
        }
        GT_TRY(add_argument(parser));
        parser->token++;
        GT_TRY(check_no_type_hint(parser, ":"));
    } while (gt_parser_tuple_continues(parser));
    return gt_parse_word(parser, ")");
}

static gt_status parse_imported_name(gt_parser *parser) {
    if (gt_parser_accept(parser, "pi")) {
        parser->imports_pi = true;
        return GT_OK;
    }
    for (int kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (gt_operators[kind].needs_import &&
            gt_parser_accept(parser, gt_operators[kind].python)) {
            parser->is_imported[kind] = true;
            return GT_OK;
        }
    }
    return gt_parser_expected(parser, "sqrt, sin, cos, atan2 or pi");
}

/* Starts after the word `from`. */
static gt_status parse_import(gt_parser *parser) {
    GT_TRY(gt_parse_word(parser, "math"));
    GT_TRY(gt_parse_word(parser, "import"));
    const bool is_bracketed = gt_parser_accept(parser, "(");
    do {
        GT_TRY(parse_imported_name(parser));
    } while (is_bracketed ? gt_parser_tuple_continues(parser) : gt_parser_accept(parser, ","));
    if (is_bracketed) {
        GT_TRY(gt_parse_word(parser, ")"));
    }
    return gt_parse_line_end(parser);
}

/* In Python a variable hides the function or constant of its name, even on the lines before it. */
static gt_status check_hidden_names(gt_parser *parser) {
    const gt_rules *rules = &parser->builder.rules;
    for (int kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (parser->calls[kind] && (gt_parser_find(parser, parser->calls[kind]) != GT_NONE ||
                                    gt_parser_find_tuple(parser, parser->calls[kind]))) {
            parser->token = parser->calls[kind];
            return gt_parser_refuse(parser, "a variable has this function's name; rename it");
        }
    }
    for (int variable = 0; parser->reads_pi && variable < rules->variable_count; variable++) {
        if (strcmp(rules->names[variable], "pi") == 0) {
            return GT_REFUSE(parser->error,
                             "%s: pi is both imported and assigned; rename the variable",
                             parser->where);
        }
    }
    return GT_OK;
}

/* Reads any imports and START. */
static gt_status parse_preamble(gt_parser *parser) {
    while (indent_of(parser->token) == 0) {
        if (gt_parser_accept(parser, "from")) {
            GT_TRY(parse_import(parser));
        } else if (!parser->has_start && gt_token_is(parser->token, "START") &&
                   gt_token_is(parser->token + 1, "=")) {
            GT_TRY(gt_parse_start(parser));
        } else {
            break;
        }
    }
    return GT_OK;
}

static gt_status parse_function(gt_parser *parser, gt_rules **rules) {
    parser->waiting = GT_NEW(parser->scratch, gt_term, GT_MAX_WAITING_TERMS);
    GT_TRY(gt_arena_check(parser->scratch, parser->error));
    skip_docstring(parser);
    GT_TRY(parse_preamble(parser));
    const gt_token *keyword = parser->token;
    if (gt_token_is_name(keyword) &&
        (gt_token_is(keyword + 1, "=") || gt_token_is(keyword + 1, ":"))) {
        return gt_parser_refuse(parser, "expected def policy(...):, since rules assign nothing "
                                        "above it but START; move this line into the function");
    }
    if (!gt_token_is(keyword, "def") || indent_of(keyword) != 0) {
        return gt_parser_expected(parser, "def policy(...):");
    }
    parser->token++;
    gt_parser_detect_state(parser);
    GT_TRY(gt_parse_word(parser, "policy"));
    bool has_masks = false;
    GT_TRY(parse_arguments(parser, &has_masks));
    GT_TRY(check_no_type_hint(parser, "->"));
    /* It lists the actions, which the returns are checked against, so it is read first. */
    const gt_token *mask_function = NULL;
    if (has_masks) {
        GT_TRY(gt_parse_mask_function(parser, &mask_function));
    }
    GT_TRY(parse_block(parser, keyword));
    if (parser->token->kind != GT_TOKEN_END && parser->token != mask_function) {
        return gt_parser_expected(parser, "nothing after the function");
    }
    GT_TRY(gt_arena_check(parser->builder.arena, parser->error));
    GT_TRY(check_hidden_names(parser));
    if (!gt_rules_always_return(&parser->builder.rules, parser->builder.rules.first)) {
        parser->token--;
        return gt_parser_refuse(
            parser, "policy can get here without an action; add an else, or a last return");
    }
    return gt_error_at(gt_builder_finish(&parser->builder, rules, parser->error), parser->where,
                       parser->error);
}

static gt_status parse_text(const char *text, const char *where, bool expects_state,
                            gt_arena *arena, gt_rules **rules, gt_error *error) {
    gt_arena scratch = {0};
    gt_token *tokens = NULL;
    gt_status status = gt_tokenize(text, where, &scratch, &tokens, error);
    if (status == GT_OK) {
        gt_parser parser = {.text = text,
                            .first_token = tokens,
                            .token = tokens,
                            .expects_state = expects_state,
                            .where = where,
                            .error = error,
                            .scratch = &scratch,
                            .builder = gt_builder_start(arena)};
        status = parse_function(&parser, rules);
    }
    gt_arena_free(&scratch);
    return status;
}

gt_status gt_rules_parse(const char *text, const char *where, gt_arena *arena, gt_rules **rules,
                         gt_error *error) {
    return parse_text(text, where, false, arena, rules, error);
}

gt_status gt_rules_parse_with_state(const char *text, const char *where, gt_arena *arena,
                                    gt_rules **rules, gt_error *error) {
    return parse_text(text, where, true, arena, rules, error);
}
