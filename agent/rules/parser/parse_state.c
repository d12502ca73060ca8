/* Parsing the state of rules for a task: START, tuples of numbers, and what follows an action. A
 * tuple is a variable for each of its numbers. */
#include "rules/header.h"
#include "rules/masks.h"
#include "rules/parser/parser.h"

/* ---- Looking ahead ---- */

const gt_token *gt_token_item_end(const gt_token *token) {
    for (int depth = 0; !gt_token_ends_line(token); token++) {
        depth += gt_token_depth_change(token);
        if (depth < 0 || (depth == 0 && gt_token_is(token, ","))) {
            break;
        }
    }
    return token;
}

bool gt_token_opens_tuple(const gt_token *token) {
    return gt_token_is(token, "(") && gt_token_is(gt_token_item_end(token + 1), ",");
}

/* Whether the name is read or assigned anywhere from `token` on. */
static bool appears(const gt_token *token, const gt_token *name) {
    while (token->kind != GT_TOKEN_END && !gt_tokens_equal(token, name)) {
        token++;
    }
    return token->kind != GT_TOKEN_END;
}

/* Whether what follows a `return` is numbers alone, of which the last could number a state. */
static bool could_be_of_visits(const gt_token *token) {
    for (; !gt_token_ends_line(token); token++) {
        if (token->kind == GT_TOKEN_NAME) {
            return false;
        }
    }
    return gt_token_is(token - 2, ",") &&
           (int)strspn(token[-1].start, "0123456789") == token[-1].length;
}

/* Whether what follows a `return` cannot be just an action. */
static bool is_pair(const gt_token *token) {
    if (gt_token_is(gt_token_item_end(token), ",")) {
        return true;
    }
    return gt_token_opens_tuple(token) &&
           (gt_token_opens_tuple(token + 1) || gt_token_is(token + 1, GT_MASK_FUNCTION) ||
            gt_token_opens_tuple(gt_token_item_end(token + 1) + 1));
}

/* Whether a function without START gives a state for a task. It starts after its `def`. */
static bool returns_state(const gt_parser *parser, const gt_token *token) {
    const bool has_env = gt_header_has(parser->text, "env:");
    const bool names_actions = gt_header_has(parser->text, "actions:");
    if (!has_env && gt_header_describes_table(parser->text)) {
        return false;
    }
    for (; token->kind != GT_TOKEN_END && !gt_token_is(token, "def"); token++) {
        if (!gt_token_is(token, "return") || !is_pair(token + 1)) {
            continue;
        }
        const bool gives_probabilities = names_actions && gt_token_is(token + 1, "(");
        if (has_env || !(gives_probabilities || could_be_of_visits(token + 1))) {
            return true;
        }
    }
    return false;
}

/* ---- START ---- */

static gt_status parse_start_number(gt_parser *parser, double *value) {
    if (gt_parser_accept_truth(parser, value)) {
        return GT_OK;
    }
    if (gt_token_is(parser->token, "None")) {
        return gt_parser_refuse(parser, "a state holds only numbers; write START = 0, and to tell "
                                        "the first step, add a number that later steps set to 1");
    }
    const int sign = gt_parser_accept(parser, "-") ? -1 : 1;
    if (parser->token->kind != GT_TOKEN_NUMBER) {
        return gt_parser_expected(parser, "a number, or a tuple of numbers such as (0, 0)");
    }
    GT_TRY(gt_parse_literal(parser, value));
    *value = sign * *value + 0.0;
    return GT_OK;
}

/* Moves past a comma, and says whether another item follows, in brackets or not. */
static bool list_continues(gt_parser *parser) {
    return gt_parser_tuple_continues(parser) && !gt_token_ends_line(parser->token);
}

gt_status gt_parse_start(gt_parser *parser) {
    double *start = GT_NEW(parser->builder.arena, double, GT_MAX_STATE_SIZE);
    GT_TRY(gt_arena_check(parser->builder.arena, parser->error));
    parser->token += 2;
    const bool is_bracketed = gt_parser_accept(parser, "(");
    int count = 0;
    do {
        if (count == GT_MAX_STATE_SIZE) {
            return gt_parser_refuse(parser, "a state may have 256 numbers; keep fewer");
        }
        GT_TRY(parse_start_number(parser, &start[count++]));
    } while (list_continues(parser));
    parser->has_start = true;
    parser->state_is_tuple = count > 1 || gt_token_is(parser->token - 1, ",");
    gt_builder_use_state(&parser->builder, start, count);
    if (is_bracketed) {
        GT_TRY(gt_parse_word(parser, ")"));
    }
    return gt_parse_line_end(parser);
}

void gt_parser_detect_state(gt_parser *parser) {
    static const double ZERO = 0;
    if (!parser->has_start && (parser->expects_state || returns_state(parser, parser->token))) {
        gt_builder_use_state(&parser->builder, &ZERO, 1);
    }
}

/* ---- Named tuples ---- */

/* Adds a variable that the text cannot refer to, named like `stem_0`. */
static gt_status add_unseen_variable(gt_parser *parser, const gt_token *stem, int number,
                                     int *variable) {
    gt_arena *arena = parser->builder.arena;
    for (;; number++) {
        const char *name = gt_arena_format(arena, "%.*s_%d", stem->length, stem->start, number);
        GT_TRY(gt_arena_check(arena, parser->error));
        const gt_token word = {.start = name, .length = (int)strlen(name)};
        if (!appears(parser->first_token, &word) && gt_parser_find(parser, &word) == GT_NONE) {
            return gt_parser_add_variable(parser, &word, variable);
        }
    }
}

static gt_status add_tuple(gt_parser *parser, const gt_token *name) {
    const gt_rules *rules = &parser->builder.rules;
    if (parser->tuple_count == GT_MAX_NAMED_TUPLES) {
        return gt_parser_refuse(parser, "rules may name 8 tuples; use a name again");
    }
    parser->tuples[parser->tuple_count++] =
        (gt_named_tuple){.name = name, .first = rules->variable_count};
    for (int i = 0; i < rules->memory; i++) {
        int variable = 0;
        GT_TRY(add_unseen_variable(parser, name, i, &variable));
    }
    return GT_OK;
}

gt_status gt_parse_tuple_argument(gt_parser *parser) {
    GT_TRY(add_tuple(parser, parser->token));
    for (int i = 0; i < parser->builder.rules.memory; i++) {
        gt_parser_mark_assigned(parser, parser->builder.argument_count++);
    }
    return GT_OK;
}

/* ---- Values ---- */

static bool is_at_whole_tuple(const gt_parser *parser) {
    return parser->state_is_tuple && gt_parser_is_at_state(parser) &&
           !gt_token_is(parser->token + 1, "[");
}

/* Reads a tuple's name, a tuple in brackets or, if it `may_be_bare`, one without.
 * values: [GT_MAX_STATE_SIZE] */
static gt_status parse_values(gt_parser *parser, bool may_be_bare, gt_sum *values, int *count) {
    *count = 0;
    if (is_at_whole_tuple(parser)) {
        for (; *count < parser->builder.rules.memory; ++*count) {
            gt_term term = {0};
            GT_TRY(gt_parser_state_number(parser, parser->token, *count, &term));
            values[*count] = gt_builder_sum(&parser->builder, &term, 1);
        }
        parser->token++;
        return gt_arena_check(parser->builder.arena, parser->error);
    }
    const bool is_bracketed = gt_token_opens_tuple(parser->token);
    if (!is_bracketed && !(may_be_bare && gt_token_is(gt_token_item_end(parser->token), ","))) {
        return GT_OK;
    }
    parser->token += is_bracketed ? 1 : 0;
    do {
        GT_TRY(gt_parse_sum(parser, &values[(*count)++]));
    } while (*count < GT_MAX_STATE_SIZE && list_continues(parser));
    return is_bracketed ? gt_parse_word(parser, ")") : GT_OK;
}

static gt_status refuse_size(gt_parser *parser, const gt_token *token) {
    parser->token = token;
    if (!parser->state_is_tuple) {
        return gt_parser_refuse(parser, "the state is one number, unless START is a tuple; write "
                                        "one such as START = (0, 0) above def");
    }
    char cause[128];
    gt_format(cause, sizeof cause, "expected a tuple in round brackets, of %d numbers as START has",
              parser->builder.rules.memory);
    return gt_parser_refuse(parser, cause);
}

gt_status gt_parse_next_state(gt_parser *parser) {
    const gt_token *start = parser->token;
    gt_sum values[GT_MAX_STATE_SIZE];
    int count = 0;
    GT_TRY(parse_values(parser, false, values, &count));
    if (count != (parser->state_is_tuple ? parser->builder.rules.memory : 0)) {
        return refuse_size(parser, start);
    }
    if (!parser->state_is_tuple) {
        GT_TRY(gt_parse_sum(parser, &values[0]));
    }
    if (gt_token_comparison(parser->token) >= 0) {
        return gt_parser_refuse(parser, "a state holds numbers, and no comparison; test it with "
                                        "if, and give 1 or 0 in the branches");
    }
    gt_builder_next_state(&parser->builder, values);
    return GT_OK;
}

/* ---- Assignments ---- */

bool gt_parser_is_at_tuple_assignment(const gt_parser *parser) {
    const gt_token *token = parser->token;
    if (gt_token_is(token, "(") || gt_token_is(token, "[")) {
        return true;
    }
    if (!gt_token_is_name(token)) {
        return false;
    }
    return gt_token_is(token + 1, ",") || gt_parser_find_tuple(parser, token) ||
           (gt_token_is(token + 1, "=") &&
            (gt_token_is(gt_token_item_end(token + 2), ",") || gt_token_opens_tuple(token + 2)));
}

/* Reads names up to `=`. They lie at every second token from `*first` on. */
static gt_status parse_targets(gt_parser *parser, const gt_token **first, int *count) {
    const char *closing = gt_token_is(parser->token, "[") ? "]" : ")";
    const bool is_bracketed = gt_parser_accept(parser, "(") || gt_parser_accept(parser, "[");
    *first = parser->token;
    *count = 0;
    do {
        if (!gt_token_is_name(parser->token) || gt_parser_find_tuple(parser, parser->token)) {
            return gt_parser_expected(parser, "the name of a number");
        }
        parser->token++;
        ++*count;
    } while (gt_parser_accept(parser, ",") && gt_token_is_name(parser->token));
    if (*count == 1 && !gt_token_is(parser->token - 1, ",")) {
        return gt_parser_expected(parser, "a comma, as a tuple of one has");
    }
    if (is_bracketed) {
        GT_TRY(gt_parse_word(parser, closing));
    }
    return gt_parse_word(parser, "=");
}

/* Python computes all the values before it assigns any. */
static gt_status assign_at_once(gt_parser *parser, const int *targets, gt_sum *values, int count) {
    gt_rules_builder *builder = &parser->builder;
    for (int i = 0; i < count; i++) {
        bool reads_earlier = false;
        for (int earlier = 0; earlier < i; earlier++) {
            reads_earlier |= gt_sum_reads(&builder->rules, values[i], targets[earlier]);
        }
        if (reads_earlier) {
            int held = 0;
            GT_TRY(
                add_unseen_variable(parser, &(gt_token){.start = "next", .length = 4}, i, &held));
            gt_builder_assign(builder, held, values[i]);
            gt_builder_term(builder, held, 1);
            values[i] = gt_builder_end_sum(builder);
        }
    }
    for (int i = 0; i < count; i++) {
        gt_builder_assign(builder, targets[i], values[i]);
        gt_parser_mark_assigned(parser, targets[i]);
    }
    return gt_parse_line_end(parser);
}

/* Whether the function opens by unpacking its state into names that can be the state's own. The
 * parser is after the `=`. */
static bool names_the_state(const gt_parser *parser, const gt_token *first, int count) {
    const gt_token *state = parser->token;
    if (parser->builder.rules.statement_count > 0 || count != parser->builder.rules.memory ||
        gt_parser_find_tuple(parser, state) != &parser->tuples[0] ||
        !gt_token_ends_line(state + 1)) {
        return false;
    }
    const bool is_read_again = appears(state + 1, state);
    for (int i = 0; i < count; i++) {
        const gt_token *name = &first[2 * i];
        for (int earlier = 0; earlier < i; earlier++) {
            if (gt_tokens_equal(&first[2 * earlier], name)) {
                return false;
            }
        }
        if (gt_parser_find(parser, name) != GT_NONE ||
            (is_read_again && gt_is_assigned_from(state + 1, name))) {
            return false;
        }
    }
    return !parser->state_is_named && !gt_is_assigned_from(state + 1, state);
}

static gt_status parse_unpacking(gt_parser *parser) {
    const gt_token *first = NULL;
    int count = 0;
    GT_TRY(parse_targets(parser, &first, &count));
    if (names_the_state(parser, first, count)) {
        parser->state_is_named = true;
        for (int i = 0; i < count; i++) {
            GT_TRY(gt_parser_copy_name(parser, &first[2 * i], &parser->builder.rules.names[i]));
        }
        parser->token++;
        return gt_parse_line_end(parser);
    }
    const gt_token *source = parser->token;
    gt_sum values[GT_MAX_STATE_SIZE];
    int value_count = 0;
    GT_TRY(parse_values(parser, true, values, &value_count));
    if (value_count == 0) {
        return refuse_size(parser, source);
    }
    if (value_count != count) {
        parser->token = source;
        return gt_parser_refuse(parser, "this tuple has more or fewer numbers than there are names "
                                        "before it; give each number one");
    }
    int targets[GT_MAX_STATE_SIZE];
    for (int i = 0; i < count; i++) {
        GT_TRY(gt_parser_target(parser, &first[2 * i], &targets[i]));
    }
    return assign_at_once(parser, targets, values, count);
}

gt_status gt_parse_tuple_assignment(gt_parser *parser) {
    const gt_token *name = parser->token;
    if (!gt_token_is_name(name) || gt_token_is(name + 1, ",")) {
        return parse_unpacking(parser);
    }
    if (!gt_token_is(name + 1, "=")) {
        return gt_parser_refuse(parser, "a tuple cannot be changed in part; assign a new one");
    }
    parser->token += 2;
    gt_sum values[GT_MAX_STATE_SIZE];
    int count = 0;
    GT_TRY(parse_values(parser, true, values, &count));
    if (!parser->state_is_tuple || count != parser->builder.rules.memory) {
        return refuse_size(parser, name + 2);
    }
    if (gt_parser_find(parser, name) != GT_NONE || gt_token_is(name, "START") ||
        gt_token_is(name, "pi") || gt_token_is(name, GT_MASK_ARGUMENT) ||
        gt_token_is(name, GT_MASK_FUNCTION)) {
        parser->token = name;
        return gt_parser_refuse(parser, "this name is taken; give the tuple another");
    }
    if (!gt_parser_find_tuple(parser, name)) {
        GT_TRY(add_tuple(parser, name));
    }
    int targets[GT_MAX_STATE_SIZE];
    for (int i = 0; i < count; i++) {
        targets[i] = gt_parser_find_tuple(parser, name)->first + i;
    }
    return assign_at_once(parser, targets, values, count);
}
