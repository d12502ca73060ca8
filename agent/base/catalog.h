/* The real names of the observations and actions of well-known tasks. */
#ifndef GT_BASE_CATALOG_H
#define GT_BASE_CATALOG_H

#include "base/spaces.h"

typedef struct {
    const char *id;
    gt_spaces spaces;
} gt_known_task;

/* NULL past the last. */
const gt_known_task *gt_catalog_at(int index);

/* NULL for any other id, and for NULL. */
const gt_spaces *gt_catalog_find(const char *id);

#endif
