/* Fitting a logistic model tree to a teacher's discrete actions. A few axis-aligned splits divide
 * the samples, and in each leaf a multinomial logistic regression scores the actions. Nothing is
 * drawn at random and each fit is convex, so like samples give like trees. */
#ifndef GT_HARDEN_LOGISTIC_TREE_H
#define GT_HARDEN_LOGISTIC_TREE_H

#include "base/monitor.h"
#include "data/samples.h"
#include "train/logistic.h"

/* A branch or an action must have this share of the samples. One with less would come and go from
 * one seed to the next. */
#define GT_MIN_BRANCH_SHARE 0.002

typedef struct gt_logistic_node {
    int32_t *samples; /* [sample_count]: the indices of those that reach it */
    int sample_count;
    /* [actions][1 + inputs]: a bias, and weights of the standardised inputs */
    double weights[GT_MOST_LOGISTIC_WEIGHTS];
    double loss;

    /* Its best split, which a leaf has not made. */
    int input;
    double threshold, gain;
    struct gt_logistic_node *below, *above; /* NULL in a leaf; `below` includes the threshold */
} gt_logistic_node;

typedef struct {
    gt_logistic_data data; /* the standardised samples */
    gt_moments *observed;  /* [inputs]: what they were standardised by */
    gt_logistic_node *root;
} gt_logistic_tree;

/* actions * (1 + inputs) must be at most GT_MOST_LOGISTIC_WEIGHTS. The tree lives in `arena`. */
gt_status gt_logistic_tree_fit(const gt_samples *samples, int actions, int threads,
                               gt_monitor *monitor, gt_arena *arena, gt_logistic_tree *tree,
                               gt_error *error);

#endif
