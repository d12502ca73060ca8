/* Memory that is freed all at once. A failed allocation is remembered, so that a run of them needs
 * one check. An arena starts as zeros. */
#ifndef GT_BASE_ARENA_H
#define GT_BASE_ARENA_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *last; /* each block starts with a pointer to the block before it */
    bool failed;
} gt_arena;

/* Zeroed and aligned for any SIMD type, or NULL. */
void *gt_arena_alloc(gt_arena *arena, size_t count, size_t size);
#define GT_NEW(arena, type, count) ((type *)gt_arena_alloc(arena, (size_t)(count), sizeof(type)))

/* A copy of `text`. NULL gives NULL. */
char *gt_arena_copy(gt_arena *arena, const char *text);
GT_PRINTF(2) char *gt_arena_format(gt_arena *arena, const char *format, ...);

static inline gt_status gt_arena_check(const gt_arena *arena, gt_error *error) {
    return arena->failed ? GT_NO_MEMORY(error) : GT_OK;
}

void gt_arena_free(gt_arena *arena);

#endif
