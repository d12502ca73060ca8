/* What a recurrent tree's pass and its loss share. */
#ifndef GT_POLICY_RECURRENT_SCRATCH_H
#define GT_POLICY_RECURRENT_SCRATCH_H

#include "policy/recurrent/class.h"

/* One pass through one tree. */
typedef struct {
    gt_route route;
    gt_row *d_reach; /* [nodes] */
    /* Of soft ANDs. */
    gt_row *terms;     /* [gates][1 + inputs]: the chance that each holds */
    gt_row *margins;   /* [gates] */
    gt_row *misses;    /* [gates] */
    gt_row *d_margins; /* [gates] */
} gt_tree_pass;

/* The last pass is the action tree's again, on the expected observation. */
enum { GT_IMAGINED_PASS = 2, GT_PASSES };

typedef struct {
    gt_tree_pass passes[GT_PASSES];
    gt_affine mixtures[GT_LEAF_TABLES]; /* from leaves to outputs: [width][leaves] */
    float *d_mixture;                   /* of any one table */
    float *d_actions;                   /* [outputs][leaves], from a loss on single leaves */
    double *values;                     /* of any one leaf */
    gt_row *histories;                  /* [leaves * units], under a map */
    gt_row *d_histories;                /* likewise */
    gt_row *imagined;                   /* [units + inputs], then [outputs] */
    gt_row *d_imagined;                 /* likewise */
    gt_partial *partial; /* as the parameters, with mixtures in place of the tables */
    gt_partial *unused;  /* for a router's gates */
    double *traffic[2];  /* [nodes] */
    float *pull[2];      /* [nodes] */
    bool penalised;
} gt_recurrent_scratch;

static inline gt_partial *gt_recurrent_partial(const gt_workspace *work, const float *parameter) {
    const gt_recurrent_scratch *scratch = work->scratch;
    return &scratch->partial[parameter - work->policy->parameters];
}

/* recurrent_route.c. x: [units + inputs] */
/* Returns the leaves' probabilities, and clears their derivatives. */
const gt_row *gt_pass_forward(gt_workspace *work, int pass, const gt_row *x);
/* The leaves' derivatives, to add to before gt_pass_backward(). */
gt_row *gt_pass_d_leaves(gt_workspace *work, int pass);
/* Adds to the history's rows of d_x, or to all. */
void gt_pass_backward(gt_workspace *work, int pass, const gt_row *x, gt_row *d_x);

#endif
