/* The structure of rules: a small program of linear conditions, features and returns. docs/rules.md
 * describes their text. They hold exactly the printed numbers, and add in the printed order, so the
 * text is the policy that runs. builder.h makes rules, and the other headers here read them. */
#ifndef GT_RULES_RULES_H
#define GT_RULES_RULES_H

#include "base/arena.h"
#include "env/spaces.h"

/* In place of an index: no statement, variable or state. */
enum { GT_NONE = -1 };
/* In place of a term's variable: the term is its weight alone. */
enum { GT_CONSTANT = -1 };

enum {
    GT_MAX_VARIABLES = 2 * GT_MAX_OBSERVATIONS,
    GT_MAX_CONDITIONS = 4096,
    /* These two keep a text within what Python's own parser takes. */
    GT_MAX_NESTING = 90, /* levels of indentation */
    GT_MAX_CHAIN = 500   /* tests around one statement, each elif included */
};

/* weight * variable. A term whose weight is 0 is not printed and not computed. */
typedef struct {
    int variable; /* an argument, a feature after the arguments, or GT_CONSTANT */
    double weight;
} gt_term;

/* A run of rules->terms, added from left to right. Its last term is always a constant. */
typedef struct {
    int first, count;
} gt_sum;

#define GT_COMPARISONS "<|<=|>|>=|=="
typedef enum { GT_BELOW, GT_AT_MOST, GT_ABOVE, GT_AT_LEAST, GT_EQUAL } gt_comparison;

typedef struct {
    gt_sum left, right;
    gt_comparison comparison;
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
    int next_state; /* GT_NONE in rules without memory */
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

    /* GT_IF. Its test is a run of rules->conditions, joined by `and`. */
    int first_condition, condition_count;
    int then, otherwise; /* lists; empty in the other kinds */

    /* GT_ASSIGN */
    int target;
    gt_sum value;

    /* GT_RETURN */
    gt_leaf leaf;
} gt_statement;

/* Passes unlink statements and leave them in place, so the arrays may hold parts that no list
 * reaches. Use gt_rules_visit() to see only those that count. */
typedef struct gt_rules {
    int memory;  /* 1 if the first argument is a state, which each leaf sets anew; else 0 */
    int inputs;  /* the arguments after that one */
    int outputs; /* the number of discrete actions, or of dimensions of a continuous one */
    int action_start;
    gt_leaf_kind leaf_kind;
    bool has_masks; /* whether they take the keyword `allowed`; see masks.h */
    /* [outputs]: the actions, if the text lists them as tuples in first_allowed(); else NULL */
    const char *const *tuples;
    int first; /* the list of statements that is the function's body */

    int variable_count, statement_count, condition_count, term_count, expression_count;
    int fallback_count;
    const char **names; /* [variable_count]; clones share them */
    gt_statement *statements;
    gt_condition *conditions;
    gt_term *terms;
    gt_expression *expressions; /* clones share them */
    int *fallbacks;             /* discrete actions, as the task numbers them */
} gt_rules;

/* Like C's and Python's operators, it is false if either side is NaN. */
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
    case GT_EQUAL:
        break;
    }
    return left == right;
}

/* Whether it is < or <=. */
static inline bool gt_comparison_is_less(gt_comparison comparison) {
    return comparison == GT_BELOW || comparison == GT_AT_MOST;
}

/* The comparison that holds once both sides are multiplied by a negative number. */
gt_comparison gt_comparison_mirror(gt_comparison comparison);

/* The comparison that holds where this one fails. It must not be ==, since rules have no !=. */
gt_comparison gt_comparison_negate(gt_comparison comparison);

static inline int gt_rules_argument_count(const gt_rules *rules) {
    return rules->memory + rules->inputs;
}

/* Condition number `index` of an `if`. */
static inline gt_condition *gt_statement_condition(const gt_rules *rules,
                                                   const gt_statement *statement, int index) {
    return &rules->conditions[statement->first_condition + index];
}

/* Value number `index` of a leaf that holds a distribution or expressions. */
static inline const gt_expression *gt_leaf_expression(const gt_rules *rules, const gt_leaf *leaf,
                                                      int index) {
    return &rules->expressions[leaf->first + index];
}

/* The action that a leaf prefers at `rank`, from 0 for its own to its `fallback_count`. */
static inline int gt_leaf_preference(const gt_rules *rules, const gt_leaf *leaf, int rank) {
    return rank == 0 ? leaf->action : rules->fallbacks[leaf->first_fallback + rank - 1];
}

/* The last term of a sum. */
static inline gt_term *gt_sum_constant(const gt_rules *rules, gt_sum sum) {
    return &rules->terms[sum.first + sum.count - 1];
}

/* Whether a sum reads no variable. */
bool gt_sum_is_number(const gt_rules *rules, gt_sum sum);

/* Whether a sum is printed as one name and nothing else. */
bool gt_sum_is_name(const gt_rules *rules, gt_sum sum);

/* The terms that are printed. */
int gt_sum_count_terms(const gt_rules *rules, gt_sum sum);

/* The one term with a variable, or NULL if there are none or several. */
gt_term *gt_sum_only_variable(const gt_rules *rules, gt_sum sum);

/* Gives sum number `index` of a statement: the sides of a test's conditions from left to right, an
 * assignment's value, or a leaf's expressions. Returns false past the last. The probabilities of a
 * distribution are not among them, since they cannot change one at a time. */
bool gt_statement_sum(const gt_rules *rules, int statement, int index, gt_sum *sum);

/* Calls `visit` on every statement that `list` reaches, in the order of the text. */
void gt_rules_visit(const gt_rules *rules, int list, void (*visit)(void *context, int statement),
                    void *context);

/* Sets is_read: [variable_count] to whether any statement reads each variable. */
void gt_rules_find_reads(const gt_rules *rules, bool *is_read);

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

/* Returns NULL if the arena fails. */
gt_rules *gt_rules_clone(const gt_rules *rules, gt_arena *arena);

/* Copies one set of rules over another. Both must be clones of the same rules. */
void gt_rules_assign(gt_rules *to, const gt_rules *from);

/* Gives rules that were printed and parsed again the line numbers of the first text. Printing keeps
 * the order of the statements. */
void gt_rules_take_lines(gt_rules *copy, const gt_rules *rules);

/* Argument i becomes what argument order[i] was. The rules must have no memory. */
void gt_rules_reorder(gt_rules *rules, const int *order);

#endif
