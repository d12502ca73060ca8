/* Asking a teacher about made-up states. They stay within the observation space, and whole inputs
 * stay whole. States and answers are kept as samples. */
#ifndef GT_HARDEN_RECOVER_PROBER_H
#define GT_HARDEN_RECOVER_PROBER_H

#include "base/monitor.h"
#include "data/samples.h"
#include "env/env.h"
#include "env/teacher.h"
#include "rules/definitions.h"
#include "train/journal.h"

typedef struct {
    double mean, std; /* in the visited states */
    float low, high;  /* of the questions */
    bool is_smooth;   /* false for one that is always whole, or constant */
} gt_probed_input;

typedef struct {
    /* The caller sets these. All are wide if there are definitions. */
    const gt_env *env;
    const gt_teacher *teacher;
    const gt_definitions *definitions;
    const gt_samples *visited; /* in the teacher's episodes */
    gt_monitor *monitor;
    gt_journal *journal; /* may be NULL */
    gt_random random;

    int observation_count;                  /* without the definitions */
    gt_probed_input *inputs;                /* [visited->inputs] */
    double *action_stds;                    /* [action_count], of continuous actions */
    float *observations, *actions, *scores; /* of one batch of questions */
    bool has_teacher_failed;
} gt_prober;

gt_status gt_prober_open(gt_prober *prober, gt_arena *arena, gt_error *error);

static inline gt_samples gt_prober_empty_samples(const gt_prober *prober) {
    return gt_samples_empty_for(&prober->env->spaces, false);
}

/* Whether every question gives that observation one value, though its space allows others. This is
 * so if the episodes do, since they then show neither its scale nor whether it must be whole. */
bool gt_prober_holds_fixed(const gt_prober *prober, int input);

/* The unit in which an input is moved from that value. It grows away from the visited states. */
static inline double gt_prober_step(const gt_prober *prober, int input, double value) {
    return prober->inputs[input].std + fabs(value - prober->inputs[input].mean);
}

/* Each appends a state that has no answer yet. */

/* It lies anywhere from beside a visited state to a far corner. Its whole inputs are those of
 * `like`, unless that is NULL. */
gt_status gt_prober_add_random(gt_prober *prober, const float *like, gt_samples *states,
                               gt_error *error);
/* It lies about `radius` steps from `centre` in each smooth input. */
gt_status gt_prober_add_nearby(gt_prober *prober, const float *centre, double radius,
                               gt_samples *states, gt_error *error);

/* Sets the definitions of a state from its observation. Those that have no value become 0. */
void gt_prober_define(const gt_prober *prober, float *state);

/* Gives the states from `first` on their definitions, and the teacher's actions. */
gt_status gt_prober_ask(gt_prober *prober, gt_samples *states, int first, gt_error *error);

#endif
