/* Running rules on samples with a tape, to learn how their loss depends on each weight. */
#ifndef GT_HARDEN_TAPED_LOSS_H
#define GT_HARDEN_TAPED_LOSS_H

#include "data/samples.h"
#include "rules/tape.h"

typedef struct {
    const gt_spaces *spaces;
    const gt_samples *samples;
    int sample_count; /* It reads this many, evenly spaced. */
    const gt_rules *rules;
    gt_tape tape, flipped_tape;
    /* [outputs]: 1 over a continuous action's variance, and over the number of actions. */
    double *action_weights;
    gt_moments *margins; /* [condition_count], as gt_taped_loss_measure() left them */
} gt_taped_loss;

/* The rules' weights may change between runs. */
gt_status gt_taped_loss_open(gt_taped_loss *loss, const gt_rules *rules, const gt_spaces *spaces,
                             const gt_samples *samples, int max_samples, gt_arena *arena,
                             gt_error *error);

static inline const float *gt_taped_loss_sample(const gt_taped_loss *loss, int index) {
    return gt_sample_spaced(loss->samples, index, loss->sample_count);
}

/* The sample's continuous action. */
static inline double gt_taped_loss_target(const gt_taped_loss *loss, const float *sample,
                                          int dimension) {
    return sample[loss->samples->inputs + GT_SAMPLE_SCORES + dimension];
}

/* Runs the tape. The loss is 1 or 0 for a discrete action, and else the share of the variance that
 * is not explained. */
double gt_taped_loss_run(gt_taped_loss *loss, const float *sample);

/* The loss if that condition had the opposite outcome. It leaves the tape as it is. */
double gt_taped_loss_flipped(gt_taped_loss *loss, const float *sample, int condition);

/* Returns the mean loss, and measures the margins. */
double gt_taped_loss_measure(gt_taped_loss *loss);

/* A continuous action of the last run, within its bounds. */
double gt_tape_clipped_action(const gt_tape *tape, int dimension);

#endif
