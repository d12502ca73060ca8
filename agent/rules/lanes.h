/* Running rules on many observations at once, each in its own SIMD lane and with its own weights.
 * The actions are exactly those of gt_rules_act(). */
#ifndef GT_RULES_LANES_H
#define GT_RULES_LANES_H

#include "rules/rules.h"
#include "rules/ties.h"

enum { GT_RULE_LANES = 16 };

/* Bit i stands for lane i. */
typedef unsigned gt_lane_set;

/* One number for every lane. */
typedef double gt_lane_row[GT_RULE_LANES];

/* What the lanes act on. An observation is read even in a lane that is not active. */
typedef struct {
    gt_lane_set active;
    const float *observations[GT_RULE_LANES]; /* each [inputs] */
    const uint8_t *allowed[GT_RULE_LANES];    /* each [outputs], or NULL to allow every action */
} gt_lane_inputs;

typedef struct gt_rule_lanes gt_rule_lanes;

/* lanes_kernel.c defines one for each instruction set. */
typedef struct {
    void (*act)(const gt_rule_lanes *lanes, const gt_lane_inputs *inputs, float *actions);
} gt_lanes_kernel;

/* It serves one thread. */
struct gt_rule_lanes {
    const gt_rules *rules[GT_RULE_LANES];
    /* It is NULL where each lane runs by itself, and the fields below are then unused. */
    const gt_lanes_kernel *kernel;

    const gt_rules *shape; /* all that the lanes share, which is all but the weights */
    gt_ties ties;          /* none, unless the caller sets them */
    /* Only the terms whose weight is not 0 are kept. */
    int *kept_before;     /* [term_count + 1]: how many of those precede each term of the shape */
    int *variables;       /* [kept]: the row of `values` that each reads */
    gt_lane_row *weights; /* [kept] */
    int *read_inputs;     /* [read_count]: the inputs that those terms read */
    int read_count;
    gt_lane_row *values;  /* [variable_count + operation_count], after ones at GT_CONSTANT */
    gt_lane_row *outputs; /* [outputs]: the values of the expressions that were returned */
};

/* Prepares to run any of these rules, which have no memory, and puts the first in every lane. The
 * kernel takes them if they differ only in weights that are not 0 in the first, are not very large,
 * and have no operation but abs, min, max, products and quotients. It cannot fail, since the lanes
 * can run by themselves if the arena does. */
void gt_rule_lanes_open(gt_rule_lanes *lanes, const gt_rules *const *rules, int count,
                        gt_arena *arena);

/* Puts another of those rules in one lane. */
void gt_rule_lanes_load(gt_rule_lanes *lanes, int lane, const gt_rules *rules);

/* actions: [GT_RULE_LANES][action width], of which only the active lanes' rows are touched */
void gt_rule_lanes_act(const gt_rule_lanes *lanes, const gt_lane_inputs *inputs, float *actions);

/* Points the lanes at `rows` rows of a batch, from `first` on, with none active. Any further lanes
 * read the first of them.   observations: [][inputs]   allowed: [][outputs], or NULL */
void gt_lane_inputs_point(gt_lane_inputs *inputs, const gt_rules *shape, int first, int rows,
                          const float *observations, const uint8_t *allowed);

#endif
