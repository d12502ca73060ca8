/* Giving rules room where they disagree with their teacher. */
#ifndef GT_HARDEN_GROWTH_H
#define GT_HARDEN_GROWTH_H

#include "data/samples.h"
#include "policy/model.h"
#include "rules/rules.h"

/* A cascade, in the normalisation of `shape`, that reads as the rules do but for one more gate. The
 * gate splits a leaf in which a sample of `taught` goes wrong, on a new feature. */
gt_status gt_grow(const gt_rules *rules, const gt_model *shape, const gt_samples *taught,
                  gt_random *random, gt_model **grown, gt_error *error);

#endif
