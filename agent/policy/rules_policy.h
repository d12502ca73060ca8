/* Rules as a policy, so that a model can hold them. They act, but do not learn by gradient:
 * gt_soften() makes a cascade of them for that. */
#ifndef GT_POLICY_RULES_POLICY_H
#define GT_POLICY_RULES_POLICY_H

#include "data/samples.h"
#include "policy/model.h"
#include "rules/ties.h"

typedef struct {
    gt_policy policy;
    gt_rules *rules;
    gt_ties ties;
} gt_rules_policy;

extern const gt_policy_class gt_rules_class;

/* The rules of a policy, or NULL if it is of another kind. */
static inline gt_rules *gt_as_rules(const gt_policy *policy) {
    return policy->kind == &gt_rules_class ? ((const gt_rules_policy *)policy)->rules : NULL;
}

/* The thresholds that a float32 may stand for. Only rules have any. */
const gt_ties *gt_policy_ties(const gt_policy *policy);

/* Parses rules from `def` on, and checks that they fit `spaces`. */
gt_status gt_rules_policy_parse(const gt_text *text, const gt_spaces *spaces, gt_arena *arena,
                                gt_policy **policy, gt_error *error);

/* These are the class's hooks `bind_actions` and `from_json`. */
gt_status gt_rules_policy_bind(gt_policy *policy, const gt_spaces *spaces, const char *name,
                               gt_error *error);
gt_status gt_rules_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                             gt_policy **policy, gt_error *error);

/* Sets the share of the states in which each statement runs, which is printed beside each branch.
 * It does nothing without states, or to a model that is not rules or has memory. */
gt_status gt_rules_measure_shares(gt_model *model, const gt_samples *states, gt_error *error);

/* The longest text of rules, in a file of their own or in a model file. */
enum { GT_MAX_RULES_BYTES = 4 << 20 };

#endif
