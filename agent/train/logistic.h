/* Multinomial logistic regression by Newton's method. Its loss is convex, so the result depends on
 * the samples alone, and on no seed. */
#ifndef GT_TRAIN_LOGISTIC_H
#define GT_TRAIN_LOGISTIC_H

#include "base/arena.h"

/* The limit on (1 + inputs) * actions. A step costs the square of that for each sample. */
enum { GT_MOST_LOGISTIC_WEIGHTS = 256 };

typedef struct {
    int inputs;
    int actions;
    int count;
    const float *rows; /* [count][inputs + 1]: the scaled inputs, then the action's index */
    double ridge;      /* the strength of the L2 penalty, for each sample */
} gt_logistic_data;

/* Improves `weights` by up to `steps` of Newton's method.
 * weights: [actions][1 + inputs], each action's bias first */
gt_status gt_logistic_fit(const gt_logistic_data *data, int steps, double *weights,
                          gt_error *error);

#endif
