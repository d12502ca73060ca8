/* From text to rules, without running it. What it accepts means the same in Python. */
#include "base/source.h"
#include "policy/rules.h"
#include "policy/tokens.h"

#include <string.h>

enum { MAX_NESTING = 90, MAX_CHAIN = 500, MAX_CONDITIONS = 4096 };
/* Probabilities that were rounded by hand may miss 1 by this much. */
static const double SUM_SLACK = 0.02;
static const char UNLIKE[] = "this return is unlike the first; give every return the same shape";

/* The variables that have a value on every way to a statement. */
typedef struct {
    uint64_t bits[GT_MAX_VARIABLES / 64];
} assigned;

typedef struct {
    const gt_token *token;
    const char *where;
    gt_rules *rules;
    gt_arena *arena;
    gt_error *error;
    assigned known;
    int nesting, chain; /* of blocks, and of elifs too, which Python nests */
    int returns, amount_count, tokens;
} parser;

static bool is(const gt_token *token, const char *word) {
    return token->length == (int)strlen(word) && strncmp(token->start, word, strlen(word)) == 0;
}

static bool accept(parser *state, const char *word) {
    bool found = is(state->token, word);
    state->token += found;
    return found;
}

static gt_status refuse(const parser *state, const char *cause) {
    return GT_REFUSE(state->error, "%s:%d:%d: %s", state->where, state->token->line,
                     state->token->column, cause);
}

static gt_status expected(const parser *state, const char *what) {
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
        hint = is(token, HINTS[i][0]) ? HINTS[i][1] : hint;
    }
    char cause[320];
    if (token->kind >= GT_TOKEN_NEWLINE) {
        gt_format(cause, sizeof cause, "expected %s before the end of the %s", what,
                  token->kind == GT_TOKEN_END ? "text" : "line");
    } else {
        gt_format(cause, sizeof cause, "expected %s, but found \"%.*s\"%s", what,
                  GT_MIN(token->length, 40), token->start, hint);
    }
    return refuse(state, cause);
}

static gt_status expect(parser *state, const char *word) {
    char quoted[16];
    gt_format(quoted, sizeof quoted, "\"%s\"", word);
    return accept(state, word) ? GT_OK : expected(state, quoted);
}

static gt_status end_line(parser *state) {
    GT_TRY(state->token->kind == GT_TOKEN_NEWLINE ? GT_OK : expected(state, "the end of the line"));
    state->token++;
    return GT_OK;
}

static bool is_name(const gt_token *token) {
    char word[16];
    gt_format(word, sizeof word, "%.*s", token->length, token->start);
    return token->kind == GT_TOKEN_NAME && !gt_is_python_keyword(word);
}

static int find_variable(const parser *state, const gt_token *token) {
    for (int i = 0; i < state->rules->variable_count; i++) {
        if (is(token, state->rules->names[i])) {
            return i;
        }
    }
    return GT_NONE;
}

/* Gives the variable that `name` stands for a value, from here on. */
static gt_status define(parser *state, const gt_token *name, int *variable) {
    gt_rules *rules = state->rules;
    *variable = find_variable(state, name);
    if (*variable == GT_NONE) {
        GT_TRY(rules->variable_count < GT_MAX_VARIABLES
                   ? GT_OK
                   : refuse(state, "rules may have 2048 names; use some again"));
        *variable = rules->variable_count++;
        rules->names[*variable] = gt_arena_format(state->arena, "%.*s", name->length, name->start);
    }
    state->known.bits[*variable / 64] |= UINT64_C(1) << (*variable % 64);
    return gt_arena_check(state->arena, state->error);
}

static gt_status parse_number(parser *state, double *value) {
    const gt_token *token = state->token;
    char digits[64];
    bool fits =
        gt_format(digits, sizeof digits, "%.*s", token->length, token->start) < sizeof digits;
    bool octal = digits[0] == '0' && digits[strspn(digits, "0")] && !strpbrk(digits, ".eE");
    if (token->kind != GT_TOKEN_NUMBER || !fits || octal || !gt_parse_number(digits, value)) {
        return expected(state, "a finite decimal number");
    }
    state->token++;
    return GT_OK;
}

/* Multiplies `term` by a number or a name, with its signs. */
static gt_status parse_factor(parser *state, gt_term *term, bool *has_number) {
    while (is(state->token, "-") || is(state->token, "+")) {
        term->weight *= is(state->token++, "-") ? -1 : 1;
    }
    const gt_token *token = state->token;
    if (token->kind == GT_TOKEN_NUMBER && !*has_number) {
        double value = 0;
        GT_TRY(parse_number(state, &value));
        term->weight *= value;
        *has_number = true;
        return GT_OK;
    }
    if (!is_name(token) || term->variable != GT_CONSTANT) {
        return expected(state, *has_number ? "a name"
                               : term->variable == GT_CONSTANT
                                   ? "a number or a name"
                                   : "a number, since rules are linear");
    }
    if (is(token + 1, "(")) {
        return refuse(state, "rules call no function; write it with if and else");
    }
    int variable = find_variable(state, token);
    if (variable == GT_NONE || !(state->known.bits[variable / 64] >> (variable % 64) & 1)) {
        char cause[160];
        gt_format(cause, sizeof cause, "%.*s %s", GT_MIN(token->length, 60), token->start,
                  variable == GT_NONE
                      ? "is neither an argument nor assigned above; check its spelling"
                      : "is not assigned on every way here; assign it in each branch");
        return refuse(state, cause);
    }
    term->variable = variable;
    state->token++;
    return GT_OK;
}

static gt_status parse_sum(parser *state, gt_sum *sum) {
    gt_rules *rules = state->rules;
    bool bracketed = accept(state, "(");
    sum->first = rules->term_count;
    do {
        gt_term term = {GT_CONSTANT, 1};
        bool has_number = false;
        GT_TRY(parse_factor(state, &term, &has_number));
        GT_TRY(accept(state, "*") ? parse_factor(state, &term, &has_number) : GT_OK);
        rules->terms[rules->term_count++] = term;
    } while (is(state->token, "+") || is(state->token, "-"));
    if (rules->terms[rules->term_count - 1].variable != GT_CONSTANT) {
        rules->terms[rules->term_count++] = (gt_term){GT_CONSTANT, 0};
    }
    sum->count = rules->term_count - sum->first;
    return bracketed ? expect(state, ")") : GT_OK;
}

static int comparison_of(const gt_token *token) {
    char sign[4];
    gt_format(sign, sizeof sign, "%.*s", token->length, token->start);
    return gt_choice_index(GT_COMPARISONS, sign);
}

/* Whether the bracket here holds a comparison, and not just a sum. */
static bool opens_test(const gt_token *token) {
    if (!is(token, "(")) {
        return false;
    }
    for (int depth = 1; depth > 0 && (++token)->kind < GT_TOKEN_NEWLINE;) {
        depth += is(token, "(") - is(token, ")");
        if (comparison_of(token) >= 0) {
            return true;
        }
    }
    return false;
}

static gt_status parse_test(parser *state, int depth) {
    gt_rules *rules = state->rules;
    do {
        if (depth < MAX_NESTING && opens_test(state->token)) {
            state->token++;
            GT_TRY(parse_test(state, depth + 1));
            GT_TRY(expect(state, ")"));
            continue;
        }
        GT_TRY(rules->condition_count < MAX_CONDITIONS
                   ? GT_OK
                   : refuse(state, "rules may have 4096 conditions; make them shorter"));
        gt_condition *condition = &rules->conditions[rules->condition_count++];
        GT_TRY(parse_sum(state, &condition->left));
        int comparison = comparison_of(state->token);
        GT_TRY(comparison >= 0 ? GT_OK : expected(state, "<, <=, >, >= or =="));
        condition->comparison = (gt_comparison)comparison;
        state->token++;
        GT_TRY(parse_sum(state, &condition->right));
        if (comparison_of(state->token) >= 0) {
            return refuse(state, "a condition is one comparison; join two with and");
        }
    } while (accept(state, "and"));
    return GT_OK;
}

static int new_statement(parser *state, gt_statement_kind kind) {
    gt_rules *rules = state->rules;
    rules->statements[rules->statement_count] = (gt_statement){
        kind, .next = GT_NONE, .line = state->token->line, .then = GT_NONE, .otherwise = GT_NONE};
    return rules->statement_count++;
}

static gt_status parse_signed(parser *state, double *value) {
    const bool minus = accept(state, "-");
    GT_TRY(parse_number(state, value));
    *value = minus ? -*value : *value;
    return GT_OK;
}

/* `(0.9, 0.1),` or, for an amount, `(2.5,),` or `2.5,` */
static gt_status parse_prediction(parser *state, gt_sum *values) {
    gt_rules *rules = state->rules;
    const gt_token *start = state->token;
    const bool bracketed = accept(state, "(");
    double total = 0;
    bool negative = false;
    values->first = rules->term_count;
    do {
        double value = 0;
        GT_TRY(parse_signed(state, &value));
        rules->terms[rules->term_count++] = (gt_term){GT_CONSTANT, value};
        total += value;
        negative |= value < 0;
    } while (++values->count < GT_MAX_ACTIONS && bracketed && accept(state, ",") &&
             !is(state->token, ")"));
    GT_TRY(bracketed ? expect(state, ")") : GT_OK);
    if (values->count > 1 && (negative || fabs(total - 1) > SUM_SLACK)) {
        state->token = start;
        return refuse(state, "probabilities must lie from 0 to 1 and add up to 1; mend them");
    }
    return accept(state, ",") ? GT_OK : expected(state, "a comma and the next state");
}

/* A sum, within min() and max() whose other argument is a number. */
static gt_status parse_amount(parser *state, gt_amount *amount, int depth) {
    const bool is_min = is(state->token, "min");
    if ((!is_min && !is(state->token, "max")) || !is(state->token + 1, "(") || depth == 2) {
        return parse_sum(state, &amount->sum);
    }
    state->token += 2;
    const gt_token *after = state->token + is(state->token, "-");
    const bool bound_first = after->kind == GT_TOKEN_NUMBER && is(after + 1, ",");
    double bound = 0;
    GT_TRY(bound_first ? parse_signed(state, &bound) : parse_amount(state, amount, depth + 1));
    GT_TRY(expect(state, ","));
    GT_TRY(bound_first ? parse_amount(state, amount, depth + 1) : parse_signed(state, &bound));
    amount->low = (is_min ? fmin : fmax)(amount->low, bound);
    amount->high = (is_min ? fmin : fmax)(amount->high, bound);
    return expect(state, ")");
}

static gt_status parse_amounts(parser *state, gt_statement *statement) {
    gt_rules *rules = state->rules;
    const gt_token *start = state->token++;
    if (state->returns++ == 0) {
        rules->amounts = GT_NEW(state->arena, gt_amount, state->tokens / 2);
        GT_TRY(gt_arena_check(state->arena, state->error));
    }
    statement->amount = state->amount_count;
    for (bool more = rules->amounts; more; more = accept(state, ",") && !is(state->token, ")")) {
        gt_amount *amount = &rules->amounts[state->amount_count++];
        *amount = (gt_amount){.low = -INFINITY, .high = INFINITY};
        GT_TRY(parse_amount(state, amount, 0));
    }
    const int count = state->amount_count - statement->amount;
    GT_TRY(count != 1 || is(state->token - 1, ",")
               ? GT_OK
               : expected(state, "a comma, as a tuple of one has"));
    if (!rules->amounts || (state->returns > 1 && count != rules->policy.outputs)) {
        state->token = start;
        return refuse(state, UNLIKE);
    }
    rules->policy.outputs = count;
    memset(&state->known, 0xff, sizeof state->known);
    GT_TRY(expect(state, ")"));
    return end_line(state);
}

/* Whether the line ends with the bracket that starts here. */
static bool is_tuple(const gt_token *token) {
    int depth = 0;
    do {
        depth += is(token, "(") - is(token, ")");
    } while ((++token)->kind < GT_TOKEN_NEWLINE && depth > 0);
    return is(token - 1, ")") && token->kind >= GT_TOKEN_NEWLINE;
}

static gt_status parse_return(parser *state, gt_statement *statement) {
    gt_policy *policy = &state->rules->policy;
    const gt_token *start = state->token;
    const gt_token *after = start + is(start, "-");
    if (is(start, "(") && is_tuple(start) && policy->memory == 0) {
        return parse_amounts(state, statement);
    }
    if (is(start, "(") || (after->kind == GT_TOKEN_NUMBER && is(after + 1, ","))) {
        GT_TRY(parse_prediction(state, &statement->value));
    }
    if (state->returns++ > 0 &&
        (statement->value.count != policy->outputs || state->rules->amounts)) {
        state->token = start;
        return refuse(state, UNLIKE);
    }
    policy->outputs = statement->value.count;
    policy->memory = policy->outputs > 0;
    bool negative = !policy->memory && accept(state, "-");
    const gt_token *token = state->token;
    double number = 0;
    if (parse_number(state, &number) != GT_OK || number > GT_MAX_ACTION_START ||
        (int)strspn(token->start, "0123456789") != token->length) {
        state->token = token;
        return expected(state, policy->memory ? "the next state's number" : "an action's number");
    }
    statement->action = (int)(negative ? -number : number);
    memset(&state->known, 0xff, sizeof state->known); /* nothing after it is reached */
    return end_line(state);
}

static gt_status parse_simple(parser *state, int *at) {
    const gt_token *name = state->token;
    *at = new_statement(state, is(name, "return") ? GT_RETURN : GT_ASSIGN);
    gt_statement *statement = &state->rules->statements[*at];
    if (accept(state, "return")) {
        return parse_return(state, statement);
    }
    GT_TRY(is_name(name) ? GT_OK : expected(state, "if, return or an assignment"));
    state->token++;
    GT_TRY(expect(state, "="));
    GT_TRY(parse_sum(state, &statement->value));
    GT_TRY(define(state, name, &statement->target));
    return end_line(state);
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

static gt_status parse_block(parser *state, const gt_token *owner, int *list);

/* Starts at `if` or `elif`. */
static gt_status parse_if(parser *state, int *at) {
    gt_rules *rules = state->rules;
    const gt_token *keyword = state->token;
    GT_TRY(++state->chain <= MAX_CHAIN
               ? GT_OK
               : refuse(state, "500 tests may lead to a line; split the chain"));
    *at = new_statement(state, GT_IF);
    gt_statement *statement = &rules->statements[*at];
    state->token++;
    statement->condition = rules->condition_count;
    GT_TRY(parse_test(state, 0));
    statement->conditions = rules->condition_count - statement->condition;

    assigned other = state->known;
    GT_TRY(parse_block(state, keyword, &statement->then));
    assigned after_then = state->known;
    state->known = other;
    if (is_aligned(state->token, keyword) && is(state->token, "elif")) {
        GT_TRY(parse_if(state, &statement->otherwise));
    } else if (is_aligned(state->token, keyword) && accept(state, "else")) {
        GT_TRY(parse_block(state, keyword, &statement->otherwise));
    }
    for (int i = 0; i < GT_COUNT(other.bits); i++) {
        state->known.bits[i] &= after_then.bits[i];
    }
    state->chain--;
    return GT_OK;
}

static void skip_docstring(parser *state) {
    if (state->token->kind == GT_TOKEN_STRING && state->token[1].kind == GT_TOKEN_NEWLINE) {
        state->token += 2;
    }
}

/* Starts at the colon of the line that `owner` begins. */
static gt_status parse_block(parser *state, const gt_token *owner, int *list) {
    GT_TRY(expect(state, ":"));
    if (state->token->kind != GT_TOKEN_NEWLINE) {
        return parse_simple(state, list);
    }
    const gt_token *first = ++state->token;
    if (indent_of(first) <= indent_of(owner) || !shares_indent(first, owner)) {
        return expected(state, "an indented line");
    }
    GT_TRY(++state->nesting <= MAX_NESTING ? GT_OK
                                           : refuse(state, "rules may nest 90 deep; use elif"));
    while (indent_of(state->token) > indent_of(owner)) {
        if (!is_aligned(state->token, first)) {
            return refuse(state, "this line is indented unlike its block; line it up");
        }
        if (state->token == first && is(owner, "def") && first->kind == GT_TOKEN_STRING) {
            skip_docstring(state);
            GT_TRY(state->token == first ? expected(state, "if, return or an assignment") : GT_OK);
            continue;
        }
        GT_TRY(is(state->token, "if") ? parse_if(state, list) : parse_simple(state, list));
        list = &state->rules->statements[*list].next;
    }
    state->nesting--;
    return GT_OK;
}

static gt_status parse_function(parser *state) {
    gt_rules *rules = state->rules;
    skip_docstring(state);
    const gt_token *keyword = state->token;
    GT_TRY(is(keyword, "def") && indent_of(keyword) == 0 ? GT_OK
                                                         : expected(state, "def policy(...):"));
    state->token++;
    GT_TRY(expect(state, "policy"));
    GT_TRY(expect(state, "("));
    do {
        int variable = 0;
        GT_TRY(is_name(state->token) ? GT_OK : expected(state, "an argument's name"));
        if (find_variable(state, state->token) != GT_NONE ||
            rules->variable_count == GT_MAX_OBSERVATIONS) {
            return refuse(state, "arguments must have different names, and may number 1024");
        }
        GT_TRY(define(state, state->token++, &variable));
    } while (accept(state, ",") && !is(state->token, ")"));
    rules->policy.inputs = rules->variable_count;
    GT_TRY(expect(state, ")"));
    GT_TRY(parse_block(state, keyword, &rules->first));
    rules->policy.inputs -= rules->policy.memory;
    GT_TRY(state->token->kind == GT_TOKEN_END ? GT_OK
                                              : expected(state, "nothing after the function"));
    if (!gt_rules_always_return(rules, rules->first)) {
        state->token--;
        return refuse(state,
                      "policy can get here without an action; add an else, or a last return");
    }
    return GT_OK;
}

static gt_status parse(parser *state) {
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
    parser state = {
        .token = tokens, .where = where, .arena = arena, .error = error, .tokens = count};
    status = status == GT_OK ? parse(&state) : status;
    *rules = state.rules;
    gt_arena_free(&scratch);
    return status;
}
