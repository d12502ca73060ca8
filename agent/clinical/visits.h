/* A table of patients' visits, in memory: patients in the order of their ids, and each one's visits
 * in the order of time. So the order of the file's rows changes nothing. */
#ifndef GT_CLINICAL_VISITS_H
#define GT_CLINICAL_VISITS_H

#include "base/monitor.h"
#include "data/schema.h"
#include "table/table.h"

enum { GT_MAX_VISITS = 1 << 28, GT_MAX_NAMED_ACTIONS = 64 };

typedef struct {
    const char *id, *time; /* as the file spells them */
    const char *cohort;    /* its cell in the column of the option by, or NULL */
    double when;
    long line;
    int row;       /* from 0, in the file */
    bool first;    /* of its patient */
    double *cells; /* the action's index or amount, then the schema's columns; NaN where missing */
} gt_visit;

typedef struct {
    gt_arena arena;
    const char *path;
    gt_text notes;
    gt_schema schema; /* its columns are those that were read */
    gt_spaces spaces; /* the actions */
    int count, patient_count;
    gt_visit *visits;
    int *starts; /* [patient_count + 1] */
} gt_visits;

/* Some of a table's patients. */
typedef struct {
    int count;
    const int32_t *at;
} gt_patients;

static inline int gt_visit_count(const gt_visits *visits, int patient) {
    return visits->starts[patient + 1] - visits->starts[patient];
}

int gt_patients_visits(const gt_visits *visits, gt_patients patients);

/* The first patients who have about `limit` visits among them. */
gt_patients gt_patients_limit(const gt_visits *visits, gt_patients patients, int limit);

/* Reads what `schema` and `spaces` describe, under the options id, time, action, dates, decimal and
 * by. The action column may be absent if `needs_action` is false and no input reads it.
 * `visits` must be zeros. Free it even after a failure. */
gt_status gt_visits_read(gt_visits *visits, const char *path, const gt_schema *schema,
                         const gt_spaces *spaces, bool needs_action,
                         const gt_table_settings *settings, gt_monitor *monitor, gt_error *error);

/* Reads every column that the options offer, and finds out what each holds. The schema then has
 * columns, but neither fills nor inputs. Columns of `known`, which may be NULL, keep its codes, and
 * `actions`, which may be NULL, are the actions. */
gt_status gt_visits_survey(gt_visits *visits, const char *path, const gt_schema *known,
                           const gt_spaces *actions, const gt_table_settings *settings,
                           gt_monitor *monitor, gt_error *error);

void gt_visits_free(gt_visits *visits);

/* The patient with that id, or -1. */
int gt_visits_find(const gt_visits *visits, const char *id);

/* The index of that patient's visit, which counts from 1. */
gt_status gt_visits_locate(const gt_visits *visits, const char *id, int visit, int *index,
                           gt_error *error);

#endif
