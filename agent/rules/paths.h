/* Walking the paths through rules with symbols in place of numbers. Along a path every variable is
 * an affine form in the unknowns, so each condition is a hyperplane, whatever features lie between.
 *
 * An operation is replaced by its tangent at the point that the walker's `values` hold. For abs(),
 * min() and max() that is the linear piece which the point lies on. pieces.h gives the others.
 *
 * A form is an array [1 + unknown_count]: a constant, then a weight for each unknown.
 *
 * The walker applies assignments by itself, and stops at each `if` to call its visitor. The visitor
 * then takes the branches that it wants with gt_walk_branch(): one to follow an observation, or
 * both to see every path. */
#ifndef GT_RULES_PATHS_H
#define GT_RULES_PATHS_H

#include "rules/rules.h"

typedef struct gt_fork gt_fork;

/* A branch that a path has taken. Through `fork->path` it is the whole path so far. */
typedef struct {
    const gt_fork *fork;
    bool held;
} gt_branch;

/* The list that a path goes on with once the present one ends, and the one after that. */
typedef struct gt_continuation {
    int list;
    const struct gt_continuation *outer;
} gt_continuation;

/* An `if` that a path has come to. */
struct gt_fork {
    const gt_statement *statement;
    const gt_branch *path; /* the last branch before it, or NULL */
    gt_continuation continuation;
};

/* Any status but GT_OK ends the walk. */
typedef struct {
    void *context;
    gt_status (*fork)(void *context, const gt_fork *fork);
    /* Called with the return, or with the statement that the walk stops at. May be NULL. */
    gt_status (*end)(void *context, const gt_statement *statement);
    /* Called before an assignment takes effect. May be NULL. */
    gt_status (*assign)(void *context, const gt_statement *statement);
} gt_path_visitor;

/* What an assignment has replaced. */
typedef struct {
    int statement;
    double *form;
    double value;
} gt_replaced_form;

/* A piece of a kink. The first is x for abs(x), and x for min(x, y) or max(x, y). */
typedef enum { GT_SIDE_AT_POINT, GT_FIRST_SIDE, GT_SECOND_SIDE } gt_side;

typedef struct {
    const gt_rules *rules;
    int width;        /* of a form */
    double **forms;   /* [variable_count]: each variable's, at this point of the path */
    double **initial; /* [variable_count]: and before the first statement */
    /* [variable_count]: each variable's value. They start as 0, and the caller may set those of the
     * arguments before a walk. */
    double *values;
    gt_side *sides; /* [operation_count]: the caller may fix the piece that a kink follows */
    int *kinks;     /* [operation_count]: room for pieces.c */

    gt_path_visitor visitor;
    int stop;
    double **assigned;          /* [statement_count]: room for the form of each assignment */
    gt_replaced_form *replaced; /* a stack of what the path's assignments have replaced */
    int replaced_count;
} gt_path_walker;

/* The variables from `first_unknown` on start as one unknown each, as far as there are unknowns.
 * The others start as 0, and the caller may set the constant of their initial form. */
gt_status gt_walker_open(gt_path_walker *walker, const gt_rules *rules, int first_unknown,
                         int unknown_count, gt_arena *arena, gt_error *error);

/* Walks from the statement `first`, which is not inside an `if`. A path ends at its return, or on
 * coming to the statement `stop`, which may be GT_NONE. Allocates nothing. */
gt_status gt_walk(gt_path_walker *walker, int first, int stop, gt_path_visitor visitor);

/* Goes on along one branch, from within the visitor's `fork`. Afterwards the forms are as before,
 * so a branch may be taken any number of times. */
gt_status gt_walk_branch(gt_path_walker *walker, const gt_fork *fork, bool held);

/* Applies the path's assignments again, after a change of `sides`. */
void gt_walker_reassign(gt_path_walker *walker);

/* Each sets `form`, at this point of the path: to the sum, or to scale * (left - right). */
void gt_walker_sum(const gt_path_walker *walker, gt_sum sum, double *form);
void gt_walker_difference(const gt_path_walker *walker, const gt_condition *condition, double scale,
                          double *form);

#endif
