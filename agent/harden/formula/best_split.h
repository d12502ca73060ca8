/* The line that best parts some samples by their discrete actions. */
#ifndef GT_HARDEN_FORMULA_BEST_SPLIT_H
#define GT_HARDEN_FORMULA_BEST_SPLIT_H

#include "rules/passes/rewrites.h"

/* A threshold on one input, and a line through two. */
enum { GT_AXIS_SPLIT, GT_OBLIQUE_SPLIT, GT_SPLIT_KINDS };

typedef struct {
    gt_split split;
    double gain; /* in samples; 0 if no split gains */
    int action;  /* the index of the commonest on the split's side */
} gt_found_split;

typedef struct {
    int inputs, actions;
    gt_moments *moments; /* [inputs] */
    double *gains;       /* [inputs] */
    int *bins;
} gt_splitter;

gt_status gt_splitter_open(gt_splitter *splitter, int inputs, int actions, gt_arena *arena,
                           gt_error *error);

/* The gain is the number of samples that are put right if the split's side leaves the action
 * `kept`. If that is GT_NONE, it is the fall in Gini's impurity.
 * samples: [count], at least one   found: [GT_SPLIT_KINDS] */
void gt_find_best_splits(gt_splitter *splitter, const float *const *samples, int count, int kept,
                         gt_found_split *found);

/* A line through the means of two inputs, along which the margin has a standard deviation of about
 * 1. moments: [inputs] */
gt_split gt_line_at(const gt_moments *moments, int first, int second, double angle);

static inline double gt_split_margin(const gt_split *split, const float *sample) {
    return split->constant + split->weights[0] * sample[split->inputs[0]] +
           split->weights[1] * sample[split->inputs[1]];
}

#endif
