/* The one way to make rules, for the parser and for every learner alike. Calls come in the order of
 * the text. This builds `if x > 0.5: return 1` and `else: return 0`:
 *
 *     gt_rules_builder builder = gt_builder_start(arena);
 *     const int x = gt_builder_argument(&builder, "x");
 *     gt_builder_threshold(&builder, x, GT_ABOVE, 0.5);
 *     const int test = gt_builder_if(&builder);
 *     gt_builder_return_action(&builder, 1, GT_NONE);
 *     gt_builder_else(&builder, test);
 *     gt_builder_return_action(&builder, 0, GT_NONE);
 *     gt_builder_end_if(&builder, test);
 *     GT_TRY(gt_builder_finish(&builder, &rules, error));
 *
 * A failed allocation is remembered, so only the last call needs a check. */
#ifndef GT_RULES_BUILDER_H
#define GT_RULES_BUILDER_H

#include "rules/rules.h"

typedef enum { GT_LINK_NEXT, GT_LINK_THEN, GT_LINK_OTHERWISE } gt_link_kind;

typedef struct {
    gt_arena *arena;
    gt_rules rules; /* so far; its arrays move as they grow */
    int line;       /* the caller's to set: that of the statements to come */
    int argument_count;

    /* Where the next statement is linked in. GT_NONE stands for the start of the function. */
    int last_statement;
    gt_link_kind link;

    /* Where the sum, the test and the leaf that are under way begin. */
    int first_term, first_condition, first_expression;
} gt_rules_builder;

/* The rules will live in `arena`. */
gt_rules_builder gt_builder_start(gt_arena *arena);

/* Starts rules with the variables and the actions of others, which have no memory. */
gt_rules_builder gt_builder_start_like(const gt_rules *rules, gt_arena *arena);

/* Starts with a copy of finished rules, for a pass that adds parts and links them in by itself. The
 * copy shares only the names' text. */
gt_rules_builder gt_builder_resume(const gt_rules *rules, gt_arena *arena);

/* Makes them rules with action masks, over `count` actions that are numbered from `start`. It comes
 * before the first return. */
void gt_builder_use_masks(gt_rules_builder *builder, int start, int count);

/* Makes them rules with memory for a task, whose first `count` variables are the state. It comes
 * before the first return.   start: [count], which must live as long as the rules */
void gt_builder_use_state(gt_rules_builder *builder, const double *start, int count);

/* Each adds a variable and returns its index. Arguments come before features, and in rules with
 * memory the state comes first. The name must be an identifier, and live as long as the rules. */
int gt_builder_argument(gt_rules_builder *builder, const char *name);
int gt_builder_feature(gt_rules_builder *builder, const char *name);

/* Adds a feature with the first of the names f1, f2 and so on that neither the builder nor `other`
 * has. */
int gt_builder_numbered_feature(gt_rules_builder *builder, const gt_rules *other);

/* Adds weight * variable to the sum under way. The variable may be GT_CONSTANT. */
void gt_builder_term(gt_rules_builder *builder, int variable, double weight);
/* Ends the sum under way, with a constant of 0 unless its last term is a constant. */
gt_sum gt_builder_end_sum(gt_rules_builder *builder);
/* Ends the sum under way with that constant. After no terms, the sum is just that number. */
gt_sum gt_builder_constant(gt_rules_builder *builder, double value);

/* Makes a whole sum of these terms, while none is under way. */
gt_sum gt_builder_sum(gt_rules_builder *builder, const gt_term *terms, int count);
/* Gives the term that is 1 times an operation, whose operands must have been built. */
gt_term gt_builder_operation(gt_rules_builder *builder, gt_operation operation);

/* Each adds a condition to the test under way, after an `and`. */
void gt_builder_condition(gt_rules_builder *builder, gt_sum left, gt_comparison comparison,
                          gt_sum right);
void gt_builder_threshold(gt_rules_builder *builder, int variable, gt_comparison comparison,
                          double threshold);

/* Sets the level of the last condition, which says how it is joined to the one before. */
void gt_builder_level(gt_rules_builder *builder, int level);

/* Ends the test under way and opens its branch. Returns the statement, for the other two calls. An
 * `else` is optional, and one that holds just another `if` is an `elif`. */
int gt_builder_if(gt_rules_builder *builder);
void gt_builder_else(gt_rules_builder *builder, int statement);
void gt_builder_end_if(gt_rules_builder *builder, int statement);

void gt_builder_assign(gt_rules_builder *builder, int target, gt_sum value);

/* For resumed rules. It goes just before `statement`, which is not inside an `if`. */
void gt_builder_assign_before(gt_rules_builder *builder, int statement, int target, gt_sum value);

/* For resumed rules. The statements to come follow it, in place of those that did. */
void gt_builder_overwrite_with_assignment(gt_rules_builder *builder, int statement, int target,
                                          gt_sum value);

/* Adds a value to the leaf under way. */
void gt_builder_expression(gt_rules_builder *builder, gt_expression expression);
void gt_builder_number(gt_rules_builder *builder, double value);

/* Each ends a leaf. All leaves must have one kind and one number of values, and either all have a
 * next state or all have GT_NONE. */
void gt_builder_return_action(gt_rules_builder *builder, int action, int next_state);
void gt_builder_return_values(gt_rules_builder *builder, gt_leaf_kind kind, int next_state);
/* Ends a leaf of rules with masks. actions: [count], all different, the most preferred first */
void gt_builder_return_preferences(gt_rules_builder *builder, const int *actions, int count);
/* Ends a leaf with the discrete action of a leaf of other rules, and with its fallbacks. */
void gt_builder_copy_action(gt_rules_builder *builder, const gt_rules *rules, const gt_leaf *leaf);
/* Ends a leaf with the action of the highest score. With masks, the others follow by their scores,
 * and of equal ones the lowest comes first. scores: [count], of the actions from `start` on */
void gt_builder_return_best(gt_rules_builder *builder, const double *scores, int start, int count);

/* Ends a leaf as one of other rules ends. Any values of it must have been added. */
void gt_builder_return_like(gt_rules_builder *builder, const gt_rules *rules, const gt_leaf *leaf);

/* In rules with memory for a task, this follows the end of each leaf. values: [memory] */
void gt_builder_next_state(gt_rules_builder *builder, const gt_sum *values);

/* Every path must return. Refuses rules that could not be printed and read back. Their discrete
 * actions are those of the masks, or else the range that they return, until gt_rules_bind() gives
 * them a task's. */
gt_status gt_builder_finish(gt_rules_builder *builder, gt_rules **rules, gt_error *error);

#endif
