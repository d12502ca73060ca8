/* Changes that make rules smaller or plainer. They expect rules as gt_cascade_to_rules() writes
 * them: one comparison an `if`, with its variables on the left and its number on the right. */
#ifndef GT_RULES_PASSES_EDITS_H
#define GT_RULES_PASSES_EDITS_H

#include "rules/evaluate.h"
#include "rules/rules.h"

typedef enum {
    GT_KEEP_THEN, /* an `if` gives way to one of its branches */
    GT_KEEP_OTHERWISE,
    GT_HOIST, /* one leaf's feature serves every leaf of its tree */
    GT_ZERO   /* a term goes, and its mean joins the constant if there is one */
} gt_edit_kind;

typedef struct {
    gt_edit_kind kind;
    int statement;
    int term;    /* of GT_ZERO */
    double mean; /* of that term's variable */
    double cost; /* the caller's, to sort by */
} gt_edit;

/* Lists every edit of the rules. edits: [2 * statement_count + term_count] */
int gt_edits_list(const gt_rules *rules, const gt_profile *profile, gt_edit *edits);

/* Applies an edit and tidies. One whose statement is gone changes nothing. */
void gt_edit_apply(gt_rules *rules, const gt_edit *edit);

/* Puts `list` in the place of the statement that `link` leads to. */
void gt_rules_splice(gt_rules *rules, int *link, int list);

/* Without changing any action, drops contradictory and constant conditions, merges equal branches,
 * and drops features that nothing reads. */
void gt_rules_tidy(gt_rules *rules);

/* Scales each feature and condition so that its heaviest term has a coefficient of 1, moves
 * constants into thresholds, and replaces a feature that is just an argument. */
void gt_rules_rescale(gt_rules *rules, const gt_profile *profile);

/* Turns conditions round so that chains read as `elif`, and numbers the features without gaps. */
gt_status gt_rules_polish(gt_rules *rules, gt_arena *arena, gt_error *error);

#endif
