/* A table of patients' visits, in memory. Patients are in the order of their ids, and each one's
 * visits in the order of time, so the order of the file's rows changes nothing. */
#ifndef GT_CLINICAL_VISITS_H
#define GT_CLINICAL_VISITS_H

#include "base/monitor.h"
#include "data/carry.h"
#include "table/table.h"

enum { GT_MAX_VISITS = 1 << 28, GT_MAX_NAMED_ACTIONS = 64 };

/* One row of the table. */
typedef struct {
    const char *id;     /* the patient's, as the file spells it */
    const char *time;   /* as the file spells it */
    const char *cohort; /* its cell in the column of --by, or NULL without that option */
    double when;        /* the time as a number; a date is in seconds since 1970 */
    long line;          /* of the file, for messages */
    int row;            /* its index among the file's rows */
    bool first;         /* whether it is the patient's first visit */
    /* [1 + column_count]: the action, then the schema's columns. A discrete action or a category is
     * given by its index, and a missing value is NaN. */
    double *cells;
    const uint8_t *allowed; /* the action mask of a task's step, or NULL */
} gt_visit;

typedef struct {
    gt_arena arena;
    const char *path;
    gt_text notes;    /* what the user should know about the table, one remark a line */
    gt_schema schema; /* its columns are those that were read */
    gt_spaces spaces; /* only the action space is set */
    int count;
    int patient_count;
    gt_visit *visits; /* [count] */
    int *starts;      /* [patient_count + 1]: the index of each patient's first visit, then count */
    /* A visit may be merged from several rows of the file. A log of episodes sets neither. */
    int row_count;
    int *visit_of_row; /* [row_count] */
} gt_visits;

/* Some of a table's patients. */
typedef struct {
    int count;
    const int32_t *indices; /* [count] of patients */
} gt_patients;

/* The recorded action, or NaN if there is none. */
static inline double gt_visit_action(const gt_visit *visit) {
    return visit->cells[0];
}

/* The value in a column of the schema, or in GT_ACTION_COLUMN. It is NaN if it is missing. */
static inline double gt_visit_value(const gt_visit *visit, int column) {
    return visit->cells[1 + column];
}

/* A visit's time, in the unit that its table's elapsed times are counted in. */
static inline double gt_visit_time(const gt_visits *visits, const gt_visit *visit) {
    const double seconds_a_day = 86400;
    return visits->schema.time_unit == GT_DAYS ? visit->when / seconds_a_day : visit->when;
}

static inline int gt_visit_count(const gt_visits *visits, int patient) {
    return visits->starts[patient + 1] - visits->starts[patient];
}

/* One patient's visits, as an array of gt_visit_count(). */
static inline const gt_visit *gt_patient_visits(const gt_visits *visits, int patient) {
    return &visits->visits[visits->starts[patient]];
}

/* Whether two rows have the same patient and time. */
bool gt_is_same_visit(const gt_visit *a, const gt_visit *b);

/* How many visits these patients have in all. */
int gt_patients_visit_count(const gt_visits *visits, gt_patients patients);

/* The fewest first patients who have `limit` visits among them, or else all. */
gt_patients gt_patients_limit(const gt_visits *visits, gt_patients patients, int limit);

/* The index of the patient with that id, or -1. */
int gt_visits_find(const gt_visits *visits, const char *id);

/* Sets `index` to the place in the table of a patient's visit, whose `number` counts from 1. */
gt_status gt_visits_locate(const gt_visits *visits, const char *id, int number, int *index,
                           gt_error *error);

/* Reads the columns that a model needs, as `schema` and `spaces` describe them. The action column
 * may be absent if `needs_action` is false and no input reads it. `visits` must be zeros but for
 * its arena. Free it even after a failure. */
gt_status gt_visits_read(gt_visits *visits, const char *path, const gt_schema *schema,
                         const gt_spaces *spaces, bool needs_action,
                         const gt_table_settings *settings, gt_monitor *monitor, gt_error *error);

/* Reads every column that the settings offer, and infers its type. The schema then has columns,
 * but no inputs yet. Columns of `known` keep its category codes and fill values, and `actions` is
 * taken for the action space. Either may be NULL. Free `visits` even after a failure. */
gt_status gt_visits_survey(gt_visits *visits, const char *path, const gt_schema *known,
                           const gt_spaces *actions, const gt_table_settings *settings,
                           gt_monitor *monitor, gt_error *error);

void gt_visits_free(gt_visits *visits);

#endif
