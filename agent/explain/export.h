/* A model as a program or a picture. Each writer adds to `text`. */
#ifndef GT_EXPLAIN_EXPORT_H
#define GT_EXPLAIN_EXPORT_H

#include "policy/model.h"

void gt_export_python(const gt_model *model, gt_mode mode, gt_text *text);

#endif
