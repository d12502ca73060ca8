#ifndef GT_POLICY_CASCADE_EDIT_H
#define GT_POLICY_CASCADE_EDIT_H

#include "policy/cascade/cascade.h"
#include "policy/model.h"

/* Gives a cascade with constants in its maps another normalisation, and keeps what it computes. */
void gt_cascade_renormalize(gt_model *model, const float *mean, const float *scale);

/* The layout of a cascade, with constants in its maps. layout: [stage_count] */
void gt_cascade_layout(const gt_cascade *cascade, gt_stage_layout *layout);

/* A model with that layout and zeros for parameters, and otherwise as `like`. The caller frees it
 * even after a failure. */
gt_status gt_cascade_model(const gt_model *like, const gt_stage_layout *layout, int stage_count,
                           gt_model **model, gt_error *error);

#endif
