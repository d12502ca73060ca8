/* Behaviour cloning: the one loop that fits a policy to a teacher's choices. */
#ifndef GT_TRAIN_IMITATION_H
#define GT_TRAIN_IMITATION_H

#include "base/monitor.h"
#include "data/samples.h"
#include "policy/batch.h"
#include "policy/model.h"
#include "train/adam.h"

#include <glasstree/teacher.h>

/* Samples shuffled into tiles once, so that a minibatch is a few tiles and nothing is gathered. A
 * tile's rows are the normalised inputs, then each action's target times the sample's weight. */
typedef struct {
    gt_arena arena;
    const gt_row **tiles;
    int count;
} gt_tiled_dataset;

typedef struct {
    gt_scores scores; /* what the samples hold */
    bool soft;        /* targets are the teacher's probabilities, not its action */
    bool viper;       /* weights are the spread of its Q-values or log-probabilities, not 1 */
    bool balanced;    /* a rare action weighs more: by the root of its rarity */
} gt_targets;

/* Moves `samples` into `lessons`, which start as zeros, in the normalisation of `model`. */
gt_status gt_tiled_dataset_add(gt_tiled_dataset *lessons, gt_samples *samples,
                               const gt_model *model, gt_targets targets, gt_random *random,
                               gt_error *error);
void gt_tiled_dataset_free(gt_tiled_dataset *lessons);

typedef struct {
    gt_arena arena;
    gt_model *model;
    gt_adam adam;
    gt_workspace work;
    gt_random random;
    int32_t *order;        /* of the tiles in this pass */
    int ordered, next;     /* how many it holds, and which comes next */
    const gt_row **picked; /* the minibatch */
} gt_student;

/* Starts from a copy of `model`. `student` must be zeros. Close it even after a failure. */
gt_status gt_student_open(gt_student *student, const gt_model *model, const gt_kernel *kernel,
                          gt_random random, gt_error *error);
void gt_student_close(gt_student *student);

typedef struct {
    int updates;
    int tiles;                    /* in a minibatch */
    double first_rate, last_rate; /* the rate goes from one to the other in a line */
    double probability_floor;     /* see gt_imitation_terms */
    double split_penalty, l1;
    /* Called after each update, with the share of the course that is done. May be NULL. */
    void (*after)(void *context, double done, double rate);
    void *context;
} gt_schedule;

/* Counts updates on the monitor. `loss` is their mean. */
gt_status gt_student_learn(gt_student *student, const gt_tiled_dataset *lessons,
                           const gt_schedule *course, gt_monitor *monitor, double *loss,
                           gt_error *error);

typedef struct {
    float share; /* of each sample in the mean */
    /* Added to each probability. At 0 the loss is the cross-entropy. Above, a sample that is badly
     * wrong costs only so much, and the loss comes closer to counting disagreements. */
    float probability_floor;
} gt_imitation_terms;

double gt_imitation_loss(void *context, gt_workspace *work);
/* For amounts: their distance, so that a teacher's jumps are not smeared. Going past a bound that
 * the teacher is at costs nothing. */
double gt_imitation_continuous_loss(void *context, gt_workspace *work);

/* The share of up to `limit` samples, evenly spaced, on which the model takes the teacher's action.
 * confusion: [teacher's action][model's action], added to; may be NULL */
gt_status gt_agreement(const gt_model *model, gt_mode mode, const gt_samples *samples, int limit,
                       double *agreement, int64_t *confusion, gt_error *error);

#endif
