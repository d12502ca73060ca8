/* A model following patients through their visits, in double precision. */
#ifndef GT_CLINICAL_FOLLOW_H
#define GT_CLINICAL_FOLLOW_H

#include "clinical/visits.h"
#include "data/metrics.h"
#include "policy/actor.h"
#include "policy/model.h"

typedef struct {
    gt_actor reader; /* its probabilities are those of the last visit */
    const gt_visits *visits;
    gt_carry *carry;
    int *places;    /* [1 + column_count]: where a visit has each of the model's cells */
    double *cells;  /* [1 + column_count] */
    double *inputs; /* [input_count] of the last visit, in their own units */
    int thresholds; /* GT_THRESHOLDS_..., or -1 for the reading itself */
    gt_actor folded;
} gt_follower;

/* The visits must have every column of the model's schema. Reads the options mode and thresholds,
 * unless `settings` is NULL. */
gt_status gt_follower_open(gt_follower *follower, const gt_model *model, const gt_visits *visits,
                           const gt_inference_settings *settings, gt_arena *arena, gt_error *error);

/* Takes a patient's first visit, or the one after the last. Returns the prediction. */
const double *gt_follow(gt_follower *follower, const gt_visit *visit);

/* Gives `to` the past of `from`, which follows the same model. */
void gt_follower_assign(gt_follower *to, const gt_follower *from);

/* Reads a table for any model. One without a schema reads its observations' columns.
 * `copy` becomes the model with its schema, and is valid as long as both are. */
gt_status gt_visits_for(gt_visits *visits, const char *path, const gt_model *model, gt_model *copy,
                        bool needs_action, const gt_table_settings *settings, gt_monitor *monitor,
                        gt_error *error);

/* Squared distances of the next measurements, in spreads, from what was expected, from their mean,
 * and from their last values. */
typedef struct {
    double expected, mean, unchanged;
} gt_evolution;

/* Fills `predictions` for those patients, and adds to `evolution`. */
gt_status gt_follow_patients(gt_follower *follower, gt_patients patients, gt_monitor *monitor,
                             gt_predictions *predictions, gt_evolution *evolution, gt_arena *arena,
                             gt_error *error);

/* "evolution_error" and "evolution_error_unchanged", as shares of the distance from the mean. */
json_t *gt_evolution_to_json(const gt_evolution *evolution);

/* The inputs whose next values the model foresees. */
int gt_model_expected(const gt_model *model);

/* Refuses the option thresholds for a model of a task, which has no visits. */
gt_status gt_thresholds_check(const gt_model *model, const gt_options *options, gt_error *error);

#endif
