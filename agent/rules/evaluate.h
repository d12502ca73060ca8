/* Running rules on one observation, in double precision and in the order of their text. */
#ifndef GT_RULES_EVALUATE_H
#define GT_RULES_EVALUATE_H

#include "base/moments.h"
#include "rules/rules.h"

/* Statistics of what the rules computed over many observations. */
typedef struct {
    double *visits;    /* [statement_count]: how often each ran */
    double *passes;    /* [statement_count]: how often the test of an `if` held */
    double *choices;   /* [statement_count]: how often a leaf returned its first preference */
    double *fallbacks; /* [fallback_count]: how often each was returned */
    gt_moments
        *inputs; /* [term_count]: what a term multiplies, or for a sum's last term the whole sum */
} gt_profile;

gt_status gt_profile_init(gt_profile *profile, const gt_rules *rules, gt_arena *arena,
                          gt_error *error);

/* In all that follows, values: [variable_count] and `profile` may be NULL. */

double gt_sum_value(const gt_rules *rules, gt_sum sum, const double *values);

/* The same, but NaN wherever Python would raise an exception. */
double gt_sum_value_or_nan(const gt_rules *rules, gt_sum sum, const double *values);

double gt_operation_value(const gt_rules *rules, const gt_operation *operation,
                          const double *values);

/* `values` may be NULL if the expression reads no variable. */
double gt_expression_value(const gt_rules *rules, const gt_expression *expression,
                           const double *values);

/* Returns the leaf that is reached. `values` start with the arguments, and get the features. */
const gt_leaf *gt_rules_run(const gt_rules *rules, double *values, gt_profile *profile);

/* Where Python would raise an exception, as it does on dividing by 0. */
typedef struct {
    const gt_operation *operation; /* NULL if Python would not */
    int line;                      /* of the statement */
} gt_rules_fault;

/* Runs the rules, and gives the first fault. The other functions here go on past one, with NaN or
 * an infinity. */
gt_rules_fault gt_rules_find_fault(const gt_rules *rules, double *values);

/* Writes a leaf's probability for each discrete action, or its continuous action.
 * outputs: [rules->outputs] */
void gt_leaf_outputs(const gt_rules *rules, const gt_leaf *leaf, const double *values,
                     double *outputs);

/* state: [rules->memory] */
void gt_leaf_next_state(const gt_rules *rules, const gt_leaf *leaf, const double *values,
                        double *state);

/* Writes the action as a task takes it, for rules that have no memory.
 * Rules without masks ignore `allowed`. It serves searches, whose thresholds keep moving, so it
 * takes each float at its exact value. A finished model heeds ties.h.
 * allowed: [outputs], or NULL to allow every action   action: [action width] */
void gt_rules_act(const gt_rules *rules, const float *observation, const uint8_t *allowed,
                  gt_profile *profile, float *action);

#endif
