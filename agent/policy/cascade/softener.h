/* What the two halves of gt_soften() share. soften_trace.c runs the rules on symbols, and soften.c
 * makes a cascade of the trees that this gives. */
#ifndef GT_POLICY_CASCADE_SOFTENER_H
#define GT_POLICY_CASCADE_SOFTENER_H

#include "policy/model.h"
#include "rules/paths.h"

/* A tree whose gates and leaves are forms in the variables that it starts with. */
typedef struct {
    int gates, leaves;
    gt_children children[GT_MAX_GATES]; /* leaf l is ~l until all gates are counted */
    double *gate_forms[GT_MAX_GATES];
    const gt_statement *ends[GT_MAX_GATES + 1]; /* the statement that each leaf stops at */
    /* A feature leaf has a form for each variable, and a linear leaf one for each dimension of the
     * action. */
    double **leaf_forms[GT_MAX_GATES + 1];
} gt_symbolic_tree;

typedef struct {
    const gt_rules *rules;
    const char *where;
    gt_model *soft;
    gt_arena *arena;
    gt_error *error;
    int variable_count; /* those of the rules, then spare ones for lifted decisions */
    gt_path_walker walker;
    /* Whether a condition that a path has settled gets no gate. Unfolding leaves many of those. */
    bool skips_settled;

    /* The fields below belong to the tree that is being traced. */
    gt_symbolic_tree *tree;
    int max_gates;
    int depth;
    int *next_node; /* where the number of the next gate or leaf goes */
} gt_softener;

static inline double *gt_softener_form(const gt_softener *softener) {
    return GT_NEW(softener->arena, double, 1 + softener->variable_count);
}

static inline gt_status gt_softener_refuse(const gt_softener *softener,
                                           const gt_statement *statement, const char *cause) {
    return GT_REFUSE(softener->error, "%s:%d: this line cannot be softened: %s", softener->where,
                     statement->line, cause);
}

/* The forms of one decision leaf. */
static inline int gt_softener_action_forms(const gt_softener *softener) {
    const gt_spaces *spaces = &softener->soft->spaces;
    return spaces->continuous ? spaces->action_count : 0;
}

/* Traces from the statement `first`. With a `stop` it is the feature tree. */
gt_status gt_softener_trace(gt_softener *softener, gt_symbolic_tree *tree, int first, int stop,
                            int max_gates);

#endif
