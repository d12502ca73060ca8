/* The public functions of a C export. Each checks its input, and calls the policy's choose(). */
#ifndef GT_EXPORT_C_ENTRIES_H
#define GT_EXPORT_C_ENTRIES_H

#include "policy/model.h"

/* Adds their prototypes, with comments for the caller. */
void gt_c_declare_entries(const gt_model *model, gt_text *text);

/* Adds their definitions, which follow choose(). */
void gt_c_define_entries(const gt_model *model, gt_text *text);

#endif
