/* A schema says how the columns of a table of visits become a model's inputs. A model of visits
 * carries its schema, so that it reads a new table as it read the one that it learned from. */
#ifndef GT_DATA_SCHEMA_H
#define GT_DATA_SCHEMA_H

#include "base/floats.h"
#include "base/json.h"
#include "env/spaces.h"
#include "table/times.h"

/* A categorical value is coded as its index among the column's levels, or as GT_OTHER. */
enum { GT_MAX_LEVELS = 32, GT_OTHER = -1 };
/* These are special values of gt_input's `column` and `level`. */
enum { GT_ACTION_COLUMN = -1, GT_NUMERIC = -1 };

/* The limits to clip a value to. There are none unless `low` is below `high`. */
typedef struct {
    float low, high;
} gt_range;

static inline double gt_range_clip(double value, gt_range range) {
    return range.low < range.high ? gt_clamp(value, range.low, range.high) : value;
}

typedef struct {
    const char *name;
    double fill;     /* its value until a patient's first measurement; NaN if there is none */
    int level_count; /* 0 for a numeric column */
    const char *const *levels;
    const char *unit; /* that follows each number in its cell, or NULL */
    gt_range range;   /* A soft model clips the value, so that an outlier cannot ruin its scale. */
} gt_column;

#define GT_INPUT_KINDS "value|missing|sum"
typedef enum {
    GT_INPUT_VALUE,   /* the latest measurement; for the action column, the previous action */
    GT_INPUT_MISSING, /* 1 if this visit has no measurement, and else 0 */
    GT_INPUT_SUM,     /* the sum over the earlier visits */
} gt_input_kind;

typedef struct {
    gt_input_kind kind;
    int column; /* an index into the schema's columns, or GT_ACTION_COLUMN */
    int level;  /* the level that this input is a one-hot indicator of, or GT_NUMERIC */
} gt_input;

/* What to do with rows of one patient that have the same time. */
#define GT_DUPLICATE_RULES "refuse|last|mean|keep"
typedef enum {
    GT_DUPLICATES_REFUSE,
    GT_DUPLICATES_LAST,
    GT_DUPLICATES_MEAN,
    GT_DUPLICATES_KEEP
} gt_duplicate_rule;

typedef struct {
    const char *id, *time, *action; /* the names of those three columns */
    gt_date_order dates;
    gt_duplicate_rule duplicates;
    const char *missing; /* further words for a missing value, as --missing lists them; or NULL */
    int column_count, input_count;
    gt_column *columns; /* the other columns that the model reads */
    gt_input *inputs;
    gt_range action_range; /* what a soft model clips a continuous action to */
} gt_schema;

/* The name of an input in rules, such as lactate_sum, or ward=icu for an indicator. `base` is what
 * to call its column, or NULL for the column's own name. */
const char *gt_input_name(const gt_schema *schema, const gt_spaces *spaces, gt_input input,
                          const char *base, gt_arena *arena);

/* What is carried forward from a patient's earlier visits: the last value and the sum of the
 * action, at index 0, and of each column after it. */
typedef struct {
    double last[1 + GT_MAX_OBSERVATIONS], sum[1 + GT_MAX_OBSERVATIONS];
} gt_carry;

/* Starts a new patient. */
void gt_carry_reset(gt_carry *carry, const gt_schema *schema);

/* Computes the inputs of a patient's next visit, and then adds that visit to `carry`.
 * visit: [1 + column_count], the action and then the columns, with NaN for a missing value
 * inputs: [input_count] */
void gt_carry_step(gt_carry *carry, const gt_schema *schema, const double *visit, double *inputs);

/* The rest is in schema_file.c. */
json_t *gt_schema_to_json(const gt_schema *schema);
gt_status gt_schema_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_schema **schema, gt_error *error);

/* Makes a deep copy in `arena`. If `schema` is NULL, `*copy` is left as it is. */
gt_status gt_schema_copy(const gt_schema *schema, const gt_spaces *spaces, gt_arena *arena,
                         gt_schema **copy, gt_error *error);

#endif
