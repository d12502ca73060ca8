/* The cells that CSV tables of predictions have in common. */
#ifndef GT_CLINICAL_PREDICTION_CELLS_H
#define GT_CLINICAL_PREDICTION_CELLS_H

#include "base/text.h"
#include "env/spaces.h"

/* Starts a row with a patient and a time, or a header with the names of those columns. */
void gt_add_key_cells(gt_text *text, const char *id, const char *time);

/* Ends a header with the columns of the probabilities, if the actions are discrete. */
void gt_end_prediction_header(gt_text *text, const gt_spaces *spaces);

/* Ends a row with the chosen action and any probabilities. prediction: [action_count] */
void gt_end_prediction_row(gt_text *text, const gt_spaces *spaces, const double *prediction);

#endif
