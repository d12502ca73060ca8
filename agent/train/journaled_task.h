/* A slow task whose every step goes through a run's journal, for a learner whose episodes go on
 * from one update to the next, so that it has no moment at which to start afresh.
 *
 * A resumed run reads the steps until they run out. The real task must then catch up, and the
 * episodes that are under way began at different times. So each slot first plays finished episodes
 * again, of just the lengths that make all slots arrive together. If any of that turns out
 * differently than it did, the task keeps state between episodes, and it takes every step again. */
#ifndef GT_TRAIN_JOURNALED_TASK_H
#define GT_TRAIN_JOURNALED_TASK_H

#include "base/monitor.h"
#include "env/env.h"
#include "train/journal.h"

/* Returns `env` itself where there is no journal, where it is native, or where it hides
 * observations. A vector of the result must be reset just once, and no slot of it may rest. */
const gt_env *gt_env_with_journal(const gt_env *env, gt_journal *journal, gt_monitor *monitor,
                                  gt_arena *arena);

#endif
