/* From rules back to a cascade that can learn. */
#ifndef GT_POLICY_CASCADE_SOFTEN_H
#define GT_POLICY_CASCADE_SOFTEN_H

#include "data/samples.h"
#include "policy/model.h"
#include "rules/rules.h"

/* A cascade whose hard inference mode follows the rules, with the task and the spaces of `like` and
 * no normalisation. `and`, `or`, abs, min and max become gates, and `==` two gates around an
 * integer. Other operations must have been lifted (rules/passes/lift.h). With
 * `lift`, oblique decisions become features, which lets them outlive an axis-aligned hardening.
 * Errors name the line in `where`. */
gt_status gt_soften(const gt_rules *rules, const gt_model *like, const char *where, bool lift,
                    gt_model **soft, gt_error *error);

/* Rules do not say how sharp a gate is. This gives a softened model the normalisation of `states`,
 * features of a unit size there, and gates that most states pass clearly. */
gt_status gt_soften_calibrate(gt_model *soft, const gt_samples *states, gt_error *error);

#endif
