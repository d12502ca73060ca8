/* Running a model on recorded visits, in double precision. The model follows each patient from one
 * visit to the next, and its memory sees what really happened, whatever it would have done itself.
 */
#ifndef GT_CLINICAL_FOLLOW_H
#define GT_CLINICAL_FOLLOW_H

#include "clinical/visit_tree/visit_surrogate.h"
#include "clinical/visits.h"
#include "data/metrics.h"
#include "policy/actor.h"
#include "policy/model.h"
#include "policy/recurrent/recurrent.h"

typedef struct {
    const gt_visits *visits;
    int *cell_indices; /* [1 + column_count]: where a visit holds each of the model's cells */

    /* These are of the last visit that it took. */
    gt_actor actor;
    gt_carry *carry;
    double *cells;  /* [1 + column_count], in the order of the model's schema */
    double *inputs; /* [input_count], not normalised */

    /* Under --thresholds, each prediction comes from that visit's own tree. */
    int thresholds; /* GT_THRESHOLDS_..., or -1 without that option */
    gt_axis_tree visit_tree;
    /* It fits that tree for a model that forecasts changes. For any other it is NULL, and the tree
     * is the paper's (see visit_gates.h). */
    gt_surrogate *surrogate;
    bool fits_whole_tree; /* A caller who reads more than the visit's own path must set this. */
} gt_follower;

/* The visits must have every column of the model's schema. If `settings` is NULL, the model acts in
 * its own inference mode. */
gt_status gt_follower_open(gt_follower *follower, const gt_model *model, const gt_visits *visits,
                           const gt_inference_settings *settings, gt_arena *arena, gt_error *error);

/* Takes a patient's first visit, or the one after the last. Returns the action probabilities or the
 * continuous action, which are valid until the next call. */
const double *gt_follow(gt_follower *follower, const gt_visit *visit);

/* Gives `to` the past of `from`, which follows the same model. */
void gt_follower_assign(gt_follower *to, const gt_follower *from);

/* How many of its first inputs the model predicts for the next visit. Only a soft recurrent tree
 * predicts any. Below, `input` is one of those. */
int gt_model_expected_count(const gt_model *model);

/* Whether the last visit measured an input, so that its value was not carried forward. */
bool gt_follower_measured(const gt_follower *follower, int input);

/* The normalised value that the model expected for the last visit, at the visit before it. */
double gt_follower_expected_now(const gt_follower *follower, int input);

/* What the model expects at the next visit: a value in the column's units, or the probability of a
 * category. */
double gt_follower_expected_next(const gt_follower *follower, int input);

/* model_table.c: reading a table for a model. */

/* Reads a table for any model. A model of a task has no schema, and reads the columns named as its
 * observations. `copy` becomes the model with the table's schema, and is valid as long as both are.
 */
gt_status gt_visits_read_for_model(gt_visits *visits, const char *path, const gt_model *model,
                                   gt_model *copy, bool needs_action,
                                   const gt_table_settings *settings, gt_monitor *monitor,
                                   gt_error *error);

/* Refuses --thresholds for a model of a task, which has no visits. */
gt_status gt_thresholds_check(const gt_model *model, const gt_options *options, gt_error *error);

/* follow_patients.c: predictions for a set of patients. */

/* Sums of squared errors in predicting the next visit's normalised measurements. */
typedef struct {
    double expected;  /* of the model's prediction */
    double mean;      /* of predicting the mean */
    double unchanged; /* of predicting no change */
} gt_evolution_errors;

/* Fills `predictions` for those patients, and adds to `evolution`. */
gt_status gt_follow_patients(gt_follower *follower, gt_patients patients, gt_monitor *monitor,
                             gt_predictions *predictions, gt_evolution_errors *evolution,
                             gt_arena *arena, gt_error *error);

/* "evolution_error" and "evolution_error_unchanged", as shares of the error of the mean. */
json_t *gt_evolution_to_json(const gt_evolution_errors *evolution);

#endif
