/* Gradient boosting (Friedman 2001) with Newton steps on oblivious trees, in which all nodes of one
 * level ask the same question. It serves as a baseline, so it gives predictions and no model. */
#ifndef GT_CLINICAL_SCORES_BOOSTING_H
#define GT_CLINICAL_SCORES_BOOSTING_H

#include "data/metrics.h"

enum { GT_BOOSTING_BINS = 32 };

typedef struct {
    gt_predictions *predictions; /* to start from; no probability may be 0 */
    const uint8_t *bins;         /* [features][predictions->count], each below GT_BOOSTING_BINS */
} gt_boosting_set;

typedef struct {
    int features;
    gt_boosting_set training;
    gt_boosting_set validation; /* chooses the number of trees */
    gt_boosting_set test;
} gt_boosting_data;

/* Improves the predictions of the test set. Those of the other two are overwritten. */
gt_status gt_boost(const gt_boosting_data *data, gt_arena *scratch, gt_error *error);

#endif
