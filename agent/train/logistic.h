/* Multinomial logistic regression by Newton's method. Its loss is convex, so the result depends on
 * the samples alone. */
#ifndef GT_TRAIN_LOGISTIC_H
#define GT_TRAIN_LOGISTIC_H

#include "base/arena.h"

#include <stdint.h>

/* Of (1 + inputs) * actions. A step costs its square for each sample. */
enum { GT_MOST_LOGISTIC_WEIGHTS = 256 };

typedef struct {
    int inputs, actions;
    const float *rows; /* [any][inputs + 1]: scaled inputs, then the action's index */
    double ridge;      /* on each weight, for each sample */
} gt_logistic_data;

/* Takes up to `steps` from `weights`, and sets the summed cross-entropy.
 * members: [count] rows   weights: [actions][1 + inputs] */
gt_status gt_logistic_fit(const gt_logistic_data *data, const int32_t *members, int count,
                          int steps, double *weights, double *loss, gt_error *error);

/* scores: [actions] */
void gt_logistic_scores(const gt_logistic_data *data, const double *weights, int row,
                        double *scores);

#endif
