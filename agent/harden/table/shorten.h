/* From a table to the shortest rules that keep its score. The penalty of tree.h is lowered until a
 * tree is good enough, or outgrows the size limits. */
#ifndef GT_HARDEN_TABLE_SHORTEN_H
#define GT_HARDEN_TABLE_SHORTEN_H

#include "harden/evaluator.h"
#include "harden/table/table.h"

enum { GT_MAX_TABLE_VERSIONS = 64 };

typedef struct {
    gt_rules *rules;
    bool is_good_enough; /* False if a size limit was in the way. */
    /* The best rules so far at each earlier point, for tradeoff.csv. Their returns are forecasts.
     */
    gt_evaluation versions[GT_MAX_TABLE_VERSIONS];
    int version_count;
} gt_shortened_table;

/* The evaluator must have a task, but plays no episode. */
gt_status gt_shorten_table(const gt_policy_table *table, gt_evaluator *evaluator, gt_arena *arena,
                           gt_shortened_table *result, gt_error *error);

#endif
