#include "env/env.h"

#include "base/floats.h"

#include <stdlib.h>
#include <string.h>

/* This is the size of gt_env_def in the first release. A program built against any release may pass
 * its own size, and the fields that it lacks stay zero. */
static const size_t FIRST_DEF_SIZE = offsetof(gt_env_def, observation_levels) + sizeof(int *);

static gt_status copy_spaces(gt_env *env, gt_error *error) {
    const gt_env_def *def = &env->def;
    const gt_spaces spaces = {
        .observation_count = def->observation_count,
        .observation_names = def->observation_names,
        .key_paths = def->key_paths,
        .action_count = def->action_count,
        .action_start = def->action_start,
        .action_names = def->action_names,
        .continuous = def->continuous,
        .low = def->action_low,
        .high = def->action_high,
        .has_action_masks = def->has_action_masks && !def->continuous,
    };
    return gt_spaces_copy(&env->spaces, &spaces, &env->arena, error);
}

static gt_status copy_ranges(gt_env *env, gt_error *error) {
    const int count = 2 * env->def.observation_count;
    int *levels = GT_NEW(&env->arena, int, count);
    float *bounds = GT_NEW(&env->arena, float, count);
    double *exact = GT_NEW(&env->arena, double, count);
    GT_TRY(gt_arena_check(&env->arena, error));
    if (env->def.observation_bounds) {
        env->def.observation_bounds =
            memcpy(bounds, env->def.observation_bounds, (size_t)count * sizeof *bounds);
    }
    if (env->def.exact_observation_bounds) {
        env->def.exact_observation_bounds =
            memcpy(exact, env->def.exact_observation_bounds, (size_t)count * sizeof *exact);
    }
    if (env->def.observation_levels) {
        memcpy(levels, env->def.observation_levels, (size_t)count * sizeof *levels);
    }
    env->levels = levels;
    return GT_OK;
}

static gt_status copy_def(gt_env *env, const gt_env_def *given, gt_error *error) {
    if (given->size < FIRST_DEF_SIZE || given->size > sizeof *given) {
        return GT_REFUSE(error, "gt_env_def.size is %zu; set it to sizeof(gt_env_def)",
                         given->size);
    }
    gt_env_def *def = &env->def;
    memcpy(def, given, given->size);
    if (!def->id || !def->backend || !def->open || !def->reset || !def->finish_step ||
        !def->close) {
        return GT_REFUSE(error, "gt_env_def needs id, backend, open, reset, finish_step and close");
    }
    def->id = gt_arena_copy(&env->arena, def->id);
    def->backend = gt_arena_copy(&env->arena, def->backend);
    def->versions = gt_arena_copy(&env->arena, def->versions);
    def->sources = gt_arena_copy(&env->arena, def->sources);
    if (def->observation_count < 1) {
        return GT_REFUSE(error, "%s has no observation; give it one", given->id);
    }
    GT_TRY(gt_error_at(copy_spaces(env, error), given->id, error));
    return copy_ranges(env, error);
}

gt_status gt_env_create(const gt_env_def *def, gt_env **env, gt_error *error) {
    gt_env *created = calloc(1, sizeof *created);
    if (!created) {
        return GT_NO_MEMORY(error);
    }
    gt_status status = copy_def(created, def, error);
    if (status != GT_OK) {
        created->def.destroy = NULL; /* After a failure the context still belongs to the caller. */
        gt_env_close(created);
        return status;
    }
    *env = created;
    return GT_OK;
}

void gt_env_close(gt_env *env) {
    if (!env) {
        return;
    }
    gt_env_close(env->approximation);
    if (env->def.destroy) {
        env->def.destroy(env->def.context);
    }
    gt_arena_free(&env->arena);
    free(env);
}

const char *gt_env_id(const gt_env *env) {
    return env->def.id;
}

void gt_env_add_notes(const gt_env *env, gt_text *notes) {
    if (env && env->note) {
        gt_text_add(notes, "%s", env->note);
    }
    const char *lines = env && env->def.notes ? env->def.notes(env->def.context) : NULL;
    if (lines) {
        gt_text_add(notes, "%s", lines);
    }
}

gt_status gt_vector_open(gt_vector *vector, const gt_env *env, int slots, gt_arena *arena,
                         gt_error *error) {
    const int observation_size = slots * env->spaces.observation_count;
    const int action_size = slots * gt_action_width(&env->spaces);
    *vector = (gt_vector){
        .slots = slots,
        .actions = GT_NEW(arena, float, action_size),
        .seeds = GT_NEW(arena, int64_t, slots),
    };
    vector->step = (gt_step){
        .actions = vector->actions,
        .seeds = vector->seeds,
        .observations = GT_NEW(arena, float, observation_size),
        .final_observations = GT_NEW(arena, float, observation_size),
        .rewards = GT_NEW(arena, double, slots),
        .ends = GT_NEW(arena, uint8_t, slots),
    };
    const int mask_size = slots * env->spaces.action_count;
    if (env->spaces.has_action_masks) {
        vector->step.allowed = GT_NEW(arena, uint8_t, mask_size);
    }
    GT_TRY(gt_arena_check(arena, error));
    if (vector->step.allowed) {
        /* An idle slot's mask may never be written. */
        memset(vector->step.allowed, 1, (size_t)mask_size);
    }
    GT_TRY(env->def.open(env->def.context, slots, &vector->handle, error));
    vector->env = env;
    return GT_OK;
}

void gt_vector_close(gt_vector *vector) {
    if (vector->env) {
        vector->env->def.close(vector->handle);
        vector->env = NULL;
    }
}

static gt_status check_observations(const gt_env *env, const float *observations, int count,
                                    gt_error *error) {
    int width = env->spaces.observation_count;
    int index = gt_first_not_finite(observations, count * width);
    if (index >= 0) {
        return GT_FAIL(error,
                       "%s returned %g as the observation %s, which is not finite; mend the "
                       "environment",
                       env->def.id, observations[index],
                       env->spaces.observation_names[index % width]);
    }
    return GT_OK;
}

static gt_status check_masks(const gt_vector *vector, gt_error *error) {
    const int actions = vector->env->spaces.action_count;
    for (int slot = 0; vector->step.allowed && slot < vector->slots; slot++) {
        if (!gt_mask_allows_any(gt_vector_allowed(vector, slot), actions)) {
            return GT_FAIL(error,
                           "the action mask of %s allows no action; make it allow one, or end the "
                           "episode there",
                           vector->env->def.id);
        }
    }
    return GT_OK;
}

static gt_status check_rewards(const gt_vector *vector, gt_error *error) {
    for (int slot = 0; slot < vector->slots; slot++) {
        if (!isfinite(vector->step.rewards[slot])) {
            return GT_FAIL(error,
                           "%s returned the reward %g, which is not finite; mend the environment",
                           vector->env->def.id, vector->step.rewards[slot]);
        }
    }
    return GT_OK;
}

gt_status gt_vector_reset(gt_vector *vector, gt_error *error) {
    GT_TRY(vector->env->def.reset(vector->handle, &vector->step, error));
    GT_TRY(check_masks(vector, error));
    return check_observations(vector->env, vector->step.observations, vector->slots, error);
}

gt_status gt_vector_begin_step(gt_vector *vector, gt_error *error) {
    const gt_env_def *def = &vector->env->def;
    if (!def->begin_step) {
        return GT_OK;
    }
    return def->begin_step(vector->handle, &vector->step, error);
}

gt_status gt_vector_finish_step(gt_vector *vector, gt_error *error) {
    const gt_env *env = vector->env;
    const gt_step *step = &vector->step;
    GT_TRY(env->def.finish_step(vector->handle, step, error));
    GT_TRY(check_rewards(vector, error));
    for (int slot = gt_vector_next_end(vector, 0); slot < vector->slots;
         slot = gt_vector_next_end(vector, slot + 1)) {
        const int offset = slot * env->spaces.observation_count;
        GT_TRY(check_observations(env, &step->final_observations[offset], 1, error));
    }
    GT_TRY(check_masks(vector, error));
    return check_observations(env, step->observations, vector->slots, error);
}
