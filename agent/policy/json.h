/* The pieces of a model file that several kinds of policy share. */
#ifndef GT_POLICY_JSON_H
#define GT_POLICY_JSON_H

#include "base/json.h"
#include "tree/topology.h"

/* A matrix is a list of `rows` lists of `columns` numbers. */
json_t *gt_matrix_to_json(const float *values, int rows, int columns);
gt_status gt_matrix_from_json(const json_t *object, const char *name, float *values, int rows,
                              int columns, gt_error *error);

/* A tree's "children" are a pair of node numbers for each gate. */
json_t *gt_children_to_json(const gt_topology *shape);
gt_status gt_children_from_json(const json_t *object, gt_arena *arena, int *gates,
                                const gt_children **children, gt_error *error);

#endif
