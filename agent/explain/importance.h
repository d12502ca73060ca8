/* Feature importance: how much each input matters at one state, and on average over many. */
#ifndef GT_EXPLAIN_IMPORTANCE_H
#define GT_EXPLAIN_IMPORTANCE_H

#include "explain/subject.h"

/* The first three measures are those of Ding et al. 2020. */
#define GT_MEASURES "path_sum|path_mean|gradient|permutation"
typedef enum {
    GT_PATH_SUM,    /* the sum of the input's weights in the gates along the path */
    GT_PATH_MEAN,   /* their mean, weighted by the probability of each branch that is taken */
    GT_GRADIENT,    /* the derivative of the action's probability, or of a continuous action */
    GT_PERMUTATION, /* how often the action changes when the input comes from another state */
    GT_MEASURE_COUNT
} gt_measure;

/* One input's importance by one measure, per raw unit of the input. */
typedef struct {
    double value;     /* It is positive towards the branch or the action that was taken. */
    double magnitude; /* It sums absolute values, so opposite signs do not cancel. */
} gt_attribution;

typedef struct {
    gt_attribution *by_measure[GT_MEASURE_COUNT]; /* Each is [inputs]. */
} gt_attributions;

typedef struct {
    gt_subject *subject;
    const gt_states *states;
    /* [dimensions]. A continuous action that moves further is altered. */
    double *action_tolerances;

    /* The caller may change these after opening. */
    bool has_measure[GT_MEASURE_COUNT]; /* Clear one to skip it. */
    int permutation_rounds;             /* Each round draws a few values for every input. */
    gt_random random;
    const uint8_t *allowed; /* The action mask of the next state to measure, or NULL. */

    /* These describe the last state that was measured. */
    gt_attributions local;
    double *prediction; /* [action_count] */
    gt_text path;       /* It has a "y" or an "n" for each `if`. */

    gt_attributions global; /* This is the mean of `local`, once every state has been measured. */

    /* Scratch memory for GT_QUERIES_PER_INPUT * inputs states, and the predictions on them. */
    double *queries, *query_predictions;
    uint8_t *query_masks;
    double *carried; /* for each episode that is played at once, what the subject carries */
} gt_importance;

gt_status gt_importance_open(gt_importance *importance, gt_subject *subject,
                             const gt_states *states, gt_arena *arena, gt_error *error);
void gt_importance_close(gt_importance *importance);

/* Sets `local`, `prediction` and `path`, and adds this state's share to `global`. */
gt_status gt_importance_measure(gt_importance *importance, const double *state, gt_error *error);

/* How an attribution is reported. */
typedef struct {
    bool is_signed;
    bool per_std; /* It is per standard deviation of the input, and not per raw unit. */
} gt_importance_format;

/* Returns one number of `attributions`, which is `local` or `global`. It is NaN for a measure that
 * was skipped. */
double gt_importance_get(const gt_importance *importance, const gt_attributions *attributions,
                         gt_measure measure, int input, gt_importance_format format);

/* Whether a prediction is another action than that of the state being measured. */
bool gt_importance_is_altered(const gt_importance *importance, const double *changed);

/* Makes row `row` of the queries a copy of `state`, with one input set to `value`. */
void gt_importance_set_query(gt_importance *importance, int row, const double *state, int input,
                             double value);

typedef struct {
    double mean_return;
    double *returns;      /* [episodes], with every input as it is */
    double *lost;         /* [inputs]: how far the mean falls short without each input */
    double *lows, *highs; /* [inputs]: its 95% interval, from the episodes' paired differences */
} gt_return_losses;

/* Plays the episodes as they are, and then once for each input, which at every step is drawn at
 * random from the states. */
gt_status gt_importance_by_return(gt_importance *importance, const gt_env *env, int64_t first_seed,
                                  int episodes, gt_monitor *monitor, gt_arena *arena,
                                  gt_return_losses *losses, gt_error *error);

#endif
