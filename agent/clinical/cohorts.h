/* An audit's findings, summed up by cohort. A cohort is the patients who share a value, or a band
 * of values, in the column of --by. */
#ifndef GT_CLINICAL_COHORTS_H
#define GT_CLINICAL_COHORTS_H

#include "clinical/audit.h"

/* Sets `cohorts` to an array of the totals of "all" patients, then of each cohort.
 * findings: [visits->count] */
gt_status gt_audit_cohorts(gt_visits *visits, const gt_finding *findings, json_t **cohorts,
                           gt_error *error);

/* Prints that array as a table. */
void gt_cohorts_describe(const json_t *cohorts, gt_text *text);

#endif
