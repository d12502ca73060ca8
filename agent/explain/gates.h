/* A model's gates in input space, in the task's own units, and the distance between two models'
 * gates (Ding et al. 2020). */
#ifndef GT_EXPLAIN_GATES_H
#define GT_EXPLAIN_GATES_H

#include "policy/model.h"
#include "rules/rules.h"

typedef struct {
    const double *form; /* [1 + inputs]: a constant, then weights. Above 0 is yes; a soft gate's is
                           its logit */
    const gt_condition *condition; /* NULL in a recurrent tree */
    /* On a path only: */
    bool held;
    bool decides;  /* whether its `if` is settled by it, as the last of an `and` is */
    double chance; /* of the branch that is taken */
} gt_gate;

typedef void (*gt_meet_gate)(void *context, const gt_gate *gate);

/* A cascade is traced through its hard reading as rules, so each decision gate is seen through the
 * features that lead to it. A history counts as a constant. A network has no gates. */
typedef struct {
    const gt_model *model;
    const gt_rules *rules; /* or NULL */
    double *sizes;         /* [conditions] of a cascade, else NULL */
    double *values;        /* [variables] */
    double *forms;         /* [variables + 1][1 + inputs] */
    double *saved;         /* [statements][1 + inputs] */
} gt_tracer;

gt_status gt_tracer_open(gt_tracer *tracer, const gt_model *model, gt_arena *arena,
                         gt_error *error);
bool gt_tracer_has_gates(const gt_tracer *tracer);

/* Meets the gates that the signs lead through. state: [memory + inputs], in their own units */
void gt_trace_path(gt_tracer *tracer, const double *state, gt_meet_gate meet, void *context);

/* Meets every gate, once for each way that leads to it, up to GT_MOST_TRACED. */
enum { GT_MOST_TRACED = 4096 };
void gt_trace_all(gt_tracer *tracer, gt_meet_gate meet, void *context);

/* Gates of unit L1 norm. */
typedef struct {
    int count, width;
    double *rows; /* [count][width] */
} gt_gate_set;

/* Adds a form unless it has no weight. The set must have room. */
void gt_gate_set_add(gt_gate_set *set, const double *form);

/* The mean L1 distance from each gate to the nearest of the other set, of either sign, averaged
 * over both directions. NaN if a set is empty. */
double gt_gate_distance(const gt_gate_set *first, const gt_gate_set *second);

static inline bool gt_tracer_is_hard(const gt_tracer *tracer) {
    return tracer->rules && !tracer->sizes;
}

#endif
