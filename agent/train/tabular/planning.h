/* Dynamic programming on a counted MDP. An action that was never tried is taken to lead nowhere,
 * and to cost what an average step does. */
#ifndef GT_TRAIN_TABULAR_PLANNING_H
#define GT_TRAIN_TABULAR_PLANNING_H

#include "train/tabular/mdp.h"

/* The probability of being in a state, and that times the mean return so far. */
typedef struct {
    double mass, sum;
} gt_state_flow;

typedef struct {
    const gt_mdp *mdp;
    double *values, *next_values;      /* [capacity] */
    gt_state_flow *flows, *next_flows; /* [capacity] */
    int64_t work;                      /* the pairs and outcomes that it has read so far */
} gt_planner;

/* What a policy gets in one episode, without discount. */
typedef struct {
    double mean, std;
    double length;
} gt_forecast;

/* Check the arena afterwards. */
gt_planner gt_planner_create(const gt_mdp *mdp, gt_arena *arena);

/* Value iteration. `errors` gets the standard error of each Q-value that comes
 * from its own pair's counts. An action that was never tried gets -INFINITY.
 * q, errors: [states][actions] */
void gt_plan_returns(gt_planner *planner, double gamma, double *q, double *errors);

/* How much another try would teach. */
static inline double gt_novelty(double tries) {
    return 1 / (1 + tries);
}

/* Gives each pair the expected novelty of the most novel pair that it leads to, a little
 * discounted. Returns the same for the start of an episode. ahead: [states][actions] */
double gt_plan_exploration(gt_planner *planner, double *ahead);

/* The first action with the highest Q-value in each state. policy: [states] */
void gt_greedy_policy(const gt_mdp *mdp, const double *q, int *policy);

/* Follows a policy up to the horizon. As in rules, an action that is not allowed gives way to the
 * first that is. `visits`, which may be NULL, gets the steps of an episode in each state.
 * policy, visits: [states] */
gt_forecast gt_forecast_policy(gt_planner *planner, const int *policy, double *visits);

#endif
