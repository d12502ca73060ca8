/* A Markov decision process that is estimated by counting transitions. planning.h solves it. */
#ifndef GT_TRAIN_TABULAR_MDP_H
#define GT_TRAIN_TABULAR_MDP_H

#include "base/moments.h"
#include "train/tabular/state_index.h"

/* One thing that has followed an action in a state. */
typedef struct {
    int state;          /* the next one, or GT_NO_STATE if the episode terminated */
    int next;           /* the pair's next outcome, or 0 */
    gt_moments rewards; /* Its count says how often it happened. */
} gt_outcome;

/* An action in a state. */
typedef struct {
    double tries;
    int first_outcome; /* or 0 */
    bool is_allowed;   /* by any mask so far */
} gt_pair;

typedef struct {
    gt_state_index states;
    int actions;
    gt_pair *pairs;       /* [capacity][actions] */
    double *starts;       /* [capacity]: the episodes that began in each state */
    double *arrivals;     /* [capacity]: the steps that led to it */
    gt_outcome *outcomes; /* [outcome_count], of which the first is not used */
    int outcome_count, outcome_capacity;
    double episodes;        /* that have begun */
    int lone_starts;        /* the states in which just one has */
    gt_moments rewards;     /* of all steps */
    bool is_stochastic;     /* whether an action has had two results in one state */
    bool has_varying_masks; /* whether a mask has forbidden what another allowed in one state */
    int time_limit;         /* the longest episode that was truncated, or 0 */
    int longest_episode;
    double longest_terminations; /* the episodes that terminated at just that length */
} gt_mdp;

/* Its arrays live in the arena, but for `outcomes`. Free it even after a failure. */
gt_status gt_mdp_init(gt_mdp *mdp, const gt_env *env, gt_arena *arena, gt_error *error);
void gt_mdp_free(gt_mdp *mdp);

/* The actions of a state. */
static inline gt_pair *gt_mdp_pairs(const gt_mdp *mdp, int state) {
    return &mdp->pairs[state * mdp->actions];
}

void gt_mdp_count_start(gt_mdp *mdp, int state);

/* The probability that an episode starts in a state where none has yet (Good 1953). */
static inline double gt_mdp_unseen_start_share(const gt_mdp *mdp) {
    return mdp->lone_starts / (mdp->episodes + mdp->lone_starts);
}

/* The probability that it starts in that state. The unseen share is spread over all states. */
static inline double gt_mdp_start_share(const gt_mdp *mdp, int state) {
    const double unseen = gt_mdp_unseen_start_share(mdp);
    return (1 - unseen) * mdp->starts[state] / mdp->episodes + unseen / mdp->states.count;
}

/* Counts a step. `next_state` is GT_NO_STATE if the episode terminated. */
gt_status gt_mdp_count_step(gt_mdp *mdp, int state, int action, double reward, int next_state,
                            gt_error *error);

/* The steps that an episode may last: the time limit, or else well beyond any so far. */
int gt_mdp_horizon(const gt_mdp *mdp);

#endif
