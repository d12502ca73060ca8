/* Rewrites of formulas in normal form (normalize.h). Unlike the edits of edits.h, they build new
 * parts. They change actions, so the caller refits the numbers and measures which to keep. */
#ifndef GT_RULES_PASSES_REWRITES_H
#define GT_RULES_PASSES_REWRITES_H

#include "rules/builder.h"
#include "rules/passes/edits.h"

/* How two sums become one. With c and d for their common and their opposite terms, the last two
 * are c + abs(d) and c - abs(d). */
typedef enum { GT_LARGER, GT_SMALLER, GT_PLUS_ABS, GT_MINUS_ABS, GT_COMBINATIONS } gt_combination;

typedef enum {
    GT_EDIT,           /* one of edits.h */
    GT_SHARE_FEATURE,  /* two sums that are nearly parallel read one feature */
    GT_MERGE_BRANCHES, /* an `if` goes, and its two branches are combined sum by sum */
    GT_MERGE_TESTS,    /* two mirrored tests that lead to the same branch become one on abs() */
    GT_EXTREME_TO_ABS, /* max() or min() of two mirrored sums becomes abs() */
    GT_CENTRE_BAND,    /* `f > a`, else `f > b`, becomes a test of abs(f) and one of its sign */
    GT_ADD_TERM,
    GT_SPLIT_LEAF,        /* a return gives another discrete action on one side of a line */
    GT_SPLIT_LINEAR_LEAF, /* a return of a continuous action gets other sums on either side */
    GT_ADD_BAND /* another discrete action is taken near a test's threshold, as in a dead band */
} gt_rewrite_kind;

/* What a new term multiplies. */
typedef struct {
    int input;       /* or GT_CONSTANT */
    int other_input; /* of a product, or else GT_NONE */
    bool is_magnitude;
} gt_new_term;

/* The side on which the weighted sum of two inputs and the constant is above 0. */
typedef struct {
    int inputs[2];
    double weights[2];
    double constant;
} gt_split;

/* What is added to each sum of a leaf, on a split's side and on the other. */
typedef struct {
    const int *inputs;
    int input_count;
    const double *weights; /* [2][outputs][1 + input_count], the constant first */
} gt_leaf_corrections;

gt_sum gt_split_write(const gt_split *split, gt_rules_builder *builder);

typedef struct {
    gt_rewrite_kind kind;
    int statement; /* the `if` or the return that changes */
    gt_split split;
    gt_leaf_corrections corrections; /* of GT_SPLIT_LINEAR_LEAF */
    gt_edit edit;
    int action;                 /* of GT_ADD_BAND and GT_SPLIT_LEAF */
    gt_combination combination; /* of GT_MERGE_BRANCHES */
    gt_sum sum, other_sum;
    int term;          /* of GT_EXTREME_TO_ABS */
    gt_new_term added; /* of GT_ADD_TERM */
    /* The weight of that term, or of the shared feature in `other_sum`, or a band's half-width. */
    double weight;
} gt_rewrite;

/* Lists the rewrites that may make the rules shorter. inputs: [inputs], their moments */
gt_status gt_rewrites_list(const gt_rules *rules, const gt_profile *profile,
                           const gt_moments *inputs, gt_arena *arena, gt_rewrite **rewrites,
                           int *count, gt_error *error);

/* Gives the rules after the rewrites, in normal form. Several may be combined if all are edits, or
 * if all add, with one band at most. */
gt_status gt_rewrites_apply(const gt_rules *rules, const gt_rewrite *rewrites, int count,
                            const gt_moments *inputs, gt_arena *arena, gt_rules **rewritten,
                            gt_error *error);

#endif
