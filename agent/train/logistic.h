/* Multinomial logistic regression by Newton's method. Its loss is convex, so the result depends on
 * the samples alone, and on no seed. */
#ifndef GT_TRAIN_LOGISTIC_H
#define GT_TRAIN_LOGISTIC_H

#include "base/arena.h"

#include <stdint.h>

/* The limit on (1 + inputs) * actions. A step costs the square of that for each sample. */
enum { GT_MOST_LOGISTIC_WEIGHTS = 256 };

typedef struct {
    int inputs;
    int actions;
    const float *rows; /* [any][inputs + 1]: the scaled inputs, then the action's index */
    double ridge;      /* the strength of the L2 penalty, for each sample */
} gt_logistic_data;

/* Improves `weights` by up to `steps` of Newton's method. `loss` gets the summed cross-entropy,
 * with the penalty.
 * members: [count], the rows to fit
 * weights: [actions][1 + inputs], each action's bias first */
gt_status gt_logistic_fit(const gt_logistic_data *data, const int32_t *members, int count,
                          int steps, double *weights, double *loss, gt_error *error);

/* The logits of one row.   scores: [actions] */
void gt_logistic_scores(const gt_logistic_data *data, const double *weights, int row,
                        double *scores);

#endif
