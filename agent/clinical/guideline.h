/* A guideline, written as rules, as a recurrent tree to learn on from. */
#ifndef GT_CLINICAL_GUIDELINE_H
#define GT_CLINICAL_GUIDELINE_H

#include "policy/model.h"

/* Builds the tree for the inputs and the scaling of `model`. State s becomes history unit s - 1,
 * `and` a chain of gates, and `==` on a number two gates. `name` is the guideline's, for messages.
 */
gt_status gt_guideline_soften(const gt_model *guideline, const char *name, const gt_model *model,
                              const gt_policy_settings *settings, gt_arena *arena,
                              gt_policy **policy, gt_error *error);

#endif
