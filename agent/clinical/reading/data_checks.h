/* Warnings about a table of visits that would mislead or weaken a model. They go into its notes. */
#ifndef GT_CLINICAL_READING_DATA_CHECKS_H
#define GT_CLINICAL_READING_DATA_CHECKS_H

#include "clinical/visits.h"

/* Notes each column that holds an outlier, and each that leaks the action: that predicts it so well
 * alone that it was probably recorded after the decision. */
gt_status gt_note_suspect_columns(gt_visits *visits, gt_error *error);

/* Warns of each column of numbers that holds a code such as -999 apart from its other values. */
void gt_note_missing_codes(gt_visits *visits);

/* Warns of each column that would be read, and has no value at all. */
void gt_note_empty_columns(gt_visits *visits);

/* Notes if a patient has too many visits to be trained on in one piece. */
void gt_note_long_trajectories(gt_visits *visits);

/* Notes the visits that have no action, and each discrete action that is rare. */
void gt_note_scarce_actions(gt_visits *visits);

#endif
