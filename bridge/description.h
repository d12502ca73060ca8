/* Reads a server's replies to "describe" and "check". docs/bridge.md lists their fields. */
#ifndef GT_BRIDGE_DESCRIPTION_H
#define GT_BRIDGE_DESCRIPTION_H

#include "bridge/wire.h"
#include "env/spaces.h"

/* The fields mean what they do in gt_env_def. It starts as zeros. */
typedef struct {
    char id[4096];
    char versions[256];
    int observation_count;
    const char **observation_names; /* NULL if the server gives none */
    const char **key_paths;         /* likewise */
    int32_t observation_levels[2 * GT_MAX_OBSERVATIONS];
    const float *observation_bounds;        /* NULL if the server gives none */
    const double *exact_observation_bounds; /* likewise */
    int action_count;
    int action_start;
    const char **action_names; /* NULL if the server gives none */
    bool continuous;
    float action_low[GT_MAX_ACTIONS];
    float action_high[GT_MAX_ACTIONS];
    bool has_action_masks;
    const char *sources; /* NULL if the server gives none */
} gt_env_description;

/* The names go into `arena`. Counts above the limits pass, and gt_env_create() refuses them. */
gt_status gt_env_description_read(gt_env_description *description, const msgpack_object *reply,
                                  gt_arena *arena, gt_error *error);

/* Reads the field "sources" of a reply to "describe" or "teacher", if it has one. */
gt_status gt_reply_sources(const msgpack_object *reply, gt_arena *arena, const char **sources,
                           gt_error *error);

/* What a server's checks found out about an environment. It starts as zeros. */
typedef struct {
    bool isolate;              /* each instance needs a process of its own */
    int64_t max_episode_steps; /* a limit for episodes that can go on for ever, or 0 */
    int64_t safety_limit;      /* a limit that no episode is expected to reach, or 0 */
    char notes[4096];
} gt_env_findings;

/* Reads a reply to "check". The one that is `done` leaves the findings as they were. */
gt_status gt_env_findings_read(gt_env_findings *findings, const msgpack_object *reply, bool *done,
                               gt_error *error);

/* Whether `other` describes the same task, with the same spaces, as `first` does. */
bool gt_env_descriptions_agree(const msgpack_object *first, const msgpack_object *other);

#endif
