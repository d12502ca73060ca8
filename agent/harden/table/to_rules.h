/* Writes the tree of a table as rules. */
#ifndef GT_HARDEN_TABLE_TO_RULES_H
#define GT_HARDEN_TABLE_TO_RULES_H

#include "harden/table/tree.h"
#include "rules/rules.h"

/* The tree may have up to GT_MAX_CONDITIONS conditions. */
gt_status gt_table_tree_to_rules(const gt_table_tree *tree, const gt_env *env, gt_arena *arena,
                                 gt_rules **rules, gt_error *error);

#endif
