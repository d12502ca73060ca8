/* The steps that a formula takes while it is shortened. Each changes the formula and evaluates it.
 * shorten.c decides which to take, and which results to keep. */
#ifndef GT_HARDEN_FORMULA_STEPS_H
#define GT_HARDEN_FORMULA_STEPS_H

#include "harden/evaluator.h"

/* Rules in normal form, which no step changes in place. */
typedef struct {
    gt_rules *rules;
    gt_evaluation evaluation;
} gt_formula;

typedef struct {
    gt_evaluator *evaluator;
    gt_arena *arena; /* keeps every version of the formula */
    gt_random random;
    double radius; /* the first step size of a search */
} gt_formula_stepper;

/* Makes it the normal form of these rules. */
gt_status gt_formula_set(gt_formula_stepper *stepper, gt_formula *formula, const gt_rules *rules,
                         gt_error *error);

/* Tunes its numbers on episodes, for about that many steps. It gets no worse. */
gt_status gt_formula_tune(gt_formula_stepper *stepper, gt_formula *formula, double steps,
                          gt_error *error);

/* In the next two, `penalty` is what a unit of complexity must earn. Each leaves the formula as it
 * is if it finds nothing to do within the size limits. */

/* Makes the rewrite that costs least for what it saves. By agreement, a long formula may lose many
 * parts at once. */
gt_status gt_formula_shrink(gt_formula_stepper *stepper, gt_formula *formula, double penalty,
                            gt_error *error);

/* Adds what promises most. By return, it may play about that many steps to find out. */
gt_status gt_formula_grow(gt_formula_stepper *stepper, gt_formula *formula, double penalty,
                          double steps, gt_error *error);

#endif
