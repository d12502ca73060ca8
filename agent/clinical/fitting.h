/* Fitting a soft model and its baselines to one split of a table's patients. */
#ifndef GT_CLINICAL_FITTING_H
#define GT_CLINICAL_FITTING_H

#include "clinical/folds.h"
#include "policy/model.h"
#include "train/sequence_trainer.h"

/* The models that are learnt beside the result, as the result's JSON names them. */
#define GT_BASELINES "logistic|static_tree|lstm"
enum { GT_BASELINE_COUNT = 3 };

typedef struct {
    const gt_settings *settings;
    const gt_visits *visits;
    const gt_model *init; /* a guideline or a soft model with a schema; may be NULL */
    const gt_kernel *kernel;
    gt_monitor *monitor;
    gt_text *log; /* rows of progress.csv */
} gt_fit_plan;

typedef struct {
    gt_model *soft;
    gt_model *baselines[GT_BASELINE_COUNT]; /* NULL unless they were asked for */
    int64_t updates;                        /* of the soft model's best start */
} gt_fitted;

/* `name` is the split's, for the log. `fitted` must be zeros. Free it even after a failure. */
gt_status gt_fit_split(const gt_fit_plan *plan, const gt_split *split, const char *name,
                       bool baselines, gt_random random, gt_fitted *fitted, gt_error *error);
void gt_fitted_free(gt_fitted *fitted);

#endif
