/* Trying rewrites of a formula: each is applied, its numbers are fitted again, and it is measured.
 * By agreement the numbers are fitted to the teacher. By return they are fitted to the formula's
 * own actions, so that the rest makes up for the change. */
#ifndef GT_HARDEN_FORMULA_TRIALS_H
#define GT_HARDEN_FORMULA_TRIALS_H

#include "harden/evaluator.h"
#include "rules/passes/rewrites.h"

/* One formula, with what is needed to rewrite it. */
typedef struct {
    gt_evaluator *evaluator;
    gt_rules *rules;
    gt_samples own_states;    /* unused by agreement */
    const gt_samples *states; /* each with the action to keep there */
    gt_profile profile;
    gt_moments *inputs;
    gt_arena arena;
} gt_formula_workspace;

/* Close it even after a failure. */
gt_status gt_formula_workspace_open(gt_formula_workspace *workspace, gt_evaluator *evaluator,
                                    gt_rules *rules, gt_error *error);
void gt_formula_workspace_close(gt_formula_workspace *workspace);

/* Whether it has many numbers, which are fitted to a teacher's continuous actions. Fits are then
 * costly, while estimates without them are sharp, so fewer are made. */
bool gt_is_large_regression(const gt_formula_workspace *workspace);

typedef struct {
    gt_rewrite rewrite;
    gt_arena arena; /* the caller's to free */
    gt_rules *rules;
    double saving;    /* of complexity */
    double agreement; /* with the workspace's states */
    bool is_within_limits;
    double rank; /* the caller's, to sort by */
} gt_trial;

/* A fit of this many steps is a formula's last, and reads more of a teacher's samples. */
enum { GT_LONG_FIT_STEPS = 8 };

/* Sets the rules of each trial, in parallel, after that many steps of fitting, and measures them.
 * A trial that has rules already keeps those. With 0 steps the others get only their measurements,
 * since a long formula has thousands of trials. */
gt_status gt_trials_run(const gt_formula_workspace *workspace, gt_trial *trials, int count,
                        int fit_steps, gt_error *error);

/* Sets only the savings of trials that have no rules, which reads no samples. */
gt_status gt_trials_measure_savings(const gt_formula_workspace *workspace, gt_trial *trials,
                                    int count, gt_error *error);

/* Sorts by rising rank, and keeps the order of equals. */
void gt_trials_sort(gt_trial *trials, int count);

void gt_trials_free(gt_trial *trials, int count);

#endif
