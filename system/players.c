#include "system/players.h"

#include "config/task_id.h"
#include "system/teacher.h"

static gt_status take_policy(const gt_compared_policy *policy, gt_player *player, gt_model **loaded,
                             gt_error *error) {
    const int given =
        (policy->source != NULL) + (policy->model != NULL) + (policy->teacher != NULL);
    if (!policy->name || given != 1) {
        return GT_REFUSE(error,
                         "a gt_compared_policy needs a name, and one of source, model and teacher");
    }
    *player = (gt_player){.name = policy->name, .model = policy->model, .teacher = policy->teacher};
    if (!policy->source || gt_names_teacher(policy->source)) {
        return GT_OK;
    }
    if (!gt_path_exists(policy->source)) {
        return GT_REFUSE(error,
                         "\"%s\" is no file or folder; a policy must be a model, heuristic, "
                         "py:module:name, sb3:ALGO:FILE or onnx:FILE",
                         policy->source);
    }
    GT_TRY(gt_model_load(policy->source, loaded, error));
    player->model = *loaded;
    return GT_OK;
}

static const char *task_of(const gt_player *player) {
    return player->model ? player->model->env : NULL;
}

static gt_status open_task(const gt_policy_comparison *comparison, const gt_options *options,
                           gt_env **env, gt_error *error) {
    const bool is_named = gt_options_get(options, "env") != NULL;
    const gt_player *leader = NULL;
    for (int i = 0; i < comparison->player_count; i++) {
        const gt_player *player = &comparison->players[i];
        if (!task_of(player)) {
            continue;
        }
        if (!leader) {
            leader = player;
        } else if (!is_named && !gt_task_ids_share_task(task_of(leader), task_of(player))) {
            return GT_REFUSE(error,
                             "%s is for %s, but %s is for %s; compare models of one task, or name "
                             "the task to play with --env",
                             leader->name, task_of(leader), player->name, task_of(player));
        }
    }
    if (!is_named && (!leader || *task_of(leader) == '<')) {
        return GT_REFUSE(error, "no policy names a task that can be opened; name one with --env");
    }
    const char *id = NULL;
    GT_TRY(gt_task_id_choose(leader ? task_of(leader) : NULL, options, &id, error));
    return gt_env_open(id, options, env, error);
}

/* Only a Stable-Baselines3 agent gets the option "vecnormalize", which any other would refuse. */
static gt_status open_teacher(const char *source, const gt_env *env, const gt_options *options,
                              gt_teacher **teacher, gt_error *error) {
    gt_options *copy = NULL;
    GT_TRY(gt_options_copy(options, GT_COMPARE, &copy, error));
    if (!gt_names_sb3_agent(source)) {
        gt_options_unset(copy, "vecnormalize");
    }
    const gt_status status = gt_teacher_open(source, env, copy, teacher, error);
    gt_options_free(copy);
    return status;
}

static gt_status check_models(gt_policy_comparison *comparison, const gt_env *env,
                              gt_error *error) {
    for (int i = 0; i < comparison->player_count; i++) {
        const gt_player *player = &comparison->players[i];
        GT_TRY(gt_player_check(player, env, error));
        if (task_of(player) && !gt_task_ids_share_task(task_of(player), env->def.id)) {
            gt_text_add(&comparison->notes, "%s was made for %s, and plays %s here\n", player->name,
                        task_of(player), env->def.id);
        }
    }
    return GT_OK;
}

gt_status gt_players_open(gt_policy_comparison *comparison, const gt_compared_policy *policies,
                          int count, const gt_options *options, gt_env **env,
                          gt_opened_players *opened, gt_error *error) {
    if (count < 1 || count > GT_MAX_COMPARED) {
        return GT_REFUSE(error, "compare got %d policies; give it from 1 to %d", count,
                         GT_MAX_COMPARED);
    }
    gt_player *players = GT_NEW(&comparison->arena, gt_player, count);
    GT_TRY(gt_arena_check(&comparison->arena, error));
    comparison->players = players;
    comparison->player_count = count;
    bool has_sb3_agent = false;
    for (int i = 0; i < count; i++) {
        GT_TRY(take_policy(&policies[i], &players[i], &opened->models[i], error));
        has_sb3_agent =
            has_sb3_agent || (policies[i].source && gt_names_sb3_agent(policies[i].source));
    }
    if (gt_options_get(options, "vecnormalize") && !has_sb3_agent) {
        return GT_REFUSE(error, "--vecnormalize needs an sb3: teacher; leave it out");
    }
    if (!*env) {
        GT_TRY(open_task(comparison, options, &opened->env, error));
        *env = opened->env;
    }
    GT_TRY(check_models(comparison, *env, error));
    for (int i = 0; i < count; i++) {
        if (!players[i].model && !players[i].teacher) {
            GT_TRY(open_teacher(policies[i].source, *env, options, &opened->teachers[i], error));
            players[i].teacher = opened->teachers[i];
        }
    }
    return GT_OK;
}

void gt_players_close(gt_opened_players *opened) {
    for (int i = 0; i < GT_MAX_COMPARED; i++) {
        gt_teacher_close(opened->teachers[i]);
        gt_model_free(opened->models[i]);
    }
    gt_env_close(opened->env);
}
