/* The scores of models on held-out patients, gathered fold by fold, and their table. */
#ifndef GT_CLINICAL_SCORECARD_H
#define GT_CLINICAL_SCORECARD_H

#include "clinical/fitting.h"
#include "clinical/follow.h"

/* The learnt baselines follow the last of these. */
enum { GT_SCORED_RESULT, GT_SCORED_SOFT, GT_SCORED_PREVIOUS, GT_SCORED_LEARNT };
enum { GT_SCORED_MODELS = GT_SCORED_LEARNT + GT_BASELINE_COUNT };

/* It starts as zeros but for `visits` and `monitor`. */
typedef struct {
    const gt_visits *visits;
    gt_monitor *monitor;
    gt_arena arena;
    int count, room; /* of folds */
    gt_predictions
        *predictions[GT_SCORED_MODELS]; /* [room], or NULL for a model that is not scored */
    gt_evolution evolution;
    json_t *folds; /* what describes each */
} gt_scorecard;

/* Scores the next fold. `hard` may be NULL. */
gt_status gt_scorecard_add(gt_scorecard *scores, const char *name, const gt_split *split,
                           const gt_fitted *fitted, const gt_model *hard, gt_error *error);

/* The result's metrics, with "soft", "baselines", "folds" and the evolution error. */
json_t *gt_scorecard_to_json(gt_scorecard *scores, gt_random random);
void gt_scorecard_free(gt_scorecard *scores);

/* The table of those values, or of a single model's. */
void gt_scores_describe(const json_t *values, const char *label, gt_text *text);

#endif
