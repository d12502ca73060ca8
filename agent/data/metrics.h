/* Measures how well predictions match recorded actions, by scikit-learn's definitions. */
#ifndef GT_DATA_METRICS_H
#define GT_DATA_METRICS_H

#include "base/json.h"
#include "base/random.h"
#include "env/spaces.h"

/* The first five apply to discrete actions, and the rest to a continuous one. With more than two
 * actions, AUROC and AUPRC are the mean of each action against the rest. */
#define GT_METRIC_NAMES "auroc|auprc|brier|accuracy|log_loss|rmse|mae|r2"
enum { GT_AUROC, GT_AUPRC, GT_BRIER, GT_ACCURACY, GT_LOG_LOSS, GT_RMSE, GT_MAE, GT_R2, GT_METRICS };

/* The predictions for the visits whose action is known. */
typedef struct {
    int count;
    int outputs; /* a probability for each discrete action, or 1 for a continuous action */
    int patient_count;
    int32_t *patients; /* [count], numbered from 0 */
    double *actions;   /* [count], as recorded */
    double *predicted; /* [count][outputs] */
    int32_t *ranks;    /* [outputs][count]: the visits, by falling probability of that action */
} gt_predictions;

/* Starts an empty list that can hold `capacity` predictions. */
gt_status gt_predictions_init(gt_predictions *predictions, int capacity, int outputs,
                              gt_arena *arena, gt_error *error);

/* Patients must come in rising order. A visit whose action is NaN is left out. */
void gt_predictions_add(gt_predictions *predictions, int patient, double action,
                        const double *predicted);

/* Fills `ranks`. It must follow the last gt_predictions_add(), and precede gt_metrics_measure(). */
void gt_predictions_rank(gt_predictions *predictions);

/* weights: [patient_count], how often each patient counts, or NULL for once
 * metrics: [GT_METRICS], with NaN for those that do not apply */
void gt_metrics_measure(const gt_predictions *predictions, const int32_t *weights, double *metrics);

/* One visit's part in the Brier score, or its squared error if `outputs` is 1. */
double gt_squared_error(const double *predicted, int outputs, double action);

/* An object with each metric under its name. */
json_t *gt_metrics_by_name(const double *metrics);

/* A treatment can start only after the first action, which is to do nothing, and stop only after
 * another. What counts is the patient's last recorded action, or the first action before any. */
#define GT_TRANSITION_NAMES "starts|stops"
typedef enum { GT_STARTS, GT_STOPS, GT_TRANSITIONS } gt_transition;

/* An object with each metric's mean over the folds, and with 95% "intervals" from a bootstrap of
 * each fold's patients. "starts" and "stops" hold the same for those visits alone, with the number
 * of "visits", and of "changes" of action among them. It ranks the folds. NULL if memory runs out.
 */
json_t *gt_metrics_to_json(gt_predictions *folds, int fold_count, gt_random random);

#endif
