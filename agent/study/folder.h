/* A study's folder. Its study.json records how the study was started, so that it can be resumed.
 * With --force, the old study is set aside until the new one has proved to work. Without a folder,
 * every call succeeds and does nothing. */
#ifndef GT_STUDY_FOLDER_H
#define GT_STUDY_FOLDER_H

#include "study/grid.h"

/* What a folder held before this command. */
typedef struct {
    bool is_resumed;
    const char *seeds; /* as --seeds was written, if it is resumed */
    /* The study began under these. They are empty if that was the first release. */
    const char *first_version, *first_kernel;
} gt_stored_study;

/* Checks that the study may use its folder, and writes nothing. If it resumes another, the grid
 * gets that one's subject and options. */
gt_status gt_study_folder_read(gt_grid *grid, gt_stored_study *stored, gt_error *error);

/* Makes the folder, writes study.json, and reads the outcomes of the runs that have ended. */
gt_status gt_study_folder_begin(gt_grid *grid, const gt_stored_study *stored, gt_error *error);

/* Removes any study that was set aside. */
gt_status gt_study_folder_commit(const char *folder, gt_error *error);

/* Removes this study, and puts back any that was set aside. */
gt_status gt_study_folder_roll_back(const char *folder, gt_error *error);

#endif
