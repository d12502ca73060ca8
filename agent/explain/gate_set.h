/* The distance between two models' gates (Ding et al. 2020). */
#ifndef GT_EXPLAIN_GATE_SET_H
#define GT_EXPLAIN_GATE_SET_H

/* Each row is a gate's constant and weights, scaled to an L1 norm of 1. */
typedef struct {
    int count, width;
    double *rows; /* [count][width] */
} gt_gate_set;

/* Adds a gate, unless all its weights are 0. The set must have room. form: [width] */
void gt_gate_set_add(gt_gate_set *set, const double *form);

/* The mean L1 distance from each gate to the nearest of the other set, of either sign, averaged
 * over both directions. NaN if a set is empty. */
double gt_gate_distance(const gt_gate_set *first, const gt_gate_set *second);

#endif
