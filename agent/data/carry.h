/* Computing a model's inputs along one patient's visits. */
#ifndef GT_DATA_CARRY_H
#define GT_DATA_CARRY_H

#include "data/schema.h"

/* What is carried forward from a patient's earlier visits. The arrays have the action at index 0,
 * and each column after it. */
typedef struct {
    double last[1 + GT_MAX_OBSERVATIONS]; /* not clipped; NaN until a column's first measurement */
    double sum[1 + GT_MAX_OBSERVATIONS];
    double highest[1 + GT_MAX_OBSERVATIONS], lowest[1 + GT_MAX_OBSERVATIONS]; /* NaN as `last` is */
    int visits, known_actions, treated_visits;
    double recent_share_treated;
    double first_time, last_time;
    /* Of the last visit whose action differed from the one before, or else of the first. */
    int change_visit;
    double change_time;
} gt_carry;

/* Starts a new patient. */
void gt_carry_reset(gt_carry *carry, const gt_schema *schema);

/* Computes the inputs of a patient's next visit, and then adds that visit to `carry`.
 * time: in the unit that elapsed time is counted in
 * visit: [1 + column_count], the action and then the columns, with NaN for a missing value
 * inputs: [input_count] */
void gt_carry_step(gt_carry *carry, const gt_schema *schema, double time, const double *visit,
                   double *inputs);

#endif
