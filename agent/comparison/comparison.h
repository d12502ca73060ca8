/* Playing several policies on the same episodes, setting by setting, for the rows of `compare`. */
#ifndef GT_COMPARISON_COMPARISON_H
#define GT_COMPARISON_COMPARISON_H

#include "base/files.h"
#include "comparison/player.h"
#include "comparison/sweep.h"

/* The caller zeroes it, and sets the fields down to `episode_file`. */
typedef struct {
    gt_arena arena;
    gt_monitor monitor;
    gt_sweep sweep;
    gt_player *players; /* [player_count]; the others are compared with the first */
    int player_count;
    int64_t first_seed;
    int episodes;
    gt_atomic_file *episode_file; /* gets a CSV row for each episode; may be NULL */

    const char **input_names;           /* [observation_count], as the first player knows them */
    double *input_stds;                 /* [observation_count]: the unit of the noise */
    gt_episode_outcome *first_outcomes; /* [episodes], of the first player in the present setting */
    gt_episode_outcome *outcomes;       /* [episodes], of the present player */
    gt_score variant_score;             /* of all rows of the present variant */
    uint64_t *variant_hashes;           /* [variant_count], of the outcomes of all rows of each */
    json_t *rows;
    gt_text notes; /* one a line */
} gt_policy_comparison;

/* Prepares to play. `task` is without the sweep. If there is noise, this measures its unit there.
 */
gt_status gt_comparison_start(gt_policy_comparison *comparison, const gt_env *task,
                              gt_error *error);

/* Adds the rows of one variant of the task, which is `env`, at each level of noise. */
gt_status gt_comparison_play(gt_policy_comparison *comparison, int variant, const gt_env *env,
                             gt_error *error);

/* The result's values, once every variant is played. It is NULL if memory runs out. */
json_t *gt_comparison_finish(gt_policy_comparison *comparison, const gt_env *task);

void gt_comparison_free(gt_policy_comparison *comparison);

#endif
