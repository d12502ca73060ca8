/* The clinical analyses of Pace, Chan and van der Schaar 2022, section 5.2, visit by visit. */
#ifndef GT_CLINICAL_AUDIT_H
#define GT_CLINICAL_AUDIT_H

#include "clinical/follow.h"

#define GT_FINDINGS "anomalous|late|low_value"
enum { GT_ANOMALOUS, GT_LATE, GT_LOW_VALUE, GT_FINDING_KINDS };

/* NaN stands for what a model or a visit does not have. */
typedef struct {
    double predicted;  /* the likeliest action's index, or the amount */
    double confidence; /* its probability */
    double path_entropy, leaf_entropy;
    double change, expected_change; /* up to the next visit, in spreads */
    bool flags[GT_FINDING_KINDS];
} gt_finding;

/* Sets findings: [visits->count]. A visit is anomalous if the model is `confidence` sure of another
 * action, or if its amount is a miss that a normal error makes less often than 1 - confidence. */
gt_status gt_audit_visits(gt_follower *follower, double confidence, gt_monitor *monitor,
                          gt_finding *findings, gt_error *error);

/* What the model expects of its column at the next visit, in the column's units, or the chance of a
 * category. */
double gt_expected_value(const gt_follower *follower, int input);

/* cohorts.c. The counts of "all" patients, then of each cohort. */
gt_status gt_audit_cohorts(gt_visits *visits, const gt_finding *findings, json_t **cohorts,
                           gt_error *error);
void gt_audit_describe(const json_t *cohorts, gt_text *text);

#endif
