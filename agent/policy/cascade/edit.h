/* Cascades made from other cascades: under another normalisation, or in another layout. */
#ifndef GT_POLICY_CASCADE_EDIT_H
#define GT_POLICY_CASCADE_EDIT_H

#include "policy/cascade/cascade.h"
#include "policy/model.h"

/* Gives a model another normalisation of its observations, and changes its cascade so that it
 * computes the same as before. The cascade's maps must have biases. */
void gt_cascade_renormalize(gt_model *model, const float *mean, const float *scale);

/* The layout of a cascade, but with biases in all its maps. layout: [stage_count] */
void gt_cascade_layout(const gt_cascade *cascade, gt_stage_layout *layout);

/* A model with that layout and zeros for parameters, and otherwise as `like`. The caller frees it
 * even after a failure. */
gt_status gt_cascade_model(const gt_model *like, const gt_stage_layout *layout, int stage_count,
                           gt_model **model, gt_error *error);

#endif
