/* A study's runs: every setting of the varied options, with every seed. */
#ifndef GT_STUDY_GRID_H
#define GT_STUDY_GRID_H

#include "config/settings.h"

enum { GT_MOST_VARIED = 8, GT_MOST_RUNS = 100000 };

typedef struct {
    const char *name; /* such as "policy=sdt:3 l1=0", or "all" */
    const char *values[GT_MOST_VARIED];
} gt_group;

typedef struct {
    const gt_group *group;
    int64_t seed;
    const char *folder;
    json_t *result;    /* once it is finished */
    const char *fault; /* why it failed, or NULL */
} gt_member;

typedef struct {
    gt_arena arena;
    gt_command command;  /* of each run */
    const char *subject; /* may be NULL */
    gt_options *options;
    gt_settings settings; /* of the study itself */
    bool fresh;           /* it resumes nothing */
    gt_word inputs;       /* their digest */
    int varied;
    const char *names[GT_MOST_VARIED];
    int group_count, seed_count;
    gt_group *groups;
    gt_member *members; /* [group_count][seed_count] */
} gt_grid;

/* Checks the options, and those of a study that is resumed. It writes nothing. `grid` must be
 * zeros. Close it even after a failure. */
gt_status gt_grid_open(gt_grid *grid, const char *subject, const gt_options *options,
                       gt_error *error);
void gt_grid_close(gt_grid *grid);

/* The options of one run. The caller frees them. */
gt_status gt_member_options(const gt_grid *grid, const gt_member *member, gt_options **options,
                            gt_error *error);

/* Reads how a run ended from its folder. */
void gt_member_look(gt_grid *grid, gt_member *member);

/* folder.c. Takes the options, the subject and the list of `seeds` from a study that is resumed. */
gt_status gt_grid_recall(gt_grid *grid, const char **seeds, gt_error *error);
/* Starts the folder, and finds the runs that are finished. A study that it replaces is set aside.
 */
gt_status gt_grid_claim(gt_grid *grid, gt_error *error);
/* Removes what was set aside, or else removes this study and puts that back. */
gt_status gt_grid_settle(const gt_grid *grid, bool keep, gt_error *error);

/* The file in which a run that failed says why. */
#define GT_FAULT_FILE "error.txt"

#endif
