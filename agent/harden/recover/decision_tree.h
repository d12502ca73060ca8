/* A small decision tree, over given predicates, that puts every example in a right leaf.
 *
 * Examples with the same outcomes form a cell, which takes the leaf that most of them allow. Each
 * test is the one whose two subtrees, grown greedily, cost least. */
#ifndef GT_HARDEN_RECOVER_DECISION_TREE_H
#define GT_HARDEN_RECOVER_DECISION_TREE_H

#include "harden/recover/segments.h"
#include "train/journal.h"

enum { GT_MAX_PREDICATES = 64 };

typedef struct {
    uint64_t outcomes;  /* a bit for each predicate */
    gt_leaf_set leaves; /* not empty */
} gt_example;

typedef struct {
    int predicate;
    bool is_negated;
} gt_literal;

typedef struct gt_decision {
    int literal_count; /* joined by `and`; 0 in a leaf */
    gt_literal literals[2];
    const struct gt_decision *then, *otherwise;
    int leaf;
} gt_decision;

typedef struct {
    gt_example *examples; /* They get sorted. */
    int example_count;
    const double *costs; /* [predicate_count] */
    int predicate_count, leaf_count;
    double leaf_cost;
    gt_journal *journal; /* may be NULL */
} gt_decision_problem;

/* `tree` is NULL if it would be too large to read. `conflicts` counts the examples that their cells
 * outvote. */
gt_status gt_find_decision_tree(const gt_decision_problem *problem, gt_arena *arena,
                                const gt_decision **tree, int *conflicts, gt_error *error);

#endif
