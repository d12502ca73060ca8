/* A short look at how the inputs of a job behave, which decides what can be remembered of them. */
#ifndef GT_TRAIN_INPUT_SURVEY_H
#define GT_TRAIN_INPUT_SURVEY_H

#include "rules/memory/offer.h"
#include "train/job.h"

/* Plays the job's task with random actions, or without a task reads `demos`.
 * inputs: [observation_count], zeros */
gt_status gt_survey_inputs(gt_job *job, const gt_demos *demos, const gt_spaces *spaces,
                           gt_input_behaviour *inputs, double *random_return, gt_error *error);

#endif
