/* The boundaries between a teacher's leaves, as rows. */
#ifndef GT_HARDEN_RECOVER_BOUNDARIES_H
#define GT_HARDEN_RECOVER_BOUNDARIES_H

#include "harden/recover/laws.h"

enum { GT_MAX_BOUNDARY_GROUPS = 64, GT_MAX_BOUNDARIES = 56 };

/* A group for each two leaves that meet. */
typedef struct {
    int count;
    gt_piece_group groups[GT_MAX_BOUNDARY_GROUPS];
    bool are_explained; /* whether their pieces explain enough of their points */
} gt_boundary_groups;

/* Finds the pieces that the segments cross. `found` must be zeros. Free it even after a failure. */
gt_status gt_find_boundary_pieces(gt_prober *prober, const gt_library *library,
                                  gt_classifier classifier, const gt_samples *segments,
                                  gt_arena *arena, gt_boundary_groups *found, gt_error *error);

void gt_boundary_groups_free(gt_boundary_groups *found);

typedef struct {
    int count;
    gt_term_row rows[GT_MAX_BOUNDARIES]; /* all different, and each with a first weight of 1 */
} gt_boundaries;

/* Lists the pieces, in an order that does not depend on when they were found. Returns false if they
 * are too many.
 *
 * It adds places that bisection may have passed over. One is each hinge, since joining two pieces
 * forgets which was which. The others are where two laws may meet without a jump: where their
 * difference is 0, and where a variable that divides it is. `laws` may be NULL. */
bool gt_list_boundaries(const gt_library *library, const gt_boundary_groups *found,
                        const gt_laws *laws, gt_boundaries *boundaries);

#endif
