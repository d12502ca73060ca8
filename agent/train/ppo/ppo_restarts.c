#include "train/ppo/ppo_restarts.h"

#include "base/floats.h"
#include "base/threads.h"
#include "train/ppo/ppo.h"
#include "train/ppo/ppo_log.h"

#include <string.h>

/* A save syncs its files, which can take longer than a round of a small task. So the next waits
 * this many times as long as the last one took, within these bounds. */
static const double WAIT_PER_SAVE = 60;
static const double MIN_SECONDS_BETWEEN_SAVES = 0.1;
static const double MAX_SECONDS_BETWEEN_SAVES = 2;

gt_status gt_ppo_restarts_open(gt_ppo_restarts *restarts, gt_job *job, gt_ppo_plan plan,
                               int threads, gt_error *error) {
    const int count = plan.settings->restarts;
    restarts->job = job;
    restarts->each = GT_NEW(&restarts->arena, gt_ppo, count);
    GT_TRY(gt_arena_check(&restarts->arena, error));
    restarts->count = count;
    restarts->parallel = 1;
    if (plan.env->def.concurrent) {
        restarts->parallel = GT_MIN(threads, count);
    }
    restarts->plan = plan;
    restarts->plan.threads = threads / restarts->parallel;
    for (int i = 0; i < count; i++) {
        GT_TRY(gt_ppo_open(&restarts->each[i], &restarts->plan, i, error));
    }
    return GT_OK;
}

void gt_ppo_restarts_close(gt_ppo_restarts *restarts) {
    for (int i = 0; i < restarts->count; i++) {
        gt_ppo_close(&restarts->each[i]);
    }
    json_decref(restarts->checkpoint);
    gt_arena_free(&restarts->arena);
}

gt_status gt_ppo_restarts_resume(gt_ppo_restarts *restarts, bool *resumed, gt_error *error) {
    const gt_run *run = &restarts->job->run;
    json_t *checkpoint = NULL;
    GT_TRY(gt_run_load(run, "checkpoint.json", &checkpoint, error));
    *resumed = checkpoint != NULL;
    if (!checkpoint) {
        return GT_OK;
    }
    const gt_status status = gt_checkpoint_restore(checkpoint, restarts->each, restarts->count,
                                                   &restarts->totals, error);
    json_decref(checkpoint);
    return gt_error_at(status, gt_path_join(run->folder, "checkpoint.json").text, error);
}

/* The best by validation. A tie goes to the first. */
static const gt_ppo *best_restart(const gt_ppo_restarts *restarts) {
    const gt_ppo *best = &restarts->each[0];
    for (int i = 1; i < restarts->count; i++) {
        if (restarts->each[i].best_return > best->best_return) {
            best = &restarts->each[i];
        }
    }
    return best;
}

/* Rows are written restart by restart, so that the file does not depend on the threads. */
static gt_status write_logs(gt_ppo_restarts *restarts, gt_error *error) {
    for (int i = 0; i < restarts->count; i++) {
        gt_text *rows = &restarts->each[i].log;
        GT_TRY(gt_run_log(&restarts->job->run, GT_PPO_LOG_HEADER, &restarts->totals.log_bytes, rows,
                          error));
        gt_text_free(rows);
    }
    return GT_OK;
}

/* The checkpoint waits in memory, so that a failure within the next round can still save it. */
static gt_status take_checkpoint(gt_ppo_restarts *restarts, gt_error *error) {
    if (!restarts->job->run.folder) {
        return GT_OK;
    }
    gt_run_totals totals = restarts->totals;
    totals.seconds += gt_seconds() - restarts->job->start_time;
    json_decref(restarts->checkpoint);
    restarts->checkpoint = gt_checkpoint_take(restarts->each, restarts->count, &totals);
    if (!restarts->checkpoint) {
        return GT_NO_MEMORY(error);
    }
    return GT_OK;
}

static gt_status save_model_and_checkpoint(gt_ppo_restarts *restarts, gt_error *error) {
    GT_TRY(gt_job_keep(restarts->job, best_restart(restarts)->best_model, error));
    if (restarts->checkpoint) {
        GT_TRY(gt_run_save(&restarts->job->run, "checkpoint.json", restarts->checkpoint, error));
        json_decref(restarts->checkpoint);
        restarts->checkpoint = NULL;
    }
    return GT_OK;
}

/* A gt_parallel_body, whose context is an array of gt_ppo. */
static gt_status learn_round(void *context, int index, gt_error *error) {
    gt_ppo *each = context;
    if (gt_ppo_is_finished(&each[index])) {
        return GT_OK;
    }
    return gt_ppo_learn_round(&each[index], error);
}

static bool all_finished(const gt_ppo_restarts *restarts) {
    for (int i = 0; i < restarts->count; i++) {
        if (!gt_ppo_is_finished(&restarts->each[i])) {
            return false;
        }
    }
    return true;
}

/* Progress is counted in episodes if they have a limit, and otherwise in steps. */
static void begin_monitoring(const gt_ppo_restarts *restarts) {
    const gt_ppo_plan *plan = &restarts->plan;
    const int64_t max_episodes = plan->settings->max_episodes;
    int64_t episodes = 0;
    int64_t steps = 0;
    for (int i = 0; i < restarts->count; i++) {
        episodes += restarts->each[i].episodes;
        steps += restarts->each[i].steps;
    }
    if (max_episodes > 0) {
        gt_monitor_begin(plan->monitor, "training", "episodes", episodes,
                         restarts->count * max_episodes);
    } else {
        gt_monitor_begin(plan->monitor, "training", "steps", steps,
                         restarts->count * plan->total_steps);
        /* On a native task, the search plays its steps far faster than PPO does. */
        const gt_harden_settings *harden = &restarts->job->settings.harden;
        if (harden->level != GT_HARDEN_NONE && !plan->env->def.concurrent) {
            plan->monitor->progress.later_steps = (double)harden->search_steps;
        }
    }
}

gt_status gt_ppo_restarts_learn(gt_ppo_restarts *restarts, int64_t total_steps, gt_error *error) {
    restarts->plan.total_steps = total_steps / restarts->count;
    begin_monitoring(restarts);
    double next_save_time = gt_seconds() + MIN_SECONDS_BETWEEN_SAVES;
    while (!all_finished(restarts)) {
        GT_TRY(gt_parallel(restarts->parallel, restarts->count, learn_round, restarts->each,
                           restarts->plan.monitor, error));
        GT_TRY(write_logs(restarts, error));
        GT_TRY(take_checkpoint(restarts, error));
        const double round_end = gt_seconds();
        if (round_end >= next_save_time) {
            GT_TRY(save_model_and_checkpoint(restarts, error));
            next_save_time =
                round_end + gt_clamp(WAIT_PER_SAVE * (gt_seconds() - round_end),
                                     MIN_SECONDS_BETWEEN_SAVES, MAX_SECONDS_BETWEEN_SAVES);
        }
    }
    return save_model_and_checkpoint(restarts, error);
}

void gt_ppo_restarts_save_after_failure(gt_ppo_restarts *restarts, gt_error *error) {
    const gt_run *run = &restarts->job->run;
    if (!gt_run_keeps_files(run)) {
        return;
    }
    /* A resumed run repeats its last round, so until that ends the folder may be ahead of it. */
    const bool has_saved_model =
        run->resuming && gt_path_exists(gt_path_join(run->folder, "model.json").text);
    const bool has_learnt = best_restart(restarts)->steps > 0;
    /* A model that has learnt nothing must not displace an earlier run under --force. */
    const bool may_save = has_learnt || !run->pending_config;

    if (restarts->checkpoint || (may_save && !has_saved_model)) {
        gt_error save_error;
        if (save_model_and_checkpoint(restarts, &save_error) != GT_OK) {
            if (error && strcmp(error->message, save_error.message) != 0) {
                gt_error_set(error, "%s\nSaving failed too: %s", error->message,
                             save_error.message);
            }
            return;
        }
        write_logs(restarts, NULL);
    }
    if (error && run->folder && (has_saved_model || has_learnt)) {
        gt_error_set(error,
                     "%s\nThe best model so far is in %s. Go on with --resume, or with --init and "
                     "other settings.",
                     error->message, run->folder);
    }
}
