/* A model with definitions has two forms. Users get the narrow one, which takes the task's
 * observation and computes the definitions itself. Learners get the wide one, which takes them for
 * observations and knows nothing of them. */
#ifndef GT_POLICY_WIDE_MODEL_H
#define GT_POLICY_WIDE_MODEL_H

#include "policy/model.h"

/* A wide copy, which acts alike. `definitions` begin with any that the model has. */
gt_status gt_model_to_wide(const gt_model *model, const gt_definitions *definitions,
                           gt_model **wide, gt_error *error);

/* A narrow copy. A soft model keeps all the definitions, and rules assign those that they use. */
gt_status gt_model_to_narrow(const gt_model *wide, const gt_definitions *definitions,
                             gt_model **model, gt_error *error);

#endif
