/* The real names of the observations and actions of well-known tasks. */
#ifndef GT_ENV_CATALOG_H
#define GT_ENV_CATALOG_H

#include "env/spaces.h"

typedef struct {
    const char *id;
    gt_spaces spaces;
    double solved; /* Gymnasium's reward_threshold */
} gt_known_task;

/* NULL past the last. */
const gt_known_task *gt_catalog_at(int index);

/* NULL for any other id, and for NULL. */
const gt_spaces *gt_catalog_find(const char *id);

/* NaN for any other id. */
double gt_catalog_solved(const char *id);

#endif
