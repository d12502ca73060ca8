#include "clinical/scores/action_history.h"

#include "base/floats.h"
#include "clinical/scores/boosting.h"
#include "clinical/scores/previous_action.h"
#include "data/cuts.h"

/* It trains on about this many visits times actions, and validates on as many. */
enum { MAX_CELLS = 100000, MIN_VISITS = 5000 };

/* An action is "taken" if it is not 0, which is to do nothing. */
enum {
    LAST_ACTION,
    SECOND_LAST_ACTION,
    THIRD_LAST_ACTION,
    RECENT_SHARE_TAKEN, /* an exponential moving average */
    SHARE_TAKEN,
    MEAN_ACTION,
    CHANGES,
    VISITS_SINCE_CHANGE,
    TIME_SINCE_CHANGE,
    EARLIER_VISITS,
    TIME_SINCE_LAST_VISIT,
    TIME_SINCE_FIRST_VISIT,
    FEATURES
};
static const double RECENT_RATE = 0.3;

/* What a patient's visits so far leave behind. */
typedef struct {
    double features[FEATURES];
    int known_actions;
    double first_time, last_time, change_time;
} patient_past;

static void reach_visit(patient_past *past, const gt_visit *visit) {
    if (visit->first) {
        *past = (patient_past){
            .first_time = visit->when, .last_time = visit->when, .change_time = visit->when};
    }
    past->features[TIME_SINCE_CHANGE] = visit->when - past->change_time;
    past->features[TIME_SINCE_LAST_VISIT] = visit->when - past->last_time;
    past->features[TIME_SINCE_FIRST_VISIT] = visit->when - past->first_time;
}

static void leave_visit(patient_past *past, const gt_visit *visit) {
    double *features = past->features;
    const double action = gt_visit_action(visit);
    past->last_time = visit->when;
    features[EARLIER_VISITS]++;
    features[VISITS_SINCE_CHANGE]++;
    if (isnan(action)) {
        return;
    }
    if (action != features[LAST_ACTION]) {
        features[CHANGES]++;
        features[VISITS_SINCE_CHANGE] = 1;
        past->change_time = visit->when;
    }
    const double taken = action != 0;
    past->known_actions++;
    features[RECENT_SHARE_TAKEN] += RECENT_RATE * (taken - features[RECENT_SHARE_TAKEN]);
    features[SHARE_TAKEN] += (taken - features[SHARE_TAKEN]) / past->known_actions;
    features[MEAN_ACTION] += (action - features[MEAN_ACTION]) / past->known_actions;
    features[THIRD_LAST_ACTION] = features[SECOND_LAST_ACTION];
    features[SECOND_LAST_ACTION] = features[LAST_ACTION];
    features[LAST_ACTION] = action;
}

/* One feature at each of the patients' visits whose action is known. */
static void compute_feature(const gt_visits *visits, gt_patients patients, int feature,
                            double *values) {
    patient_past past = {0};
    for (int i = 0; i < patients.count; i++) {
        const gt_visit *own_visits = gt_patient_visits(visits, patients.indices[i]);
        for (int step = 0; step < gt_visit_count(visits, patients.indices[i]); step++) {
            reach_visit(&past, &own_visits[step]);
            if (!isnan(gt_visit_action(&own_visits[step]))) {
                *values++ = gt_clamp(past.features[feature], -DBL_MAX, DBL_MAX);
            }
            leave_visit(&past, &own_visits[step]);
        }
    }
}

/* Bins the features of the visits that set->predictions holds. cuts: [FEATURES], which it first
 * finds from these visits if `finds_cuts` */
static gt_status bin_features(const gt_visits *visits, gt_patients patients, gt_cuts *cuts,
                              bool finds_cuts, gt_boosting_set *set, gt_arena *scratch,
                              gt_error *error) {
    const int count = set->predictions->count;
    double *values = GT_NEW(scratch, double, count);
    uint8_t *bins = GT_NEW(scratch, uint8_t, (size_t)count * FEATURES);
    GT_TRY(gt_arena_check(scratch, error));
    set->bins = bins;
    for (int feature = 0; feature < FEATURES; feature++) {
        if (finds_cuts && count > 0) {
            compute_feature(visits, patients, feature, values);
            gt_cuts_find(&cuts[feature], values, count, GT_BOOSTING_BINS - 1);
        }
        compute_feature(visits, patients, feature, values);
        for (int visit = 0; visit < count; visit++) {
            *bins++ = (uint8_t)gt_cuts_bin(&cuts[feature], values[visit]);
        }
    }
    return GT_OK;
}

static gt_status boost_predictions(const gt_visits *visits, const gt_split *split,
                                   gt_predictions *predictions, gt_arena *scratch,
                                   gt_error *error) {
    const int limit = GT_MAX(MIN_VISITS, MAX_CELLS / visits->spaces.action_count);
    const gt_patients training = gt_patients_limit(visits, split->training, limit);
    const gt_patients validation = gt_patients_limit(visits, split->validation, limit);
    gt_predictions on_training;
    gt_predictions on_validation;
    gt_boosting_data data = {
        .features = FEATURES,
        .training.predictions = &on_training,
        .validation.predictions = &on_validation,
        .test.predictions = predictions,
    };
    gt_cuts *cuts = GT_NEW(scratch, gt_cuts, FEATURES);
    GT_TRY(gt_previous_action_predict(visits, split->seen, training, &on_training, scratch, error));
    GT_TRY(gt_previous_action_predict(visits, split->seen, validation, &on_validation, scratch,
                                      error));
    GT_TRY(bin_features(visits, training, cuts, true, &data.training, scratch, error));
    GT_TRY(bin_features(visits, validation, cuts, false, &data.validation, scratch, error));
    GT_TRY(bin_features(visits, split->test, cuts, false, &data.test, scratch, error));
    return gt_boost(&data, scratch, error);
}

gt_status gt_action_history_predict(const gt_visits *visits, const gt_split *split,
                                    gt_predictions *predictions, gt_arena *arena, gt_error *error) {
    GT_TRY(gt_previous_action_predict(visits, split->seen, split->test, predictions, arena, error));
    gt_arena scratch = {0};
    const gt_status status = boost_predictions(visits, split, predictions, &scratch, error);
    gt_arena_free(&scratch);
    return status;
}
