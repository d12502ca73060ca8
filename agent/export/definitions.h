/* The part of a soft model's export that computes its definitions. Each adds to `text`. */
#ifndef GT_EXPORT_DEFINITIONS_H
#define GT_EXPORT_DEFINITIONS_H

#include "policy/model.h"

/* The function _inputs(*observation), which returns all of the policy's inputs, normalised. */
void gt_export_definitions_python(const gt_model *model, gt_text *text);

/* The function define(x), which fills in what follows the observation, and returns whether that is
 * finite. */
void gt_export_definitions_c(const gt_model *model, gt_text *text);

#endif
