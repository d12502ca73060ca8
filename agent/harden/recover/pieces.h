/* Explaining points by a few exact rows, which are called pieces.
 *
 * The teacher is asked about a patch around a point that no piece explains. If a row holds there,
 * it is refitted to all the points at which it holds, which may be many more. Planes are sought
 * first, since two planes together are also a quadric. */
#ifndef GT_HARDEN_RECOVER_PIECES_H
#define GT_HARDEN_RECOVER_PIECES_H

#include "harden/recover/relation.h"
#include "harden/recover/segments.h"

enum { GT_MAX_PIECES = 48 };

/* A teacher is no short program if its pieces leave more of the points than this. */
static const double GT_MAX_UNEXPLAINED_SHARE = 0.2;

/* The points of one dimension of the action, or of the boundary between two leaves. */
typedef struct {
    int dimension;     /* or GT_NONE for a boundary */
    gt_leaf_set sides; /* the two leaves of a boundary */
    gt_samples points;

    int piece_count;
    gt_term_row pieces[GT_MAX_PIECES];
    int *owners; /* [points.count]: the one piece that holds at each, or else GT_NONE */
    int unexplained;
} gt_piece_group;

/* The two leaves between which a segment lies. */
gt_leaf_set gt_segment_sides(gt_classifier classifier, const gt_samples *segments, int index);

/* Whether that dimension of the sample's action lies on neither of its bounds. */
bool gt_is_unclipped(const gt_spaces *spaces, const float *sample, int dimension);

/* The group has its points, and no pieces yet. Laws need no classifier. */
gt_status gt_find_pieces(gt_prober *prober, const gt_library *library, gt_classifier classifier,
                         gt_piece_group *group, gt_arena *arena, gt_error *error);

#endif
