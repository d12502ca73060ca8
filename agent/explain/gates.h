/* A model's gates as hyperplanes over its inputs, in the task's own units. */
#ifndef GT_EXPLAIN_GATES_H
#define GT_EXPLAIN_GATES_H

#include "explain/gate_set.h"
#include "policy/model.h"
#include "rules/paths.h"

typedef struct {
    /* [1 + inputs]: a constant, then weights. The gate holds above 0. For a soft gate this is its
     * logit. Of a condition that is not linear, it is a piece or a tangent. */
    const double *form;
    const gt_condition *condition; /* NULL in a recurrent tree */

    /* These are set only along the path of one state. */
    bool held;
    bool decides;  /* whether it settles its `if`, as the last condition of an `and` does */
    double chance; /* the probability of the branch that is taken */
} gt_gate;

typedef void (*gt_meet_gate)(void *context, const gt_gate *gate);

/* A cascade is traced through its rules, so each decision gate is seen through the features that
 * lead to it. Memory counts as a constant. A network has no gates. */
typedef struct {
    const gt_model *model;
    const gt_rules *rules; /* NULL unless the model is rules or a cascade */
    double *scales; /* [condition_count] of a cascade, from conditions to logits; else NULL */
    double *form;   /* [1 + inputs], of the last gate */
    gt_path_walker walker;
} gt_tracer;

gt_status gt_tracer_open(gt_tracer *tracer, const gt_model *model, gt_arena *arena,
                         gt_error *error);

bool gt_tracer_has_gates(const gt_tracer *tracer);

static inline bool gt_tracer_is_hard(const gt_tracer *tracer) {
    return tracer->rules && !tracer->scales;
}

/* From within `meet`: whether the gate is a tangent, which differs from state to state. */
bool gt_gate_is_tangent(const gt_tracer *tracer, const gt_gate *gate);

/* Calls `meet` on each gate of the path that the gates' signs choose.
 * state: [memory + inputs], in their own units */
void gt_trace_path(gt_tracer *tracer, const double *state, gt_meet_gate meet, void *context);

/* Calls `meet` on every gate, once for each path that leads to it, up to GT_MAX_TRACED calls. Each
 * linear piece of a condition is a gate. A curved condition gives its tangent at `centre`.
 * centre: [inputs] */
enum { GT_MAX_TRACED = 4096 };
void gt_trace_all(gt_tracer *tracer, const double *centre, gt_meet_gate meet, void *context);

#endif
