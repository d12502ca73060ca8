/* Policies by their short names, such as cdt:2+3:k3. Each kind reads and writes its own. */
#ifndef GT_POLICY_SPEC_H
#define GT_POLICY_SPEC_H

#include "policy/model.h"
#include "policy/registry.h"

/* Builds the policy that settings->spec names, with zeros for parameters. */
gt_status gt_policy_create(const gt_policy_settings *settings, const gt_spaces *spaces,
                           gt_arena *arena, gt_policy **policy, gt_error *error);

/* The same for `fit`. A recurrent tree can learn to
 * predict the next values of the first `predictable_inputs` inputs. */
gt_status gt_policy_for_sequences(const gt_policy_settings *settings, const gt_spaces *spaces,
                                  int predictable_inputs, gt_arena *arena, gt_policy **policy,
                                  gt_error *error);

/* The same for a model of patients' visits, whose measurements are the predictable inputs. */
gt_status gt_policy_for_visits(const gt_policy_settings *settings, const gt_model *model,
                               gt_arena *arena, gt_policy **policy, gt_error *error);

/* Builds the value network whose hidden layers are `widths`, such as 64x64. */
gt_status gt_critic_create(const char *widths, gt_activation activation, int inputs,
                           gt_arena *arena, gt_policy **critic, gt_error *error);

/* The part of the short name before the colon, such as "cdt", "linear" or "rules". */
const char *gt_policy_family(const gt_policy *policy);

/* Adds the policy's short name. A lopsided tree is named by its greatest depth. */
void gt_policy_name(const gt_policy *policy, gt_text *name);

/* The number of gates in all its trees, or of comparisons in its rules. */
int gt_policy_conditions(const gt_policy *policy);

#endif
