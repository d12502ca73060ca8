/* The names, sums and tests of a rules text. */
#include "base/source.h"
#include "rules/parser.h"

enum { MAX_CONDITIONS = 4096 };

gt_status gt_parser_refuse(const gt_parser *state, const char *cause) {
    return GT_REFUSE(state->error, "%s:%d:%d: %s", state->where, state->token->line,
                     state->token->column, cause);
}

gt_status gt_parser_expected(const gt_parser *state, const char *what) {
    static const char *const HINTS[][2] = {
        {"or", "; write it as an elif"},
        {"not", "; turn the comparison round"},
        {"!=", "; use == and swap the branches"},
        {"/", "; multiply by a number instead"},
        {"*", "; a term is one number times one name"},
        {"(", "; rules call nothing, and brackets must be multiplied out"},
        {"[", "; give each number of the observation its own argument"},
        {"import", "; rules import nothing. If this is a soft model's export, use its model.json"},
    };
    const gt_token *token = state->token;
    const char *hint = "";
    for (int i = 0; i < GT_COUNT(HINTS); i++) {
        hint = gt_token_is(token, HINTS[i][0]) ? HINTS[i][1] : hint;
    }
    char cause[320];
    if (token->kind >= GT_TOKEN_NEWLINE) {
        gt_format(cause, sizeof cause, "expected %s before the end of the %s", what,
                  token->kind == GT_TOKEN_END ? "text" : "line");
    } else {
        gt_format(cause, sizeof cause, "expected %s, but found \"%.*s\"%s", what,
                  GT_MIN(token->length, 40), token->start, hint);
    }
    return gt_parser_refuse(state, cause);
}

gt_status gt_parse_word(gt_parser *state, const char *word) {
    char quoted[16];
    gt_format(quoted, sizeof quoted, "\"%s\"", word);
    return gt_parser_accept(state, word) ? GT_OK : gt_parser_expected(state, quoted);
}

gt_status gt_parse_line_end(gt_parser *state) {
    GT_TRY(state->token->kind == GT_TOKEN_NEWLINE
               ? GT_OK
               : gt_parser_expected(state, "the end of the line"));
    state->token++;
    return GT_OK;
}

bool gt_token_is_name(const gt_token *token) {
    char word[16];
    gt_format(word, sizeof word, "%.*s", token->length, token->start);
    return token->kind == GT_TOKEN_NAME && !gt_is_python_keyword(word);
}

int gt_parser_find(const gt_parser *state, const gt_token *token) {
    for (int i = 0; i < state->rules->variable_count; i++) {
        if (gt_token_is(token, state->rules->names[i])) {
            return i;
        }
    }
    return GT_NONE;
}

/* Gives the variable that `name` stands for a value, from here on. */
gt_status gt_parser_define(gt_parser *state, const gt_token *name, int *variable) {
    gt_rules *rules = state->rules;
    *variable = gt_parser_find(state, name);
    if (*variable == GT_NONE) {
        GT_TRY(rules->variable_count < GT_MAX_VARIABLES
                   ? GT_OK
                   : gt_parser_refuse(state, "rules may have 2048 names; use some again"));
        *variable = rules->variable_count++;
        rules->names[*variable] = gt_arena_format(state->arena, "%.*s", name->length, name->start);
    }
    state->known.bits[*variable / 64] |= UINT64_C(1) << (*variable % 64);
    return gt_arena_check(state->arena, state->error);
}

gt_status gt_parse_literal(gt_parser *state, double *value) {
    const gt_token *token = state->token;
    char digits[64];
    bool fits =
        gt_format(digits, sizeof digits, "%.*s", token->length, token->start) < sizeof digits;
    bool octal = digits[0] == '0' && digits[strspn(digits, "0")] && !strpbrk(digits, ".eE");
    if (token->kind != GT_TOKEN_NUMBER || !fits || octal || !gt_parse_number(digits, value)) {
        return gt_parser_expected(state, "a finite decimal number");
    }
    state->token++;
    return GT_OK;
}

/* Multiplies `term` by a number or a name, with its signs. */
static gt_status parse_factor(gt_parser *state, gt_term *term, bool *has_number) {
    while (gt_token_is(state->token, "-") || gt_token_is(state->token, "+")) {
        term->weight *= gt_token_is(state->token++, "-") ? -1 : 1;
    }
    const gt_token *token = state->token;
    if (token->kind == GT_TOKEN_NUMBER && !*has_number) {
        double value = 0;
        GT_TRY(gt_parse_literal(state, &value));
        term->weight *= value;
        *has_number = true;
        return GT_OK;
    }
    if (!gt_token_is_name(token) || term->variable != GT_CONSTANT) {
        return gt_parser_expected(state, *has_number ? "a name"
                                         : term->variable == GT_CONSTANT
                                             ? "a number or a name"
                                             : "a number, since rules are linear");
    }
    if (gt_token_is(token + 1, "(")) {
        return gt_parser_refuse(state, "rules call no function; write it with if and else");
    }
    int variable = gt_parser_find(state, token);
    if (variable == GT_NONE || !(state->known.bits[variable / 64] >> (variable % 64) & 1)) {
        char cause[160];
        gt_format(cause, sizeof cause, "%.*s %s", GT_MIN(token->length, 60), token->start,
                  variable == GT_NONE
                      ? "is neither an argument nor assigned above; check its spelling"
                      : "is not assigned on every way here; assign it in each branch");
        return gt_parser_refuse(state, cause);
    }
    term->variable = variable;
    state->token++;
    return GT_OK;
}

gt_status gt_parse_sum(gt_parser *state, gt_sum *sum) {
    gt_rules *rules = state->rules;
    bool bracketed = gt_parser_accept(state, "(");
    sum->first = rules->term_count;
    do {
        gt_term term = {GT_CONSTANT, 1};
        bool has_number = false;
        GT_TRY(parse_factor(state, &term, &has_number));
        GT_TRY(gt_parser_accept(state, "*") ? parse_factor(state, &term, &has_number) : GT_OK);
        rules->terms[rules->term_count++] = term;
    } while (gt_token_is(state->token, "+") || gt_token_is(state->token, "-"));
    if (rules->terms[rules->term_count - 1].variable != GT_CONSTANT) {
        rules->terms[rules->term_count++] = (gt_term){GT_CONSTANT, 0};
    }
    sum->count = rules->term_count - sum->first;
    return bracketed ? gt_parse_word(state, ")") : GT_OK;
}

static int comparison_of(const gt_token *token) {
    char sign[4];
    gt_format(sign, sizeof sign, "%.*s", token->length, token->start);
    return gt_choice_index(GT_COMPARISONS, sign);
}

/* Whether the bracket here holds a comparison, and not just a sum. */
static bool opens_test(const gt_token *token) {
    if (!gt_token_is(token, "(")) {
        return false;
    }
    for (int depth = 1; depth > 0 && (++token)->kind < GT_TOKEN_NEWLINE;) {
        depth += gt_token_is(token, "(") - gt_token_is(token, ")");
        if (comparison_of(token) >= 0) {
            return true;
        }
    }
    return false;
}

gt_status gt_parse_test(gt_parser *state, int depth) {
    gt_rules *rules = state->rules;
    do {
        if (depth < GT_MAX_NESTING && opens_test(state->token)) {
            state->token++;
            GT_TRY(gt_parse_test(state, depth + 1));
            GT_TRY(gt_parse_word(state, ")"));
            continue;
        }
        GT_TRY(rules->condition_count < MAX_CONDITIONS
                   ? GT_OK
                   : gt_parser_refuse(state, "rules may have 4096 conditions; make them shorter"));
        gt_condition *condition = &rules->conditions[rules->condition_count++];
        GT_TRY(gt_parse_sum(state, &condition->left));
        int comparison = comparison_of(state->token);
        GT_TRY(comparison >= 0 ? GT_OK : gt_parser_expected(state, "<, <=, >, >= or =="));
        condition->comparison = (gt_comparison)comparison;
        state->token++;
        GT_TRY(gt_parse_sum(state, &condition->right));
        if (comparison_of(state->token) >= 0) {
            return gt_parser_refuse(state, "a condition is one comparison; join two with and");
        }
    } while (gt_parser_accept(state, "and"));
    return GT_OK;
}
