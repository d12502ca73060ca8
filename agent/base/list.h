/* Parses a comma-separated list of distinct names. A name may be quoted, as in CSV. */
#ifndef GT_BASE_LIST_H
#define GT_BASE_LIST_H

#include "base/arena.h"

enum { GT_MAX_LIST_ITEMS = 1024 };

typedef struct {
    int count;
    const char **items;
} gt_list;

/* `noun` is what messages call an item. */
gt_status gt_list_parse(const char *text, const char *noun, gt_arena *arena, gt_list *list,
                        gt_error *error);

/* The index of the first name that is exactly that one, or -1. */
int gt_find_name(const char *const *names, int count, const char *name);

#endif
