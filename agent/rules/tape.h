/* Running rules without memory so that they can be differentiated. A run records what each term
 * multiplied, and a backward pass gives the derivative of one margin or one action by every weight.
 * It is that of the path which was taken, since the choice of a branch has none. */
#ifndef GT_RULES_TAPE_H
#define GT_RULES_TAPE_H

#include "rules/rules.h"

/* A condition that a run evaluated. */
typedef struct {
    int condition;
    double margin;   /* left - right */
    int assignments; /* how many came before it */
} gt_taped_condition;

typedef struct {
    const gt_rules *rules; /* It may be replaced by a clone between runs. */
    double *values;        /* [variable_count] */
    double *factors;       /* [term_count]: what each term that ran multiplied */
    double *operands;      /* [operation_count][GT_MAX_OPERANDS] */
    double *adjoints;      /* [variable_count], all 0 between backward passes */

    /* The path of the last run. */
    int *assignments; /* statements */
    gt_taped_condition *conditions;
    int assignment_count, condition_count;
    const gt_leaf *leaf;
    double *actions; /* [outputs]: a continuous action, before its bounds */
    int flipped;
} gt_tape;

gt_status gt_tape_open(gt_tape *tape, const gt_rules *rules, gt_arena *arena, gt_error *error);

/* The condition `flipped`, which may be GT_NONE, is given the opposite outcome.
 * observation: [inputs] */
void gt_tape_run(gt_tape *tape, const float *observation, int flipped);

/* Each adds the derivative by every term's weight to gradient: [term_count]. */
void gt_tape_margin_gradient(gt_tape *tape, const gt_taped_condition *taped, double *gradient);
void gt_tape_action_gradient(gt_tape *tape, int dimension, double *gradient);

#endif
