/* From rules back to a cascade that can learn. */
#ifndef GT_POLICY_SOFTEN_H
#define GT_POLICY_SOFTEN_H

#include "data/samples.h"
#include "policy/cascade.h"
#include "policy/model.h"

/* A cascade whose hard reading is the rules of `model`, in the task's own units. `and` becomes a
 * chain of gates, and `==` two gates around a whole number. With `lift`, oblique decisions become
 * features, which lets them outlive an axis-aligned hardening. Errors name the line in `where`. */
gt_status gt_soften(const gt_model *model, const char *where, bool lift, gt_model **soft,
                    gt_error *error);

/* Rules do not say how sharp a gate is. This gives a softened model the normalisation of `states`,
 * features of a unit size there, and gates that most states pass clearly. */
gt_status gt_soften_calibrate(gt_model *soft, const gt_samples *states, gt_error *error);

/* Gives a cascade with constants in its maps another normalisation, and keeps what it computes. */
void gt_cascade_renormalize(gt_model *model, const float *mean, const float *scale);

/* The layout of a cascade, with constants in its maps. layout: [stage_count] */
void gt_cascade_layout(const gt_cascade *cascade, gt_stage_layout *layout);

/* A model with that layout and zeros for parameters, and otherwise as `like`. The caller frees it
 * even after a failure. */
gt_status gt_cascade_model(const gt_model *like, const gt_stage_layout *layout, int stage_count,
                           gt_model **model, gt_error *error);

#endif
