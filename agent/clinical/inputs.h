/* Choosing a model's inputs from the columns of a table of visits. */
#ifndef GT_CLINICAL_INPUTS_H
#define GT_CLINICAL_INPUTS_H

#include "base/moments.h"
#include "clinical/visit_sequences.h"
#include "clinical/visits.h"

/* Gives the surveyed columns their fills and ranges, and lists the inputs that vary, under the
 * options previous-action and sums. Only `patients` count. The columns' values come first.
 * observed: set to [input_count + 1], the last being the action's */
gt_status gt_inputs_choose(const gt_visits *visits, gt_patients patients,
                           const gt_table_settings *settings, gt_arena *arena, gt_schema *schema,
                           gt_moments **observed, gt_error *error);

/* How many inputs are columns' values. */
int gt_inputs_measured(const gt_schema *schema);

/* Adds a note for each column that alone gives the action away, or holds a stray value. */
gt_status gt_inputs_check(gt_visits *visits, gt_error *error);

#endif
