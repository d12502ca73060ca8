/* What the kinds of policy share in reading and writing their short names, such as cdt:2+3:k3. */
#ifndef GT_POLICY_SPEC_SYNTAX_H
#define GT_POLICY_SPEC_SYNTAX_H

#include "tree/topology.h"

/* If the text at the cursor starts with `prefix`, moves the cursor past it and returns true. */
bool gt_spec_accept(const char **cursor, const char *prefix);

/* Moves the cursor past a whole number. Returns false if there is none from `min` to `max`. */
bool gt_spec_read_count(const char **cursor, int min, int max, int *count);

/* Whether all of `spec` is `prefix` and then such a number, as in lstm:64. */
bool gt_spec_matches(const char *spec, const char *prefix, int min, int max, int *count);

/* A name gives a tree by its depth. This is the number of gates in a complete tree. */
static inline int gt_spec_gate_count(int depth) {
    return (1 << depth) - 1;
}

/* The depth in a tree's name, which for a lopsided tree is that of its deepest leaf. */
int gt_spec_depth(const gt_topology *shape);

#endif
