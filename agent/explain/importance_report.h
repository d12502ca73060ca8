/* Writes feature importance as CSV rows, as JSON, and as a table for people. */
#ifndef GT_EXPLAIN_IMPORTANCE_REPORT_H
#define GT_EXPLAIN_IMPORTANCE_REPORT_H

#include "explain/importance.h"

void gt_importance_add_csv_header(const gt_importance *importance, gt_text *text);

/* Adds the row of state number `index`, which must be the last one that was measured.
 * errors_added: [inputs] for a visit, and otherwise NULL */
void gt_importance_add_csv_row(const gt_importance *importance, int index,
                               gt_importance_format format, const double *errors_added,
                               gt_text *text);

/* Returns an object with a key for each measure, which is null if the measure was skipped. */
json_t *gt_importance_to_json(const gt_importance *importance, const gt_attributions *attributions);

/* Adds a line for each input, with a column for each measure.
 * losses: [inputs], the return lost or for visits the error added, or NULL */
void gt_importance_describe(const gt_importance *importance, const gt_attributions *attributions,
                            gt_importance_format format, const double *losses, gt_text *text);

#endif
