/* Supervised learning of a teacher's actions: the one training loop and its losses.
 * cloning.h builds restarts and DAgger on it, and hardening its refits. */
#ifndef GT_TRAIN_IMITATION_IMITATION_H
#define GT_TRAIN_IMITATION_IMITATION_H

#include "base/monitor.h"
#include "policy/head.h"
#include "policy/unroller.h"
#include "train/adam.h"
#include "train/imitation/tiled_dataset.h"
#include "train/journal.h"

/* A model that is being trained, with its optimiser and its place in the dataset. */
typedef struct {
    gt_arena arena;
    gt_model *model;
    gt_adam adam;
    gt_workspace work;
    gt_random random;
    int tile_count;           /* of the dataset when it last learnt */
    int32_t *order;           /* [tile_count]: the tiles in the order of this epoch */
    int next;                 /* an index into that order */
    const gt_row **minibatch; /* the tiles of the present update */

    /* With memory, `order` holds batches of episodes, and an update takes the next steps of one. */
    gt_unroller unroller;
    int next_step;   /* in the batch at `next` */
    gt_row *carried; /* [memory]: what the last update's last step passed on */
} gt_student;

/* Starts from a copy of `model`. `student` must be zeros. Close it even after a failure. */
gt_status gt_student_open(gt_student *student, const gt_model *model, const gt_kernel *kernel,
                          gt_random random, gt_error *error);
void gt_student_close(gt_student *student);

/* A number of updates, and their hyperparameters. */
typedef struct {
    int updates;
    int tiles; /* in a minibatch; with memory, the steps that the gradient goes back through */
    /* The learning rate goes linearly from the first to the last. */
    double first_rate;
    double last_rate;
    double probability_floor; /* see gt_imitation_terms */
    double split_penalty;
    double l1;
    /* Called after each update, with the share of the updates that is done. May be NULL. */
    void (*after)(void *context, double done, double rate);
    void *context;
} gt_schedule;

/* Takes the schedule's updates, and counts them on the monitor. `loss` gets their mean. */
gt_status gt_student_learn(gt_student *student, const gt_tiled_dataset *dataset,
                           const gt_schedule *schedule, gt_monitor *monitor, double *loss,
                           gt_error *error);

/* The same, unless the journal has the student as those updates left it, under that key. The
 * schedule has no `after`. */
gt_status gt_student_learn_once(gt_journal *journal, gt_journal_key key, gt_student *student,
                                const gt_tiled_dataset *dataset, const gt_schedule *schedule,
                                gt_monitor *monitor, double *loss, gt_error *error);

/* The context of both losses. */
typedef struct {
    float sample_weight; /* 1 / the size of the minibatch */
    /* It is added to each probability. At 0 the loss is the cross-entropy. Above, a sample that is
     * badly wrong costs only so much, and the loss comes closer to counting disagreements. */
    float probability_floor;
    gt_output_bounds bounds; /* of continuous actions */
} gt_imitation_terms;

/* The gt_loss for discrete actions. */
double gt_imitation_loss(void *context, gt_workspace *work);

/* The gt_loss for continuous actions: the squared error that R2 counts, which goes on linearly
 * past a standard deviation so as not to blur a teacher's jumps. Going past a bound that the
 * teacher is at costs nothing. */
double gt_imitation_continuous_loss(void *context, gt_workspace *work);

#endif
