/* Refitting a recurrent tree's expected changes by least squares. Training stops when the actions
 * stop improving, and does not wait for the expected observations, which no action depends on. */
#ifndef GT_CLINICAL_EVOLUTION_FIT_H
#define GT_CLINICAL_EVOLUTION_FIT_H

#include "clinical/follow.h"

/* It does nothing unless the model is a recurrent tree that forecasts changes. */
gt_status gt_evolution_refit(gt_model *model, const gt_visits *visits, gt_patients patients,
                             gt_error *error);

#endif
