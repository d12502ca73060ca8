#include "rollout/score.h"

#include "base/interval.h"
#include "config/task_id.h"
#include "policy/actor.h"
#include "policy/rules_file.h"

gt_status gt_score_prepared_model(const gt_model *model, gt_mode mode, const gt_env *env,
                                  const gt_episode_plan *plan, gt_score *score, gt_error *error) {
    gt_episode_plan counted = *plan;
    counted.counts_episodes = true;
    gt_arena arena = {0};
    gt_actor actor;
    gt_status status = gt_actor_open(&actor, model, mode, GT_PLAY_SLOTS, &arena, error);
    if (status == GT_OK) {
        status = gt_play_alone(env, &counted, gt_act_with_actor, &actor, score, error);
    }
    gt_arena_free(&arena);
    return status;
}

/* A model whose actions are plain numbers may know only some of the task's. */
static gt_status check_spaces(const gt_model *model, const char *name, const gt_env *env,
                              gt_error *error) {
    gt_spaces spaces = model->spaces;
    const gt_spaces *task = &env->spaces;
    const bool is_numbered = !spaces.named_actions && !spaces.continuous;
    if (is_numbered && spaces.action_start >= task->action_start &&
        spaces.action_start + spaces.action_count <= task->action_start + task->action_count) {
        spaces.action_start = task->action_start;
        spaces.action_count = task->action_count;
    }
    return gt_spaces_match(&spaces, name, task, env->def.id, error);
}

gt_status gt_model_prepare_for_task(const gt_model *model, const char *name, const gt_env *env,
                                    gt_model **adapted, gt_error *error) {
    *adapted = NULL;
    const bool needs_rereading = gt_rules_need_rereading(model, &env->spaces);
    if (model->schema && !needs_rereading) {
        return GT_REFUSE(error, "%s describes patients' visits; score it with eval --data", name);
    }
    /* The tuples that a rules file returns are read as continuous actions. For a task whose action
     * has several discrete parts, they must become that task's actions. */
    const bool returns_tuples = env->spaces.tuple_length && model->spaces.continuous;
    if (needs_rereading || returns_tuples ||
        gt_spaces_need_reorder(&model->spaces, &env->spaces, NULL)) {
        GT_TRY(gt_model_clone(model, adapted, error));
        return gt_model_adapt(*adapted, name, &env->spaces, env->def.id, error);
    }
    return check_spaces(model, name, env, error);
}

gt_status gt_score_model(const gt_model *model, gt_mode mode, const gt_env *env,
                         const gt_episode_plan *plan, gt_score *score, gt_error *error) {
    gt_model *adapted = NULL;
    gt_status status = gt_model_prepare_for_task(model, "the model", env, &adapted, error);
    if (status == GT_OK) {
        gt_monitor_begin(plan->monitor, "scoring", "episodes", 0, plan->episodes);
        status = gt_score_prepared_model(adapted ? adapted : model, mode, env, plan, score, error);
    }
    gt_model_free(adapted);
    return status;
}

static json_t *worst_to_json(const gt_score *score) {
    json_t *episodes = json_array();
    for (int i = 0; i < score->worst_count; i++) {
        const gt_episode_outcome *outcome = &score->worst[i];
        episodes = gt_json_append(
            episodes, json_pack("{sI so si sb}", "seed", (json_int_t)outcome->seed, "return",
                                gt_json_number(outcome->total_reward), "length", outcome->length,
                                "terminated", outcome->terminated));
    }
    return episodes;
}

json_t *gt_score_to_json(const gt_score *score, const gt_env *env) {
    const char *id = env ? env->def.id : NULL;
    const char *backend = env ? env->def.backend : NULL;
    const gt_interval interval = gt_mean_interval(&score->returns);
    return json_pack(
        "{so so so so so so so so sI so}", "env", gt_json_text(id), "backend",
        gt_json_text(backend), "return_mean", gt_json_number(gt_moments_mean(&score->returns)),
        "return_low", gt_json_number(interval.low), "return_high", gt_json_number(interval.high),
        "return_std", gt_json_number(gt_moments_std(&score->returns)), "return_min",
        gt_json_number(score->min_return), "return_max", gt_json_number(score->max_return),
        "episodes", (json_int_t)score->returns.count, "worst_episodes", worst_to_json(score));
}

void gt_episode_outcome_add_cells(gt_text *text, const gt_episode_outcome *outcome) {
    gt_text_add(text, "%lld,", (long long)outcome->seed);
    gt_text_add_number(text, outcome->total_reward);
    gt_text_add(text, ",%d,%d\n", outcome->length, outcome->terminated ? 1 : 0);
}

void gt_score_add_notes(const gt_score *score, const gt_env *env, gt_text *notes) {
    const int limit = env ? gt_task_id_step_limit(env->def.id) : 0;
    if (score->shortest_truncated > 0 && score->shortest_truncated < limit) {
        gt_text_add(notes,
                    "max_episode_steps is %d, but episodes were truncated as early as step %d, by "
                    "the task itself or by a wrapper; for longer ones, raise that limit too\n",
                    limit, score->shortest_truncated);
    }
}

void gt_score_describe(const json_t *values, gt_text *text) {
    const double episodes = gt_json_get_number(values, "episodes");
    if (isnan(episodes) || episodes <= 0) {
        return;
    }
    gt_text_add(text, "Return %s",
                gt_round_text(gt_json_get_number(values, "return_mean"), 5).text);
    if (episodes == 1) {
        gt_text_add(text, " in 1 episode");
    } else {
        gt_text_add(text, " +- %s over %.0f episodes",
                    gt_round_text(gt_json_get_number(values, "return_std"), 3).text, episodes);
    }
    gt_text_add(text, " of %s (%s backend", gt_json_get_text(values, "env"),
                gt_json_get_text(values, "backend"));
    const char *mode = gt_json_get_text(values, "mode");
    if (mode[0] != '\0') {
        gt_text_add(text, ", %s mode", mode);
    }
    gt_text_add(text, ")\n");
}

/* The highest share of episodes in which something may happen that none of `episodes` showed, with
 * 95% confidence. It is about 3 / episodes. */
static double unseen_share(double episodes) {
    const double risk = 0.05;
    return 1 - pow(risk, 1 / episodes);
}

void gt_score_describe_spread(const gt_score *score, gt_text *text) {
    const double episodes = score->returns.count;
    if (episodes < 2) {
        gt_text_add(text, "It %s after %lld step%s. One episode gives no interval for the mean\n",
                    score->terminations > 0 ? "terminated" : "was truncated",
                    (long long)score->steps, score->steps == 1 ? "" : "s");
        return;
    }
    if (score->min_return == score->max_return) {
        gt_text_add(text,
                    "Every episode had this return. With 95%% confidence, under %.3g%% of all "
                    "episodes have another\n",
                    100 * unseen_share(episodes));
        return;
    }
    const gt_interval interval = gt_mean_interval(&score->returns);
    gt_text_add(text,
                "The 95%% interval of the mean is %s to %s, and %d of the episodes terminated\n",
                gt_round_text(interval.low, 5).text, gt_round_text(interval.high, 5).text,
                score->terminations);
    gt_text_add(text, "Worst episodes:");
    for (int i = 0; i < score->worst_count; i++) {
        gt_text_add(text, "%s seed %lld (%s)", i > 0 ? "," : "", (long long)score->worst[i].seed,
                    gt_round_text(score->worst[i].total_reward, 5).text);
    }
    gt_text_add(text, "\nTo replay the worst, run the same command with --seed %lld --episodes 1\n",
                (long long)score->worst[0].seed);
}
