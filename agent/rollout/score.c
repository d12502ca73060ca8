#include "rollout/score.h"
#include "policy/actor.h"

static gt_status score_fitting(const gt_model *model, gt_mode mode, const gt_env *env,
                               const gt_episode_plan *plan, gt_score *score, gt_error *error) {
    gt_episode_plan match = *plan;
    match.counts_episodes = true;
    gt_arena arena = {0};
    gt_actor reader;
    gt_status status = gt_actor_open(&reader, model, mode, GT_PLAY_SLOTS, &arena, error);
    if (status == GT_OK) {
        gt_monitor_begin(plan->monitor, "scoring", "episodes", 0, match.episodes);
        status = gt_play_alone(env, &match, gt_act_with_actor, &reader, score, error);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_score_model(const gt_model *model, gt_mode mode, const gt_env *env,
                         const gt_episode_plan *plan, gt_score *score, gt_error *error) {
    /* A model may know only some of the task's actions. */
    gt_spaces own = model->spaces;
    const gt_spaces *task = &env->spaces;
    if (!own.named_actions && !own.continuous && own.action_start >= task->action_start &&
        own.action_start + own.action_count <= task->action_start + task->action_count) {
        own.action_start = task->action_start;
        own.action_count = task->action_count;
    }
    if (model->schema) {
        return GT_REFUSE(error, "the model describes patients' visits; score it with --data");
    }
    if (!task->parts || !own.continuous) {
        GT_TRY(gt_spaces_match(&own, "the model", task, env->def.id, error));
        return score_fitting(model, mode, env, plan, score, error);
    }
    gt_model *bound = NULL; /* a rules file's tuples become the task's actions */
    GT_TRY(gt_model_clone(model, &bound, error));
    gt_status status = gt_model_adapt(bound, "the model", task, env->def.id, error);
    status = status == GT_OK ? score_fitting(bound, mode, env, plan, score, error) : status;
    gt_model_free(bound);
    return status;
}

json_t *gt_score_to_json(const gt_score *score, const gt_env *env) {
    return json_pack("{so so so so so so sI}", "env", gt_json_text(env ? env->def.id : NULL),
                     "backend", gt_json_text(env ? env->def.backend : NULL), "return_mean",
                     gt_json_number(gt_moments_mean(&score->returns)), "return_std",
                     gt_json_number(gt_moments_std(&score->returns)), "return_min",
                     gt_json_number(score->least), "return_max", gt_json_number(score->greatest),
                     "episodes", (json_int_t)score->returns.count);
}

void gt_score_describe(const json_t *values, gt_text *text) {
    const char *mode = gt_json_get_text(values, "mode");
    if (gt_json_get_number(values, "episodes") > 0) {
        gt_text_add(
            text, "Return %.5g +- %.3g over %.0f episodes of %s (%s backend%s%s%s)\n",
            gt_json_get_number(values, "return_mean"), gt_json_get_number(values, "return_std"),
            gt_json_get_number(values, "episodes"), gt_json_get_text(values, "env"),
            gt_json_get_text(values, "backend"), *mode ? ", " : "", mode, *mode ? " reading" : "");
    }
}
