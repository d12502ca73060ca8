/* What each input is worth to a model of visits: how much worse it predicts the recorded actions
 * when that input is drawn at random at every visit. Its memory then follows the drawn values. */
#ifndef GT_EXPLAIN_ERROR_ADDED_H
#define GT_EXPLAIN_ERROR_ADDED_H

#include "explain/subject.h"

/* The error is the Brier score, or the squared error of a continuous action. */
typedef struct {
    gt_subject *subject;
    const gt_states *states; /* They come from visits. */
    gt_random random;
    double *local;      /* [inputs], at the last visit; NaN if that has no recorded action */
    gt_moments *global; /* [inputs], of `local` over the visits that have one */
    double *queries;    /* [inputs][draws][state width], each with its own memory */
} gt_error_added;

gt_status gt_error_added_open(gt_error_added *added, gt_subject *subject, const gt_states *states,
                              gt_random random, gt_arena *arena, gt_error *error);

/* Must be called for each state in turn. prediction: [action_count], on the state as it is */
gt_status gt_error_added_measure(gt_error_added *added, int index, const double *prediction,
                                 gt_error *error);

#endif
