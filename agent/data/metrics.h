/* How well predictions match recorded actions, as scikit-learn measures it. */
#ifndef GT_DATA_METRICS_H
#define GT_DATA_METRICS_H

#include "base/json.h"
#include "base/random.h"
#include "env/spaces.h"

/* With several actions, AUROC and AUPRC are the mean of each against the rest. */
#define GT_METRIC_NAMES "auroc|auprc|brier|accuracy|log_loss|rmse|mae|r2"
enum { GT_AUROC, GT_AUPRC, GT_BRIER, GT_ACCURACY, GT_LOG_LOSS, GT_RMSE, GT_MAE, GT_R2, GT_METRICS };

/* Predictions for visits whose action is known. */
typedef struct {
    int count, outputs; /* one output is an amount */
    int patient_count;
    int32_t *patients; /* [count], numbered from 0 */
    double *actions;   /* [count] */
    double *predicted; /* [count][outputs] */
    int32_t *ranks;    /* [outputs][count]: the visits from the most probable down */
} gt_predictions;

/* With room for `count`, and none yet. */
gt_status gt_predictions_init(gt_predictions *predictions, int count, int outputs, gt_arena *arena,
                              gt_error *error);

/* Patients come in rising order. A visit whose action is NaN is left out. */
void gt_predictions_add(gt_predictions *predictions, int patient, double action,
                        const double *predicted);

/* Sorts the ranks. */
void gt_predictions_rank(gt_predictions *predictions);

/* Of ranked predictions. NaN stands for what does not apply.
 * weights: [patient_count], or NULL   metrics: [GT_METRICS] */
void gt_metrics_measure(const gt_predictions *predictions, const int32_t *weights, double *metrics);

/* The metrics under their names. */
json_t *gt_metrics_name(const double *metrics);

/* Each metric's mean over the folds, with "intervals" of 95% from resampling each fold's patients.
 * Ranks the folds. NULL if memory runs out. */
json_t *gt_metrics_to_json(gt_predictions *folds, int count, gt_random random);

#endif
