/* Edits that make rules smaller, and may change their actions. The caller measures which to keep.
 */
#ifndef GT_RULES_PASSES_EDITS_H
#define GT_RULES_PASSES_EDITS_H

#include "rules/evaluate.h"

typedef enum {
    GT_KEEP_THEN,      /* an `if` gives way to its first branch */
    GT_KEEP_OTHERWISE, /* or to its second */
    GT_HOIST,          /* one branch's assignment moves above the `if`, and serves every branch */
    GT_ZERO,           /* a term goes, and its mean joins the constant if there is one */
    GT_KEEP_OPERAND,   /* min() or max() gives way to one of its operands */
    GT_DROP_FALLBACK   /* a leaf of rules with masks loses its last fallback */
} gt_edit_kind;

typedef struct {
    gt_edit_kind kind;
    int statement;
    int term;       /* of GT_ZERO and GT_KEEP_OPERAND */
    int operand;    /* the one that is kept */
    int sum_inputs; /* of a GT_ZERO whose term is an input: how many its sum has; else 0 */
    /* Of GT_ZERO: the term that makes up for it, and its change for each unit of weight lost. */
    int constant;
    double mean;
    double cost; /* the caller's, to sort by */
} gt_edit;

static inline int gt_edits_capacity(const gt_rules *rules) {
    return 2 * rules->statement_count + rules->term_count +
           GT_MAX_OPERANDS * rules->operation_count;
}

/* Lists every edit of the rules, and returns how many. edits: [gt_edits_capacity()] */
int gt_edits_list(const gt_rules *rules, const gt_profile *profile, gt_edit *edits);

/* By rising cost. */
void gt_edits_sort(gt_edit *edits, int count);

/* Applies an edit and tidies. It changes nothing if its statement is gone, or if it would hoist an
 * assignment above a value that this reads. */
void gt_edit_apply(gt_rules *rules, const gt_edit *edit);
void gt_edits_apply(gt_rules *rules, const gt_edit *edits, int count);

/* Drops each preference of a leaf that it never returned, and tidies. A leaf that returned none of
 * them keeps its first. No action changes in the states that gt_rules_act() made the profile from.
 * The profile no longer fits the rules afterwards. */
void gt_rules_drop_unused_preferences(gt_rules *rules, const gt_profile *profile);

#endif
