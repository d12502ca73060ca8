/* The part of optimize.h that follows the policy gradient, and prunes in stages. */
#ifndef GT_HARDEN_GRADIENT_STAGES_H
#define GT_HARDEN_GRADIENT_STAGES_H

#include "env/teacher.h"
#include "harden/gradient/optimizer.h"

/* Offers the formula of each stage. `like` gives the names of the inputs. `teacher` may be NULL. */
gt_status gt_prune_under_gradient(gt_formula_optimizer *optimizer, const gt_teacher *teacher,
                                  const gt_rules *like, gt_error *error);

#endif
