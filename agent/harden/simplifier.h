/* Rules with a copy on which changes are tried, for simplify.c and rounding.c. */
#ifndef GT_HARDEN_SIMPLIFIER_H
#define GT_HARDEN_SIMPLIFIER_H

#include "harden/evaluator.h"
#include "rules/passes/edits.h"

enum { GT_ALL_STATES = INT32_MAX };

typedef struct {
    gt_evaluator *evaluator;
    gt_rules *rules; /* the caller's */
    gt_arena arena;
    gt_rules *edited;    /* a copy on which changes are tried */
    gt_rules *evaluated; /* the last version that the evaluator accepted */
    gt_samples states;   /* with the action to keep in each */
    gt_profile profile;  /* of the rules on those */
    gt_edit *edits;
    int edit_count;
    int estimated_count; /* the edits among those that thin a long sum */
} gt_simplifier;

/* Close it even after a failure. */
gt_status gt_simplifier_open(gt_simplifier *simplifier, gt_evaluator *evaluator, gt_rules *rules,
                             gt_error *error);
void gt_simplifier_close(gt_simplifier *simplifier);

/* How well the rules keep the actions of up to `limit` states. */
double gt_simplifier_agreement(const gt_simplifier *simplifier, const gt_rules *rules, int limit);

/* Evaluates `edited`, and makes it the rules if its objective is high enough. */
gt_status gt_simplifier_accept_if_good(gt_simplifier *simplifier, gt_evaluation *evaluation,
                                       double min_objective, bool *is_accepted, gt_error *error);

/* Makes the changes that keep the action in every state, and leaves the profile up to date. */
gt_status gt_simplifier_rescale(gt_simplifier *simplifier, gt_error *error);

#endif
