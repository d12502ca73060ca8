/* Giving rules one more gate, at a place where they disagree with their teacher. */
#ifndef GT_HARDEN_ADD_GATE_H
#define GT_HARDEN_ADD_GATE_H

#include "data/samples.h"
#include "policy/model.h"
#include "rules/rules.h"

/* Makes a cascade, in the normalisation of `shape`, that acts as the rules do and has one more
 * gate. The gate splits a leaf in which the rules get one of `samples` wrong. The caller frees
 * `grown` even after a failure. */
gt_status gt_grow(const gt_rules *rules, const gt_model *shape, const gt_samples *samples,
                  gt_random *random, gt_model **grown, gt_error *error);

#endif
