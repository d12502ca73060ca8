/* Fitting a row of products to points so that it is exact, but for the rounding of floats. The row
 * is either a law, which gives one dimension of the points' action, or a boundary through them. */
#ifndef GT_HARDEN_RECOVER_RELATION_H
#define GT_HARDEN_RECOVER_RELATION_H

#include "harden/recover/library.h"

typedef struct {
    const gt_library *library;
    const gt_prober *prober;
    int dimension; /* of the action, for a law; GT_NONE for a boundary */
} gt_relation_kind;

/* Whether the point lies on the row. */
bool gt_relation_holds(const gt_relation_kind *kind, const gt_term_row *row, const float *point);

/* A true row is exact up to its edges. One that only approximates a curve fades out instead, and so
 * misses many points by a little. */
bool gt_relation_fades_out(const gt_relation_kind *kind, const gt_term_row *row,
                           const gt_samples *points);

/* Looks for a row of at most that degree that holds at all the points, with the fewest of the
 * library's first terms. */
gt_status gt_relation_find(const gt_relation_kind *kind, const gt_samples *points, int degree,
                           gt_term_row *row, bool *is_found, gt_error *error);

/* Fits the row's terms again, to points at which it holds. */
gt_status gt_relation_refit(const gt_relation_kind *kind, const gt_samples *points,
                            gt_term_row *row, gt_error *error);

/* The same, without the terms that those points do not need. */
gt_status gt_relation_prune(const gt_relation_kind *kind, const gt_samples *points,
                            gt_term_row *row, gt_error *error);

#endif
