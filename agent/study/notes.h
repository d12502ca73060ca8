/* The notes of a study: those of its runs, each kind once. */
#ifndef GT_STUDY_NOTES_H
#define GT_STUDY_NOTES_H

#include "study/grid.h"

/* Returns a list of sentences that say how many runs have each note, or NULL if memory runs out. */
json_t *gt_study_notes(const gt_grid *grid);

#endif
