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
enum { GT_ACTION_COLUMN = -1, GT_TIME_COLUMN = -2, GT_NUMERIC = -1 };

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

#define GT_INPUT_KINDS                                                                             \
    "value|missing|sum|change|previous|highest|lowest|visit_number|time_since_last_visit|"         \
    "time_since_first_visit|visits_since_action_changed|time_since_action_changed|"                \
    "share_of_visits_treated|recent_share_treated"
typedef enum {
    GT_INPUT_VALUE,   /* the latest measurement; for the action column, the previous action */
    GT_INPUT_MISSING, /* 1 if this visit has no measurement, and else 0 */
    GT_INPUT_SUM,     /* the sum over the earlier visits */

    /* The rest are the trends, which --trends offers. Four are of a numeric column. */
    GT_INPUT_CHANGE,   /* this visit's measurement less the last one, or 0 without either */
    GT_INPUT_PREVIOUS, /* the last measurement before this visit, or else the value itself */
    GT_INPUT_HIGHEST,  /* of the measurements so far, this one included, or else the value itself */
    GT_INPUT_LOWEST,
    /* The others are of the patient's timeline, and have their kind's word for a name. */
    GT_INPUT_VISIT_NUMBER,
    GT_INPUT_TIME_SINCE_LAST_VISIT,
    GT_INPUT_TIME_SINCE_FIRST_VISIT,
    GT_INPUT_VISITS_SINCE_ACTION_CHANGED,
    GT_INPUT_TIME_SINCE_ACTION_CHANGED,
    GT_INPUT_SHARE_TREATED,
    GT_INPUT_RECENT_SHARE_TREATED, /* the same, as an exponential moving average */
    GT_INPUT_KIND_COUNT
} gt_input_kind;

static inline bool gt_is_trend(gt_input_kind kind) {
    return kind >= GT_INPUT_CHANGE;
}

static inline bool gt_is_of_timeline(gt_input_kind kind) {
    return kind >= GT_INPUT_VISIT_NUMBER;
}

/* Whether it takes its column's fill value until the first measurement. */
static inline bool gt_needs_fill(gt_input_kind kind) {
    return kind == GT_INPUT_VALUE || (kind >= GT_INPUT_PREVIOUS && kind <= GT_INPUT_LOWEST);
}

static inline bool gt_is_elapsed_time(gt_input_kind kind) {
    return kind == GT_INPUT_TIME_SINCE_LAST_VISIT || kind == GT_INPUT_TIME_SINCE_FIRST_VISIT ||
           kind == GT_INPUT_TIME_SINCE_ACTION_CHANGED;
}

/* What elapsed time is counted in. Hand-written rules need not say, and then take any table. */
#define GT_TIME_UNITS "any|table|days"
typedef enum {
    GT_ANY_TIME_UNIT,
    GT_TABLE_TIME_UNIT, /* the times are numbers */
    GT_DAYS             /* they are dates */
} gt_time_unit;

typedef struct {
    gt_input_kind kind;
    int column; /* an index into the schema's columns, GT_ACTION_COLUMN or GT_TIME_COLUMN */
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
    gt_time_unit time_unit;
    /* What recent_share_treated is at a first visit, or 0 for gt_first_share()'s default. */
    double first_share;
    int column_count, input_count;
    gt_column *columns; /* the other columns that the model reads */
    gt_input *inputs;
    gt_range action_range; /* what a soft model clips a continuous action to */
} gt_schema;

static inline double gt_first_share(const gt_schema *schema) {
    const double undecided = 0.5;
    return schema->first_share > 0 ? schema->first_share : undecided;
}

/* The name of an input in rules, such as lactate_sum, or ward=icu for an indicator. `base` is what
 * to call its column, or NULL for the column's own name. */
const char *gt_input_name(const gt_schema *schema, const gt_spaces *spaces, gt_input input,
                          const char *base, gt_arena *arena);

/* What follows the column's name in that of an input. It is "" for one of the timeline. */
const char *gt_input_suffix(gt_input_kind kind);

/* The input that a name stands for, by its spelling alone. `*stem_length` is how much of the name
 * is the column's, which the caller must look up. It is 0 for an input of the timeline. */
gt_input gt_input_by_name(const char *name, int *stem_length);

gt_input gt_timeline_input(gt_input_kind kind);

/* What an input is, in words such as "the change of lactate since the last visit". */
const char *gt_input_describe(const gt_schema *schema, gt_input input, gt_arena *arena);

/* What a soft model clips an input to. */
gt_range gt_input_range(const gt_schema *schema, gt_input input);

/* Whether an input depends on the unit of time, and whether any is a trend. */
bool gt_schema_reads_time(const gt_schema *schema);
bool gt_schema_has_trends(const gt_schema *schema);

/* The rest is in schema_file.c. */
json_t *gt_schema_to_json(const gt_schema *schema);
gt_status gt_schema_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_schema **schema, gt_error *error);

/* Makes a deep copy in `arena`. If `schema` is NULL, `*copy` is left as it is. */
gt_status gt_schema_copy(const gt_schema *schema, const gt_spaces *spaces, gt_arena *arena,
                         gt_schema **copy, gt_error *error);

#endif
