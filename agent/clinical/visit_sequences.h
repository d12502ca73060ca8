/* Patients as episodes to train on: a visit is a step, and its recorded action is the target. */
#ifndef GT_CLINICAL_VISIT_SEQUENCES_H
#define GT_CLINICAL_VISIT_SEQUENCES_H

#include "clinical/visits.h"
#include "data/sequences.h"

/* How a visit's cells become a policy's inputs. Each input, and a continuous action, is normalised
 * to (value - mean) / scale. */
typedef struct {
    const gt_schema *schema;
    const float *mean;  /* [input_count + 1], the last being the action's */
    const float *scale; /* [input_count + 1] */
} gt_visit_scaling;

/* Packs the patients in their order, about `batch_size` of them to a batch. */
gt_status gt_visits_to_sequences(gt_sequences *sequences, const gt_visits *visits,
                                 gt_patients patients, gt_visit_scaling scaling, int batch_size,
                                 gt_arena *arena, gt_error *error);

#endif
