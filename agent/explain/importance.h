/* How much each input matters: at one state, and as the mean over many. */
#ifndef GT_EXPLAIN_IMPORTANCE_H
#define GT_EXPLAIN_IMPORTANCE_H

#include "explain/subject.h"

/* The first three are those of Ding et al. 2020. The last is the share of other states' values
 * that, put in the input's place, change the action. */
#define GT_MEASURES "path_sum|path_mean|gradient|permutation"
enum { GT_PATH_SUM, GT_PATH_MEAN, GT_GRADIENT, GT_PERMUTATION, GT_MEASURE_COUNT };

/* For one input, in raw units. A weight's sign is towards the branch that was taken. */
typedef struct {
    double value, magnitude;
} gt_weight;

typedef struct {
    gt_subject *subject;
    const gt_states *states;
    bool measured[GT_MEASURE_COUNT]; /* those that the subject has; clear one to skip it */
    double gap;                      /* at which two amounts are different actions */
    int rounds;                      /* of a few draws each, for the permutation at one state */
    gt_random random;
    gt_weight *local, *global; /* [GT_MEASURE_COUNT][inputs] */
    double *answer;            /* [action_count], at the last state */
    gt_text path;              /* there: y or n for each `if`. The caller frees it */
    double *asked, *answers;   /* scratch */
    double chances;            /* scratch */
} gt_importance;

gt_status gt_importance_open(gt_importance *importance, gt_subject *subject,
                             const gt_states *states, gt_arena *arena, gt_error *error);

/* Sets `local`, `answer` and `path`, and adds one state's share to `global`. */
gt_status gt_importance_at(gt_importance *importance, const double *state, gt_error *error);

/* One figure of `weights`, which is `local` or `global`. */
double gt_importance_of(const gt_importance *importance, const gt_weight *weights, int measure,
                        int input, bool is_signed, bool in_spreads);

/* For each input, the return that is lost when it is drawn at random from the states at every step.
 * drops: [inputs] */
gt_status gt_importance_by_return(gt_importance *importance, const gt_env *env,
                                  const gt_settings *settings, gt_monitor *monitor, double *whole,
                                  double *drops, gt_error *error);

/* why.c. The path to the action at one state, and the smallest change of each input that alters it.
 */
gt_status gt_explain_why(gt_importance *importance, const double *state, json_t **values,
                         gt_text *summary, gt_error *error);

#endif
