/* The C functions that rules call when they are printed as C. */
#ifndef GT_RULES_C_OPERATORS_H
#define GT_RULES_C_OPERATORS_H

#include "base/text.h"
#include "rules/rules.h"

/* Declares or defines those that these rules call, and no others. */
void gt_print_c_operators(const gt_rules *rules, gt_text *text);

#endif
