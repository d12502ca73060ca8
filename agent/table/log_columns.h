/* What the columns of an episode log hold, going by the names that Stable-Baselines3, imitation,
 * D4RL, Minari, RLlib and people give them. A name counts only as a whole, so that return_air and
 * next_gate are ordinary inputs. */
#ifndef GT_TABLE_LOG_COLUMNS_H
#define GT_TABLE_LOG_COLUMNS_H

#include "table/table.h"

typedef enum {
    GT_LOG_UNKNOWN,
    GT_LOG_OBSERVATION, /* its name says so, as obs_0 does */
    GT_LOG_ACTION,
    GT_LOG_MASK,    /* whether one action is allowed */
    GT_LOG_EPISODE, /* the episode's id */
    GT_LOG_ENV,     /* which environment of a vectorized one the row is from */
    GT_LOG_CLOCK,   /* a step counter or a time */
    GT_LOG_END,     /* a flag on an episode's last step */
    GT_LOG_START,   /* a flag on its first */
    GT_LOG_OUTCOME, /* a next observation, a reward, an info or the like */
} gt_log_role;

/* The words that put a column one step ahead, as in next_obs and obs_tp1. */
#define GT_FUTURE_WORDS "next|new|prime|tp1|after|future"

enum { GT_LOG_NAME_SIZE = 96 };

/* A name in a standard spelling. "Obs.handPos[2]" has the words obs_hand_pos_2, the stem
 * obs_hand_pos and the index 2. */
typedef struct {
    char words[GT_LOG_NAME_SIZE];
    char stem[GT_LOG_NAME_SIZE];
    int index; /* -1 if it does not end in a number */
} gt_log_name;

typedef struct {
    gt_log_name name;
    gt_log_role role;
    bool is_input; /* whether a policy may read it, unless the user chooses the columns */
} gt_log_column;

gt_log_name gt_log_name_parse(const char *name);

/* Whether one of the name's words is among `choices`, such as "prev|last". */
bool gt_log_name_has_word(const gt_log_name *name, const char *choices);

/* Describes each column, and rewinds. columns: set to [table->columns], in the table's arena */
gt_status gt_log_columns_describe(gt_table *table, const gt_log_column **columns, gt_error *error);

#endif
