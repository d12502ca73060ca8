/* Fitting what rules return to the action space of a task or a table. */
#ifndef GT_RULES_BIND_H
#define GT_RULES_BIND_H

#include "rules/rules.h"

/* Gives the rules the actions of `spaces`, or refuses if they return anything else. `name` says
 * whose actions those are, for the message. */
gt_status gt_rules_bind(gt_rules *rules, const gt_spaces *spaces, const char *name,
                        gt_error *error);

#endif
