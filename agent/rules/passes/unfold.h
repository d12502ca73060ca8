/* Unfolding abs, min and max into tests and assignments, as a tree would have them. */
#ifndef GT_RULES_PASSES_UNFOLD_H
#define GT_RULES_PASSES_UNFOLD_H

#include "rules/rules.h"

/* Whether the rules have an operation, or clip an action more narrowly than `spaces` do. */
bool gt_rules_can_unfold(const gt_rules *rules, const gt_spaces *spaces);

/* Makes rules that act alike, up to rounding, and have neither. It refuses the operations that
 * lift.h takes away, and names their line in `where`. The rules have no memory. */
gt_status gt_rules_unfold(const gt_rules *rules, const gt_spaces *spaces, const char *where,
                          gt_arena *arena, gt_rules **unfolded, gt_error *error);

#endif
