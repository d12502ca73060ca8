#include "policy/spec_syntax.h"

#include <string.h>

bool gt_spec_accept(const char **cursor, const char *prefix) {
    const size_t length = strlen(prefix);
    if (strncmp(*cursor, prefix, length) != 0) {
        return false;
    }
    *cursor += length;
    return true;
}

bool gt_spec_read_count(const char **cursor, int min, int max, int *count) {
    const char *start = *cursor;
    *count = 0;
    /* Stopping above `max` keeps a long number from overflowing. */
    while (**cursor >= '0' && **cursor <= '9' && *count <= max) {
        *count = 10 * *count + (**cursor - '0');
        (*cursor)++;
    }
    return *cursor != start && *count >= min && *count <= max;
}

bool gt_spec_matches(const char *spec, const char *prefix, int min, int max, int *count) {
    const char *cursor = spec;
    return gt_spec_accept(&cursor, prefix) && gt_spec_read_count(&cursor, min, max, count) &&
           *cursor == '\0';
}

int gt_spec_depth(const gt_topology *shape) {
    int depth = 0;
    for (int node = 0; node < shape->nodes; node++) {
        depth = GT_MAX(depth, shape->depth[node]);
    }
    return depth;
}
