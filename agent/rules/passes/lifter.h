/* What the two parts of lifting share. lift.c walks the rules and decides what to lift, and
 * lift_definitions.c makes a definition of that. */
#ifndef GT_RULES_PASSES_LIFTER_H
#define GT_RULES_PASSES_LIFTER_H

#include "rules/definitions.h"

/* This bounds the time, since the statements after an `if` may be copied into both branches. */
enum { GT_MAX_LIFTED_STATEMENTS = 4 * GT_MAX_CONDITIONS };

/* An assignment on the path so far. Through `earlier` it is all of them. */
typedef struct gt_binding {
    const gt_statement *statement;
    struct gt_binding *earlier;
    bool is_guarded;  /* whether some states do not reach it */
    bool is_constant; /* whether its value is `constant` in every state */
    double constant;
    bool is_defined; /* whether `term` is its value, over the definitions' variables */
    gt_term term;
} gt_binding;

/* Where a sum stands. */
typedef struct {
    gt_binding *bindings;
    bool is_guarded;
} gt_lift_scope;

typedef struct {
    const gt_rules *rules;
    bool lifts_kinks;
    gt_definitions *definitions;
    gt_arena *arena;
    bool *is_needed; /* [variable_count]: whether a lifted operation may depend on it */
    double *values;  /* [variable_count]: room to compute a constant */
    int sum_depth;
    bool is_too_deep;
    gt_rules_builder builder;
    int shift; /* from a feature's variable to that in the wide rules */
} gt_lifter;

static inline bool gt_lifter_has_failed(const gt_lifter *lifter) {
    return lifter->arena->failed || lifter->definitions->builder.arena->failed ||
           lifter->is_too_deep ||
           lifter->builder.rules.statement_count > GT_MAX_LIFTED_STATEMENTS ||
           lifter->builder.rules.condition_count > GT_MAX_CONDITIONS ||
           lifter->definitions->inputs + lifter->definitions->count > GT_MAX_OBSERVATIONS;
}

/* The last assignment of a variable, or NULL for an argument that has had none. */
static inline gt_binding *gt_find_binding(gt_lift_scope at, int variable) {
    gt_binding *found = at.bindings;
    while (found && found->statement->target != variable) {
        found = found->earlier;
    }
    return found;
}

/* These give a term over the definitions' variables that has the value of an assignment or of an
 * operation. They add the definitions that it needs, unless those exist. */
gt_term gt_lift_binding(gt_lifter *lifter, gt_binding *bound);
gt_term gt_lift_operation(gt_lifter *lifter, gt_lift_scope at, const gt_operation *operation);

#endif
