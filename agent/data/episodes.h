/* Tells which episode each row of a log belongs to: by its id, by a step counter that restarts, or
 * by flags on the episodes' ends or starts. */
#ifndef GT_DATA_EPISODES_H
#define GT_DATA_EPISODES_H

#include "table/columns.h"
#include "table/log_columns.h"

/* The columns that mark episodes. One that is not used is -1. */
typedef struct {
    int id; /* If this is used, the counter and the flags are not. */
    int counter;
    gt_columns ends;
    gt_columns starts;
    int env; /* tells apart the environments whose rows are interleaved */
} gt_episode_marks;

/* Chooses the columns, and rewinds. `id` is the option id. Returns false if nothing marks episodes.
 * log: [table->columns] */
bool gt_episode_marks_find(gt_episode_marks *marks, gt_table *table, const gt_log_column *log,
                           const char *id);

/* One environment's place in the log. */
typedef struct {
    bool is_in_episode;
    int episode;
    double step;
} gt_episode_cursor;

/* Numbers the episodes of one pass over the rows, in the order in which they first appear. It
 * starts as zeros but for `marks` and `notes`. */
typedef struct {
    const gt_episode_marks *marks;
    gt_text *notes; /* may be NULL */
    int count;      /* of the episodes so far */

    json_t *numbers; /* a map from each id, of an episode or else an env, to its number */
    gt_episode_cursor *cursors; /* one for each env */
    bool previous_id_is_number; /* of the last new episode */
    bool has_noted_mixed_ids;
} gt_episode_reader;

/* Gives the episode of the table's current row. Call it once for each row, in order. */
gt_status gt_episode_read(gt_episode_reader *reader, const gt_table *table, int *episode,
                          gt_error *error);
void gt_episode_reader_free(gt_episode_reader *reader);

#endif
