/* Gymnasium does not name observations and actions, so this catalog does for well-known tasks. */
#ifndef GT_ENV_CATALOG_H
#define GT_ENV_CATALOG_H

#include "env/spaces.h"

typedef struct {
    const char *id;
    gt_spaces spaces;
    double solved; /* This is Gymnasium's reward_threshold, or NaN if it has none. */
} gt_known_task;

/* Returns NULL if `index` is past the last task. */
const gt_known_task *gt_catalog_at(int index);

/* Returns the spaces of a known task, or NULL if `id` is unknown or NULL. */
const gt_spaces *gt_catalog_find(const char *id);

/* Returns the reward threshold of a known task, or NaN. */
double gt_catalog_reward_threshold(const char *id);

#endif
