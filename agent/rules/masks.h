/* Rules with action masks. They take the keyword `allowed`, and each leaf is an order of
 * preference, `return first_allowed(allowed, 2, 1)`. The function first_allowed() is printed below
 * policy(), and its text is fixed apart from the list of all actions. */
#ifndef GT_RULES_MASKS_H
#define GT_RULES_MASKS_H

#include "base/text.h"
#include "rules/rules.h"

#define GT_MASK_ARGUMENT "allowed"
#define GT_MASK_FUNCTION "first_allowed"

/* The text of first_allowed() before and after its list of all actions. */
extern const char GT_MASK_FUNCTION_START[];
extern const char GT_MASK_FUNCTION_END[];

/* Adds first_allowed(). `spaces` may be NULL, and then a tuple is written as its index. */
void gt_print_mask_function(const gt_rules *rules, const gt_spaces *spaces, gt_text *text);

/* Whether code with masks needs that name for itself. */
bool gt_is_mask_name(const char *name);

/* Like gt_identifiers(), and with `has_masks` it avoids those names too. */
const char *const *gt_variable_names(const char *const *names, int count, bool has_masks,
                                     bool for_c, gt_arena *arena);

/* Makes rules with discrete actions obey masks, and renames any variable whose name that needs.
 * The caller must check the arena. */
void gt_rules_adopt_masks(gt_rules *rules, gt_arena *arena);

/* The rank of the leaf's first preference that is allowed, or GT_NONE. allowed: [outputs] */
int gt_leaf_first_allowed(const gt_rules *rules, const gt_leaf *leaf, const uint8_t *allowed);

/* The discrete action that a leaf returns, as the task numbers it. Rules without masks ignore
 * `allowed`. allowed: [outputs], which allows at least one action, or NULL to allow all */
int gt_leaf_choose(const gt_rules *rules, const gt_leaf *leaf, const uint8_t *allowed);

/* Whether two leaves list the same discrete actions in the same order. */
bool gt_same_preferences(const gt_rules *rules, const gt_leaf *first, const gt_leaf *second);

/* Drops the last fallbacks for as long as first_allowed() would take them unasked. After that, two
 * leaves act alike under every mask only if their preferences are the same. */
void gt_leaf_trim(const gt_rules *rules, gt_leaf *leaf);

#endif
