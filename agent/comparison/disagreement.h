/* How often, how and where another policy would act differently on the steps of a trace. */
#ifndef GT_COMPARISON_DISAGREEMENT_H
#define GT_COMPARISON_DISAGREEMENT_H

#include "base/json.h"
#include "rollout/trace.h"

/* `values` gets the value of a row's key "actions". actions: [trace->step_count][action width] */
gt_status gt_disagreement_measure(const gt_trace *trace, const gt_spaces *spaces,
                                  const float *actions, json_t **values, gt_error *error);

/* Adds lines about such a value. They go on from words like "On those steps, ". */
void gt_disagreement_describe(const json_t *values, gt_text *text);

#endif
