/* Comparing each recorded decision with a model's, as in section 5.2 of Pace, Chan and van der
 * Schaar 2022. */
#ifndef GT_CLINICAL_AUDIT_H
#define GT_CLINICAL_AUDIT_H

#include "clinical/follow.h"

/* The flags that a visit may get, and their names in the JSON. */
#define GT_AUDIT_FLAGS "anomalous|late|low_value"
enum {
    GT_ANOMALOUS, /* The model is confident of another action. */
    GT_LATE,      /* It is anomalous, and the model's action was taken at the next visit. */
    GT_LOW_VALUE, /* An action was taken, but little was expected to change, and little did. */
    GT_AUDIT_FLAG_COUNT
};

/* What the audit finds at one visit. NaN stands for what the model or the visit does not have. */
typedef struct {
    double predicted;    /* the most probable action's index, or the continuous action */
    double confidence;   /* the probability of that action */
    double path_entropy; /* of the choice of leaf, in nats */
    double leaf_entropy; /* of the action within a leaf, in nats */
    /* The root mean square change of the normalised measurements up to the next visit. */
    double change;
    double expected_change;
    bool flags[GT_AUDIT_FLAG_COUNT];
} gt_finding;

/* A visit is anomalous if the model gives another action a probability of `confidence` or more. A
 * continuous action is anomalous outside the interval that holds that share of normal errors.
 * findings: [visits->count] */
gt_status gt_audit_visits(gt_follower *follower, double confidence, gt_monitor *monitor,
                          gt_finding *findings, gt_error *error);

#endif
