/* An arena is memory that is freed all at once. It remembers a failed allocation, so that a series
 * of allocations needs only one check. Initialise an arena with {0}. */
#ifndef GT_BASE_ARENA_H
#define GT_BASE_ARENA_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *last; /* The newest block. Each block starts with a pointer to the one before it. */
    bool failed;
} gt_arena;

/* Returns zeroed memory that is aligned for any SIMD type, or NULL on failure. */
void *gt_arena_alloc(gt_arena *arena, size_t count, size_t size);
#define GT_NEW(arena, type, count) ((type *)gt_arena_alloc(arena, (size_t)(count), sizeof(type)))

/* Returns a copy of `text`, or NULL if `text` is NULL. */
char *gt_arena_copy(gt_arena *arena, const char *text);
GT_PRINTF(2) char *gt_arena_format(gt_arena *arena, const char *format, ...);

/* Fails if any allocation from this arena has failed. */
static inline gt_status gt_arena_check(const gt_arena *arena, gt_error *error) {
    if (arena->failed) {
        return GT_NO_MEMORY(error);
    }
    return GT_OK;
}

/* Takes over all the memory of `other`, which is left empty. */
void gt_arena_adopt(gt_arena *arena, gt_arena *other);

void gt_arena_free(gt_arena *arena);

#endif
