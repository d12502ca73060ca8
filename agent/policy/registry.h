/* The list of every kind of policy, and finding a kind by what a file or a user calls it. */
#ifndef GT_POLICY_REGISTRY_H
#define GT_POLICY_REGISTRY_H

#include "policy/policy.h"

/* Reads the "policy" object of a model file, of whichever kind. */
gt_status gt_policy_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_policy **policy, gt_error *error);

/* Builds the policy that the request's spec names. *policy is NULL if no kind knows that name. */
gt_status gt_policy_from_spec(const gt_policy_request *request, gt_arena *arena, gt_policy **policy,
                              gt_error *error);

#endif
