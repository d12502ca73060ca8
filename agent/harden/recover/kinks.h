/* Joining pieces that meet at a kink, as the two sides of an abs() or the three parts of a clip do.
 *
 * Two such pieces differ by the kink's own row, which is positive at the points of one and negative
 * at those of the other. So one row with a hinge serves for both. A boundary has no scale of its
 * own, and any two of them meet somewhere. They are joined only if some scale makes their
 * difference short, or makes it parallel to the difference of another pair. */
#ifndef GT_HARDEN_RECOVER_KINKS_H
#define GT_HARDEN_RECOVER_KINKS_H

#include "harden/recover/pieces.h"

/* Adds the likeliest hinge to the library, and joins all the pieces that its hinges can.
 * `has_joined` is false if there was nothing to join. */
gt_status gt_join_pieces(gt_library *library, gt_piece_group *groups, int group_count,
                         bool *has_joined, gt_error *error);

#endif
