/* A model as a program. These write the frame that is common to every kind of policy, and call a
 * hook of the policy's class for the rest. The caller checks that this hook is not NULL. */
#ifndef GT_EXPORT_EXPORT_H
#define GT_EXPORT_EXPORT_H

#include "policy/model.h"

/* Adds a Python module, through the hook `export_python`. */
void gt_export_python(const gt_model *model, gt_mode mode, gt_text *text);

/* The same for a soft model of patients' visits, through the hook `export_python_step`. */
gt_status gt_export_python_visits(const gt_model *model, gt_mode mode, gt_text *text,
                                  gt_error *error);

/* Adds a C99 file, through the hook `export_c`. */
void gt_export_c(const gt_model *model, gt_mode mode, gt_text *text);

#endif
