/* The units in which imitation learns continuous actions. They come from the teacher's actions and
 * not from the bounds, which may be far wider, so that the loss weighs errors as R2 does. */
#ifndef GT_TRAIN_IMITATION_ACTION_SCALE_H
#define GT_TRAIN_IMITATION_ACTION_SCALE_H

#include "data/samples.h"
#include "policy/model.h"

/* Gives the model those units, if its actions are continuous. A cascade is rewritten to act as
 * before. Any other policy must be untrained. */
void gt_action_scale_fit(gt_model *model, const gt_samples *samples);

/* The same, with the scale that another model has. */
void gt_action_scale_copy(gt_model *model, const gt_model *like);

#endif
