/* An open table of visits, and which of its columns holds what. */
#ifndef GT_CLINICAL_READING_VISIT_SOURCE_H
#define GT_CLINICAL_READING_VISIT_SOURCE_H

#include "clinical/reading/missing_words.h"
#include "clinical/visits.h"

typedef struct {
    gt_table table;
    gt_missing_words missing;
    bool is_surveyed; /* whether the columns' types were inferred, and not a model's */
    /* These are indices of the table's columns. */
    int id;
    int time;
    int action;                       /* -1 if the table has none */
    int cohort;                       /* -1 without --by */
    int columns[GT_MAX_OBSERVATIONS]; /* one for each column of the schema */
} gt_visit_source;

/* Opens visits->path, and finds the columns of the id, the time, the action and the cohort. Names
 * in the settings replace those in visits->schema, and words for missing values add to its own.
 * Close source->table even after a failure. */
gt_status gt_visit_source_open(gt_visit_source *source, gt_visits *visits, bool needs_action,
                               const gt_table_settings *settings, gt_error *error);

/* Sets source->columns to those that a model's schema names. */
gt_status gt_visit_source_find_columns(gt_visit_source *source, const gt_schema *schema,
                                       gt_error *error);

#endif
