/* Model-based learning for a task whose observations and actions are all discrete. It counts what
 * follows each action in each state, and plans on those counts.
 *
 * Some episodes explore: they head for the action that has been tried least, wherever that is, and
 * so find a reward however sparse it is. The others follow the best plan so far, with noise as
 * large as its uncertainty, and so measure what matters most. */
#ifndef GT_TRAIN_TABULAR_LEARNER_H
#define GT_TRAIN_TABULAR_LEARNER_H

#include "base/monitor.h"
#include "train/tabular/planning.h"

typedef struct {
    const gt_env *env;
    gt_monitor *monitor;
    gt_random random;
    int slots;
    int64_t max_steps;
} gt_tabular_plan;

typedef struct {
    gt_arena arena;
    gt_mdp mdp;
    double *q, *errors;   /* [states][actions], as gt_plan_returns() gives them */
    int *policy;          /* [states] */
    gt_forecast forecast; /* of that policy */
    int64_t steps;
    bool has_overflowed; /* The task has too many states, and there is no policy. */
    bool is_explored;    /* Every action within reach has been tried several times. */
    gt_text log;         /* rows of progress.csv */
} gt_tabular_result;

/* Stops early once more steps no longer change the policy. `result` must be zeros, but for its
 * arena. Free it even after a failure. */
gt_status gt_tabular_learn(const gt_tabular_plan *plan, gt_tabular_result *result, gt_error *error);
void gt_tabular_result_free(gt_tabular_result *result);

#endif
