/* Finding the few features that many rows are made of. Parallel rows share one, and a row that
 * compares two features needs none of its own. */
#ifndef GT_HARDEN_RECOVER_FEATURES_H
#define GT_HARDEN_RECOVER_FEATURES_H

#include "harden/recover/library.h"

/* A row as a weighted sum of up to two features, and a constant. */
typedef struct {
    int count;
    int features[2]; /* in ascending order */
    double weights[2];
    double constant;
} gt_factored_row;

typedef struct {
    gt_term_row *features; /* Each has a first weight of 1, and no constant. */
    int feature_count;
    gt_factored_row *rows;
} gt_factoring;

/* Only the first `compared` rows may be made of two features. rows: [count] */
gt_status gt_factor_rows(const gt_term_row *rows, int count, int compared, gt_arena *arena,
                         gt_factoring *factoring, gt_error *error);

#endif
