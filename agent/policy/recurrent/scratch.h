/* The scratch memory of a recurrent tree while it learns, which batch.c, route.c and loss.c share.
 */
#ifndef GT_POLICY_RECURRENT_SCRATCH_H
#define GT_POLICY_RECURRENT_SCRATCH_H

#include "policy/recurrent/recurrent.h"

/* One pass of a tile through one tree. */
typedef struct {
    gt_route route;
    gt_row *d_reach; /* [nodes] */
    /* The rest is for soft ANDs. */
    gt_row *terms;     /* [gates][1 + inputs]: the sigmoid of the history, and of each input */
    gt_row *misses;    /* [gates]: 1 minus their product */
    gt_row *margins;   /* [gates]: the logit of their product */
    gt_row *d_margins; /* [gates] */
} gt_tree_pass;

/* Each tree has the pass of its own index. The consistency loss adds one more through the action
 * tree, with the expected observation in place of the real one. */
enum { GT_CONSISTENCY_PASS = GT_MAX_RECURRENT_TREES, GT_PASSES };

typedef struct {
    gt_tree_pass passes[GT_PASSES];
    /* The values of each leaf table, as a map from the leaves' probabilities: [width][leaves]. */
    gt_affine mixtures[GT_LEAF_TABLES];
    float *d_mixture;    /* of one table at a time */
    float *d_actions;    /* [outputs][leaves]: what a loss on single leaves adds to that */
    double *leaf_values; /* of one leaf at a time */
    gt_row *histories;   /* [leaves][units]: each leaf's next history, under a map */
    gt_row *d_histories; /* [leaves][units] */

    gt_row *consistency_x;        /* [units + inputs]: what the consistency pass reads */
    gt_row *d_consistency_x;      /* [units + inputs] */
    gt_row *consistency_output;   /* [outputs] */
    gt_row *d_consistency_output; /* [outputs] */

    /* The gradient so far. It is laid out as the parameters, with mixtures in the tables' place. */
    gt_partial *partial;
    gt_partial
        *router_partial; /* takes the gradient of a router's fixed gates, and is never read */

    bool has_split_penalty;
    double *traffic[GT_MAX_RECURRENT_TREES]; /* [nodes]: see gt_recurrent_traffic() */
    /* [nodes]: the split penalty's derivative by each node's probability. */
    float *d_penalty[GT_MAX_RECURRENT_TREES];
} gt_recurrent_scratch;

static inline const gt_recurrent *gt_recurrent_of(const gt_workspace *work) {
    return (const gt_recurrent *)work->policy;
}

/* Where the gradient of that parameter accumulates. */
static inline gt_partial *gt_recurrent_partial(const gt_workspace *work, const float *parameter) {
    const gt_recurrent_scratch *scratch = work->scratch;
    return &scratch->partial[parameter - work->policy->parameters];
}

#endif
