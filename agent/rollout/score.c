#include "rollout/score.h"

#include "policy/actor.h"
#include "policy/rules_file.h"

/* The model must fit the task. */
static gt_status play_for_score(const gt_model *model, gt_mode mode, const gt_env *env,
                                const gt_episode_plan *plan, gt_score *score, gt_error *error) {
    gt_episode_plan counted = *plan;
    counted.counts_episodes = true;
    gt_arena arena = {0};
    gt_actor actor;
    gt_status status = gt_actor_open(&actor, model, mode, GT_PLAY_SLOTS, &arena, error);
    if (status == GT_OK) {
        gt_monitor_begin(plan->monitor, "scoring", "episodes", 0, plan->episodes);
        status = gt_play_alone(env, &counted, gt_act_with_actor, &actor, score, error);
    }
    gt_arena_free(&arena);
    return status;
}

/* A model whose actions are plain numbers may know only some of the task's. */
static gt_status check_spaces(const gt_model *model, const gt_env *env, gt_error *error) {
    gt_spaces spaces = model->spaces;
    const gt_spaces *task = &env->spaces;
    const bool is_numbered = !spaces.named_actions && !spaces.continuous;
    if (is_numbered && spaces.action_start >= task->action_start &&
        spaces.action_start + spaces.action_count <= task->action_start + task->action_count) {
        spaces.action_start = task->action_start;
        spaces.action_count = task->action_count;
    }
    return gt_spaces_match(&spaces, "the model", task, env->def.id, error);
}

static gt_status score_adapted_copy(const gt_model *model, gt_mode mode, const gt_env *env,
                                    const gt_episode_plan *plan, gt_score *score, gt_error *error) {
    gt_model *copy = NULL;
    GT_TRY(gt_model_clone(model, &copy, error));
    gt_status status = gt_model_adapt(copy, "the model", &env->spaces, env->def.id, error);
    if (status == GT_OK) {
        status = play_for_score(copy, mode, env, plan, score, error);
    }
    gt_model_free(copy);
    return status;
}

gt_status gt_score_model(const gt_model *model, gt_mode mode, const gt_env *env,
                         const gt_episode_plan *plan, gt_score *score, gt_error *error) {
    if (gt_rules_need_rereading(model, &env->spaces)) {
        return score_adapted_copy(model, mode, env, plan, score, error);
    }
    if (model->schema) {
        return GT_REFUSE(error, "the model describes patients' visits; score it with --data");
    }
    /* The tuples that a rules file returns are read as continuous actions. For a task whose action
     * has several discrete parts, they must become that task's actions. */
    const bool returns_tuples = env->spaces.tuple_length && model->spaces.continuous;
    if (returns_tuples || gt_spaces_need_reorder(&model->spaces, &env->spaces, NULL)) {
        return score_adapted_copy(model, mode, env, plan, score, error);
    }
    GT_TRY(check_spaces(model, env, error));
    return play_for_score(model, mode, env, plan, score, error);
}

json_t *gt_score_to_json(const gt_score *score, const gt_env *env) {
    const char *id = env ? env->def.id : NULL;
    const char *backend = env ? env->def.backend : NULL;
    return json_pack(
        "{so so so so so so sI}", "env", gt_json_text(id), "backend", gt_json_text(backend),
        "return_mean", gt_json_number(gt_moments_mean(&score->returns)), "return_std",
        gt_json_number(gt_moments_std(&score->returns)), "return_min",
        gt_json_number(score->min_return), "return_max", gt_json_number(score->max_return),
        "episodes", (json_int_t)score->returns.count);
}

void gt_score_describe(const json_t *values, gt_text *text) {
    const double episodes = gt_json_get_number(values, "episodes");
    if (isnan(episodes) || episodes <= 0) {
        return;
    }
    gt_text_add(text, "Return %.5g +- %.3g over %.0f episodes of %s (%s backend",
                gt_json_get_number(values, "return_mean"), gt_json_get_number(values, "return_std"),
                episodes, gt_json_get_text(values, "env"), gt_json_get_text(values, "backend"));
    const char *mode = gt_json_get_text(values, "mode");
    if (mode[0] != '\0') {
        gt_text_add(text, ", %s mode", mode);
    }
    gt_text_add(text, ")\n");
}
