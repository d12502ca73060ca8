#include "comparison/player.h"

#include "policy/actor.h"
#include "rollout/demonstrate.h"
#include "rollout/score.h"

/* Asks a player about several episodes of a trace side by side, one in each slot. */
typedef struct {
    const gt_trace *trace;
    int64_t first_seed; /* of the trace */
    const gt_spaces *spaces;
    const gt_teacher *teacher; /* It is asked unless the actor is open. */
    gt_actor actor;

    /* A query has a row for each episode that has not ended. */
    int rows;
    int slots[GT_MAX_QUERY_SLOTS];
    int episode_steps[GT_MAX_QUERY_SLOTS];
    int last_rows[GT_MAX_QUERY_SLOTS]; /* the row that each slot had in the query before */
    float *observations;               /* [rows][observation_count] */
    uint8_t *allowed;                  /* [rows][action_count], or NULL if the task has no masks */
    float *actions;                    /* [rows][action width] */
    float *scores;                     /* [rows][action_count] */
} trace_follower;

gt_status gt_player_check(const gt_player *player, const gt_env *env, gt_error *error) {
    if (!player->model) {
        return GT_OK;
    }
    gt_model *adapted = NULL;
    const gt_status status =
        gt_model_prepare_for_task(player->model, player->name, env, &adapted, error);
    gt_model_free(adapted);
    return status;
}

gt_status gt_player_score(const gt_player *player, const gt_env *env, const gt_episode_plan *plan,
                          gt_score *score, gt_error *error) {
    if (!player->model) {
        return gt_score_teacher(player->teacher, env, plan, score, error);
    }
    gt_model *adapted = NULL;
    gt_status status = gt_model_prepare_for_task(player->model, player->name, env, &adapted, error);
    if (status == GT_OK) {
        const gt_model *model = adapted ? adapted : player->model;
        status = gt_score_prepared_model(model, GT_MODE_DEFAULT, env, plan, score, error);
    }
    gt_model_free(adapted);
    return status;
}

/* Makes the query about one step of the episodes from `first` on, which fill `slots`. */
static void gather_step(trace_follower *follower, int first, int slots, int step) {
    const gt_trace *trace = follower->trace;
    const int inputs = follower->spaces->observation_count;
    const int action_count = follower->spaces->action_count;
    int rows = 0;
    for (int slot = 0; slot < slots; slot++) {
        if (step >= trace->lengths[first + slot]) {
            continue;
        }
        const float *sample = trace->steps[trace->starts[first + slot] + step];
        memcpy(&follower->observations[rows * inputs], sample, (size_t)inputs * sizeof *sample);
        if (follower->allowed) {
            memcpy(&follower->allowed[rows * action_count],
                   gt_sample_allowed(&trace->played, sample), (size_t)action_count);
        }
        follower->slots[rows] = slot;
        follower->episode_steps[rows] = step;
        rows++;
    }
    follower->rows = rows;
}

/* Slot 0 has the episode `first`. */
static gt_status answer_query(trace_follower *follower, int first, gt_error *error) {
    const gt_query query = {
        .count = follower->rows,
        .observations = follower->observations,
        .allowed = follower->allowed,
        .slots = follower->slots,
        .episode_steps = follower->episode_steps,
    };
    if (!follower->actor.model) {
        return gt_teacher_ask(follower->teacher, follower->spaces, &query, follower->actions,
                              follower->scores, error);
    }
    /* The actor takes each row for a slot, so an episode's memory moves up with its row. */
    gt_actor *actor = &follower->actor;
    const size_t memory_bytes = (size_t)actor->model->policy->memory * sizeof(double);
    for (int row = 0; memory_bytes > 0 && row < query.count; row++) {
        memmove(gt_actor_memory(actor, row),
                gt_actor_memory(actor, follower->last_rows[query.slots[row]]), memory_bytes);
        follower->last_rows[query.slots[row]] = row;
    }
    gt_actor_act_batch(actor, query.count, query.observations, query.allowed, query.episode_steps,
                       follower->actions);
    if (!gt_actor_has_fault(actor)) {
        return GT_OK;
    }
    const int row = actor->fault_slot;
    const gt_status status = gt_actor_refuse_step(
        actor, follower->first_seed + first + query.slots[row], query.episode_steps[row],
        &query.observations[row * follower->spaces->observation_count], error);
    return gt_error_at(status, "on the observations of the first policy", error);
}

static gt_status follow_episodes(trace_follower *follower, int first, int slots,
                                 gt_monitor *monitor, float *actions, gt_error *error) {
    const int width = gt_action_width(follower->spaces);
    for (int step = 0;; step++) {
        gather_step(follower, first, slots, step);
        if (follower->rows == 0) {
            return GT_OK;
        }
        GT_TRY(answer_query(follower, first, error));
        for (int row = 0; row < follower->rows; row++) {
            const int index = follower->trace->starts[first + follower->slots[row]] + step;
            memcpy(&actions[(size_t)index * (size_t)width], &follower->actions[row * width],
                   (size_t)width * sizeof *actions);
        }
        GT_TRY(gt_monitor_advance(monitor, 0, error));
    }
}

/* `model` is the player's, ready for the task, or NULL. */
static gt_status open_follower(trace_follower *follower, const gt_model *model, gt_arena *arena,
                               gt_error *error) {
    const gt_spaces *spaces = follower->spaces;
    const int slots = GT_MAX_QUERY_SLOTS;
    follower->observations = GT_NEW(arena, float, (slots * spaces->observation_count));
    follower->actions = GT_NEW(arena, float, (slots * gt_action_width(spaces)));
    follower->scores = GT_NEW(arena, float, (slots * spaces->action_count));
    if (spaces->has_action_masks) {
        follower->allowed = GT_NEW(arena, uint8_t, (slots * spaces->action_count));
    }
    GT_TRY(gt_arena_check(arena, error));
    if (model) {
        return gt_actor_open(&follower->actor, model, GT_MODE_DEFAULT, slots, arena, error);
    }
    return GT_OK;
}

gt_status gt_player_follow(const gt_player *player, const gt_env *env, const gt_trace *trace,
                           int64_t first_seed, gt_monitor *monitor, float *actions,
                           gt_error *error) {
    trace_follower follower = {.trace = trace,
                               .first_seed = first_seed,
                               .spaces = &env->spaces,
                               .teacher = player->teacher};
    gt_arena arena = {0};
    gt_model *adapted = NULL;
    gt_status status = GT_OK;
    if (player->model) {
        status = gt_model_prepare_for_task(player->model, player->name, env, &adapted, error);
    }
    if (status == GT_OK) {
        status = open_follower(&follower, adapted ? adapted : player->model, &arena, error);
    }
    const bool has_one_slot = player->teacher && player->teacher->def.plays_one_episode_at_a_time;
    const int slots = has_one_slot ? 1 : GT_MAX_QUERY_SLOTS;
    for (int first = 0; status == GT_OK && first < trace->episodes; first += slots) {
        const int count = GT_MIN(slots, trace->episodes - first);
        status = follow_episodes(&follower, first, count, monitor, actions, error);
    }
    gt_arena_free(&arena);
    gt_model_free(adapted);
    return status;
}
