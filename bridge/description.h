/* Reads a server's reply to the request "describe". docs/bridge.md lists its fields. */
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
    int action_count;
    int action_start;
    const char **action_names; /* NULL if the server gives none */
    bool continuous;
    float action_low[GT_MAX_ACTIONS];
    float action_high[GT_MAX_ACTIONS];
    bool has_action_masks;
} gt_env_description;

/* The names go into `arena`. Counts above the limits pass, and gt_env_create() refuses them. */
gt_status gt_env_description_read(gt_env_description *description, const msgpack_object *reply,
                                  gt_arena *arena, gt_error *error);

/* Whether `other` describes the same task, with the same spaces, as `first` does. */
bool gt_env_descriptions_agree(const msgpack_object *first, const msgpack_object *other);

#endif
