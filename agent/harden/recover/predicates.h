/* The conditions that a recovered program may test: each boundary, each pair of mirrored boundaries
 * as an abs(), and thresholds on a whole input or on the sum of two flags. */
#ifndef GT_HARDEN_RECOVER_PREDICATES_H
#define GT_HARDEN_RECOVER_PREDICATES_H

#include "harden/recover/boundaries.h"
#include "harden/recover/decision_tree.h"
#include "harden/recover/features.h"

typedef enum { GT_ON_BOUNDARY, GT_ON_MIRRORED_PAIR, GT_ON_INPUTS } gt_predicate_kind;

/* It holds where its margin is above 0. */
typedef struct {
    gt_predicate_kind kind;
    /* Of a boundary, the margin is its row times `sign`. Two mirrored rows are c + d and c - d,
     * once `sign` has multiplied the second, and the margin is c + side * abs(d). */
    int boundaries[2];
    double sign, side;
    /* Of inputs, the margin is their sum less the threshold. The second may be GT_NONE. */
    int inputs[2];
    double threshold;
} gt_predicate;

typedef struct {
    const gt_library *library;
    const gt_boundaries *boundaries;
    const gt_factoring *factoring; /* Its first rows are the boundaries. */
    int count;
    gt_predicate items[GT_MAX_PREDICATES];
    double costs[GT_MAX_PREDICATES]; /* in the units of gt_complexity() */
} gt_predicates;

/* Lists as many as there is room for. The first three fields are set. */
void gt_list_predicates(gt_predicates *predicates, const gt_prober *prober);

/* Sets a bit for each that holds. Returns false if the state is too near a boundary to tell. */
bool gt_test_predicates(const gt_predicates *predicates, const float *state, uint64_t *outcomes);

#endif
