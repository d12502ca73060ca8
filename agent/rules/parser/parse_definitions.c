/* Reading `NAME = EXPRESSION`, in which every function of rules may be called with no import. */
#include "base/source.h"
#include "rules/definitions.h"
#include "rules/masks.h"
#include "rules/parser/parser.h"

enum { MAX_LISTED_NAMES = 24, LONGEST_QUOTED_NAME = 60 };

static bool names_function(const gt_token *token) {
    for (int kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (gt_operators[kind].is_call && gt_token_is(token, gt_operators[kind].python)) {
            return true;
        }
    }
    return false;
}

static gt_status refuse_name(gt_parser *parser, const gt_token *token, const char *fault) {
    parser->token = token;
    const char *cause =
        gt_arena_format(parser->scratch, "%.*s %s", GT_MIN(token->length, LONGEST_QUOTED_NAME),
                        token->start, fault);
    GT_TRY(gt_arena_check(parser->scratch, parser->error));
    return gt_parser_refuse(parser, cause);
}

static gt_status refuse_unknown_name(gt_parser *parser, const gt_token *token) {
    const gt_rules *rules = &parser->builder.rules;
    gt_text fault = {0};
    gt_text_add(&fault, "is neither an observation nor defined earlier; the names are");
    for (int i = 0; i < GT_MIN(rules->variable_count, MAX_LISTED_NAMES); i++) {
        gt_text_add(&fault, "%s %s", i > 0 ? "," : "", rules->names[i]);
    }
    if (rules->variable_count > MAX_LISTED_NAMES) {
        gt_text_add(&fault, " and %d more", rules->variable_count - MAX_LISTED_NAMES);
    }
    gt_status status = gt_text_check(&fault, parser->error);
    if (status == GT_OK) {
        status = refuse_name(parser, token, fault.data);
    }
    gt_text_free(&fault);
    return status;
}

/* The messages of the parser of rules would speak of arguments and imports. */
static gt_status check_names(gt_parser *parser) {
    for (const gt_token *token = parser->token; token->kind != GT_TOKEN_END; token++) {
        if (!gt_token_is_name(token)) {
            continue;
        }
        const bool is_variable = gt_parser_find(parser, token) != GT_NONE;
        if (gt_token_is(token + 1, ".")) {
            return refuse_name(parser, token, "cannot be used with a dot; write just sin(x)");
        }
        if (gt_token_is(token + 1, "(") && is_variable) {
            return refuse_name(parser, token, "names an input here, and cannot be called");
        }
        if (!gt_token_is(token + 1, "(") && !is_variable && !gt_token_is(token, "pi")) {
            return refuse_unknown_name(parser, token);
        }
    }
    return GT_OK;
}

/* Whether rules and their exports can print the name as it is. */
static bool is_free_name(const gt_token *token, const char *name, gt_arena *scratch) {
    const char *const *printed = gt_identifiers(&name, 1, false, scratch);
    return printed && strcmp(printed[0], name) == 0 && !names_function(token) &&
           !gt_token_is(token, "pi") && !gt_is_mask_name(name);
}

static gt_status add_definition(gt_parser *parser, const gt_token *target, gt_sum value,
                                gt_definitions *definitions) {
    const int variable = gt_parser_find(parser, target);
    if (variable >= definitions->inputs) {
        const gt_sum earlier = gt_definition_value(definitions, variable - definitions->inputs);
        if (gt_sums_equal(&parser->builder.rules, earlier, value)) {
            return GT_OK;
        }
        return refuse_name(parser, target, "is already defined otherwise; choose another name");
    }
    if (variable != GT_NONE) {
        return refuse_name(parser, target, "is an observation; choose another name");
    }
    if (definitions->inputs + definitions->count == GT_MAX_OBSERVATIONS) {
        return refuse_name(parser, target, "is past the 1024 inputs that a policy may read");
    }
    gt_arena *arena = parser->builder.arena;
    const char *name = gt_arena_format(arena, "%.*s", target->length, target->start);
    GT_TRY(gt_arena_check(arena, parser->error));
    if (!is_free_name(target, name, parser->scratch)) {
        return refuse_name(parser, target,
                           "cannot name a feature; use letters, digits and single underscores "
                           "between them, and no name of a function");
    }
    definitions->builder = parser->builder;
    gt_definitions_add(definitions, name, value);
    return gt_arena_check(arena, parser->error);
}

static gt_status parse_definition(gt_parser *parser, gt_definitions *definitions) {
    parser->waiting = GT_NEW(parser->scratch, gt_term, GT_MAX_WAITING_TERMS);
    GT_TRY(gt_arena_check(parser->scratch, parser->error));
    GT_TRY(gt_arena_check(parser->builder.arena, parser->error));
    for (int kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        parser->is_imported[kind] = true;
    }
    for (int variable = 0; variable < parser->builder.rules.variable_count; variable++) {
        gt_parser_mark_assigned(parser, variable);
    }
    const gt_token *target = parser->token;
    if (!gt_token_is_name(target) || !gt_token_is(target + 1, "=")) {
        return gt_parser_refuse(parser, "expected NAME = EXPRESSION, such as speed = abs(x1)");
    }
    parser->token += 2;
    GT_TRY(check_names(parser));
    gt_sum value;
    GT_TRY(gt_parse_sum(parser, &value));
    GT_TRY(gt_parse_line_end(parser));
    if (parser->token->kind != GT_TOKEN_END) {
        return gt_parser_expected(parser, "one definition");
    }
    return add_definition(parser, target, value, definitions);
}

gt_status gt_definitions_parse(gt_definitions *definitions, const char *text, const char *where,
                               gt_error *error) {
    gt_arena scratch = {0};
    gt_token *tokens = NULL;
    gt_status status = gt_tokenize(text, where, &scratch, &tokens, error);
    if (status == GT_OK) {
        gt_parser parser = {.token = tokens,
                            .where = where,
                            .error = error,
                            .scratch = &scratch,
                            .builder = definitions->builder,
                            .imports_pi = true};
        status = parse_definition(&parser, definitions);
    }
    gt_arena_free(&scratch);
    return status;
}

gt_status gt_definitions_append(gt_definitions *definitions, const gt_definitions *from,
                                gt_error *error) {
    GT_TRY(gt_arena_check(definitions->builder.arena, error));
    const char *names[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < from->inputs + from->count; i++) {
        names[i] = gt_definitions_rules(i < from->inputs ? definitions : from)->names[i];
    }
    for (int i = 0; i < from->count; i++) {
        gt_text text = {0};
        gt_definition_print(from, i, names, false, &text);
        gt_status status = gt_text_check(&text, error);
        if (status == GT_OK) {
            status = gt_definitions_parse(definitions, text.data, "the model's definitions", error);
        }
        gt_text_free(&text);
        GT_TRY(status);
    }
    return GT_OK;
}
