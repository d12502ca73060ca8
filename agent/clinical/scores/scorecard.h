/* The scores of a fit's models on held-out patients, gathered fold by fold. */
#ifndef GT_CLINICAL_SCORES_SCORECARD_H
#define GT_CLINICAL_SCORES_SCORECARD_H

#include "clinical/fitting.h"
#include "clinical/follow.h"

/* The models that may be scored. */
enum {
    GT_SCORED_RESULT, /* the rules, or the soft model if it is not hardened */
    GT_SCORED_SOFT,   /* the soft model, if it is not the result */
    GT_SCORED_PREVIOUS_ACTION,
    GT_SCORED_ACTION_HISTORY,
    GT_SCORED_FIRST_BASELINE, /* the others of GT_BASELINES follow */
    GT_SCORED_MODELS = GT_SCORED_FIRST_BASELINE + GT_BASELINE_COUNT
};

/* It starts as zeros but for its first three fields. */
typedef struct {
    const gt_visits *visits;
    gt_monitor *monitor;
    int fold_count;

    int folds_done;
    gt_arena arena;
    /* Each is [fold_count], or NULL for a model that is not scored. */
    gt_predictions *predictions[GT_SCORED_MODELS];
    gt_evolution_errors evolution; /* of the soft model */
    json_t *folds;                 /* each fold's name, sizes and metrics */
} gt_scorecard;

/* Scores the next fold's models on split->test. `hard` may be NULL. */
gt_status gt_scorecard_add(gt_scorecard *scorecard, const char *fold_name, const gt_split *split,
                           const gt_fitted *fitted, const gt_model *hard, gt_error *error);

/* The result's metrics, with "soft", "baselines", "folds" and the evolution error. `random` draws
 * the bootstrap samples for the confidence intervals. */
json_t *gt_scorecard_to_json(gt_scorecard *scorecard, gt_random random);
void gt_scorecard_free(gt_scorecard *scorecard);

/* score_table.c: prints those values, or a single model's metrics, as a table. `label` names the
 * first row. */
void gt_scores_describe(const json_t *values, const char *label, gt_text *text);

#endif
