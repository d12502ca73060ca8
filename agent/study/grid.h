/* The runs of a study: every combination of the varied options, with every seed. */
#ifndef GT_STUDY_GRID_H
#define GT_STUDY_GRID_H

#include "config/settings.h"

#include <glasstree/model.h>

enum { GT_MAX_VARIED = 8, GT_MAX_STUDY_RUNS = 100000 };

/* The file in which a run that failed leaves its error message. */
#define GT_RUN_ERROR_FILE "error.txt"

/* One combination of the varied options. Its runs differ only in their seeds. */
typedef struct {
    const char *name;                  /* such as "policy=sdt:3 l1=0", or "all" */
    const char *values[GT_MAX_VARIED]; /* in the order of the grid's `varied_names` */
} gt_group;

/* A run with neither a result nor an error message has not ended yet. */
typedef struct {
    const gt_group *group;
    int64_t seed;
    const char *folder; /* In a study without a folder, it only names the run. */
    /* Only in such a study: the run's result, models and error message, by their files' names. */
    json_t *files;
    json_t *result;
    const char *error_message;
} gt_study_run;

typedef struct {
    gt_arena arena;

    /* The caller sets these. The grid owns `options`. */
    gt_command command;  /* This is the command that each run executes. */
    const char *subject; /* This is the task or the table of the runs, or NULL. */
    gt_options *options;
    const gt_study_settings *settings;
    const gt_output_settings *output;
    gt_file_listener listener; /* It gets the files of the runs if there is no folder. */

    /* gt_grid_build() sets these. */
    int varied_count;
    const char *varied_names[GT_MAX_VARIED];
    int group_count, seed_count;
    gt_group *groups;
    gt_study_run *runs; /* [group_count][seed_count] */
} gt_grid;

/* Lists the groups and runs that --vary and --seeds ask for, and writes nothing. A study that is
 * resumed must keep all of its `stored_seeds`, which is NULL for a new one. */
gt_status gt_grid_build(gt_grid *grid, const char *stored_seeds, gt_error *error);

/* It may be called whether or not the grid was built. */
void gt_grid_free(gt_grid *grid);

static inline int gt_grid_run_count(const gt_grid *grid) {
    return grid->group_count * grid->seed_count;
}

/* Returns the runs of one group: [seed_count] */
static inline const gt_study_run *gt_grid_group_runs(const gt_grid *grid, int group) {
    return &grid->runs[group * grid->seed_count];
}

/* Makes the options of one run. The caller frees them, even after a failure. */
gt_status gt_grid_run_options(const gt_grid *grid, const gt_study_run *run, gt_options **options,
                              gt_error *error);

/* Loads a model file of a run. It gives NULL if there is no such file. */
gt_status gt_study_run_load(const gt_study_run *run, const char *name, gt_model **model,
                            gt_error *error);

/* Reads from each run's folder whether it has finished or failed. */
void gt_grid_read_outcomes(gt_grid *grid);

#endif
