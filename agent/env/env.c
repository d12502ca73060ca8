#include "env/env.h"

#include "base/floats.h"

#include <stdlib.h>
#include <string.h>

/* The size of gt_env_def in the first release. */
static const size_t FIRST_DEF_SIZE = offsetof(gt_env_def, observation_levels) + sizeof(int *);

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
    if (def->observation_count < 1) {
        return GT_REFUSE(error, "%s has no observation; give it one", given->id);
    }
    gt_spaces spaces = {def->observation_count, def->observation_names, def->action_count,
                        def->action_start,      def->action_names,      false,
                        def->continuous,        def->action_low,        def->action_high};
    GT_TRY(
        gt_error_at(gt_spaces_copy(&env->spaces, &spaces, &env->arena, error), given->id, error));
    int *levels = GT_NEW(&env->arena, int, 2 * def->observation_count);
    for (int i = 0; levels && def->observation_levels && i < 2 * def->observation_count; i++) {
        levels[i] = def->observation_levels[i];
    }
    env->levels = levels;
    return gt_arena_check(&env->arena, error);
}

gt_status gt_env_create(const gt_env_def *def, gt_env **env, gt_error *error) {
    gt_env *made = calloc(1, sizeof *made);
    if (!made) {
        return GT_NO_MEMORY(error);
    }
    gt_status status = copy_def(made, def, error);
    if (status != GT_OK) {
        made->def.destroy = NULL;
        gt_env_close(made);
        return status;
    }
    *env = made;
    return GT_OK;
}

void gt_env_close(gt_env *env) {
    if (!env) {
        return;
    }
    if (env->def.destroy) {
        env->def.destroy(env->def.context);
    }
    gt_arena_free(&env->arena);
    free(env);
}

const char *gt_env_id(const gt_env *env) {
    return env->def.id;
}

gt_status gt_vector_open(gt_vector *vector, const gt_env *env, int slots, gt_arena *arena,
                         gt_error *error) {
    int numbers = slots * env->spaces.observation_count;
    *vector = (gt_vector){
        .slots = slots,
        .actions = GT_NEW(arena, float, slots *gt_action_width(&env->spaces)),
        .seeds = GT_NEW(arena, int64_t, slots),
    };
    vector->step = (gt_step){
        .actions = vector->actions,
        .seeds = vector->seeds,
        .observations = GT_NEW(arena, float, numbers),
        .final_observations = GT_NEW(arena, float, numbers),
        .rewards = GT_NEW(arena, double, slots),
        .ends = GT_NEW(arena, uint8_t, slots),
    };
    GT_TRY(gt_arena_check(arena, error));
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
    int bad = gt_first_not_finite(observations, count * width);
    return bad < 0 ? GT_OK
                   : GT_FAIL(error,
                             "%s returned %g as the observation %s, which is not finite; mend the "
                             "environment",
                             env->def.id, observations[bad],
                             env->spaces.observation_names[bad % width]);
}

gt_status gt_vector_reset(gt_vector *vector, gt_error *error) {
    GT_TRY(vector->env->def.reset(vector->handle, &vector->step, error));
    return check_observations(vector->env, vector->step.observations, vector->slots, error);
}

gt_status gt_vector_begin_step(gt_vector *vector, gt_error *error) {
    const gt_env_def *def = &vector->env->def;
    return def->begin_step ? def->begin_step(vector->handle, &vector->step, error) : GT_OK;
}

gt_status gt_vector_finish_step(gt_vector *vector, gt_error *error) {
    const gt_env *env = vector->env;
    const gt_step *step = &vector->step;
    GT_TRY(env->def.finish_step(vector->handle, step, error));
    for (int slot = 0; slot < vector->slots; slot++) {
        if (!isfinite(step->rewards[slot])) {
            return GT_FAIL(error,
                           "%s returned the reward %g, which is not finite; mend the environment",
                           env->def.id, step->rewards[slot]);
        }
        if (step->ends[slot]) {
            int at = slot * env->spaces.observation_count;
            GT_TRY(check_observations(env, &step->final_observations[at], 1, error));
        }
    }
    return check_observations(env, step->observations, vector->slots, error);
}
