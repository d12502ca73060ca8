/* The structure of rules: a small program of conditions, features and returns. docs/rules.md
 * describes their text. They hold exactly the printed numbers, and add in the printed order, so the
 * text is the policy that runs. builder.h makes rules, and the other headers here read them. */
#ifndef GT_RULES_RULES_H
#define GT_RULES_RULES_H

#include "base/arena.h"
#include "env/spaces.h"
#include "rules/operators.h"

/* In place of an index: no statement, variable or state. */
enum { GT_NONE = -1 };
/* In place of a term's variable: the term is its weight alone, or its weight times an operation. */
enum { GT_CONSTANT = -1, GT_OPERATION = -2 };

enum {
    GT_MAX_VARIABLES = 2 * GT_MAX_OBSERVATIONS,
    GT_MAX_CONDITIONS = 4096,
    GT_MAX_STATE_SIZE = 256,
    /* These keep a text within what Python's own parser takes. */
    GT_MAX_BRACKETS = 100,        /* around a term */
    GT_MAX_OPERATION_DEPTH = 200, /* operations around a term, such as each step of a * b * c */
    /* The same, where max(a, b, c) counts once. Each is printed with up to two brackets. */
    GT_MAX_OPERATION_NESTING = 48,
    GT_MAX_TEST_DEPTH = 30, /* brackets and `not`s around a condition */
    GT_MAX_NESTING = 90,    /* levels of indentation */
    GT_MAX_CHAIN = 500      /* tests around one statement, each elif included */
};

/* weight * variable. A term whose weight is 0 is not printed and not computed. */
typedef struct {
    int variable;  /* an argument, a feature after the arguments, GT_CONSTANT or GT_OPERATION */
    int operation; /* with GT_OPERATION, its index in rules->operations; else 0 */
    double weight;
} gt_term;

/* A run of rules->terms, added from left to right. Its last term is always a constant. */
typedef struct {
    int first, count;
} gt_sum;

/* It belongs to one term, and its operands belong to it. */
typedef struct {
    gt_operator kind;
    gt_sum operands[GT_MAX_OPERANDS];
    int exponent; /* of GT_OP_POWER; else 0 */
} gt_operation;

#define GT_COMPARISONS "<|<=|>|>=|==|!="
typedef enum { GT_BELOW, GT_AT_MOST, GT_ABOVE, GT_AT_LEAST, GT_EQUAL, GT_UNEQUAL } gt_comparison;

typedef struct {
    gt_sum left, right;
    gt_comparison comparison;
    /* How it is joined to the condition before it in its test. An even level is `and`, an odd one
     * is `or`, and lower levels bind first. So `(a or b) and c` has b at 1 and c at 2. */
    int level;
} gt_condition;

/* min(max(sum, low), high). A bound is infinite where the text has none. */
typedef struct {
    gt_sum sum;
    double low, high;
} gt_expression;

/* What a return gives. Every leaf of one program is of the same kind. */
typedef enum {
    GT_RETURNS_ACTION,       /* one discrete action */
    GT_RETURNS_DISTRIBUTION, /* a constant probability for each discrete action */
    GT_RETURNS_EXPRESSIONS   /* an expression for each dimension of a continuous action */
} gt_leaf_kind;

typedef struct {
    int action;     /* of GT_RETURNS_ACTION, as the task numbers it */
    int first;      /* of the other kinds: where its `outputs` values start in rules->expressions */
    int next_state; /* of a state machine for patients' visits; else GT_NONE */
    /* In rules with a `start`, where the `memory` values of its next state begin in
     * rules->expressions. They have no bounds. */
    int first_update;
    /* In rules with masks, a run of rules->fallbacks: what it prefers next, where `action` is not
     * allowed. After those comes the lowest action that is allowed. */
    int first_fallback, fallback_count;
} gt_leaf;

typedef enum { GT_IF, GT_ASSIGN, GT_RETURN } gt_statement_kind;

/* Statements are linked into lists by index. A list is known by its first statement, and the empty
 * list is GT_NONE. */
typedef struct {
    gt_statement_kind kind;
    int next;
    int line; /* in the text that it was parsed from, for messages; else 0 */

    /* GT_IF. Its test is a run of rules->conditions. */
    int first_condition, condition_count;
    int then, otherwise; /* lists; empty in the other kinds */

    /* GT_ASSIGN */
    int target;
    gt_sum value;

    /* GT_RETURN */
    gt_leaf leaf;
} gt_statement;

/* The recorded visits that reach a leaf. */
typedef struct {
    int visits, patients;
    /* A 95% interval of the probability of `action`, or of a continuous action. NaN without one. */
    int action;
    double low, high;
    int taken; /* the visits at which `action` was recorded; -1 if it is continuous, or not known */
} gt_leaf_support;

/* Passes unlink statements and leave them in place, so the arrays may hold parts that no list
 * reaches. Use gt_rules_visit() to see only those that count. */
typedef struct gt_rules {
    /* The first variables are a state of this many numbers, which each leaf sets anew. In the text,
     * one number is the first argument itself, and several are unpacked from it. */
    int memory;
    /* [memory]: the first state of rules for a task, which the text calls START. It is NULL without
     * memory, and in a state machine for patients' visits, whose one number starts at 0. */
    const double *start;
    int inputs;  /* the arguments after the state */
    int outputs; /* the number of discrete actions, or of dimensions of a continuous one */
    int action_start;
    gt_leaf_kind leaf_kind;
    bool has_masks; /* whether they take the keyword `allowed`; see masks.h */
    /* [outputs]: the actions, if the text lists them as tuples in first_allowed(); else NULL */
    const char *const *tuples;
    int first; /* the list of statements that is the function's body */

    int variable_count, statement_count, condition_count, term_count, expression_count;
    int operation_count, fallback_count;
    const char **names; /* [variable_count]; clones share them */
    gt_statement *statements;
    gt_condition *conditions;
    gt_term *terms;
    gt_operation *operations;
    gt_expression *expressions; /* clones share them */
    int *fallbacks;             /* discrete actions, as the task numbers them */
    /* [statement_count]: the share of steps in which each ran, for the comments; or NULL */
    const double *shares;
    /* [statement_count]: what each return rests on, for the comments; or NULL */
    const gt_leaf_support *support;
} gt_rules;

static inline gt_term gt_variable_term(int variable, double weight) {
    return (gt_term){.variable = variable, .weight = weight};
}

static inline gt_term gt_constant_term(double value) {
    return gt_variable_term(GT_CONSTANT, value);
}

/* The operation that a term computes, or NULL. */
static inline gt_operation *gt_term_operation(const gt_rules *rules, gt_term term) {
    if (term.variable != GT_OPERATION || term.weight == 0) {
        return NULL;
    }
    return &rules->operations[term.operation];
}

static inline int gt_operation_arity(const gt_operation *operation) {
    return gt_operators[operation->kind].arity;
}

static inline bool gt_is_min_or_max(gt_operator kind) {
    return kind == GT_OP_MIN || kind == GT_OP_MAX;
}

/* Whether the operator has two linear pieces. */
static inline bool gt_is_kink(gt_operator kind) {
    return kind == GT_OP_ABS || gt_is_min_or_max(kind);
}

/* As in C and Python, only != holds if either side is NaN. */
static inline bool gt_compare(double left, gt_comparison comparison, double right) {
    switch (comparison) {
    case GT_BELOW:
        return left < right;
    case GT_AT_MOST:
        return left <= right;
    case GT_ABOVE:
        return left > right;
    case GT_AT_LEAST:
        return left >= right;
    case GT_UNEQUAL:
        return left != right;
    case GT_EQUAL:
        break;
    }
    return left == right;
}

/* Whether it is < or <=. */
static inline bool gt_comparison_is_less(gt_comparison comparison) {
    return comparison == GT_BELOW || comparison == GT_AT_MOST;
}

/* Whether it is neither == nor !=. */
static inline bool gt_comparison_is_order(gt_comparison comparison) {
    return comparison != GT_EQUAL && comparison != GT_UNEQUAL;
}

/* The comparison that holds once both sides are multiplied by a negative number. */
gt_comparison gt_comparison_mirror(gt_comparison comparison);

/* The comparison that holds where this one fails. */
gt_comparison gt_comparison_negate(gt_comparison comparison);

static inline int gt_rules_argument_count(const gt_rules *rules) {
    return rules->memory + rules->inputs;
}

/* Whether they are a state machine for patients' visits, and not rules with memory for a task. */
static inline bool gt_rules_are_state_machine(const gt_rules *rules) {
    return rules->memory > 0 && !rules->start;
}

/* Whether it is an argument times a weight that is not 0. */
static inline bool gt_term_is_input(const gt_rules *rules, gt_term term) {
    return term.weight != 0 && term.variable >= 0 && term.variable < gt_rules_argument_count(rules);
}

/* Condition number `index` of an `if`. */
static inline gt_condition *gt_statement_condition(const gt_rules *rules,
                                                   const gt_statement *statement, int index) {
    return &rules->conditions[statement->first_condition + index];
}

static inline bool gt_level_is_or(int level) {
    return level % 2 == 1;
}

/* The condition that Python evaluates after number `index` has held or failed. Once the test is
 * settled it is the number of conditions, and the test's outcome is then `held`. */
static inline int gt_test_next(const gt_rules *rules, const gt_statement *test, int index,
                               bool held) {
    int skipped_level = -1;
    for (index++; index < test->condition_count; index++) {
        const int level = gt_statement_condition(rules, test, index)->level;
        if (level > skipped_level && gt_level_is_or(level) != held) {
            break;
        }
        skipped_level = GT_MAX(skipped_level, level);
    }
    return index;
}

/* Whether `or` alone, or else `and` alone, joins its conditions. Of one condition both are true. */
bool gt_test_is_joined_by(const gt_rules *rules, const gt_statement *test, bool by_or);

/* Whether a condition is printed as the `< c` of `a < b < c`. */
bool gt_condition_continues_chain(const gt_rules *rules, const gt_statement *test, int index);

/* These three take a run of `count` conditions that is a test, or a part of one. */

/* The level that binds last. */
int gt_conditions_top_level(const gt_condition *conditions, int count);
/* Joins the part before `middle` with the part from there on. */
void gt_conditions_join(gt_condition *conditions, int middle, int count, bool by_or);
void gt_conditions_negate(gt_condition *conditions, int count);

/* Value number `index` of a leaf that holds a distribution or expressions. */
static inline const gt_expression *gt_leaf_expression(const gt_rules *rules, const gt_leaf *leaf,
                                                      int index) {
    return &rules->expressions[leaf->first + index];
}

/* Number `index` of the next state, in rules with a `start`. */
static inline gt_sum gt_leaf_update(const gt_rules *rules, const gt_leaf *leaf, int index) {
    return rules->expressions[leaf->first_update + index].sum;
}

/* The action that a leaf prefers at `rank`, from 0 for its own to its `fallback_count`. */
static inline int gt_leaf_preference(const gt_rules *rules, const gt_leaf *leaf, int rank) {
    return rank == 0 ? leaf->action : rules->fallbacks[leaf->first_fallback + rank - 1];
}

/* The last term of a sum. */
static inline gt_term *gt_sum_constant(const gt_rules *rules, gt_sum sum) {
    return &rules->terms[sum.first + sum.count - 1];
}

/* Whether a sum has only constants. */
bool gt_sum_is_number(const gt_rules *rules, gt_sum sum);

/* Whether it has no operation. */
bool gt_sum_is_linear(const gt_rules *rules, gt_sum sum);

/* Whether a sum is printed as one name and nothing else. */
bool gt_sum_is_name(const gt_rules *rules, gt_sum sum);

/* The terms that are printed. */
int gt_sum_count_terms(const gt_rules *rules, gt_sum sum);

/* The terms for which gt_term_is_input() holds. */
int gt_sum_count_inputs(const gt_rules *rules, gt_sum sum);

/* The one term with a variable, or NULL if there are none or several, or there is an operation. */
gt_term *gt_sum_only_variable(const gt_rules *rules, gt_sum sum);

/* The one term that is printed, or NULL. */
gt_term *gt_sum_only_term(const gt_rules *rules, gt_sum sum);

/* The operation of a sum that is printed as nothing else, or NULL. */
const gt_operation *gt_sum_only_operation(const gt_rules *rules, gt_sum sum);

/* Whether two terms differ at most in their weights. */
bool gt_terms_alike(const gt_rules *rules, gt_term first, gt_term second);

/* Whether two sums are printed alike. */
bool gt_sums_equal(const gt_rules *rules, gt_sum first, gt_sum second);

/* Whether a sum, or any operation within it, reads the variable. */
enum { GT_ANY_VARIABLE = -1 };
bool gt_sum_reads(const gt_rules *rules, gt_sum sum, int variable);

/* 1 for an operation with no other within it, and so on. */
int gt_operation_depth(const gt_rules *rules, const gt_operation *operation);

/* Whether an operand is a mere factor or divisor that reads no variable, as the 2 of x / 2 is. Of
 * two such operands, it is the second. */
bool gt_operand_is_scale(const gt_rules *rules, const gt_operation *operation, int operand);

/* Whether it is not piecewise linear in the operands that vary. */
bool gt_operation_is_curved(const gt_rules *rules, const gt_operation *operation);

/* Whether Python may raise an exception at this operation itself. */
bool gt_operation_can_raise(const gt_rules *rules, const gt_operation *operation);

/* Whether a fit or a search may change the weight of term number `index`, which is in `sum`. A 0 is
 * not tuned, and nor is the 1 or -1 of a feature, an operation or a lone name, since that would add
 * a number to the text. */
bool gt_term_is_tunable(const gt_rules *rules, gt_sum sum, int index);

/* Calls `visit` on a sum, and then on the operands within it. */
typedef void (*gt_sum_visitor)(void *context, gt_sum sum);
void gt_sum_visit(const gt_rules *rules, gt_sum sum, gt_sum_visitor visit, void *context);

/* Gives sum number `index` of a statement: the sides of a test's conditions from left to right, an
 * assignment's value, or a leaf's expressions and then its next state. Returns false past the last.
 * The probabilities of a distribution are not among them, since they cannot change one at a time.
 */
bool gt_statement_sum(const gt_rules *rules, int statement, int index, gt_sum *sum);

/* Calls `visit` on every statement that `list` reaches, in the order of the text. */
void gt_rules_visit(const gt_rules *rules, int list, void (*visit)(void *context, int statement),
                    void *context);

/* Calls gt_sum_visit() on every sum of every statement. */
void gt_rules_visit_sums(const gt_rules *rules, gt_sum_visitor visit, void *context);

/* Sets is_used: [GT_OPERATOR_COUNT] to whether any sum has each operator, and says if any has. */
bool gt_rules_find_operators(const gt_rules *rules, bool *is_used);

/* Whether they have only weighted sums, and tests that are printed with no `or`, `!=` or chain. */
bool gt_rules_are_plain(const gt_rules *rules);

/* Sets can_raise: [GT_OPERATOR_COUNT] to whether Python may raise an exception at an operation of
 * each kind, and says if it may at any. */
bool gt_rules_find_raising_operators(const gt_rules *rules, bool *can_raise);
bool gt_rules_can_raise(const gt_rules *rules);

/* Whether it may raise one at ordinary values, as a root, a quotient or a negative power does. */
bool gt_rules_have_limited_domain(const gt_rules *rules);

/* Sets is_read: [variable_count] to whether any statement reads each variable. */
void gt_rules_find_reads(const gt_rules *rules, bool *is_read);

/* How many terms read a variable, and how many statements assign it. */
int gt_rules_count_reads(const gt_rules *rules, int variable);
int gt_rules_count_assignments(const gt_rules *rules, int variable);

bool gt_rules_have_name(const gt_rules *rules, const char *name);

/* Whether it is like f1, as the features of learners are until they get a better name. */
bool gt_is_numbered_name(const char *name);

/* Whether every path through the list returns. */
bool gt_rules_always_return(const gt_rules *rules, int list);

/* Whether every path, or any path, through this one statement returns. */
bool gt_statement_always_returns(const gt_rules *rules, const gt_statement *statement);
bool gt_statement_can_return(const gt_rules *rules, const gt_statement *statement);

/* Whether a statement in the list or below it assigns the variable, or any that the sum reads. */
bool gt_list_assigns(const gt_rules *rules, int list, int variable);
bool gt_list_changes_sum(const gt_rules *rules, int list, gt_sum sum);

/* Puts `list`, which may be empty, in the place of the statement that `link` leads to. */
void gt_rules_splice(gt_rules *rules, int *link, int list);

/* Whether an `else` holds just one `if`, and so is printed as `elif`. */
bool gt_list_is_elif(const gt_rules *rules, int list);

/* Returns NULL if the arena fails. A clone is made to be changed, so it has no shares. */
gt_rules *gt_rules_clone(const gt_rules *rules, gt_arena *arena);

/* Copies one set of rules over another. Both must be clones of the same rules. */
void gt_rules_assign(gt_rules *to, const gt_rules *from);

/* Gives rules that were printed and parsed again the line numbers of the first text. Printing keeps
 * the order of the statements. */
void gt_rules_take_lines(gt_rules *copy, const gt_rules *rules);

/* Argument i becomes what argument order[i] was. The rules must have no memory. */
void gt_rules_reorder(gt_rules *rules, const int *order);

#endif
