/* Rules as a function in Python or in C: the export hooks of their class. */
#ifndef GT_POLICY_RULES_EXPORT_H
#define GT_POLICY_RULES_EXPORT_H

#include "policy/model.h"

/* Rules are always hard, so both ignore `mode`. */
void gt_rules_export_python(const gt_model *model, gt_mode mode, gt_text *text);
void gt_rules_export_c(const gt_model *model, gt_mode mode, gt_text *text);

#endif
