#include "base/arena.h"

#include "base/format.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Besides its data, a block holds a link to the previous block and padding for the alignment. */
enum { ALIGNMENT = 64, OVERHEAD = ALIGNMENT + sizeof(void *) };

void *gt_arena_alloc(gt_arena *arena, size_t count, size_t size) {
    void **block = NULL;
    if (size == 0 || count <= (PTRDIFF_MAX - OVERHEAD) / size) {
        block = calloc(1, count * size + OVERHEAD);
    }
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    *block = arena->last;
    arena->last = block;
    char *start = (char *)(block + 1);
    return start + (ALIGNMENT - (uintptr_t)start % ALIGNMENT);
}

char *gt_arena_copy(gt_arena *arena, const char *text) {
    if (!text) {
        return NULL;
    }
    const size_t size = strlen(text) + 1;
    char *copy = GT_NEW(arena, char, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *gt_arena_format(gt_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = gt_format_list(NULL, 0, format, arguments) + 1;
    char *text = GT_NEW(arena, char, size);
    if (text) {
        gt_format_list(text, size, format, arguments);
    }
    va_end(arguments);
    return text;
}

void gt_arena_adopt(gt_arena *arena, gt_arena *other) {
    void **link = &other->last;
    while (*link) {
        link = *link;
    }
    *link = arena->last;
    *arena = (gt_arena){.last = other->last, .failed = arena->failed || other->failed};
    *other = (gt_arena){0};
}

void gt_arena_free(gt_arena *arena) {
    void **block = arena->last;
    *arena = (gt_arena){0};
    while (block) {
        void **previous = *block;
        free(block);
        block = previous;
    }
}
