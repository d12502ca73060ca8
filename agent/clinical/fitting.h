/* Fitting a soft model, and the baselines to compare it with, to one split of a table's patients.
 */
#ifndef GT_CLINICAL_FITTING_H
#define GT_CLINICAL_FITTING_H

#include "clinical/folds.h"
#include "policy/model.h"
#include "train/recurrent_growth.h"
#include "train/run.h"

/* The baselines that are trained, as the result's JSON names them. */
#define GT_BASELINES "logistic|static_tree|lstm"
enum { GT_BASELINE_COUNT = 3 };

/* The header of a plan's log. */
#define GT_FIT_LOG_COLUMNS "fold,start," GT_GROWTH_COLUMNS

/* What is the same for every split of one run. */
typedef struct {
    const gt_table_settings *table;
    const gt_policy_settings *policy;
    const gt_fit_settings *fit;
    gt_mode mode; /* the inference mode that the soft model is saved with */
    int threads;
    const gt_visits *visits;
    const gt_model *init; /* a guideline or a soft model to start from, with a schema; or NULL */
    const gt_kernel *kernel;
    gt_monitor *monitor;
    gt_run *run;          /* whose journal keeps the finished work; may be NULL */
    bool has_checkpoints; /* see gt_sequence_trainer */
    gt_text *log;         /* gains the rows of progress.csv */
} gt_fit_plan;

typedef struct {
    gt_model *soft;                         /* the restart that did best on validation */
    gt_model *baselines[GT_BASELINE_COUNT]; /* NULL unless they were asked for */
    int64_t updates;                        /* that the soft model was trained for */
} gt_fitted;

/* `fold_name` is for the log. `fitted` must be zeros. Free it even after a failure. After an
 * interrupt it holds only the best soft model so far, if any has been trained. */
gt_status gt_fit_split(const gt_fit_plan *plan, const gt_split *split, const char *fold_name,
                       bool with_baselines, gt_random random, gt_fitted *fitted, gt_error *error);
void gt_fitted_free(gt_fitted *fitted);

#endif
