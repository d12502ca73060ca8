/* Choosing a model's inputs from the columns of a table of visits. */
#ifndef GT_CLINICAL_INPUTS_H
#define GT_CLINICAL_INPUTS_H

#include "base/moments.h"
#include "clinical/visit_sequences.h"
#include "clinical/visits.h"

/* Completes the schema of a surveyed table, from these patients alone. Each column gets its fill
 * value and its range. The inputs are the columns' values, then whether they are missing and their
 * running sums, then the previous action and the trends, as far as the settings allow them and they
 * vary. moments: set to [input_count + 1], the last being the action's */
gt_status gt_inputs_choose(const gt_visits *visits, gt_patients patients,
                           const gt_table_settings *settings, gt_arena *arena, gt_schema *schema,
                           gt_moments **moments, gt_error *error);

#endif
