/* Finding a teacher's boundaries by bisection. A segment is two states in a row of a store, from an
 * even index on, that have the same whole inputs. */
#ifndef GT_HARDEN_RECOVER_SEGMENTS_H
#define GT_HARDEN_RECOVER_SEGMENTS_H

#include "harden/recover/prober.h"

/* Bit i says that leaf i of a program would give the teacher's answer. A leaf is a discrete action,
 * or a law for each dimension of a continuous one. Several laws may fit, where they are clipped. */
typedef uint64_t gt_leaf_set;
enum { GT_MAX_LEAVES = 64 };

typedef struct {
    gt_leaf_set (*leaves)(const void *context, const float *sample);
    const void *context;
} gt_classifier;

/* Enough to bring two states near a boundary, and to bring those as close as floats can be. */
enum { GT_COARSE_BISECTIONS = 10, GT_FINE_BISECTIONS = 19 };

/* The lowest member of a set that is not empty. */
static inline int gt_first_leaf(gt_leaf_set leaves) {
    return __builtin_ctzll(leaves);
}

/* Appends `count` random segments, with the teacher's answers. */
gt_status gt_segments_draw(gt_prober *prober, int count, gt_samples *segments, gt_error *error);

/* Replaces `middles` with the middle of each segment, and the teacher's answer there. */
gt_status gt_segments_ask_middles(gt_prober *prober, const gt_samples *segments,
                                  gt_samples *middles, gt_error *error);

/* Halves each segment that many times, and keeps those that then cross a boundary: each end has a
 * leaf, and they share none. */
gt_status gt_segments_bisect(gt_prober *prober, gt_classifier classifier, int bisections,
                             gt_samples *segments, gt_error *error);

/* Each appends short segments that cross a boundary. */

/* Up to `count`, from random states. */
gt_status gt_segments_add_random(gt_prober *prober, gt_classifier classifier, int count,
                                 gt_samples *segments, gt_error *error);
/* A few from each of the states. */
gt_status gt_segments_add_around(gt_prober *prober, gt_classifier classifier,
                                 const gt_samples *states, gt_samples *segments, gt_error *error);

#endif
