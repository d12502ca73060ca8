#include "bridge/description.h"

#include <string.h>

enum { MAX_NAMES_BYTES = 256 * GT_MAX_OBSERVATIONS, MAX_SOURCES_BYTES = 1 << 18 };

/* A space may have such a field, which is a text with one name on each line. */
static gt_status read_names(const msgpack_object *space, const char *key, gt_arena *arena,
                            const char ***names, gt_error *error) {
    if (!gt_reply_find(space, key)) {
        return GT_OK;
    }
    char *lines = GT_NEW(arena, char, MAX_NAMES_BYTES);
    *names = GT_NEW(arena, const char *, GT_MAX_OBSERVATIONS);
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_reply_text(space, key, lines, MAX_NAMES_BYTES, error));
    for (int i = 0; lines && i < GT_MAX_OBSERVATIONS; i++) {
        (*names)[i] = strsep(&lines, "\n");
    }
    return GT_OK;
}

static gt_status read_action_space(gt_env_description *description, const msgpack_object *space,
                                   gt_error *error) {
    char kind[32];
    GT_TRY(gt_reply_text(space, "kind", kind, sizeof kind, error));
    description->continuous = strcmp(kind, "continuous") == 0;
    if (!description->continuous && strcmp(kind, "discrete") != 0) {
        return GT_REFUSE(error, "%s has %s actions; choose a task with discrete or continuous ones",
                         description->id, kind);
    }
    int64_t count = 0;
    int64_t start = 0;
    GT_TRY(gt_reply_integer(space, "count", 0, INT32_MAX, &count, error));
    GT_TRY(gt_reply_integer(space, "start", INT32_MIN, INT32_MAX, &start, error));
    description->action_count = (int)count;
    description->action_start = (int)start;
    if (description->continuous && count <= GT_MAX_ACTIONS) {
        const size_t bytes = (size_t)count * sizeof(float);
        GT_TRY(gt_reply_bytes(space, "low", description->action_low, bytes, error));
        GT_TRY(gt_reply_bytes(space, "high", description->action_high, bytes, error));
    }
    return GT_OK;
}

/* A flag is 0 or 1, and 0 if the server leaves it out. */
static gt_status read_flag(const msgpack_object *map, const char *key, bool *flag,
                           gt_error *error) {
    int64_t value = 0;
    if (gt_reply_find(map, key)) {
        GT_TRY(gt_reply_integer(map, key, 0, 1, &value, error));
    }
    *flag = value == 1;
    return GT_OK;
}

gt_status gt_reply_sources(const msgpack_object *reply, gt_arena *arena, const char **sources,
                           gt_error *error) {
    if (!gt_reply_find(reply, "sources")) {
        return GT_OK;
    }
    char *lines = GT_NEW(arena, char, MAX_SOURCES_BYTES);
    GT_TRY(gt_arena_check(arena, error));
    *sources = lines;
    return gt_reply_text(reply, "sources", lines, MAX_SOURCES_BYTES, error);
}

gt_status gt_env_description_read(gt_env_description *description, const msgpack_object *reply,
                                  gt_arena *arena, gt_error *error) {
    const msgpack_object *observations = gt_reply_find(reply, "observations");
    const msgpack_object *actions = gt_reply_find(reply, "actions");
    int64_t protocol = 0;
    int64_t observation_count = 0;
    GT_TRY(gt_reply_integer(reply, "protocol", GT_PROTOCOL, GT_PROTOCOL, &protocol, error));
    GT_TRY(gt_reply_text(reply, "env", description->id, sizeof description->id, error));
    GT_TRY(gt_reply_text(reply, "versions", description->versions, sizeof description->versions,
                         error));
    GT_TRY(gt_reply_integer(observations, "count", 0, INT32_MAX, &observation_count, error));
    description->observation_count = (int)observation_count;
    GT_TRY(read_action_space(description, actions, error));
    GT_TRY(read_flag(reply, "action_masks", &description->has_action_masks, error));
    GT_TRY(gt_reply_sources(reply, arena, &description->sources, error));
    GT_TRY(read_names(observations, "key_paths", arena, &description->key_paths, error));
    GT_TRY(read_names(observations, "names", arena, &description->observation_names, error));
    GT_TRY(read_names(actions, "names", arena, &description->action_names, error));
    if (gt_reply_find(observations, "levels") && observation_count <= GT_MAX_OBSERVATIONS) {
        GT_TRY(gt_reply_bytes(observations, "levels", description->observation_levels,
                              2 * (size_t)observation_count * sizeof(int32_t), error));
    }
    if (gt_reply_find(reply, "observation_bounds") && observation_count <= GT_MAX_OBSERVATIONS) {
        float *bounds = GT_NEW(arena, float, 2 * observation_count);
        GT_TRY(gt_arena_check(arena, error));
        GT_TRY(gt_reply_bytes(reply, "observation_bounds", bounds,
                              2 * (size_t)observation_count * sizeof *bounds, error));
        description->observation_bounds = bounds;
    }
    if (gt_reply_find(reply, "exact_bounds") && observation_count <= GT_MAX_OBSERVATIONS) {
        double *bounds = GT_NEW(arena, double, 2 * observation_count);
        GT_TRY(gt_arena_check(arena, error));
        GT_TRY(gt_reply_bytes(reply, "exact_bounds", bounds,
                              2 * (size_t)observation_count * sizeof *bounds, error));
        description->exact_observation_bounds = bounds;
    }
    return GT_OK;
}

gt_status gt_env_findings_read(gt_env_findings *findings, const msgpack_object *reply, bool *done,
                               gt_error *error) {
    GT_TRY(read_flag(reply, "done", done, error));
    if (*done) {
        return GT_OK;
    }
    GT_TRY(read_flag(reply, "isolate", &findings->isolate, error));
    GT_TRY(gt_reply_integer(reply, "max_episode_steps", 0, INT32_MAX, &findings->max_episode_steps,
                            error));
    GT_TRY(gt_reply_integer(reply, "safety_limit", 0, INT32_MAX, &findings->safety_limit, error));
    return gt_reply_text(reply, "notes", findings->notes, sizeof findings->notes, error);
}

bool gt_env_descriptions_agree(const msgpack_object *first, const msgpack_object *other) {
    const char *const keys[] = {"env", "observations", "actions"};
    for (int i = 0; i < GT_COUNT(keys); i++) {
        const msgpack_object *expected = gt_reply_find(first, keys[i]);
        const msgpack_object *actual = gt_reply_find(other, keys[i]);
        if (expected && (!actual || !msgpack_object_equal(*expected, *actual))) {
            return false;
        }
    }
    bool first_has_masks = false;
    bool other_has_masks = false;
    read_flag(first, "action_masks", &first_has_masks, NULL);
    read_flag(other, "action_masks", &other_has_masks, NULL);
    return first_has_masks == other_has_masks;
}
