/* Decides whether `train` learns a table. */
#ifndef GT_TRAIN_TABULAR_CHOICE_H
#define GT_TRAIN_TABULAR_CHOICE_H

#include "config/options.h"
#include "env/env.h"

/* Turns --tabular auto into on or off, and refuses an `on` that cannot be. It comes before any
 * default is set, since it goes by the options that the user gave. */
gt_status gt_resolve_tabular(gt_options *options, const gt_env *env, gt_error *error);

#endif
