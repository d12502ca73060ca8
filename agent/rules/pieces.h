/* The linear pieces of a condition. Each abs(), min() and max() is a kink with two sides, so
 * `a > max(abs(b), 1)` has the three pieces of the tree that does the same. */
#ifndef GT_RULES_PIECES_H
#define GT_RULES_PIECES_H

#include "rules/paths.h"

/* Calls `visit` for each piece, with a `kink` of GT_NONE, and for each kink between them, until it
 * returns false. The condition must be at the walker's point of the path. During a call, the
 * walker's forms are those of that piece, or of one beside that kink. */
void gt_walker_visit_pieces(gt_path_walker *walker, const gt_condition *condition,
                            bool (*visit)(void *context, int kink), void *context);

/* Whether a condition, or a feature that it reads, has an operation that is not piecewise linear.
 */
bool gt_walker_is_curved(const gt_path_walker *walker, const gt_condition *condition);

/* A kink of the condition's own text whose side is not fixed, and that has no such kink within it.
 * Gives its index in rules->operations, or GT_NONE. */
int gt_walker_find_open_kink(const gt_path_walker *walker, const gt_condition *condition);

/* Sets `form` to what is above 0 on the kink's first side. */
void gt_walker_kink_margin(const gt_path_walker *walker, int kink, double *form);

#endif
