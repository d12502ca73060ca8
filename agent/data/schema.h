/* How a table of visits becomes a model's inputs. A recurrent model carries its schema. */
#ifndef GT_DATA_SCHEMA_H
#define GT_DATA_SCHEMA_H

#include "base/floats.h"
#include "base/json.h"
#include "env/spaces.h"
#include "table/times.h"

/* A category's code is its place among the column's levels, or GT_OTHER. */
enum { GT_MAX_LEVELS = 32, GT_OTHER = -1 };
/* As an input's column: the action. As its level: the value itself, and no indicator. */
enum { GT_ACTION_COLUMN = -1, GT_NUMERIC = -1 };

/* It bounds nothing unless low is below high. */
typedef struct {
    float low, high;
} gt_range;

static inline double gt_bound(double value, gt_range range) {
    return range.low < range.high ? gt_clamp(value, range.low, range.high) : value;
}

typedef struct {
    const char *name;
    double fill;     /* its value before its first measurement; NaN if there is none */
    int level_count; /* 0 for a number */
    const char *const *levels;
    gt_range range; /* of a soft model's input, so that a stray value cannot ruin its scale */
} gt_column;

#define GT_INPUT_KINDS "value|missing|sum"
typedef enum { GT_INPUT_VALUE, GT_INPUT_MISSING, GT_INPUT_SUM } gt_input_kind;

/* The value of the action column is the previous action. */
typedef struct {
    gt_input_kind kind;
    int column, level;
} gt_input;

typedef struct {
    const char *id, *time, *action; /* the columns' names */
    gt_date_order dates;
    int column_count, input_count;
    gt_column *columns;
    gt_input *inputs;
    gt_range action_range; /* of a soft model's continuous action */
} gt_schema;

/* As rules know an input, such as lactate_sum, or ward=icu for an indicator. `base` is what to call
 * its column, or NULL for the column's name. */
const char *gt_input_name(const gt_schema *schema, const gt_spaces *spaces, gt_input input,
                          const char *base, gt_arena *arena);

/* What one patient's earlier visits leave behind. The action comes before the columns. */
typedef struct {
    double last[1 + GT_MAX_OBSERVATIONS], sum[1 + GT_MAX_OBSERVATIONS];
} gt_carry;

void gt_carry_reset(gt_carry *carry, const gt_schema *schema);

/* Writes a visit's inputs, and moves on past it.
 * visit: its action, then its columns, NaN where missing   x: [input_count] */
void gt_carry_step(gt_carry *carry, const gt_schema *schema, const double *visit, double *x);

/* schema_file.c */
json_t *gt_schema_to_json(const gt_schema *schema);
gt_status gt_schema_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_schema **schema, gt_error *error);

/* A copy in `arena`, through the file's format. NULL gives NULL. */
gt_status gt_schema_copy(const gt_schema *schema, const gt_spaces *spaces, gt_arena *arena,
                         gt_schema **copy, gt_error *error);

#endif
