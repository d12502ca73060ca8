/* A policy as a table: the states, how much each action would lose in each, and how often each is
 * visited. */
#ifndef GT_HARDEN_TABLE_TABLE_H
#define GT_HARDEN_TABLE_TABLE_H

#include "data/samples.h"
#include "rules/rules.h"
#include "train/tabular/learner.h"

typedef struct {
    gt_state_index states;
    int actions;
    double *regrets; /* [states][actions] */
    double *visits;  /* [states] */
    /* What it was planned from, or NULL. With that, regrets are in return, and visits are per
     * episode. Without it, they are in agreement, and the visits add up to 1. */
    const gt_tabular_result *planned;
    /* Among actions that nearly tie, a plan takes those that were lucky. This is about how much
     * that adds to its forecast. */
    double optimism;
    bool has_varying_masks; /* whether samples of one state have different masks */
} gt_policy_table;

gt_status gt_table_from_plan(const gt_tabular_result *planned, gt_arena *arena,
                             gt_policy_table *table, gt_error *error);

/* Tabulates a teacher's actions. States beyond the index's capacity are left out. */
gt_status gt_table_from_samples(const gt_samples *samples, const gt_env *env, gt_arena *arena,
                                gt_policy_table *table, gt_error *error);

/* Rules that take a best action in every state. If those would be too long for the language, the
 * states that are visited least give way. */
gt_status gt_table_to_full_rules(const gt_policy_table *table, const gt_env *env, gt_arena *arena,
                                 gt_rules **rules, gt_error *error);

#endif
