/* A model as a program. Each writer adds to `text`. */
#ifndef GT_EXPORT_EXPORT_H
#define GT_EXPORT_EXPORT_H

#include "policy/cascade/cascade.h"
#include "policy/model.h"

/* Of a soft model. Rules are Python already. */
void gt_export_python(const gt_model *model, gt_mode mode, gt_text *text);

void gt_export_c(const gt_model *model, gt_mode mode, gt_text *text);

/* Of a soft recurrent tree, as Python. */
gt_status gt_export_recurrent(const gt_model *model, gt_mode mode, gt_text *text, gt_error *error);

/* The leaf's probabilities, with commas between. */
void gt_export_distribution(const gt_stage *stage, int leaf, gt_text *text);

#endif
